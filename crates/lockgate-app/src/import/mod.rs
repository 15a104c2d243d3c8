//! Carrying on from other tools' files, which are only ever read.

mod state_file;

use self::state_file::Legacy;
use crate::call::Call;
use crate::world::World;
use anyhow::{Result, anyhow, bail};
use lockgate_core::config::FOLDER;
use lockgate_core::facts::Facts;
use lockgate_core::parse::slices;
use lockgate_core::text::{self, count};
use lockgate_engine::{Engine, Request, Said};
use lockgate_hosts::claude;
use lockgate_system::env;
use lockgate_system::files;
use std::path::{Path, PathBuf};

/// bergant-workflow's state files, each with the workflow that carries it on.
const STATE_FILES: [(&str, &str); 2] = [("docs/spec-state.json", "project"), (".lifecycle-state.json", "slice")];

/// Imports all that is found, with lifecycle-guard's folder at `given` or at its usual place. Gives how each part went.
pub fn run(given: Option<&Path>, call: &Call) -> Result<Vec<Result<Said>>> {
    let folder = match given {
        // A command typed into a conversation has had no shell to expand its `~`.
        Some(folder) => {
            folder.strip_prefix("~").map_or(Ok(call.cwd.join(folder)), |it| env::home().map(|home| home.join(it)))?
        }
        None => usual_folder()?,
    };
    let world = call.world().ok();
    let rules = (given.is_some() || folder.exists()).then(|| rules(&folder, call).map(Said::from));
    let runs = world.iter().flat_map(|world| {
        STATE_FILES
            .iter()
            .filter(|(path, _)| world.exists(path))
            .map(move |(path, workflow)| carry_on(path, workflow, world))
    });
    // One that fails does not keep the others out.
    let mut results: Vec<Result<Said>> = rules.into_iter().chain(runs).collect();
    if results.is_empty() {
        let ([(project, _), (slice, _)], folder) = (STATE_FILES, folder.display());
        results.push(Ok(format!("There is nothing to import. lockgate looks for {folder}, and in a git repository for {slice} and {project}.").into()));
    }
    results.extend(world.iter().flat_map(|world| world.warnings.take()).map(|warning| Ok(warning.into())));
    Ok(results)
}

fn usual_folder() -> Result<PathBuf> {
    if let Some(folder) = env::variable("LG_DATA_DIR") {
        return Ok(folder.into());
    }
    let in_home = env::home()?.join(".claude/lifecycle-guard");
    Ok(if in_home.exists() { in_home } else { claude::folder()?.join("lifecycle-guard") })
}

fn rules(folder: &Path, call: &Call) -> Result<String> {
    let added = call.library()?.import(folder)?;
    let counts = [
        (added.rules, "rule"),
        (added.prompts, "prompt"),
        (added.corrections, "correction"),
        (added.usage, "usage record"),
    ];
    let counts: Vec<String> =
        counts.iter().filter(|(number, _)| *number > 0).map(|(n, noun)| count(*n, noun)).collect();
    let what =
        if counts.is_empty() { "no new rules or prompts".into() } else { format!("imported {}", counts.join(", ")) };
    let paused = "\n`stop_gate` is off, so lockgate is paused in every repository. /lockgate:unpause ends the pause.";
    Ok(format!("{}: {what}.{}", folder.display(), if added.paused { paused } else { "" }))
}

/// Starts a run of `workflow` where the state file at `path` left off.
fn carry_on(path: &str, workflow: &str, world: &World) -> Result<Said> {
    let state = state_file::parse(&files::named_document(&world.repo.root.join(path))?);
    let state = state.map_err(|problem| anyhow!("{path}:{}: {}", problem.line, problem.message))?;
    let Some(step) = &state.step else {
        return Ok(format!("{path}: every step is completed; nothing is left to do.").into());
    };
    let source = slice_of(&state, workflow, world)?;
    let task = source.iter().map(|slice| &slice.name).chain(&state.task).chain(&state.branch);
    let name = match workflow {
        "project" => crate::runs::plan_name(world),
        _ => task.map(|task| Engine::name_from(task)).find(|name| !name.is_empty()).unwrap_or(workflow.into()),
    };
    if let Ok(run) = world.run_named(&name) {
        return Ok(format!("{path}: {name} is in the ledger already ({}), and stays as it is.", run.state).into());
    }
    if world.workflow(workflow)?.step_named(step).is_none() {
        bail!(
            "{path}: the `{workflow}` workflow has no step `{}`; fix the file and import again.",
            text::line(step, 60)
        );
    }
    let mut lines = vec![format!("{path}: carried on, and left as it is.")];
    if let Some(notes) = &state.scope_notes {
        // Written first, so that it is among the documents that count as approved.
        let scope = format!("{FOLDER}/{name}/scope.md");
        if !world.exists(&scope) {
            files::replace(&world.repo.root.join(&scope), format!("# Scope\n\n{notes}\n"))?;
            lines.push(format!("Its scope notes are now in {scope}."));
        }
    }
    if let Some(branch) = state.branch.as_ref().filter(|branch| world.repo.head().branch.as_ref() != Some(branch)) {
        lines.push(format!("Its work was on the branch {}, which is not checked out.", text::line(branch, 100)));
    }
    let request = Request {
        name,
        workflow: workflow.into(),
        source: source.map(|slice| slice.path),
        from: Some(step.clone()),
        imported: true,
        ..Request::default()
    };
    let said = world.transact(|engine| engine.start(&request)).map_err(|error| error.context(path.to_owned()))?;
    Ok(Said { text: format!("{}\n{}", lines.join(" "), said.text), ..said })
}

/// The slice file that the state's task names, so that closing the run marks it done.
fn slice_of(state: &Legacy, workflow: &str, world: &World) -> Result<Option<slices::Slice>> {
    let (Some(pattern), Some(task)) = (world.workflow(workflow)?.slices, &state.task) else { return Ok(None) };
    let all: Vec<_> = world.list(&pattern).iter().map(|path| slices::parse(path, "")).collect();
    // A title may follow the name, as in `Slice 2: checkout`.
    Ok(slices::resolve(&all, task).or(slices::resolve(&all, &Engine::name_from(task))).cloned())
}
