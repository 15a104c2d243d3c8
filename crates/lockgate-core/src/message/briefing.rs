//! What the agent reads when a conversation starts, and after compaction.

use super::{lines, names, next, place, short};
use crate::gate::Need;
use crate::parse::tasks::Task;
use crate::run::{Run, State};
use crate::text::{self, clip, line};

/// The most bytes of a whole briefing.
pub const BUDGET: usize = 1500;

/// The runs' share of it. The rest is for the handover.
pub const RUNS_BUDGET: usize = 1050;

pub const PAUSED: &str = "lockgate is paused: nothing is checked or held. /lockgate:unpause ends the pause.";

/// One run's part of a briefing.
pub struct Part {
    pub run: Run,
    pub need: Option<Need>,
    /// This conversation owns it. Otherwise it would take it over.
    pub owned: bool,
    pub open: Vec<Task>,
    /// The paths of the approved documents, and the text of the one that says most in little.
    pub approved: Vec<String>,
    pub gist: Option<String>,
}

pub fn compose(parts: &[Part]) -> String {
    let Some((first, others)) = parts.split_first() else { return String::new() };
    let others: Vec<String> = others.iter().map(|part| format!("{} ({})", part.run.name(), place(&part.run))).collect();
    let also = if others.is_empty() { String::new() } else { format!("\nAlso open: {}.", names(&others, 160)) };
    one(first, RUNS_BUDGET - also.len()) + &also
}

fn one(Part { run, need, owned, open, approved, gist }: &Part, budget: usize) -> String {
    let mut text =
        format!("lockgate: {} ({}) is unfinished, at {}.", run.name(), line(&run.start.workflow_name, 30), place(run));
    text += if *owned {
        " `lockgate guide` gives the step's guide."
    } else {
        " Change code here and you take it over; `lockgate resume` does so now."
    };
    let next = match need {
        _ if run.state == State::Failed => Some(next::failed(run, &run.why)),
        _ if run.state == State::Blocked => Some(format!("the user's answer to this: {}", run.why)),
        _ if run.awaits_guide() => Some("this step has only just begun; read its guide.".into()),
        Some(Need::Tasks { .. }) if !open.is_empty() => None,
        Some(need @ Need::Check { .. }) => Some(short(need)),
        Some(need) => Some(next::instruction(need, 300)),
        None => Some(next::STEP_IS_MET.into()),
    };
    text.extend(next.map(|next| format!("\nNext: {}", clip(&next, 300))));
    if let Some(rejection) = run.rejection.as_ref().filter(|_| !matches!(need, Some(Need::Rework { .. }))) {
        text += &format!("\nThe user sent it back: {}", line(&rejection.why, 140));
    }
    if !approved.is_empty() {
        text += &format!("\nApproved: {}", names(approved, 130));
    }
    let head = format!("\nOpen tasks, in {}:\n", line(&run.start.tasks, 100));
    let for_tasks = if open.is_empty() { 0 } else { head.len() + 200 };
    if let Some(gist) = gist {
        let words: Vec<&str> = gist.lines().filter(|line| !line.starts_with('#')).collect();
        text += &format!("\n  {}", line(&words.join(" "), budget.saturating_sub(text.len() + for_tasks + 3).min(400)));
    }
    if !open.is_empty() {
        let room = budget.saturating_sub(text.len() + head.len());
        text += &(head + &lines(open.iter().map(|task| line(&task.text, 90)), room));
    }
    clip(&text::printable(&text), budget)
}

pub fn orphan_notice(run: &Run) -> String {
    format!(
        "lockgate: {} is unfinished ({}). Changing code here takes it over; /lockgate:park sets it aside.",
        run.name(),
        place(run)
    )
}
