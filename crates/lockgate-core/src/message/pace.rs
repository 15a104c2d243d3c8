//! The words for a run that goes at one task a turn.

use crate::parse::tasks::Task;
use crate::run::Run;
use crate::text::{count, line};

pub const REMINDER: &str = "lockgate: the user wants one task a turn. Finish the next one, tick it, and end your turn.";

pub fn set(run: &Run, one_task: bool) -> String {
    match one_task {
        true => format!("{} now goes one task a turn. /lockgate:pace all ends that.", run.name()),
        false => format!("{} now goes on until it is done.", run.name()),
    }
}

pub fn has_no_tasks(run: &Run) -> String {
    format!("{} has no task list, so it has no pace to set.", run.name())
}

pub fn finish_one(path: &str, next: &Task) -> String {
    format!(
        "No task was finished in this turn. Finish one, and tick it in {}. Next: {}",
        line(path, 100),
        line(&next.text, 160)
    )
}

pub fn task_finished(run: &Run, evidence: &[String], open: &[Task]) -> String {
    let evidence = if evidence.is_empty() { String::new() } else { format!(" ({})", evidence.join("; ")) };
    let next = open.first().map_or(String::new(), |task| line(&task.text, 160));
    format!(
        "lockgate: {} stops after a task{evidence}. {} left. Say \"go on\" for the next: {next}",
        run.name(),
        count(open.len(), "task")
    )
}
