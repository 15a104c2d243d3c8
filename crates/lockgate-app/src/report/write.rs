//! Making a report, and putting it where it was asked for.

use crate::call::Call;
use crate::report::{ProjectReport, RunReport};
use crate::world::World;
use anyhow::{Context, Result, ensure};
use askama::Template;
use lockgate_core::facts::Facts;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::{Run, State};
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

/// The run in hand; or else the last that ended on this branch, or whose work has come to it.
fn of_this_branch(world: &World) -> Result<Run> {
    let (worktree, branch) = (world.repo.worktree(), world.repo.head().branch);
    let is_here =
        |run: &Run| (run.worktree == worktree || is_unattended(run)) && !run.is_pipeline() && run.branch == branch;
    let run = match world.run_in_hand()?.filter(|run| !run.is_pipeline()) {
        Some(run) if is_here(&run) => Some(run),
        // An open run follows to a new branch only at its next event.
        open => {
            let mut finished = world.finished_runs(None)?;
            finished.retain(|run| !run.is_pipeline());
            let on_branch = world.branch_change(0)?.map(|change| change.paths).unwrap_or_default();
            let has_come = |run: &Run| {
                let has_its_files = run.files.iter().any(|path| on_branch.contains(path));
                let has_its_list = run.pinned.is_none() || world.exists(&run.start.tasks);
                run.state == State::Done
                    && has_its_list
                    && (has_its_files || on_branch.is_empty() && run.pinned.is_some())
            };
            let ended_here = finished.iter().find(|run| is_here(run)).cloned();
            ended_here.or(open).or_else(|| finished.into_iter().find(has_come))
        }
    };
    run.context("This branch has no run. Name one; `lockgate status` lists them.")
}
