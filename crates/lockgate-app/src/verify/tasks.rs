//! The task lists of the runs that a change touches.

use std::collections::BTreeSet;

use anyhow::Result;
use lockgate_core::config::FOLDER;
use lockgate_core::finding::Level;
use lockgate_core::fingerprint::Encode;
use lockgate_core::gate::tasks::TaskReport;
use lockgate_core::gate::{self, FileProblem, Need, Report, Subject, Work};
use lockgate_core::glob;
use lockgate_core::id::TreeId;
use lockgate_core::parse::tasks::{Mark, Task, TaskList, plan};
use lockgate_core::project::path;
use lockgate_core::run::{Pinned, ScanState};
use lockgate_core::workflow::Gate;

use super::item::Item;
use crate::world::World;
use lockgate_system::git::Repo;

/// How many of a new list's commits are read for the one that was agreed.
const VERSIONS: usize = 20;

/// `patterns` name more lists than the runs' own. A list counts where a file in its folder has changed.
pub fn lists(world: &World, base: &TreeId, patterns: &[String]) -> Result<BTreeSet<String>> {
    let (repo, changes) = (&world.repo, world.changes(base)?);
    let own = repo.linked_own_folder().unwrap_or_else(|| FOLDER.into());
    let runs = changes.keys().filter_map(|path| Some(path.strip_prefix(&own)?.strip_prefix('/')?.split_once('/')?.0));
    let runs = runs.filter(|name| !["workflows", "rules"].contains(name));
    let mut lists: BTreeSet<String> = runs.map(|name| format!("{own}/{name}/tasks.md")).collect();
    if !patterns.is_empty() {
        let is_touched = |list: &String| {
            let folder = &list[..list.rfind('/').map_or(0, |at| at + 1)];
            changes.range(folder.to_owned()..).next().is_some_and(|(path, _)| path.starts_with(folder))
        };
        let all = repo.files()?.into_iter().chain(changes.keys().cloned());
        lists.extend(all.filter(|path| glob::any(patterns, path)).filter(is_touched));
    }
    Ok(lists)
}

pub fn findings(world: &World, fork: &str, base: &TreeId, patterns: &[String]) -> Result<Vec<Item>> {
    let (repo, mut found) = (&world.repo, Vec::new());
    for path in &lists(world, base, patterns)? {
        let before = Commit { repo, id: fork }.list(path, &repo.file_at(fork, path)?.unwrap_or_default());
        let (agreed, scan) = (agreed(repo, fork, path, &before)?, ScanState::default());
        let subject =
            Subject { task_list: Some(path), agreed: Some(&agreed), ..Subject::bare(Work::Branch, base, &scan) };
        let judgement = super::judge(&[Gate::Tasks {}], &subject, world)?.remove(0);
        found.extend(match (judgement.report, judgement.result.into_need()) {
            // A finished run may be cleared away, so a list that is gone counts only for what was open in it.
            (_, Some(Need::File { problem: FileProblem::Missing, .. })) => {
                items(path, &before, &TaskReport::of(TaskList::default(), Some(&agreed)))
            }
            (_, Some(Need::File { problem, .. })) => vec![Item::hold("open-task", path, 1, &problem.to_string(), "")],
            (Report::Tasks(report), _) => items(path, &before, &report),
            _ => unreachable!("the tasks gate reports a list that it can read"),
        });
    }
    Ok(found)
}

/// The files of one commit.
struct Commit<'a> {
    repo: &'a Repo,
    id: &'a str,
}

impl Commit<'_> {
    fn list(&self, path: &str, text: &str) -> TaskList {
        plan::read(path, text, self)
    }
}

impl plan::Files for Commit<'_> {
    fn text(&self, path: &str) -> Result<Option<String>, String> {
        self.repo.file_at(self.id, path).map_err(|error| format!("cannot be read: {error:#}"))
    }

    fn beneath(&self, folder: &str, name: &str) -> Vec<String> {
        let mut paths = self.repo.files_at(self.id, folder).unwrap_or_default();
        paths.retain(|path| glob::matches(name, path::name(path)));
        paths
    }
}

/// The list as the base has it. One that the change adds was agreed as it was first committed after its draft, which
/// bounds its deferrals and nothing else.
fn agreed(repo: &Repo, fork: &str, path: &str, before: &TaskList) -> Result<Pinned> {
    let texts = |list: &TaskList, is_wanted: fn(Mark) -> bool| {
        list.tasks
            .iter()
            .filter(|task| task.mark != Mark::Optional && is_wanted(task.mark))
            .map(|task| task.text.clone())
            .collect::<Vec<_>>()
    };
    if !before.tasks.is_empty() {
        let (tasks, closed) = (texts(before, |_| true), texts(before, |mark| mark != Mark::Open));
        let declared = gate::tasks::declared(before).map(|task| task.text.clone()).collect();
        return Ok(Pinned { step: 0, tasks, deferred: before.count(Mark::Deferred), closed, declared });
    }
    let mut versions = Vec::new();
    for commit in repo.commits_of(path, fork)?.iter().take(VERSIONS) {
        versions.extend(repo.file_at(commit, path)?.map(|text| (commit.clone(), text)));
    }
    let is_draft = |text: &str| text.lines().take(10).any(|line| line.trim().eq_ignore_ascii_case("status: draft"));
    let first = versions.iter().find(|(_, text)| !is_draft(text)).or(versions.first());
    let list = first.map(|(id, text)| Commit { repo, id }.list(path, text)).unwrap_or_default();
    let tasks = texts(&list, |_| true);
    // A note that came with its tick was never put to a person.
    let declared = gate::tasks::declared(&list).filter(|task| task.mark == Mark::Open).map(|task| task.text.clone());
    Ok(Pinned { step: 0, closed: tasks.clone(), tasks, deferred: 0, declared: declared.collect() })
}

/// A finding for each thing in `report` that keeps the gate unmet, and a nudge for each new deferral.
fn items(path: &str, before: &TaskList, report: &TaskReport) -> Vec<Item> {
    let with = |mark: Mark| report.list.tasks.iter().filter(move |task| task.mark == mark);
    let hold = |kind, line, message: String| Item::hold(kind, path, line, &message, "");
    let open = |task: &Task| {
        Item::hold(
            "open-task",
            task.file.as_deref().unwrap_or(path),
            task.line,
            &format!("open task: {}", task.text),
            "",
        )
    };
    let mut found: Vec<Item> = with(Mark::Open).map(open).collect();
    for task in before.tasks.iter().filter(|task| report.vanished.contains(&task.text)) {
        found.push(hold("open-task", task.line, format!("removed while it was open: {}", task.text)));
    }
    let is_new = |task: &&Task| before.tasks.iter().all(|it| it.mark != Mark::Deferred || it.text != task.text);
    let set_aside = || with(Mark::Deferred).chain(&report.declared);
    if let Some(first) = set_aside().min_by_key(|task| !is_new(task)).filter(|_| report.defers_too_much) {
        let (which, declared): (Vec<&String>, _) =
            (set_aside().map(|task| &task.text).collect(), report.declared.len());
        let message = lockgate_core::message::short(&Need::Deferrals {
            deferred: which.len() - declared,
            declared,
            total: report.total,
        });
        found.push(Item::hold("deferred-task", path, first.line, &message, &which.encode()));
    }
    found.extend(with(Mark::Deferred).filter(is_new).map(|task| {
        let message = format!("deferred: {} — {}", task.text, task.reason.as_deref().unwrap_or_default());
        Item { level: Level::Nudge, ..hold("deferred-task", task.line, message) }
    }));
    found
}
