//! Judging several gates in their order. Only the quick lane, which acts on each answer, asks them one by one.

use super::{GateResult, Judgement, Need, Subject, Unmet};
use crate::facts::{Effort, Facts, Result};
use crate::workflow::{Gate, GateId};

/// The gates of a change that no workflow's step is about: a branch in `verify`, or one task. The scan comes first, since
/// it is the cheapest, and since a check may write to the tree.
pub const fn of_a_change(checks: Gate) -> [Gate; 4] {
    [Gate::Scan {}, checks, Gate::App {}, Gate::Proof { fix: false }]
}

/// Where judging ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Until {
    FirstNeed,
    /// Nobody is there to hear a nudge.
    FirstNeedButNudges,
    /// Each gate is asked. Only the app and the proof wait for the checks, since a test that fails proves nothing.
    End,
}

/// The gates that were judged, in order, and the first need that came up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgements {
    pub gates: Vec<(GateId, Judgement)>,
    pub unmet: Option<Unmet>,
}

pub fn judge_all<'g>(
    gates: impl IntoIterator<Item = (GateId, &'g Gate)>,
    subject: &Subject,
    facts: &dyn Facts,
    effort: Effort,
    until: Until,
) -> Result<Judgements> {
    let mut judged = Judgements::default();
    for (id, gate) in gates {
        if gate.needs_passing_checks() && judged.gates.iter().any(|(_, it)| it.is_of_a_failing_check()) {
            continue;
        }
        let judgement = super::judge(gate, id, subject, facts, effort)?;
        if let GateResult::Unmet(need) = &judgement.result
            && !(until == Until::FirstNeedButNudges && need.is_a_nudge())
        {
            judged.unmet.get_or_insert_with(|| Unmet { gate: Some(id), need: need.clone() });
        }
        judged.gates.push((id, judgement));
        if judged.unmet.is_some() && until != Until::End {
            break;
        }
    }
    Ok(judged)
}

/// `gates` as if they stood in this `step`.
pub fn in_step(step: usize, gates: &[Gate]) -> impl Iterator<Item = (GateId, &Gate)> {
    gates.iter().enumerate().map(move |(index, gate)| (GateId { step, index }, gate))
}

impl Judgements {
    pub fn into_need(self) -> Option<Need> {
        self.unmet.map(|unmet| unmet.need)
    }
}
