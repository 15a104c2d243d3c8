//! `lockgate report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use askama::Template;
use lockgate_core::engine::Engine;
use lockgate_core::run::Run;

use super::Output;
use crate::call::Call;
use crate::files;
use crate::report::{ProjectReport, RunReport};
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// The run. Default: the whole project, or with --markdown this branch's run
    run: Option<String>,
    /// Print a summary for a pull request
    #[arg(long)]
    markdown: bool,
    /// Write to this file (a person), or with `-` to standard output. A page's default: a file in git's folder
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let world = call.world()?;
    let run = match &args.run {
        Some(name) => Some(world.run_named(name)?),
        None => args.markdown.then(|| at_hand(&world)).transpose()?,
    };
    let text = match &run {
        Some(run) if args.markdown => RunReport::of(&world, run)?.markdown(),
        Some(run) => RunReport::of(&world, run)?.render()?,
        None => ProjectReport::of(&world)?.render()?,
    };
    let path = match &args.output {
        Some(path) if path == Path::new("-") => return Ok(Output::data(text)),
        None if args.markdown => return Ok(Output::data(text)),
        // The agent's lockgate commands need no permission, so they write nowhere of its choosing.
        Some(path) => call.require_person("report --output FILE").map(|()| call.cwd.join(path))?,
        None => {
            ensure!(
                world.store.exists(),
                "lockgate has no ledger here, so there is nothing to report. /lockgate:init begins one."
            );
            let name = run.map_or("project".into(), |run| format!("{}-{}", run.id, Engine::name_from(run.name())));
            world.store.path("reports").join(name + ".html")
        }
    };
    files::rewrite(&path, text + "\n")?;
    Ok(Output::data(path.display().to_string()))
}

/// This worktree's open run, the caller's own first; or else the last that ended on this branch.
fn at_hand(world: &World) -> Result<Run> {
    let (worktree, branch) = (world.repo.worktree(), world.repo.head().branch);
    let is_here = |run: &Run| run.worktree == worktree && !run.start.pipeline;
    let open = world.store.board()?.runs.into_iter().filter(|run| is_here(run) && !run.parked);
    let open = open.max_by_key(|run| (run.branch == branch, run.owner.is_some() && run.owner == world.call.session));
    let ended = || anyhow::Ok(world.finished_runs(None)?.into_iter().find(|run| is_here(run) && run.branch == branch));
    let run = match open {
        Some(run) if run.branch == branch => Some(run),
        // An open run follows to a new branch only at its next event.
        open => ended()?.or(open),
    };
    run.context("This branch has no run. Name one; `lockgate status` lists them.")
}
