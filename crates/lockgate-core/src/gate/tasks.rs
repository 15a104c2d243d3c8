//! The `tasks` gate: every task is closed, and none that was approved has gone.

use super::{Need, Standing};
use crate::engine::Engine;
use crate::entry::Entry;
use crate::facts::Result;
use crate::parse::tasks::{self, Mark, TaskList};
use crate::run::{Pinned, Run};
use crate::workflow::GateId;
use crate::{message, text};

impl Engine<'_> {
    pub(super) fn tasks_gate(&mut self, run: &Run, id: GateId) -> Result<Standing> {
        let text = match self.document(&run.start.tasks)? {
            Ok(text) => text,
            Err(need) => return Ok(Some(need)),
        };
        let list = tasks::parse(&text);
        let (vanished, deferred) = (vanished(run, &list), list.count(Mark::Deferred));
        let open: Vec<_> = list.tasks.iter().filter(|task| task.mark == Mark::Open).cloned().collect();
        let total = required(&list).count() + vanished.len();
        let detail = message::tasks_closed(list.count(Mark::Done), deferred, total);
        let need = if total == 0 {
            Some(Need::File { path: run.start.tasks.clone(), problem: message::NO_TASKS.into() })
        } else if !open.is_empty() || !vanished.is_empty() {
            Some(Need::Tasks { open, vanished, total, problems: list.problems.clone() })
        } else {
            defers_too_much(run, &list).then_some(Need::Deferrals { deferred, total })
        };
        self.observe(run, id, text::digest(format!("{:?}", list.tasks)), detail, need)
    }

    /// The run's task list; an empty one if it cannot be read.
    pub(crate) fn task_list(&self, run: &Run) -> Result<TaskList> {
        Ok(tasks::parse(&self.document(&run.start.tasks)?.unwrap_or_default()))
    }

    /// Whether the list has changed since it was pinned in a way that only a person can accept.
    pub(crate) fn tasks_need_a_person(&self, run: &Run) -> Result<bool> {
        let list = self.task_list(run)?;
        Ok(required(&list).count() > 0 && (!vanished(run, &list).is_empty() || defers_too_much(run, &list)))
    }

    /// Takes the list as it now stands. Its deferrals count as accepted only where a person did this.
    pub(crate) fn pin_tasks(&mut self, run: &Run, by_person: bool) -> Result<()> {
        let list = self.task_list(run)?;
        let pinned = Pinned {
            step: (0..=run.step).find(|step| run.writes_tasks(*step)).unwrap_or(0),
            tasks: required(&list).cloned().collect(),
            deferred: if by_person { list.count(Mark::Deferred) } else { 0 },
        };
        self.record(run.id, Entry::Pinned { pinned });
        Ok(())
    }

    /// The approved tasks that are no longer in the list.
    pub(crate) fn vanished_tasks(&self, run: &Run) -> Result<Vec<String>> {
        Ok(vanished(run, &self.task_list(run)?))
    }
}

fn required(list: &TaskList) -> impl Iterator<Item = &String> {
    list.tasks.iter().filter(|task| task.mark != Mark::Optional).map(|task| &task.text)
}

fn vanished(run: &Run, list: &TaskList) -> Vec<String> {
    run.pinned.as_ref().map(|pinned| tasks::vanished(&pinned.tasks, list)).unwrap_or_default()
}

/// Two or more deferrals that make over a third of the list. Padding the list afterwards does not dilute them.
fn defers_too_much(run: &Run, list: &TaskList) -> bool {
    let deferred = list.count(Mark::Deferred);
    let now = required(list).count();
    let pinned = run.pinned.as_ref().filter(|pinned| !pinned.tasks.is_empty());
    let (accepted, total) = pinned.map_or((0, now), |pinned| (pinned.deferred, pinned.tasks.len().min(now)));
    deferred >= 2 && deferred > accepted && deferred * 3 > total
}
