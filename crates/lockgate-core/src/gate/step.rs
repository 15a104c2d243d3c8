//! A run's current step: which gates it asks, and the first thing that keeps it from closing.

use super::{Judgements, Need, Subject, Until, documents, judge_all};
use crate::board::Board;
use crate::command::Actor;
use crate::facts::{Effort, Facts, Result};
use crate::run::{Run, State};
use crate::workflow::{Close, Gate, GateId, GateKind};

/// A need, and the gate that has it, if one does.
#[derive(Debug, Clone, PartialEq)]
pub struct Unmet {
    pub gate: Option<GateId>,
    pub need: Need,
}

impl Unmet {
    /// The state of a run that has this need. A step that only drafts documents waits, since questions are part of it.
    pub fn state(&self, run: &Run) -> State {
        let waits = self.need.actor() == Actor::Person || (run.current().drafts() && self.gate.is_some());
        if waits { State::Waiting } else { State::Working }
    }
}

/// Judges all that the current step of `run` asks.
pub fn judge(run: &Run, board: &Board, facts: &dyn Facts, effort: Effort) -> Result<Judgements> {
    let (step, of_the_run) = (|| run.current().name.clone(), |need| Some(Unmet { gate: None, need }));
    let need = match run.confirmed {
        true => documents::approved_need(run, facts)?,
        false => Some(Need::Confirm { step: step() }),
    };
    let need = if need.is_none() { documents::rejection_need(run, facts, effort)? } else { need };
    let need = if need.is_none() { super::criteria::need(run, facts)? } else { need };
    if let Some(need) = need {
        return Ok(Judgements { gates: Vec::new(), unmet: of_the_run(need) });
    }
    let mut judgement = judge_gates(run, board, facts, effort)?;
    if judgement.unmet.is_none() && run.current().close == Close::Advance {
        let is_approved = run.evidence.iter().any(|it| it.gate.step == run.step && it.gate_kind == GateKind::Approval);
        judgement.unmet = of_the_run(Need::Advance { step: step(), is_approved });
    }
    Ok(judgement)
}

/// Judges the gates that the current step asks, up to the first that is unmet.
pub fn judge_gates(run: &Run, board: &Board, facts: &dyn Facts, effort: Effort) -> Result<Judgements> {
    let gates = asked(run).into_iter().map(|id| (id, run.workflow().gate(id)));
    judge_all(gates, &Subject::of_run(run, board), facts, effort, Until::FirstNeed)
}

/// The gates that the current step asks, in order. Before a review of the tree, and before the end, the tasks, checks,
/// scan, proof and review of earlier steps are asked again.
pub fn asked(run: &Run) -> Vec<GateId> {
    let workflow = run.workflow();
    let is_last = run.step + 1 == workflow.steps.len();
    let reviews =
        run.current().gates.iter().any(|gate| matches!(gate, Gate::Review { .. }) && gate.final_rank().is_some());
    let mut gates: Vec<(GateId, &Gate)> =
        workflow.gates().filter(|(id, _)| id.step == run.step && !run.skipped.contains_key(&id.step)).collect();
    let own = gates.len();
    for (id, gate) in workflow.gates().rev().filter(|(id, _)| id.step < run.step && (is_last || reviews)) {
        let is_asked = gates.iter().any(|(_, asked)| *asked == gate);
        if gate.final_rank().is_some() && !is_asked && !run.skipped.contains_key(&id.step) {
            gates.push((id, gate));
        }
    }
    if gates.len() > own {
        gates.sort_by_key(|(id, gate)| (gate.final_rank().unwrap_or(u8::MAX), *id));
    }
    gates.into_iter().map(|(id, _)| id).collect()
}
