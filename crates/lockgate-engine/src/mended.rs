//! A test that `known_failures` lists, and that has been fixed, may not be broken again unnoticed. People also list
//! tests that fail at random, so it holds once, and no more if it goes on failing.

use lockgate_core::board::Mended;
use lockgate_core::check::CheckResult;
use lockgate_core::config::Check;
use lockgate_core::facts::{Before, Effort, Result, Undoing};
use lockgate_core::gate::Need;
use lockgate_core::id::TreeId;
use lockgate_core::message::owed;
use lockgate_core::workflow::GateKind;

use crate::Engine;
use crate::stop::{Cause, Decision, Hold};

impl Engine<'_> {
    /// Follows the listed tests in the results that this turn already has.
    pub(crate) fn follow_known_failures(&mut self) -> Result<Vec<Decision>> {
        let Some(baseline) = self.turn.baseline.clone() else { return Ok(Vec::new()) };
        let (policy, mut decisions) = (self.facts.policy()?, Vec::new());
        for check in policy.config.checks.iter().filter(|check| !check.known_failures.is_empty() && !check.advisory) {
            if let Some(result) = self.facts.check(check, Effort::Look)?.filter(|result| result.meets(check)) {
                decisions.extend(self.follow_check(check, result, &baseline)?);
            }
        }
        Ok(decisions)
    }

    fn follow_check(&mut self, check: &Check, result: CheckResult, baseline: &TreeId) -> Result<Option<Decision>> {
        let mut states = self.lane().mended;
        let (mut fixed, mut broken, mut let_through) = (Vec::new(), Vec::new(), Vec::new());
        for test in &check.known_failures {
            let tag = result.tag(test);
            let (state, list) = match (result.has_failed(test), states.get(&tag)) {
                (Some(false), None) => (Mended::Passes, Some(&mut fixed)),
                (Some(false), Some(Mended::Held)) => (Mended::Passes, None),
                (Some(true), Some(Mended::Held)) => (Mended::Unsteady, Some(&mut let_through)),
                (Some(true), Some(Mended::Passes)) if self.passes_without_the_turn(check, test, baseline)? => {
                    (Mended::Held, Some(&mut broken))
                }
                // As on a branch that lacks the fix.
                (Some(true), Some(Mended::Passes)) => {
                    states.remove(&tag);
                    continue;
                }
                _ => continue,
            };
            states.insert(tag, state);
            if let Some(list) = list {
                list.push(test.clone());
            }
        }
        self.change_lane(|lane| lane.mended = states);
        if !fixed.is_empty() {
            self.tell_once(owed::mended(&fixed));
        }
        if !let_through.is_empty() {
            self.tell_once(owed::relapse_let_through(&let_through));
        }
        Ok((!broken.is_empty()).then(|| {
            let text = owed::hold_for_relapse(&broken, &result);
            Decision::Hold(Box::new(Hold::new(
                None,
                Cause::Gate(GateKind::Checks),
                text,
                Some(Need::Check { result: Box::new(result) }),
            )))
        }))
    }

    fn passes_without_the_turn(&self, check: &Check, test: &str, baseline: &TreeId) -> Result<bool> {
        let undoing = Undoing { base: baseline, since: self.turn.baseline_at, paths: &self.turn_changes()? };
        for effort in [Effort::Look, Effort::Run] {
            if let Before::Ran(before) = self.facts.check_without(check, &undoing, effort)? {
                return Ok(before.has_failed(test) == Some(false));
            }
        }
        Ok(false)
    }
}
