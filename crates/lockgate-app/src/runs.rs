//! Starting a run from what a command names.

use crate::world::World;
use anyhow::{Context, Result};
use lockgate_core::facts::Facts;
use lockgate_engine::{Engine, Request, Said};
use std::path::Path;

/// The name of the run that plans this project.
pub fn plan_name(world: &World) -> String {
    let project = Engine::name_from(&world.repo.main_root().file_name().unwrap_or_default().to_string_lossy());
    if project.is_empty() { "plan".into() } else { project + "-plan" }
}

/// The run that plans from `source`. Beside an earlier plan, it gets a name and a folder of its own.
pub fn plan_request(
    world: &World,
    source: Option<String>,
    name: Option<&str>,
    from: Option<String>,
) -> Result<Request> {
    let first = plan_name(world);
    let (name, docs) = world.look(|engine| {
        let is_open = engine.board.runs.iter().any(|run| run.name() == first);
        let has_plan = engine.is_done(&first)? || !engine.plans()?.is_empty();
        // A late start with no name goes on with the documents that are there.
        if name.is_none() && (is_open || !has_plan || from.is_some()) {
            return Ok((if engine.is_done(&first)? { engine.free_name(&first)? } else { first.clone() }, None));
        }
        let stem = source.as_deref().and_then(|source| Path::new(source).file_stem()?.to_str());
        let stem =
            Some(Engine::name_from(name.or(stem).unwrap_or_default())).filter(|stem| !["", "plan"].contains(&&**stem));
        let stem = stem.unwrap_or("next".into());
        let is_free = |stem: &String| from.is_some() || !world.exists(&format!("docs/{stem}/REQUIREMENTS.md"));
        let mut stems = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let stem = stems.find(is_free).expect("some number is free");
        Ok((engine.free_name(&format!("{stem}-plan"))?, Some(format!("docs/{stem}"))))
    })?;
    Ok(Request { name, workflow: "project".into(), source, docs, from, ..Request::default() })
}

/// `path`, as a command was given it, in the worktree.
pub fn in_worktree(world: &World, path: &Path) -> Result<String> {
    // Claude Code writes `@path` where a person picks a file.
    let relative = world.repo.relative(&world.call.cwd, path.to_string_lossy().trim_start_matches('@'));
    relative.with_context(|| format!("{} is outside this worktree.", path.display()))
}

/// Stops all checking in this repository, or `everywhere`.
pub fn pause(world: &World, everywhere: bool) -> Result<Said> {
    if !everywhere {
        return world.transact(|engine| Ok(engine.pause(true)));
    }
    world.call.library()?.set_paused(true)?;
    Ok(String::from("lockgate is paused in every repository. /lockgate:unpause ends the pause.").into())
}

pub fn unpause(world: &World) -> Result<Said> {
    if world.paused_everywhere() {
        world.call.library()?.set_paused(false)?;
    }
    world.transact(|engine| Ok(engine.pause(false)))
}

/// The agent is blocked wherever it has worked.
pub fn blocked(world: &World, why: &str) -> Result<Said> {
    for call in crate::places::others(&world.call) {
        call.world()?.transact(|engine| engine.blocked(why))?;
    }
    world.transact(|engine| engine.blocked(why))
}
