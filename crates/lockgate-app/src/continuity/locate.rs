//! Work that has left documents and is in no ledger, as in a fresh clone.

use std::collections::BTreeSet;

use anyhow::Result;
use lockgate_core::config::FOLDER;
use lockgate_core::facts::Facts;
use lockgate_core::parse::slices::{self, Slice};
use lockgate_core::parse::{markdown, tasks};
use lockgate_core::run::Run;
use lockgate_core::text;
use lockgate_core::workflow::Gate;
use lockgate_engine::{Engine, Request};

use crate::world::{WORKFLOWS, World};

pub struct Work {
    pub request: Request,
    /// What the documents and git show.
    pub grounds: String,
    /// The time of the last commit of its documents. Uncommitted ones are the newest of all.
    touched: i64,
}

pub struct Survey {
    /// The most recently touched first.
    pub unfinished: Vec<Work>,
    /// The project's plan, where it has got as far as slices.
    pub slices: Vec<Slice>,
}

pub fn survey(world: &World) -> Result<Survey> {
    let known: Vec<Run> = world.store.board()?.runs.into_iter().chain(world.finished_runs(None)?).collect();
    let paths = world.workflow("slice")?.slices.map(|pattern| world.list(&pattern)).unwrap_or_default();
    let slices: Vec<Slice> = paths.iter().map(|path| slices::parse(path, &read(world, path))).collect();
    let documents = world.list(&format!("{FOLDER}/*/*.md"));
    let mut names: BTreeSet<&str> = documents.iter().filter_map(|path| path.split('/').nth(1)).collect();
    names.retain(|name| !["rules", "workflows"].contains(name) && known.iter().all(|run| run.name() != *name));
    let mut unfinished = Vec::new();
    for name in names {
        unfinished.extend(in_folder(world, name, &slices)?);
    }
    if slices.is_empty()
        && known.iter().all(|run| run.start.workflow_name != "project")
        && let Some((step, written)) = world.look(|engine| engine.locate("plan", "project"))?
    {
        let request = proposal("plan", "project", Some(step));
        unfinished.push(work(world, request, text::count(written, "planning document"), "docs"));
    }
    unfinished.sort_by_key(|work| std::cmp::Reverse(work.touched));
    Ok(Survey { unfinished, slices })
}

fn in_folder(world: &World, name: &str, slices: &[Slice]) -> Result<Option<Work>> {
    let folder = format!("{FOLDER}/{name}");
    let slice = slices.iter().find(|slice| Engine::name_from(&slice.name) == name);
    let list = read(world, &format!("{folder}/tasks.md"));
    if says_done(&list) || slice.is_some_and(|slice| slice.done) {
        return Ok(None);
    }
    let own = world.list(&format!("{WORKFLOWS}/*.toml"));
    let own = own.iter().filter_map(|path| path.rsplit('/').next()?.strip_suffix(".toml"));
    let is_slice = slice.is_some() || world.exists(&format!("{folder}/scope.md"));
    let built_in = if is_slice { "slice" } else { "feature" };
    // The workflow that accounts for the most documents, and the built-in one among equals.
    let located = own.filter(|own| *own != "project").chain([built_in]).filter_map(|workflow| {
        let (step, written) = world.look(|engine| engine.locate(name, workflow)).ok()??;
        Some((workflow, Some(step), written))
    });
    let (workflow, mut step) = match located.max_by_key(|(.., written)| *written) {
        Some((workflow, step, _)) => (workflow, step),
        None if is_slice || world.exists(&format!("{folder}/spec.md")) => (built_in, None),
        None => return Ok(None),
    };
    let list = tasks::parse(&list);
    let (ticked, steps) = (list.count(tasks::Mark::Done), world.workflow(workflow)?.steps);
    // A ticked task shows that the step which works through the list was reached.
    let mut ahead = steps.iter().skip_while(|it| Some(&it.name) != step.as_ref());
    if let Some(building) = ahead.find(|it| ticked > 0 && it.gates.contains(&Gate::Tasks {})) {
        step = Some(building.name.clone());
    }
    let request = Request { source: slice.map(|slice| slice.path.clone()), ..proposal(name, workflow, step) };
    let grounds = format!("{folder}, with {ticked} of {} ticked", text::count(list.tasks.len(), "task"));
    Ok(Some(work(world, request, grounds, &folder)))
}

fn proposal(name: &str, workflow: &str, from: Option<String>) -> Request {
    Request { name: name.into(), workflow: workflow.into(), from, proposed: true, ..Request::default() }
}

fn work(world: &World, request: Request, documents: String, folder: &str) -> Work {
    let last = world.repo.last_commit_of(folder).map(|last| (last.time, format!("last committed {}", last.label)));
    let (touched, commit) = last.unwrap_or((i64::MAX, "never committed".into()));
    Work { request, grounds: format!("{documents}; {commit}"), touched }
}

fn says_done(list: &str) -> bool {
    let lines = markdown::lines(list);
    markdown::find_field(&lines, "status").is_some_and(|(line, value)| line.raw[value].eq_ignore_ascii_case("done"))
}

fn read(world: &World, path: &str) -> String {
    world.read(path).ok().flatten().unwrap_or_default()
}

/// A line for each approved task list that has open tasks and is in no run, as in a fresh clone. It holds nobody.
pub fn unlisted(world: &World) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for path in world.list(&format!("{FOLDER}/*/tasks.md")) {
        let (name, text) = (path.split('/').nth(1).unwrap_or_default(), read(world, &path));
        let is_active = text.lines().take(10).any(|line| line.trim().eq_ignore_ascii_case("status: active"));
        let open = if is_active { tasks::parse(&text).count(tasks::Mark::Open) } else { 0 };
        if open > 0 && world.run_named(name).is_err() {
            let (name, open) = (text::line(name, 64), text::count(open, "open task"));
            found.push(format!("{name} has {open}, and no run here. /lockgate:recover {name} takes it up; other work is not held for it."));
        }
    }
    Ok(found)
}
