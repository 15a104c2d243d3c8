//! The `agent` gate: a named subagent has run.

use super::{Need, Standing};
use crate::board::Role;
use crate::engine::Engine;
use crate::run::Run;
use crate::workflow::GateId;

impl Engine<'_> {
    pub(super) fn agent_gate(&self, run: &Run, id: GateId, agent: &str) -> Standing {
        let role = if run.workflow().source() == Some(id) { Role::Source } else { Role::Transformer };
        (!run.has_passed(id)).then(|| self.spawn_need(run, id, agent, role, false))
    }

    pub(super) fn spawn_need(&self, run: &Run, id: GateId, agent: &str, role: Role, stale: bool) -> Need {
        let mut spawns = self.board.spawns.iter();
        let running = spawns.any(|spawn| spawn.gate == Some((run.id, id)) && spawn.role == role && !spawn.lost);
        Need::Spawn { agent: agent.into(), role, running, stale }
    }
}
