//! What a Stop does, as tables. They ask for no fact and make no text. The first row that fits decides.

use lockgate_core::run::State;

use crate::attribution::Attribution;

/// How a turn ends.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub is_in_plan_mode: bool,
    /// For a subagent, a job or a wake-up.
    pub waits: bool,
}

/// What is done with a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Course {
    Release,
    ReleaseAsBlocked,
    /// Its gates are asked, and no check and no model is run.
    Look,
    Judge,
}

/// What a turn did, as far as its run cares.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activity {
    OnlyTalked,
    Worked,
}

pub(super) fn course(ending: Ending, state: State, activity: Activity, is_pipeline: bool) -> Course {
    match (ending, state, activity) {
        (Ending { is_in_plan_mode: true, .. }, ..) => Course::Release,
        (_, State::Blocked, _) => Course::ReleaseAsBlocked,
        (Ending { waits: true, .. }, state, _) if state != State::Failed => Course::Release,
        (.., Activity::OnlyTalked) => Course::Look,
        // A judge that gave no answer is asked again on `advance`, and not at the cost of its deadline on every Stop.
        (_, State::Waiting, _) if is_pipeline => Course::Look,
        _ => Course::Judge,
    }
}

/// What the quick lane may do about work that does not pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Power {
    Hold,
    LeaveOwed,
    /// The work is still going on in the background, so the person is only told.
    Tell,
}

pub(super) fn power(ending: Ending) -> Power {
    match ending {
        Ending { waits: true, .. } => Power::Tell,
        Ending { is_in_plan_mode: true, .. } => Power::LeaveOwed,
        _ => Power::Hold,
    }
}

/// What the failing work is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    SmallEdit,
    /// A run, which cannot end while a check fails.
    Run,
    /// The person asked to have this failure mended.
    Mending,
    /// The person asked for a failing test, and only tests changed.
    RedStep,
}

/// What comes of a failing check.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Response {
    Hold,
    HoldOnce,
    /// The turn ends with a line, and the work stays owed.
    LeaveOwed,
    /// The turn ends with a line, and nothing is owed for it.
    Tell,
}

pub(super) fn response(attribution: &Attribution, purpose: Purpose) -> Response {
    use Attribution::{Old, Others, Own, OwnEarlier, Shared, Unsure, Untried};
    match (attribution, purpose) {
        (Others, _) => Response::Tell,
        (_, Purpose::Mending) => Response::Hold,
        (Old, _) => Response::Tell,
        (Shared, _) | (_, Purpose::RedStep) => Response::LeaveOwed,
        (Own | Untried, _) | (_, Purpose::Run) => Response::Hold,
        (OwnEarlier, _) => Response::HoldOnce,
        (Unsure(_), _) => Response::LeaveOwed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_evidence_settles_a_failure() {
        let guesses = [Attribution::Untried, Attribution::Unsure(String::new()), Attribution::Shared];
        for attribution in guesses.iter().chain(&[Attribution::Own, Attribution::OwnEarlier]) {
            for purpose in [Purpose::SmallEdit, Purpose::Run, Purpose::Mending, Purpose::RedStep] {
                assert_ne!(response(attribution, purpose), Response::Tell, "{attribution:?}");
            }
        }
    }
}
