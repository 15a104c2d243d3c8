//! The task lists of the runs that a change touches.

use std::collections::BTreeSet;

use anyhow::Result;
use lockgate_core::config::FOLDER;
use lockgate_core::finding::Level;
use lockgate_core::glob;
use lockgate_core::parse::tasks::{self, Mark, Task, TaskList};

use super::item::Item;
use crate::files;
use crate::git::{Changes, Repo};

/// `patterns` name more lists than the runs' own. A list counts where a file in its folder has changed.
pub fn findings(repo: &Repo, fork: &str, changes: &Changes, patterns: &[String]) -> Result<Vec<Item>> {
    let runs = changes.keys().filter_map(|path| Some(path.strip_prefix(FOLDER)?.strip_prefix('/')?.split_once('/')?.0));
    let runs = runs.filter(|name| !["workflows", "rules"].contains(name));
    let mut lists: BTreeSet<String> = runs.map(|name| format!("{FOLDER}/{name}/tasks.md")).collect();
    if !patterns.is_empty() {
        let is_touched = |list: &String| {
            let folder = &list[..list.rfind('/').map_or(0, |at| at + 1)];
            changes.range(folder.to_owned()..).next().is_some_and(|(path, _)| path.starts_with(folder))
        };
        let all = repo.files()?.into_iter().chain(changes.keys().cloned());
        lists.extend(all.filter(|path| glob::any(patterns, path)).filter(is_touched));
    }
    let mut found = Vec::new();
    for path in &lists {
        let before = tasks::parse(&super::committed(repo, fork, path)?.unwrap_or_default());
        match files::document(&repo.root.join(path)) {
            Ok(now) => found.extend(compare(path, &before, now.as_deref().map(tasks::parse))),
            Err(why) => found.push(Item::hold("open-task", path, 1, &why, "")),
        }
    }
    Ok(found)
}

/// A list that is gone counts only for what was open in it: a finished run may be cleared away.
fn compare(path: &str, before: &TaskList, now: Option<TaskList>) -> Vec<Item> {
    let with = |list: &TaskList, marks: &[Mark]| -> Vec<Task> {
        list.tasks.iter().filter(|task| marks.contains(&task.mark)).cloned().collect()
    };
    let required = |list| with(list, &[Mark::Open, Mark::Done, Mark::Deferred]);
    let hold = |kind, line, message: String| Item::hold(kind, path, line, &message, "");
    let (exists, now) = (now.is_some(), now.unwrap_or_default());
    let (open, deferred) = (with(&now, &[Mark::Open]), with(&now, &[Mark::Deferred]));
    let mut found: Vec<Item> =
        open.iter().map(|task| hold("open-task", task.line, format!("open task: {}", task.text))).collect();

    let gone = tasks::vanished(&required(before).into_iter().map(|task| task.text).collect::<Vec<_>>(), &now);
    for task in with(before, &[Mark::Open]).iter().filter(|task| gone.contains(&task.text)) {
        found.push(hold("open-task", task.line, format!("removed while it was open: {}", task.text)));
    }
    if exists && required(&now).is_empty() && found.is_empty() {
        found.push(hold("open-task", 1, "has no task; write each as `- [ ] task`".into()));
    }

    let earlier = with(before, &[Mark::Deferred]);
    let new: Vec<&Task> = deferred.iter().filter(|task| earlier.iter().all(|it| it.text != task.text)).collect();
    let total = required(&now).len();
    if let Some(first) = new.first().filter(|_| deferred.len() >= 2 && deferred.len() * 3 > total) {
        let message = format!("{} of {total} tasks are deferred", deferred.len());
        let which: Vec<&String> = deferred.iter().map(|task| &task.text).collect();
        found.push(Item::hold("deferred-task", path, first.line, &message, &format!("{which:?}")));
    }
    found.extend(new.iter().map(|task| {
        let message = format!("deferred: {} — {}", task.text, task.reason.as_deref().unwrap_or_default());
        Item { level: Level::Nudge, ..hold("deferred-task", task.line, message) }
    }));
    found
}
