//! The `tasks` gate: every task is closed, and none that was agreed has gone.

use super::{FileProblem, Judgement, Need, Report, Subject, documents};
use crate::facts::{Error, Facts, Result};
use crate::id::Fingerprint;
use crate::message;
use crate::parse::tasks::{self, Format, Mark, Task, TaskList};
use crate::run::Pinned;

/// A task list, against the one that was agreed.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskReport {
    pub list: TaskList,
    /// The agreed tasks that are no longer in it.
    pub vanished: Vec<String>,
    /// How many tasks are not optional, with those that vanished.
    pub total: usize,
    /// The ticked tasks with an `unproved` note that was not agreed.
    pub declared: Vec<Task>,
    /// Two or more are deferred or declared, and make over a third of the list. Padding the list afterwards does not dilute them.
    pub defers_too_much: bool,
}

impl TaskReport {
    pub fn of(list: TaskList, agreed: Option<&Pinned>) -> Self {
        let list = list.with_approved(agreed.map_or(&[], |agreed| &agreed.tasks));
        let mut vanished = agreed.map(|agreed| tasks::vanished(&agreed.tasks, &list)).unwrap_or_default();
        vanished.retain(|task| agreed.is_none_or(|agreed| !agreed.closed.contains(task)));
        let is_unagreed = |task: &&Task| agreed.is_none_or(|agreed| !agreed.declared.contains(&task.text));
        let declared: Vec<Task> =
            declared(&list).filter(|task| task.mark == Mark::Done).filter(is_unagreed).cloned().collect();
        let (deferred, now) = (list.count(Mark::Deferred) + declared.len(), required(&list).count());
        let agreed = agreed.filter(|agreed| !agreed.tasks.is_empty());
        let (accepted, length) = agreed.map_or((0, now), |agreed| (agreed.deferred, agreed.tasks.len().min(now)));
        let defers_too_much = deferred >= 2 && deferred > accepted && deferred * 3 > length;
        Self { total: now + vanished.len(), list, vanished, declared, defers_too_much }
    }

    /// Whether the list has changed in a way that only a person can accept.
    pub fn needs_a_person(&self) -> bool {
        self.total > self.vanished.len() && (!self.vanished.is_empty() || self.defers_too_much)
    }
}

pub(super) fn judge(subject: &Subject, facts: &dyn Facts) -> Result<Judgement> {
    let path = subject.task_list.ok_or_else(|| Error::Invalid("a `tasks` gate needs a task list".into()))?;
    let list = match documents::read_task_list(path, facts)? {
        Ok(list) => list,
        Err(need) => return Ok(Judgement::unmet(need)),
    };
    let report = TaskReport::of(list, subject.agreed);
    let (list, total, deferred) = (&report.list, report.total, report.list.count(Mark::Deferred));
    let open: Vec<_> = list.tasks.iter().filter(|task| task.mark == Mark::Open).cloned().collect();
    // A file of another format that no longer reads has not lost its tasks, and says what is wrong with it.
    let need = if total == 0 || (list.tasks.is_empty() && list.format != Format::Boxes) {
        Some(Need::File { path: path.into(), problem: no_tasks(list) })
    } else if !open.is_empty() || !report.vanished.is_empty() {
        Some(Need::Tasks {
            path: path.into(),
            open,
            vanished: report.vanished.clone(),
            total,
            problems: list.problems.clone(),
            format: list.format.clone(),
        })
    } else {
        report.defers_too_much.then_some(Need::Deferrals { deferred, declared: report.declared.len(), total })
    };
    let fingerprint = Fingerprint::of(&list.tasks.iter().map(|task| (&task.text, task.mark)).collect::<Vec<_>>());
    let detail = message::tasks_closed(list.count(Mark::Done), deferred, total);
    Ok(Judgement::needing(need).observing(fingerprint, detail).reporting(Report::Tasks(report)))
}

pub(super) fn no_tasks(list: &TaskList) -> FileProblem {
    FileProblem::NoTasks(list.problems.last().filter(|_| list.tasks.is_empty()).cloned())
}

/// The texts of the tasks that are not optional.
pub fn required(list: &TaskList) -> impl Iterator<Item = &String> {
    list.tasks.iter().filter(|task| task.mark != Mark::Optional).map(|task| &task.text)
}

/// The tasks that have an `unproved` note.
pub fn declared(list: &TaskList) -> impl Iterator<Item = &Task> {
    list.tasks.iter().filter(|task| task.notes.unproved.is_some())
}
