//! A fault does not switch the checks off: where they can still run as a turn ends, they do.

use lockgate_core::config::When;
use lockgate_core::event::{Event, Reply};
use lockgate_core::facts::Facts;
use lockgate_core::gate::{CheckReport, Need};
use lockgate_core::message::hold;

use super::Hook;
use crate::world::run_check;

/// Runs the trusted fast checks with no store, and gives how they came out. Nothing can count the holds, so a failure
/// holds the turn only once.
pub(super) fn check_anyway(hook: &Hook, reply: &mut Reply) -> Option<String> {
    let is_a_plain_stop =
        |event: &Event| matches!(event, Event::Stop { plan_mode: false, subagents_running: false, .. });
    let world = hook
        .world
        .filter(|world| hook.has(is_a_plain_stop) && reply.refusal.is_none() && !world.paused_everywhere())?;
    let policy = world.policy().ok().filter(|_| world.store.board().is_ok_and(|board| !board.paused))?;
    let mut outcomes = Vec::new();
    for check in policy.config.checks.iter().filter(|check| check.when != When::Done) {
        let report =
            CheckReport { check: check.clone(), result: run_check::run(check, &check.run, &world.repo.root, &[]).0 };
        outcomes.push(report.outcome());
        if report.fails_the_gate() {
            let need = Need::Check {
                result: Box::new(lockgate_core::check::CheckResult { log: "none was kept".into(), ..report.result }),
            };
            reply.refusal = (!hook.delivery.was_held && need.actor() == lockgate_core::command::Actor::Agent)
                .then(|| hold::need(None, &need));
            break;
        }
    }
    (!outcomes.is_empty()).then(|| outcomes.join(", "))
}
