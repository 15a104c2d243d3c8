//! Starting a run from what a command names.

use crate::world::World;
use anyhow::{Context, Result};
use lockgate_core::facts::Facts;
use lockgate_engine::{Engine, Said};

/// The name of the run that plans this project.
pub fn plan_name(world: &World) -> String {
    let project = Engine::name_from(&world.repo.main_root().file_name().unwrap_or_default().to_string_lossy());
    if project.is_empty() { "plan".into() } else { project + "-plan" }
}

/// `path`, as a command was given it, in the worktree.
pub fn in_worktree(world: &World, path: &std::path::Path) -> Result<String> {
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
