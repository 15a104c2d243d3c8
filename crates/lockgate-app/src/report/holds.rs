//! Each time that a run's turn was held, and what came of it.

use lockgate_core::check::Exit;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::message;
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::workflow::GateKind;

use super::history::describe;
use super::prose::Prose;
use super::{Badge, lasted, local};

pub struct Hold {
    pub at: String,
    pub cause: String,
    pub what: Prose,
    /// How often in a row it was held for this.
    pub times: usize,
    /// The part of a check's output that names the failure.
    pub output: Prose,
    pub outcome: Badge,
    pub followed: Prose,
    /// How long that took.
    pub after: String,
}

/// A hold's cause, what it was for, and the entry that ended it.
type Held<'a> = (&'a String, &'a String, Option<(Badge, &'a Record)>);

pub fn of(run: &Run, records: &[Record]) -> Vec<Hold> {
    let held = records.iter().enumerate().filter_map(|(at, record)| match &record.entry {
        Entry::Held { cause, what, hand_off: false, .. } => Some((at, cause, what)),
        _ => None,
    });
    // The entry that ended each hold. Holds for the same thing that the same entry ended are one.
    let held: Vec<_> =
        held.map(|(at, cause, what)| (at, (cause, what, sequel(run, cause, what, &records[at..])))).collect();
    let hold = |same: &[(usize, Held)]| {
        let (at, (cause, what, sequel)) = same[0];
        let output = records[..at].iter().rev().filter(|_| cause == GateKind::Checks.name()).find_map(|record| {
            match &record.entry {
                Entry::CheckRan { result } if result.exit != Exit::Passed && is_about(&records[at], &result.name) => {
                    Some(&result.reading.excerpt)
                }
                _ => None,
            }
        });
        let followed = sequel.and_then(|(_, record)| match &record.entry {
            Entry::Evidence { evidence } => Some(message::evidence(evidence)),
            Entry::Held { .. } | Entry::Ended { .. } => None,
            Entry::NotDone { what } | Entry::State { why: what, .. } => Some(what.clone()),
            Entry::Waived { waiver } => Some(waiver.why.clone()),
            _ => describe(record, Some(run)),
        });
        Hold {
            at: local(records[at].at, "%-d %b, %H:%M"),
            cause: cause.clone(),
            what: what.into(),
            times: same.len(),
            output: output.map_or(String::new(), |text| text.replace(&format!("{}/", run.worktree), "")).into(),
            outcome: sequel.map_or(Badge::busy("open"), |(outcome, _)| outcome),
            followed: followed.unwrap_or_default().into(),
            after: sequel.map(|(_, record)| lasted(records[at].at, record.at)).unwrap_or_default(),
        }
    };
    held.chunk_by(|one, next| one.1 == next.1).map(hold).collect()
}

/// The first of `later` that settles a hold for `cause`.
fn sequel<'a>(run: &Run, cause: &str, held_for: &str, later: &'a [Record]) -> Option<(Badge, &'a Record)> {
    let has_gate = |kind: &str| run.workflow().gates().any(|(_, gate)| gate.kind().name() == kind);
    let outcome = |entry: &Entry| match entry {
        Entry::Evidence { evidence } if evidence.gate_kind.name() == cause => match evidence.outcome {
            Outcome::Pass => Some(Badge::good("met")),
            Outcome::Fail if !evidence.is_lockgates_own() => Some(Badge::bad("revise")),
            _ => None,
        },
        Entry::Waived { waiver }
            if waiver.gate == cause
                || (cause == GateKind::Checks.name()
                    && !has_gate(&waiver.gate)
                    && is_about(&later[0], &waiver.gate)) =>
        {
            Some(Badge::note("waived"))
        }
        Entry::Held { cause: again, what, hand_off: false, .. } if again == cause && what != held_for => {
            Some(Badge::quiet("held again"))
        }
        Entry::NotDone { .. } => Some(Badge::bad("not done")),
        Entry::State { state: State::Blocked, .. } => Some(Badge::bad("blocked")),
        Entry::Skipped { .. } => Some(Badge::note("skipped")),
        Entry::Reached { .. } | Entry::SentBack { .. } => Some(Badge::quiet("moved on")),
        Entry::Evidence { .. } if !has_gate(cause) && cause != "step" => Some(Badge::quiet("moved on")),
        Entry::Ended { state, .. } => Some(super::run::badge(*state)),
        _ => None,
    };
    later.iter().find_map(|record| Some((outcome(&record.entry)?, record)))
}

/// Whether the `hold` may be for the check called `name`. Not every hold names its check.
fn is_about(hold: &Record, name: &str) -> bool {
    !matches!(&hold.entry, Entry::Held { check: Some(check), .. } if check != name)
}
