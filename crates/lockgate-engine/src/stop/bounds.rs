//! A hold, and the bounds that keep a turn from being held for ever.

use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::event::Reply;
use lockgate_core::facts::Result;
use lockgate_core::gate::Need;
use lockgate_core::id::{RunId, TreeId};
use lockgate_core::message::{self, next};
use lockgate_core::run::Run;
use lockgate_core::text;
use lockgate_core::workflow::GateKind;

use crate::Engine;

/// A turn is released after this many holds in a row with no progress,
const STREAK: u32 = 3;
/// or this many in all.
const HOLDS: u32 = 25;

pub(crate) enum Decision {
    Hold(Box<Hold>),
    /// With what the person is told, if anything.
    Release(Option<String>),
}

pub(crate) struct Hold {
    /// None in the quick lane.
    pub run: Option<Run>,
    pub cause: Cause,
    /// None for a violation.
    pub need: Option<Need>,
    pub text: String,
    /// How often it may hold with no progress.
    pub most_in_a_row: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Cause {
    Gate(GateKind),
    /// The step needs something that is no gate's.
    Step,
    /// Files were changed too early.
    Violation,
    /// The agent's last words say what is not so.
    Claim,
}

impl Cause {
    /// As the ledger has it.
    fn name(self) -> &'static str {
        match self {
            Self::Gate(kind) => kind.name(),
            Self::Step => "step",
            Self::Violation => "violation",
            Self::Claim => "claim",
        }
    }
}

impl Hold {
    pub fn once(self) -> Self {
        Self { most_in_a_row: 1, ..self }
    }

    pub fn new(run: Option<Run>, cause: Cause, text: String, need: Option<Need>) -> Self {
        Self { run, cause, need, text, most_in_a_row: STREAK }
    }

    fn run_id(&self) -> Option<RunId> {
        self.run.as_ref().map(|run| run.id)
    }
}

impl Engine<'_> {
    /// Any hold wins, unless the turn has been held too often. Gives whether the turn is held.
    pub(crate) fn hold_within_bounds(&mut self, decisions: Vec<Decision>, reply: &mut Reply) -> Result<bool> {
        let mut holds = Vec::new();
        for decision in decisions {
            match decision {
                Decision::Hold(hold) => holds.push(*hold),
                Decision::Release(line) => tell_unless_told(reply, line),
            }
        }
        // A violation is named only once, so it goes first.
        holds.sort_by_key(|hold| hold.need.is_some());
        let Some(first) = holds.first() else { return Ok(false) };
        // Of each run, only the need that the agent is told counts.
        let heads = holds.chunk_by(|one, next| one.run_id() == next.run_id()).map(|holds| self.stuck_at(&holds[0]));
        let stuck_at = text::digest(heads.collect::<Result<String>>()?);
        if stuck_at != self.turn.stuck_at {
            (self.turn.stuck_at, self.turn.streak) = (stuck_at, 0);
        }
        if self.turn.streak >= first.most_in_a_row || self.turn.holds >= HOLDS {
            for Hold { run, need, .. } in &holds {
                let Some(need) = need.as_ref().filter(|need| !need.is_a_nudge()) else { continue };
                let decision = match (run, self.debtor()) {
                    (None, Some(debtor)) => {
                        let why = self.let_through(need);
                        self.leave_owed(&debtor, &why)
                    }
                    _ => self.release_unfinished(run.as_ref(), &next::unfinished(need)),
                };
                if let Decision::Release(line) = decision {
                    tell_unless_told(reply, line);
                }
            }
            return Ok(false);
        }
        (self.turn.streak, self.turn.holds) = (self.turn.streak + 1, self.turn.holds + 1);
        let what = first.need.as_ref().map_or_else(|| message::names(&self.turn.violations, 300), message::short);
        let check = if let Some(Need::Check { result }) = &first.need { Some(result.name.clone()) } else { None };
        let hand_off = self.turn.streak == 1 && self.is_hand_off(first.need.as_ref());
        self.record_in(first.run.as_ref(), Entry::Held { cause: first.cause.name().into(), what, check, hand_off });
        if let Some(Need::Nudges(nudges)) = &first.need {
            self.change_scan(first.run.as_ref(), |scan| scan.nudged.extend(nudges.iter().cloned()));
            let told = nudges.iter().filter(|nudge| nudge.kind.is_told_to_the_person());
            told.for_each(|nudge| reply.tell_person(message::nudge_for_the_person(nudge)));
        }
        if let (Some(run), Some(need)) = (&first.run, &first.need) {
            self.note_proof_nudges(run, need);
        }
        // A guide is given once, so it cannot wait for a later hold.
        let has_guide = |hold: &&Hold| {
            self.records
                .iter()
                .any(|record| record.run == hold.run_id() && matches!(record.entry, Entry::Guided { .. }))
        };
        let told = std::iter::once(first).chain(holds[1..].iter().filter(has_guide));
        reply.refusal = Some(told.map(|hold| hold.text.as_str()).collect::<Vec<_>>().join("\n\n"));
        Ok(true)
    }

    /// Equal for two holds with no progress between them. The same failure is no progress, whatever was edited.
    fn stuck_at(&self, Hold { run, need, text, .. }: &Hold) -> Result<String> {
        Ok(match need {
            Some(Need::Check { result }) => result.signature(),
            Some(Need::Findings(findings)) => findings.iter().map(|finding| finding.key.as_str()).collect(),
            Some(need) if need.actor() == Actor::Agent => {
                let tree = if run.as_ref().is_some_and(|run| run.is_pipeline()) {
                    TreeId::default()
                } else {
                    self.facts.tree()?
                };
                let place =
                    run.as_ref().map(|run| format!("{} {} {}", run.id, run.step, run.revision)).unwrap_or_default();
                format!("{place} {tree} {}", message::short(need))
            }
            _ => text.clone(),
        })
    }
}

fn tell_unless_told(reply: &mut Reply, line: Option<String>) {
    if let Some(line) = line.filter(|line| !reply.to_person.as_ref().is_some_and(|told| told.contains(line))) {
        reply.tell_person(line);
    }
}
