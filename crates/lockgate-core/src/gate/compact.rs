//! The `compact` gate: the host has really compacted or cleared the conversation, or it is still short.

use super::{Judgement, Need};
use crate::board::Board;
use crate::facts::{Facts, Result};
use crate::id::Fingerprint;
use crate::message;
use crate::run::Run;
use crate::workflow::GateId;

pub(super) fn judge(id: GateId, (run, board): (&Run, &Board), facts: &dyn Facts) -> Result<Judgement> {
    if run.has_passed(id) {
        return Ok(Judgement::MET);
    }
    let episode = run.owner.as_ref().and_then(|owner| board.episodes.get(owner));
    let tokens = episode.and_then(|episode| facts.context_tokens(episode));
    if tokens.unwrap_or(0) >= facts.policy()?.config.compact.min_tokens {
        return Ok(Judgement::unmet(Need::Compaction));
    }
    Ok(Judgement::MET.observing(Fingerprint::default(), message::short_conversation(tokens)))
}
