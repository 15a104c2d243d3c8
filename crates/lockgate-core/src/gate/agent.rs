//! The `agent` gate: a named subagent has run.

use super::{Judgement, Need, SpawnNeed};
use crate::board::{Board, Role};
use crate::facts::Facts;
use crate::run::{Outcome, Run};
use crate::workflow::GateId;

pub(super) fn judge(agent: &str, id: GateId, (run, board): (&Run, &Board), facts: &dyn Facts) -> Judgement {
    let role = if run.workflow().source() == Some(id) { Role::Source } else { Role::Transformer };
    Judgement::needing((!run.has_passed(id)).then(|| spawn_need(agent, role, id, (run, board), facts)))
}

pub(super) fn spawn_need(agent: &str, role: Role, id: GateId, (run, board): (&Run, &Board), facts: &dyn Facts) -> Need {
    Need::Spawn(SpawnNeed {
        agent: agent.into(),
        role,
        run: run.name().into(),
        is_pipeline: run.is_pipeline(),
        is_running: board
            .spawns
            .iter()
            .any(|spawn| spawn.gate == Some((run.id, id)) && spawn.role == role && !spawn.lost),
        is_again: match role {
            Role::Verifier => run.evidence_of(id).is_some_and(|evidence| evidence.outcome != Outcome::Unanswered),
            Role::Source => run.artifact.is_some(),
            Role::Fixer => true,
            Role::Transformer => false,
        },
        last_void: run.void_results.last().cloned(),
        sees_prompts: facts.sees_prompts(),
    })
}
