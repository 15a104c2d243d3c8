//! The quick lane: the `quick` workflow's gates, asked of one turn's change, with no run in the ledger.

use lockgate_core::board::Lane;
use lockgate_core::check::Exit;
use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{self, CheckReport, GateResult, Need, Report, Subject, Work, documents};
use lockgate_core::id::TreeId;
use lockgate_core::message::{self, hold, next};
use lockgate_core::run::Waiver;
use lockgate_core::workflow::{Gate, GateId, QUICK};

use crate::Engine;
use crate::stop::{Decision, Hold};

/// How many failures the lane remembers having reported.
const REPORTED: usize = 500;

impl Engine<'_> {
    pub(crate) fn lane(&self) -> Lane {
        self.board.lanes.get(&self.scene.worktree).cloned().unwrap_or_default()
    }

    pub(crate) fn change_lane(&mut self, change: impl FnOnce(&mut Lane)) {
        let mut lane = self.lane();
        change(&mut lane);
        lane.already_reported.drain(..lane.already_reported.len().saturating_sub(REPORTED));
        if lane != self.lane() {
            self.note(Entry::Lane { lane });
        }
    }

    pub(crate) fn decide_lane(&mut self) -> Result<Vec<Decision>> {
        let blocked = self.turn.blocked.clone();
        let mut unmet = Vec::new();
        // Beside a live run, a turn that edited no file by name is taken to have seen that run's changes.
        let is_bystander =
            !self.turn.edited && self.here().any(|run| self.belongs_to_another(run) && !self.is_resting(run));
        if let Some(base) = self.turn.baseline.clone()
            && !is_bystander
            && self.facts.policy()?.trusted
            && !self.facts.head().busy
            && (self.turn.holds > 0 || documents::code_changed(&base, self.facts)?)
        {
            // Every gate is asked, so that a finding is carried forward even from a turn that ends on a failing check.
            for (id, gate) in self.facts.workflow(QUICK)?.gates() {
                unmet.extend(self.ask_in_lane(gate, id, &base)?.map(|need| (gate.kind(), need)));
            }
            if unmet.is_empty() {
                self.change_lane(|lane| lane.scan.failed_tests.clear());
            }
            let Lane { scan, already_reported, .. } = self.lane();
            let old: Vec<_> =
                scan.shown.into_iter().filter(|finding| already_reported.contains(&finding.key)).collect();
            if !old.is_empty() && unmet.is_empty() {
                self.turn.notices.push(next::not_done(message::subject(None), &next::unfinished(&Need::Findings(old))));
            }
        }
        let mut decisions: Vec<_> =
            blocked.iter().map(|why| self.release_unfinished(None, &next::blocked(why))).collect();
        for (cause, need) in unmet {
            if blocked.is_none() && need.actor() == Actor::Agent {
                if let Need::Check { result } = &need {
                    self.change_lane(|lane| lane.failing = result.tags());
                }
                decisions.push(Decision::Hold(Box::new(Hold {
                    run: None,
                    cause,
                    text: hold::need(None, &need),
                    need: Some(need),
                })));
            } else if !matches!(need, Need::Nudges(_)) {
                self.note_reported(&need);
                decisions.push(self.release_unfinished(None, &next::unfinished(&need)));
            }
        }
        Ok(decisions)
    }

    /// What `gate` needs of the change since `base`, less the failures and findings that the person knows of.
    fn ask_in_lane(&mut self, gate: &Gate, id: GateId, base: &TreeId) -> Result<Option<Need>> {
        let mut excused: Vec<Waiver> = Vec::new();
        loop {
            let lane = self.lane();
            let subject = Subject { waivers: &excused, ..Subject::bare(Work::Turn, base, &lane.scan) };
            let judgement = gate::judge(gate, id, &subject, self.facts, Effort::Run)?;
            if let Report::Checks(reports) = &judgement.report {
                let is_known = |report: &CheckReport| report.result.is_told(&report.check, &lane.already_reported);
                reports
                    .iter()
                    .filter(|it| !it.fails_the_gate() || is_known(it))
                    .for_each(|it| self.note_lane_check(it));
                if let Some(known) = reports.iter().find(|it| it.fails_the_gate() && is_known(it)) {
                    excused.push(Waiver { gate: known.check.name.clone(), why: String::new(), step: None });
                    continue;
                }
            }
            self.remember_for_the_scan(None, &judgement);
            return Ok(match (judgement.result, judgement.report) {
                (GateResult::Unmet(Need::Findings(mut findings)), Report::Scan(report)) => {
                    findings.retain(|finding| !lane.already_reported.contains(&finding.key));
                    gate::scan::need(findings, report.nudges)
                }
                (result, _) => result.into_need(),
            });
        }
    }

    /// A failure that the person has been told of does not hold later turns.
    pub(crate) fn note_reported(&mut self, need: &Need) {
        let tags = match need {
            Need::Check { result } => result.tags(),
            Need::Findings(findings) => findings.iter().map(|finding| finding.key.clone()).collect(),
            _ => Vec::new(),
        };
        self.change_lane(|lane| lane.already_reported.extend(tags));
    }

    /// After a check that does not hold: forgets its old failures once it passes, and reports what is left to report.
    fn note_lane_check(&mut self, report: &CheckReport) {
        let CheckReport { check, result } = report;
        if result.exit == Exit::Passed && result.meets(check) {
            self.change_lane(|lane| {
                lane.already_reported.retain(|tag| !tag.starts_with(&result.tag("")));
                lane.failing.retain(|tag| !tag.starts_with(&result.tag("")));
            });
        }
        let notice = message::check_notice(&report.outcome(), report.fails_the_gate());
        if (result.flaky || !result.meets(check)) && !self.turn.notices.contains(&notice) {
            self.turn.notices.push(notice);
        }
    }
}
