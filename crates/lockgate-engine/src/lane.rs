//! The quick lane: the `quick` workflow's gates, asked of the work that is owed as a turn ends.

use lockgate_core::board::Lane;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::command::Actor;
use lockgate_core::config::{Check, When};
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{self, CheckReport, GateResult, Need, Report, Subject, Work};
use lockgate_core::message::{self, hold, next};
use lockgate_core::owed::{Debtor, Owed};
use lockgate_core::project::path;
use lockgate_core::run::{Run, Waiver};
use lockgate_core::workflow::{Gate, GateId, QUICK};

use crate::Engine;
use crate::blame::{Authors, Blame};
use crate::bounds::{Decision, Hold};

/// How many failures the lane remembers having reported.
const REPORTED: usize = 500;

/// One piece of owed work, as it is being judged.
struct Case<'a> {
    owed: &'a Owed,
    authors: Authors,
    is_own: bool,
    may_hold: bool,
    /// The runs in hand. They have a scan of their own, and their waivers count.
    runs: &'a [Run],
}

/// What comes of one unmet gate.
enum Outcome {
    Hold(Box<Hold>),
    /// The work stays owed, for this reason.
    NotDone(String),
}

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

    /// Judges all that is owed here. With `runs` in hand nothing is held for it, but a red check is not hidden.
    pub(crate) fn decide_lane(&mut self, runs: &[Run], may_hold: bool) -> Result<Vec<Decision>> {
        if self.owed_here().next().is_some() && !self.facts.policy()?.trusted {
            // Nothing is in force. The work stays owed, and the person is told to trust the file.
            return Ok(Vec::new());
        }
        self.open_account();
        let blocked = self.turn.blocked.clone().filter(|_| runs.is_empty());
        let mut decisions: Vec<_> =
            blocked.iter().map(|why| self.release_unfinished(None, &next::blocked(why))).collect();
        for owed in self.owed_in_reach() {
            let is_own = Some(&owed.debtor) == self.debtor().as_ref();
            if owed.debtor.branch.is_none() && !self.facts.head().busy {
                decisions.extend(self.note_branches_left(&owed)?);
            }
            let may_hold = may_hold && is_own && runs.is_empty() && self.turn.blocked.is_none();
            if !self.board.owed.contains(&owed) || self.waits_for_another(&owed, is_own)? {
                continue;
            }
            let outcomes = self.judge_owed(&owed, is_own, may_hold, runs)?;
            if outcomes.is_empty() {
                self.settle_owed(&owed.debtor);
                self.settle_what_passes(true)?;
            }
            for outcome in outcomes {
                decisions.push(match outcome {
                    Outcome::Hold(hold) => Decision::Hold(hold),
                    Outcome::NotDone(why) => self.leave_owed(&owed.debtor, &why),
                });
            }
        }
        Ok(decisions)
    }

    /// The turn ends with this work still owed.
    pub(crate) fn leave_owed(&mut self, debtor: &Debtor, why: &str) -> Decision {
        let is_news = self.board.owed.iter().any(|owed| owed.debtor == *debtor && owed.why.as_deref() != Some(why));
        self.update_owed(debtor, |owed| owed.why = Some(why.into()));
        if is_news || self.turn.baseline.is_some() {
            self.note(Entry::NotDone { what: why.into() });
        }
        let is_own = Some(&debtor.conversation) == self.scene.conversation.as_ref();
        Decision::Release(Some(next::not_done(
            if is_own { message::subject(None) } else { message::owed::earlier_work() },
            why,
        )))
    }

    /// Work that was committed on a branch which was then left is no longer in the tree, and is owed on that branch.
    fn note_branches_left(&mut self, owed: &Owed) -> Result<Vec<Decision>> {
        let mut decisions = Vec::new();
        for (branch, tree) in self.facts.branches_left(&owed.base)? {
            let policy = self.facts.policy()?;
            let mut has_passed = true;
            for check in policy.config.checks.iter().filter(|check| check.when != When::Done && !check.advisory) {
                has_passed &= self.facts.result_on(check, &tree)?.is_some_and(|result| result.meets(check));
            }
            let (why, debtor) =
                (message::owed::left_on_branch(&branch), Debtor { branch: Some(branch), ..owed.debtor.clone() });
            if !has_passed && self.board.owed.iter().all(|owed| owed.debtor != debtor) {
                self.note(Entry::Owed { owed: Owed { debtor: debtor.clone(), why: None, ..owed.clone() } });
                decisions.push(self.leave_owed(&debtor, &why));
            }
        }
        Ok(decisions)
    }

    /// Whether `owed` has no change but that of another conversation which is still at work. It then stays open, since
    /// its base may have that work in it, and nothing is run for it.
    fn waits_for_another(&self, owed: &Owed, is_own: bool) -> Result<bool> {
        let mut is_another_at_work = false;
        for other in self.owed_here().filter(|other| other.debtor != owed.debtor && other.debtor.branch.is_none()) {
            is_another_at_work |=
                self.is_live(&other.debtor) && !self.facts.changed_with_upstream(&other.base)?.is_empty();
        }
        if !is_another_at_work {
            return Ok(false);
        }
        let policy = self.facts.policy()?;
        let authors = self.authors(&owed.base, owed.since)?;
        let by_another = if is_own { authors.other_conversations.clone() } else { Vec::new() };
        Ok(self
            .facts
            .changed_with_upstream(&owed.base)?
            .iter()
            .all(|path| by_another.contains(path) || !policy.config.counts(path)))
    }

    /// Nothing comes of work that is settled.
    fn judge_owed(&mut self, owed: &Owed, is_own: bool, may_hold: bool, runs: &[Run]) -> Result<Vec<Outcome>> {
        let mut changed = self.facts.changed_with_upstream(&owed.base)?;
        let policy = self.facts.policy()?;
        let counts = |path: &String| policy.config.counts(path);
        changed.retain(counts);
        let authors = if is_own {
            self.authors(&owed.base, owed.since)?
        } else {
            Authors { own: changed.clone(), ..Authors::default() }
        };
        if changed.is_empty() && (self.turn.holds == 0 || !runs.is_empty()) {
            return Ok(Vec::new());
        }
        if self.facts.head().busy {
            return Ok(vec![Outcome::NotDone(message::owed::BUSY.into())]);
        }
        let has_acted = owed.why.is_none() || self.turn.holds > 0 || self.turn_changes()?.iter().any(counts);
        let mut case = Case { owed, authors, is_own, may_hold: may_hold && has_acted, runs };
        let mut outcomes = Vec::new();
        // Every gate is asked, so that a finding is carried forward even from a turn that ends on a failing check.
        for (id, gate) in self.facts.workflow(QUICK)?.gates() {
            if runs.is_empty() || matches!(gate, Gate::Checks { .. }) {
                outcomes.extend(self.ask_in_lane(gate, id, &mut case)?);
            }
        }
        if outcomes.is_empty() && runs.is_empty() {
            self.change_lane(|lane| lane.scan.failed_tests.clear());
            changed.retain(|path| case.authors.own.contains(path));
            self.tell_what_no_check_saw(&changed, &policy.config)?;
        }
        Ok(outcomes)
    }

    fn ask_in_lane(&mut self, gate: &Gate, id: GateId, case: &mut Case) -> Result<Option<Outcome>> {
        let waivers = case.runs.iter().flat_map(|run| &run.waivers);
        let mut waivers: Vec<Waiver> = waivers.map(|waiver| Waiver { step: None, ..waiver.clone() }).collect();
        loop {
            let lane = self.lane();
            let subject = Subject { waivers: &waivers, ..Subject::bare(Work::Turn, &case.owed.base, &lane.scan) };
            let judgement = gate::judge(gate, id, &subject, self.facts, Effort::Run)?;
            if let (Report::Checks(reports), true) = (&judgement.report, case.runs.is_empty()) {
                reports
                    .iter()
                    .filter(|report| !report.fails_the_gate())
                    .for_each(|report| self.note_lane_check(report));
            }
            if case.runs.is_empty() && (case.is_own || matches!(judgement.report, Report::Checks(_))) {
                self.remember_for_the_scan(None, &judgement);
            }
            let need = match (judgement.result, judgement.report) {
                (GateResult::Met, Report::Checks(reports)) if case.is_own && case.runs.is_empty() => {
                    let is_asked = |report: &CheckReport| self.is_asked_to_fix(&report.check, &report.result);
                    let Some(report) = reports.into_iter().find(is_asked) else { return Ok(None) };
                    Need::Check { result: Box::new(report.result) }
                }
                (GateResult::Met, _) => return Ok(None),
                (GateResult::Unmet(Need::Check { result }), _) if result.exit != Exit::CannotStart => {
                    match self.weigh_failure(&result, gate, case)? {
                        Some(outcome) => return Ok(Some(outcome)),
                        None => waivers.push(Waiver { gate: result.name, why: String::new(), step: None }),
                    }
                    continue;
                }
                (GateResult::Unmet(Need::Findings(_) | Need::Nudges(_)), Report::Scan(report)) => {
                    let is_own = |finding: &lockgate_core::finding::Finding| {
                        !case.authors.others.contains(&finding.path)
                            && !case.authors.other_conversations.contains(&finding.path)
                    };
                    let findings = report.state.shown.into_iter().filter(is_own);
                    let (old, new): (Vec<_>, Vec<_>) =
                        findings.partition(|finding| lane.already_reported.contains(&finding.key));
                    let nudges = report.nudges.into_iter().filter(is_own).filter(|_| case.may_hold).collect();
                    match gate::scan::need(new, nudges) {
                        Some(need) => need,
                        None => {
                            return Ok(
                                (!old.is_empty()).then(|| Outcome::NotDone(next::unfinished(&Need::Findings(old))))
                            );
                        }
                    }
                }
                (GateResult::Unmet(need), _) => need,
            };
            if case.may_hold && need.actor() == Actor::Agent {
                return Ok(Some(Outcome::Hold(Box::new(Hold::new(
                    None,
                    gate.kind(),
                    hold::need(None, &need),
                    Some(need),
                )))));
            }
            return Ok(Some(Outcome::NotDone(self.let_through(&need))));
        }
    }

    /// Nothing comes of a failure that is not the agent's, but a line for the person.
    fn weigh_failure(&mut self, result: &CheckResult, gate: &Gate, case: &mut Case) -> Result<Option<Outcome>> {
        let blame = match case.is_own && case.runs.is_empty() {
            true => {
                // The checks may have written files of their own.
                case.authors = self.authors(&case.owed.base, case.owed.since)?;
                self.blame(result, &case.owed.base, &case.authors, &self.turn.request.clone(), case.may_hold)?
            }
            false if case.owed.failures.is_empty() && self.is_reported(result)? => Blame::NotTheAgent,
            false => Blame::Agent,
        };
        let need = Need::Check { result: Box::new(result.clone()) };
        let hold = |text| Hold::new(None, gate.kind(), text, Some(need.clone()));
        let hold = match blame {
            Blame::NotTheAgent => {
                self.tell_once(format!(
                    "{}{}.",
                    message::PREFIX,
                    message::owed::not_the_agents(result, &case.authors.not_own())
                ));
                return Ok(None);
            }
            Blame::RedStep => return Ok(Some(Outcome::NotDone(message::owed::red_step(result)))),
            Blame::Agent => hold(hold::need(None, &need)),
            Blame::AgentEarlier => Hold { most_in_a_row: 1, ..hold(hold::need(None, &need)) },
            Blame::Unknown => hold(message::owed::hold_for_unknown_origin(None, result)),
        };
        self.change_lane(|lane| lane.failing = result.tags());
        Ok(Some(if case.may_hold { Outcome::Hold(Box::new(hold)) } else { Outcome::NotDone(self.let_through(&need)) }))
    }

    /// Whether all of this failure was found not to be the agent's, or was waived.
    pub(crate) fn is_reported(&self, result: &CheckResult) -> Result<bool> {
        let (policy, lane) = (self.facts.policy()?, self.lane());
        Ok(policy
            .config
            .checks
            .iter()
            .any(|check| check.name == result.name && result.is_told(check, &lane.already_reported)))
    }

    /// What the person is told of `need`. A finding that they know of does not hold later turns.
    pub(crate) fn let_through(&mut self, need: &Need) -> String {
        match need {
            Need::Check { result } => return message::owed::failure(result),
            Need::Findings(findings) => {
                self.change_lane(|lane| lane.already_reported.extend(findings.iter().map(|it| it.key.clone())))
            }
            _ => {}
        }
        next::unfinished(need)
    }

    /// After a check that does not fail the gate: forgets its old failures once it passes, and reports the rest.
    fn note_lane_check(&mut self, report: &CheckReport) {
        let CheckReport { check, result } = report;
        if result.exit == Exit::Passed && result.meets(check) {
            self.change_lane(|lane| {
                lane.already_reported.retain(|tag| !tag.starts_with(&result.tag("")));
                lane.failing.retain(|tag| !tag.starts_with(&result.tag("")));
            });
        }
        if result.exit == Exit::CannotStart {
            // An advisory tool that is not installed is worth one line, and not one for every turn.
            let tag = result.tag("cannot start");
            if self.lane().already_reported.contains(&tag) {
                return;
            }
            self.change_lane(|lane| lane.already_reported.push(tag));
        }
        if result.flaky || !result.meets(check) {
            self.tell_once(format!("{}{}.", message::PREFIX, report.outcome()));
        }
    }

    /// Silence would say that `changed` was checked.
    fn tell_what_no_check_saw(&mut self, changed: &[String], config: &lockgate_core::config::Config) -> Result<()> {
        let is_due = |check: &&Check| changed.iter().any(|path| config.calls_for(check, path));
        let mut slow = Vec::new();
        for check in config.checks.iter().filter(|check| check.when == When::Done).filter(is_due) {
            let has_passed = self.facts.check(check, Effort::Look)?.is_some_and(|result| result.meets(check));
            slow.extend((!has_passed).then(|| check.name.clone()));
        }
        let none_is_due = !config.checks.iter().any(|check| is_due(&check));
        let is_uncovered = |path: &&String| {
            (none_is_due || path::is_source(path)) && !config.checks.iter().any(|check| check.judges(path))
        };
        let uncovered: Vec<String> = changed.iter().filter(is_uncovered).cloned().collect();
        if !slow.is_empty() {
            self.tell_once(message::owed::slow_checks_not_run(&slow));
        }
        if !uncovered.is_empty() {
            self.tell_once(message::owed::not_covered(&uncovered));
        }
        Ok(())
    }

    pub(crate) fn tell_once(&mut self, notice: String) {
        if !self.turn.notices.contains(&notice) {
            self.turn.notices.push(notice);
        }
    }
}
