//! What the agent reads when it may not end its turn.

use super::{lines, names, next, place, subject};
use crate::gate::Need;
use crate::run::Run;

/// The most bytes of a hold, without a check's output.
pub const BUDGET: usize = 700;

pub(super) const WAY_OUT: &str = "Need the user, or were you asked to stop here? Run `lockgate blocked \"<why>\"`.";

/// The hold for `need`, in `run` or else in the quick lane.
pub fn need(run: Option<&Run>, need: &Need) -> String {
    if need.is_a_nudge() {
        return format!("lockgate: {}", next::instruction(need, super::denial::BUDGET - 10));
    }
    let place = run.map(|run| format!(" ({})", place(run))).unwrap_or_default();
    let head = format!("lockgate: {} is not done{place}.", subject(run));
    if let Some(instruction) = run.and_then(|run| next::at_its_pace(run, need)) {
        return format!("{head}\n{instruction}\n{WAY_OUT}");
    }
    format!("{head}\n{}\n{WAY_OUT}", next::instruction(need, BUDGET - head.len() - WAY_OUT.len() - 2))
}

pub fn violation(run: &Run, paths: &[String]) -> String {
    let head = format!(
        "lockgate: files were changed too early. {} is at {}, which may not edit these files, and they changed in this turn:",
        run.name(),
        place(run)
    );
    let tail = "Leave them alone until this step is closed. Undo only what you wrote yourself, and tell the user.";
    format!(
        "{head}\n{}\n{tail}",
        lines(paths.iter().map(|path| crate::text::line(path, 200)), BUDGET - head.len() - tail.len() - 2)
    )
}

pub fn violation_notice(run: &Run, paths: &[String]) -> String {
    format!(
        "lockgate: {} ({}) may not edit these files yet, and they were changed: {}.",
        run.name(),
        place(run),
        names(paths, 300)
    )
}
