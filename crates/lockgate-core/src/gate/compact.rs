//! The `compact` gate: the host has really compacted or cleared the conversation, or it is still short.

use super::{Need, Standing, Unmet, evidence};
use crate::engine::Engine;
use crate::entry::Entry;
use crate::facts::{Effort, Result};
use crate::message;
use crate::run::{Evidence, Outcome, Run};
use crate::workflow::{Gate, GateId};

impl Engine<'_> {
    pub(super) fn compact_gate(&mut self, run: &Run, id: GateId) -> Result<Standing> {
        if run.has_passed(id) {
            return Ok(None);
        }
        let episode = run.owner.as_ref().and_then(|owner| self.board.episodes.get(owner));
        let tokens = episode.and_then(|episode| self.facts.context_tokens(episode));
        if tokens.unwrap_or(0) >= self.facts.policy()?.config.compact.min_tokens {
            return Ok(Some(Need::Compaction));
        }
        self.observe(run, id, String::new(), message::short_conversation(tokens), None)
    }

    /// Whether compaction is all that `run` waits for.
    pub(crate) fn awaits_compaction(&mut self, run: &Run) -> Result<bool> {
        let has_gate = run.current().gates.contains(&Gate::Compact {});
        Ok(has_gate && matches!(self.first_need(run, Effort::Look)?, Some(Unmet { need: Need::Compaction, .. })))
    }

    /// Meets the gate of `run`, if the work ahead of it is done: an earlier compaction has not made room for what follows.
    pub(crate) fn note_compaction(&mut self, run: &Run) -> Result<()> {
        for id in super::asked(run).into_iter().filter(|_| run.current().gates.contains(&Gate::Compact {})) {
            if *run.workflow().gate(id) == (Gate::Compact {}) {
                let passed = evidence(run, id, Outcome::Pass, "host", String::new());
                self.record(
                    run.id,
                    Entry::Evidence { evidence: Evidence { detail: message::COMPACTED.into(), ..passed } },
                );
            } else if self.standing(run, id, Effort::Look)?.is_some() {
                break;
            }
        }
        Ok(())
    }
}
