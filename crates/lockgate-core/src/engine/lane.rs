//! The quick lane: the `quick` workflow's gates, asked of one turn's change, with no run in the ledger.

use super::Engine;
use super::stop::{Decision, Hold};
use crate::board::Lane;
use crate::check::{CheckResult, Exit};
use crate::config::Check;
use crate::entry::Entry;
use crate::facts::{Effort, Result};
use crate::gate::{Actor, Need, Unmet};
use crate::message::{self, hold, next};
use crate::run::{Run, RunId, Start};
use crate::workflow::QUICK;

/// The id of the lane's run, which no run in the ledger has.
pub(super) const ID: RunId = 0;

/// How many failures the lane remembers having told of.
const TOLD: usize = 500;

impl Engine<'_> {
    pub(crate) fn is_lane(run: &Run) -> bool {
        run.id == ID
    }

    pub(crate) fn lane(&self) -> Lane {
        self.board.lanes.get(&self.scene.worktree).cloned().unwrap_or_default()
    }

    pub(crate) fn change_lane(&mut self, change: impl FnOnce(&mut Lane)) {
        let mut lane = self.lane();
        change(&mut lane);
        lane.told.drain(..lane.told.len().saturating_sub(TOLD));
        if lane != self.lane() {
            self.note(Entry::Lane { lane });
        }
    }

    fn lane_run(&self, base: String) -> Result<Run> {
        let start = Start { name: QUICK.into(), base, ..Start::bare(self.facts.workflow(QUICK)?) };
        Ok(Run::draft(start, self.scene.now))
    }

    pub(super) fn decide_lane(&mut self) -> Result<Vec<Decision>> {
        let blocked = self.turn.blocked.clone();
        let run = self.lane_run(self.turn.baseline.clone().unwrap_or_default())?;
        let mut unmet = Vec::new();
        // Beside a live run, a turn that edited no file by name is taken to have seen that run's changes.
        let is_bystander = !self.turn.edited && self.here().any(|run| self.is_anothers(run) && !self.rests(run));
        let applies =
            self.turn.baseline.is_some() && !is_bystander && self.facts.policy()?.trusted && !self.facts.head().busy;
        if applies && (self.turn.holds > 0 || self.code_changed(&run.start.base)?) {
            // Every gate is asked, so that a finding is carried forward even from a turn that ends on a failing check.
            for (id, _) in run.workflow().gates() {
                unmet.extend(self.standing(&run, id, Effort::Run)?.map(|need| Unmet { gate: Some(id), need }));
            }
            if unmet.is_empty() {
                self.change_lane(|lane| lane.scan.failed_tests.clear());
            }
            let Lane { scan, told, .. } = self.lane();
            let old: Vec<_> = scan.shown.into_iter().filter(|finding| told.contains(&finding.key)).collect();
            if !old.is_empty() && unmet.is_empty() {
                self.turn
                    .notices
                    .push(next::not_done(message::subject(&run), &next::unfinished(&run, &Need::Findings(old))));
            }
        }
        let mut decisions: Vec<_> =
            blocked.iter().map(|why| self.release_unfinished(&run, &next::blocked(why))).collect();
        for unmet in unmet {
            let need = &unmet.need;
            if blocked.is_none() && need.actor() == Actor::Agent {
                if let Need::Check { result } = need {
                    self.change_lane(|lane| lane.failing = result.tags());
                }
                decisions.push(Decision::Hold(Box::new(Hold {
                    run: run.clone(),
                    text: hold::need(&run, need),
                    unmet: Some(unmet),
                })));
            } else if !matches!(need, Need::Nudges(_)) {
                self.note_told(&run, need);
                decisions.push(self.release_unfinished(&run, &next::unfinished(&run, need)));
            }
        }
        Ok(decisions)
    }

    /// A failure that the person has been told of does not hold later turns.
    pub(super) fn note_told(&mut self, run: &Run, need: &Need) {
        let tags = match need {
            Need::Check { result } => result.tags(),
            Need::Findings(findings) => findings.iter().map(|finding| finding.key.clone()).collect(),
            _ => Vec::new(),
        };
        if Self::is_lane(run) {
            self.change_lane(|lane| lane.told.extend(tags));
        }
    }

    /// After a check that does not hold: forgets its old failures once it passes, and reports what is left to report.
    pub(crate) fn note_lane_check(&mut self, check: &Check, result: &CheckResult, outcome: &str) {
        if result.exit == Exit::Passed && result.meets(check) {
            self.change_lane(|lane| {
                lane.told.retain(|tag| !tag.starts_with(&result.tag("")));
                lane.failing.retain(|tag| !tag.starts_with(&result.tag("")));
            });
        }
        if result.flaky || !result.meets(check) {
            self.turn.notices.push(message::check_notice(outcome, !result.meets(check) && !check.advisory));
        }
    }
}
