//! Making a report, and putting it where it was asked for.

use crate::call::Call;
use crate::report::{ProjectReport, RunReport};
use crate::world::World;
use anyhow::{Context, Result, ensure};
use askama::Template;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::Run;
use lockgate_core::unattended::is_unattended;
use lockgate_engine::Engine;
use lockgate_system::files;
use std::path::{Path, PathBuf};

/// Where a report went.
pub enum Made {
    Text(Redacted),
    File(PathBuf),
}

/// The report of the run called `name`, or else of the project or, as Markdown, of this branch's run.
pub fn make(call: &Call, name: Option<&str>, as_markdown: bool, output: Option<&Path>) -> Result<Made> {
    let world = call.world()?;
    let run = match name {
        Some(name) => Some(world.run_named(name)?),
        None => as_markdown.then(|| of_this_branch(&world)).transpose()?,
    };
    let text = match &run {
        Some(run) if as_markdown => RunReport::of(&world, run)?.markdown(),
        Some(run) => RunReport::of(&world, run)?.render()?,
        None => ProjectReport::of(&world)?.render()?,
    };
    let text = Redacted::new(text + "\n");
    let path = match output {
        Some(path) if path == Path::new("-") => return Ok(Made::Text(text)),
        None if as_markdown => return Ok(Made::Text(text)),
        Some(path) => call.authorize("report --output FILE").map(|()| call.cwd.join(path))?,
        None => {
            ensure!(
                world.store.exists(),
                "lockgate has no ledger here, so there is nothing to report. /lockgate:init begins one."
            );
            let name = run.map_or("project".into(), |run| format!("{}-{}", run.id, Engine::name_from(run.name())));
            world.store.path("reports").join(name + ".html")
        }
    };
    files::write_text(&path, &text).map(|()| Made::File(path))
}

/// The run in hand; or else the last that ended on this branch.
fn of_this_branch(world: &World) -> Result<Run> {
    let (worktree, branch) = (world.repo.worktree(), world.repo.head().branch);
    let is_here =
        |run: &Run| (run.worktree == worktree || is_unattended(run)) && !run.start.pipeline && run.branch == branch;
    let run = match world.run_in_hand()?.filter(|run| !run.start.pipeline) {
        Some(run) if is_here(&run) => Some(run),
        // An open run follows to a new branch only at its next event.
        open => world.finished_runs(None)?.into_iter().find(is_here).or(open),
    };
    run.context("This branch has no run. Name one; `lockgate status` lists them.")
}
