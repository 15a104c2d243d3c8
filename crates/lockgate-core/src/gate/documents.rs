//! A run's documents: finding them, reading them, and telling whether they are as they were approved.

use std::collections::BTreeMap;

use super::{FileProblem, Need};
use crate::config;
use crate::facts::{Effort, Error, Facts, Result};
use crate::fingerprint::Encode;
use crate::id::{Fingerprint, TreeId};
use crate::parse::document::{self, canonical};
use crate::parse::slices::{self, Slice};
use crate::parse::tasks::{TaskList, plan};
use crate::proof::notes;
use crate::run::{Rejection, Run};
use crate::workflow::Gate;
use crate::{message, text};

/// A document's text, or what is wrong with it.
pub type Document = std::result::Result<String, Need>;

pub fn read(path: &str, facts: &dyn Facts) -> Result<Document> {
    let problem = match facts.read(&place(path, facts)) {
        Ok(Some(text)) => return Ok(Ok(text)),
        Ok(None) => FileProblem::Missing,
        Err(Error::Invalid(why)) => FileProblem::Unreadable(why),
        Err(fault) => return Err(fault),
    };
    Ok(Err(Need::File { path: path.into(), problem }))
}

/// Where the document that was at `path` is now, for the tool that it belongs to may have archived it.
pub fn place(path: &str, facts: &dyn Facts) -> String {
    plan::archived(path, &facts).unwrap_or_else(|| path.to_owned())
}

/// The task list at `path`, in any tool's format and with the files that belong to it.
pub fn read_task_list(path: &str, facts: &dyn Facts) -> Result<std::result::Result<TaskList, Need>> {
    Ok(read(path, facts)?.map(|text| plan::read(&place(path, facts), &text, &facts)))
}

/// The files that a workflow's `pattern` stands for. One that matches nothing stands for itself, and is missing.
pub fn paths(pattern: &str, run: &Run, facts: &dyn Facts) -> Vec<String> {
    let expand = |path: String| {
        let found = if path.contains('*') { facts.list(&path) } else { Vec::new() };
        if found.is_empty() { vec![path] } else { found }
    };
    run.paths(pattern).into_iter().flat_map(expand).collect()
}

/// The run's task list; an empty one if it cannot be read.
pub fn task_list(run: &Run, facts: &dyn Facts) -> Result<TaskList> {
    let approved = run.pinned.as_ref().map_or(&[][..], |pinned| &pinned.tasks);
    Ok(read_task_list(&run.start.tasks, facts)?.unwrap_or_default().with_approved(approved))
}

pub fn slices(pattern: &str, facts: &dyn Facts) -> Result<Vec<Slice>> {
    let read = |path: String| Ok(slices::parse(&path, &facts.read(&path)?.unwrap_or_default()));
    facts.list(pattern).into_iter().map(read).collect()
}

/// What is needed because a document is no longer as it was approved.
pub fn approved_need(run: &Run, facts: &dyn Facts) -> Result<Option<Need>> {
    let mut documents = Vec::new();
    for (path, (_, digest)) in &run.approved {
        match read(path, facts)? {
            Ok(text) if text::digest(canonical(&text)) == *digest => {}
            // One of several may be dropped on purpose, as when two slices become one.
            Err(need) if run.approved.len() == 1 => return Ok(Some(need)),
            Ok(_) | Err(_) => documents.push(path.clone()),
        }
    }
    Ok((!documents.is_empty()).then_some(Need::Reapproval { documents }))
}

/// What an approval of `paths` binds to. The task list has a rule of its own, and a missing file is empty.
pub fn approvable(paths: &[String], run: &Run, facts: &dyn Facts) -> Result<BTreeMap<String, String>> {
    let read = |path: &String| Ok((path.clone(), canonical(&read(path, facts)?.unwrap_or_default())));
    paths.iter().filter(|path| **path != run.start.tasks).map(read).collect()
}

/// The fingerprint of the run's own documents, which git may ignore.
pub fn fingerprint(run: &Run, facts: &dyn Facts) -> Result<Fingerprint> {
    let mut paths = facts.list(&format!("{}/*.md", run.dir()));
    paths.retain(|path| *path != run.review_file());
    let tasks: Vec<_> =
        task_list(run, facts)?.tasks.into_iter().map(|task| (notes::with_notes(&task), task.mark)).collect();
    Ok(Fingerprint::of_text(&(approvable(&paths, run, facts)?.encode() + &tasks.encode())))
}

/// What is needed because a person sent the work back, while nothing has changed since.
pub fn rejection_need(run: &Run, facts: &dyn Facts, effort: Effort) -> Result<Option<Need>> {
    let Some(Rejection { why, tree, documents, .. }) = &run.rejection else { return Ok(None) };
    let stands = effort != Effort::Glance && is_untouched(tree, documents, run, facts)?;
    Ok(stands.then(|| Need::Rework { why: why.clone() }))
}

/// Whether nothing at all has changed since `tree` and `documents` were taken.
pub fn is_untouched(tree: &TreeId, documents: &Fingerprint, run: &Run, facts: &dyn Facts) -> Result<bool> {
    let only_own = facts.changed_in_substance(tree)?.iter().all(|path| config::is_own(path));
    Ok(only_own && fingerprint(run, facts)? == *documents)
}

/// Whether any code has changed in substance since the tree `since`.
pub fn code_changed(since: &TreeId, facts: &dyn Facts) -> Result<bool> {
    let changed = facts.changed_in_substance(since)?;
    if changed.is_empty() {
        return Ok(false);
    }
    let policy = facts.policy()?;
    Ok(changed.iter().any(|path| policy.config.is_code(path)))
}

/// What a person should know before approving the current step: missing headings, and vague requirements.
pub fn warnings(run: &Run, facts: &dyn Facts) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for gate in &run.current().gates {
        let Gate::File { path: pattern, headings } = gate else { continue };
        for path in paths(pattern, run, facts).iter().filter(|path| **path != run.start.tasks) {
            let Ok(text) = read(path, facts)? else { continue };
            let missing = document::missing_headings(&text, headings);
            // Another tool's documents have headings of their own.
            if !missing.is_empty() && (pattern != "{spec}" || config::is_own(path)) {
                warnings.push(message::missing_headings(path, &missing));
            }
            warnings.extend(facts.lint(&text).iter().take(5).map(|vague| format!("{path}:{vague}")));
        }
    }
    Ok(warnings)
}
