//! The `command` gate: the main agent ran a slash command, and reported a pass.

use super::{Judgement, Need};
use crate::run::Run;
use crate::workflow::GateId;

pub(super) fn judge(command: &str, tools: &[String], id: GateId, run: &Run) -> Judgement {
    let need = || Need::Command { command: command.into(), tools: tools.into(), invoked: run.invoked };
    Judgement::needing((!run.has_passed(id)).then(need))
}
