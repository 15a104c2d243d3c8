//! The quick lane: the `quick` workflow's gates, asked of the work that is owed as a turn ends.

use lockgate_core::app::{Fault, Visit};
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::command::Actor;
use lockgate_core::config::{Check, Config, When};
use lockgate_core::entry::Entry;
use lockgate_core::event::Effect;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::finding::Finding;
use lockgate_core::gate::scan::ScanReport;
use lockgate_core::gate::{self, CheckReport, Judgement, Need, Report, Subject, Work};
use lockgate_core::message::{self, hold, next};
use lockgate_core::owed::{Debtor, Owed};
use lockgate_core::project::path;
use lockgate_core::run::{Run, Waiver};
use lockgate_core::workflow::{Gate, GateKind, QUICK};

use super::bounds::{Cause, Decision, Hold};
use super::policy::{self, Power, Purpose, Response};
use crate::Engine;
use crate::attribution::{Attribution, Authors, Change, SecondRun};

/// One piece of owed work, as it is being judged.
struct Case<'a> {
    owed: &'a Owed,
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
    /// The check of this name fails, and that is no part of this work.
    PassOver(String),
}

impl Engine<'_> {
    /// Judges all that is owed here. With `runs` in hand nothing is held for it, but a red check is not hidden.
    pub(super) fn decide_lane(&mut self, runs: &[Run], power: Power) -> Result<Vec<Decision>> {
        if self.owed_here().next().is_some() && !self.facts.policy()?.trusted {
            // Nothing is in force. The work stays owed, and the person is told to trust the file.
            return Ok(Vec::new());
        }
        self.open_account();
        let mut decisions = Vec::new();
        if runs.is_empty()
            && let Some(why) = self.turn.blocked.clone()
        {
            decisions.push(self.release_unfinished(None, &next::blocked(&why)));
        }
        let mut is_own_unsettled = false;
        for owed in self.owed_in_reach() {
            let is_own = Some(&owed.debtor) == self.debtor().as_ref();
            if owed.debtor.branch.is_none() && !self.facts.head().busy {
                decisions.extend(self.note_work_left(&owed)?);
            }
            // The same tree would fail for it, and this conversation's failure would be called an earlier one's.
            if is_own_unsettled || !self.board.owed.contains(&owed) || self.waits_for_another(&owed)? {
                continue;
            }
            let may_hold = power == Power::Hold && is_own && runs.is_empty() && self.turn.blocked.is_none();
            let outcomes = self.judge_owed(Case { owed: &owed, is_own, may_hold, runs })?;
            if outcomes.is_empty() {
                self.settle_owed(&owed.debtor);
                self.settle_what_passes(true)?;
            }
            is_own_unsettled = is_own && !outcomes.is_empty();
            for outcome in outcomes {
                decisions.push(match outcome {
                    Outcome::Hold(hold) => Decision::Hold(hold),
                    Outcome::NotDone(why) if power == Power::Tell => {
                        Decision::Release(Some(message::owed::meanwhile(&why)))
                    }
                    Outcome::NotDone(why) => self.leave_owed(&owed.debtor, &why),
                    Outcome::PassOver(_) => continue,
                });
            }
        }
        Ok(decisions)
    }

    /// The turn ends with this work still owed.
    pub(super) fn leave_owed(&mut self, debtor: &Debtor, why: &str) -> Decision {
        let is_news = self.board.owed.iter().any(|owed| owed.debtor == *debtor && owed.why.as_deref() != Some(why));
        self.update_owed(debtor, |owed| owed.why = Some(why.into()));
        if is_news || self.turn.baseline.is_some() {
            self.note(Entry::NotDone { what: why.into() });
        }
        let is_own = Some(&debtor.conversation) == self.scene.conversation.as_ref();
        let subject = if is_own { message::subject(None) } else { message::owed::EARLIER_WORK };
        Decision::Release(Some(next::not_done(subject, why)))
    }

    /// Work that was committed or stashed, and is no longer in the tree, is owed where it lies.
    fn note_work_left(&mut self, owed: &Owed) -> Result<Vec<Decision>> {
        let policy = self.facts.policy()?;
        let mut decisions = Vec::new();
        for (place, tree) in self.facts.work_left(&owed.base, owed.since)? {
            let mut has_passed = true;
            for check in policy.config.fast_checks() {
                has_passed &= self.facts.result_on(check, &tree)?.is_some_and(|result| result.meets(check));
            }
            let debtor = Debtor { branch: Some(place.to_string()), ..owed.debtor.clone() };
            if !has_passed && self.board.owed.iter().all(|owed| owed.debtor != debtor) {
                self.note(Entry::Owed { owed: Owed { debtor: debtor.clone(), why: None, ..owed.clone() } });
                decisions.push(self.leave_owed(&debtor, &message::owed::left_in(&place)));
            }
        }
        Ok(decisions)
    }

    /// Whether `owed` has no change but that of another conversation which is still at work. It then stays open, since
    /// its base may have that work in it, and nothing is run for it.
    fn waits_for_another(&self, owed: &Owed) -> Result<bool> {
        let mut is_another_at_work = false;
        for other in self.owed_here().filter(|other| other.debtor != owed.debtor && other.debtor.branch.is_none()) {
            is_another_at_work |=
                self.is_live(&other.debtor) && !self.facts.changed_with_upstream(&other.base)?.is_empty();
        }
        if !is_another_at_work {
            return Ok(false);
        }
        let policy = self.facts.policy()?;
        let by_another = self.authors_of(owed)?.other_conversations;
        let changed = self.facts.changed_with_upstream(&owed.base)?;
        Ok(changed.iter().all(|path| by_another.contains(path) || !policy.config.counts(path)))
    }

    /// Nothing is known of when another conversation wrote, so all that it owes is its own.
    fn authors_of(&self, owed: &Owed) -> Result<Authors> {
        if Some(&owed.debtor) == self.debtor().as_ref() {
            return self.authors(&owed.base, owed.since);
        }
        Ok(Authors { own: self.facts.changed_with_upstream(&owed.base)?, ..Authors::default() })
    }

    /// Gives no outcome if the work is settled.
    fn judge_owed(&mut self, mut case: Case) -> Result<Vec<Outcome>> {
        let policy = self.facts.policy()?;
        let counts = |path: &String| policy.config.counts(path);
        let has_changed = self.facts.changed_with_upstream(&case.owed.base)?.iter().any(counts);
        if !has_changed && (self.turn.holds == 0 || !case.runs.is_empty()) {
            return Ok(Vec::new());
        }
        if self.facts.head().busy {
            return Ok(vec![Outcome::NotDone(message::owed::BUSY.into())]);
        }
        case.may_hold &= case.owed.why.is_none() || self.turn.holds > 0 || self.turn_changes()?.iter().any(counts);
        let Authors { own, doubtful, .. } = self.authors_of(case.owed)?;
        let scan = self.lane().scan;
        let outcomes = self.ask_lanes_gates(&case, &[])?;
        if outcomes.is_empty() && case.runs.is_empty() {
            if case.is_own
                && let Some(hold) = self.ask_for_a_test(&own, &case)?
            {
                return Ok(vec![Outcome::Hold(Box::new(hold))]);
            }
            self.effects.extend((case.is_own && !own.is_empty()).then_some(Effect::RequestMet));
            let changed: Vec<String> = own.into_iter().chain(doubtful).filter(counts).collect();
            self.tell_what_no_check_saw(&changed, &Subject::bare(Work::Turn, &case.owed.base, &scan), &policy.config)?;
            self.change_lane(|lane| lane.scan.failed_tests.clear());
        }
        Ok(outcomes)
    }

    /// A bug that is fixed with no test is asked for one, once. After that the person is told.
    fn ask_for_a_test(&mut self, changed: &[String], case: &Case) -> Result<Option<Hold>> {
        if !self.is_an_untested_fix(changed, &case.owed.base)? {
            return Ok(None);
        }
        if !case.may_hold || std::mem::replace(&mut self.turn.was_asked_for_a_test, true) {
            self.tell_once(message::statement::FIX_HAS_NO_TEST.into());
            return Ok(None);
        }
        let text = message::statement::FIX_NEEDS_A_TEST.into();
        Ok(Some(Hold::new(None, Cause::Gate(GateKind::Tests), text, Some(Need::Tests))))
    }

    /// Every gate is asked, so that a finding is carried forward even from a turn that ends on a failing check. Only
    /// the app is not started for work that goes back to the agent anyway.
    fn ask_lanes_gates(&mut self, case: &Case, passed_over: &[String]) -> Result<Vec<Outcome>> {
        let workflow = self.facts.workflow(QUICK)?;
        let mut gates: Vec<_> = workflow.gates().collect();
        gates.retain(|(_, gate)| case.runs.is_empty() || matches!(gate, Gate::Checks { .. }));
        gates.sort_by_key(|(_, gate)| gate.kind() == GateKind::App);
        let (waivers, scan) = (Waiver::of_whole_runs(case.runs), self.lane().scan);
        let subject = Subject { waivers: &waivers, passed_over, ..Subject::bare(Work::Turn, &case.owed.base, &scan) };
        let (mut outcomes, mut has_a_failing_check) = (Vec::new(), false);
        for (id, gate) in gates {
            let goes_back = outcomes.iter().any(|it| matches!(it, Outcome::Hold(_)));
            if has_a_failing_check && gate.needs_passing_checks() || goes_back && gate.kind() == GateKind::App {
                continue;
            }
            let judgement = gate::judge(gate, id, &subject, self.facts, Effort::Run)?;
            has_a_failing_check |= judgement.is_of_a_failing_check();
            match self.outcome_of(gate.kind(), judgement, case)? {
                Some(Outcome::PassOver(check)) => return self.ask_lanes_gates(case, &[passed_over, &[check]].concat()),
                outcome => outcomes.extend(outcome),
            }
        }
        Ok(outcomes)
    }

    fn outcome_of(&mut self, kind: GateKind, judgement: Judgement, case: &Case) -> Result<Option<Outcome>> {
        if case.runs.is_empty() && (case.is_own || matches!(judgement.report, Report::Checks(_))) {
            self.remember_for_the_scan(None, &judgement);
        }
        let need = match (judgement.result.into_need(), judgement.report) {
            (Some(Need::Findings(_) | Need::Nudges(_)), Report::Scan(report)) => {
                return self.outcome_of_scan(report, case);
            }
            (_, Report::App(visited)) => return Ok(self.outcome_of_the_tour(visited.visit, case)),
            (need, Report::Checks(reports)) if case.runs.is_empty() => {
                for report in reports.iter().filter(|report| !report.fails_the_gate()) {
                    self.note_lane_check(report);
                }
                let is_asked =
                    |report: &CheckReport| case.is_own && self.is_asked_to_fix(&report.check, &report.result);
                match (need, reports.into_iter().find(is_asked)) {
                    (None, Some(report)) => {
                        return Ok(Some(self.outcome_for(kind, Need::Check { result: report.result.into() }, case)));
                    }
                    (need, _) => need,
                }
            }
            (need, _) => need,
        };
        Ok(match need {
            None => None,
            Some(Need::Check { result }) if result.exit != Exit::CannotStart => {
                Some(self.outcome_of_failure(&result, case)?)
            }
            Some(need) => Some(self.outcome_for(kind, need, case)),
        })
    }

    fn outcome_for(&mut self, kind: GateKind, need: Need, case: &Case) -> Outcome {
        if case.may_hold && need.actor() == Actor::Agent {
            return Outcome::Hold(Box::new(Hold::new(None, Cause::Gate(kind), hold::need(None, &need), Some(need))));
        }
        Outcome::NotDone(self.let_through(&need))
    }

    fn outcome_of_the_tour(&mut self, mut visit: Visit, case: &Case) -> Option<Outcome> {
        let lane = self.lane();
        // A fault that was waived and then mended holds if it comes back.
        let is_mended = |key: &String| key.starts_with(Fault::KEYS) && visit.faults.iter().all(|it| it.key() != *key);
        self.change_lane(|lane| lane.waived.retain(|key| !visit.unknown.is_empty() || !is_mended(key)));
        visit.faults.retain(|fault| !lane.waived.contains(&fault.key()));
        for line in message::app::not_seen(&visit) {
            // A machine with no browser is worth one line, and not one for every turn.
            if line.contains("only fetched") {
                if lane.missing_tools.contains(&line) {
                    continue;
                }
                self.change_lane(|lane| lane.missing_tools.push(line.clone()));
            }
            self.tell_once(format!("{}{line}", message::PREFIX));
        }
        if visit.is_met() {
            return None;
        }
        self.change_lane(|lane| lane.failing = visit.new_faults().map(Fault::key).collect());
        Some(self.outcome_for(GateKind::App, Need::App(Box::new(visit)), case))
    }

    fn outcome_of_scan(&mut self, report: ScanReport, case: &Case) -> Result<Option<Outcome>> {
        let authors = self.authors_of(case.owed)?;
        let told = self.lane().told_findings;
        let is_in = |paths: &[String], finding: &Finding| paths.contains(&finding.path);
        let may_be_own = |it: &Finding| !is_in(&authors.others, it) && !is_in(&authors.other_conversations, it);
        let mut findings: Vec<Finding> = report.state.shown.into_iter().filter(may_be_own).collect();
        let doubtful: Vec<Finding> = findings.extract_if(.., |it| is_in(&authors.doubtful, it)).collect();
        let old: Vec<Finding> = findings.extract_if(.., |it| told.contains(&it.key)).collect();
        let mut nudges = report.nudges;
        nudges.retain(|nudge| case.may_hold && may_be_own(nudge) && !is_in(&authors.doubtful, nudge));
        Ok(match gate::scan::need(findings, nudges) {
            Some(need) => Some(self.outcome_for(GateKind::Scan, need, case)),
            None if !old.is_empty() => Some(Outcome::NotDone(next::unfinished(&Need::Findings(old)))),
            None if !doubtful.is_empty() => {
                Some(Outcome::NotDone(message::owed::others_findings(&Need::Findings(doubtful))))
            }
            None => None,
        })
    }

    fn outcome_of_failure(&mut self, result: &CheckResult, case: &Case) -> Result<Outcome> {
        // The checks may have written files of their own, so this is asked after them.
        let authors = self.authors_of(case.owed)?;
        let is_attributed = case.is_own && case.runs.is_empty();
        let purpose = if is_attributed {
            self.purpose(result, &self.turn.request, Purpose::SmallEdit)?
        } else {
            Purpose::SmallEdit
        };
        let attribution = if is_attributed {
            let second_run =
                if case.may_hold || purpose == Purpose::RedStep { SecondRun::Later } else { SecondRun::Now };
            self.attribute(
                result,
                &Change { base: &case.owed.base, since: case.owed.since, authors: &authors },
                second_run,
            )?
        } else if case.owed.failures.is_empty() && self.is_excused(result)? {
            Attribution::Old
        } else {
            Attribution::Own
        };
        let told = Self::tell_of_failure(result, &attribution, &authors);
        let response = policy::response(&attribution, purpose);
        if response == Response::Tell {
            self.tell_once(format!("{}{told}.", message::PREFIX));
            return Ok(Outcome::PassOver(result.name.clone()));
        }
        self.change_lane(|lane| lane.failing = result.tags());
        Ok(match response {
            Response::LeaveOwed if purpose == Purpose::RedStep => Outcome::NotDone(message::owed::red_step(result)),
            Response::Hold | Response::HoldOnce if case.may_hold => {
                let text = Self::hold_for_failure(None, result, &attribution, purpose);
                let hold = Hold::new(
                    None,
                    Cause::Gate(GateKind::Checks),
                    text,
                    Some(Need::Check { result: result.clone().into() }),
                );
                Outcome::Hold(Box::new(if response == Response::HoldOnce { hold.once() } else { hold }))
            }
            _ => Outcome::NotDone(told),
        })
    }

    /// What the person is told of `need`. A finding that they know of does not hold later turns.
    pub(super) fn let_through(&mut self, need: &Need) -> String {
        match need {
            Need::Check { result } => return message::owed::failure(result),
            Need::Findings(findings) => {
                self.change_lane(|lane| lane.told_findings.extend(findings.iter().map(|it| it.key.clone())));
            }
            _ => {}
        }
        next::unfinished(need)
    }

    /// After a check that does not fail the gate: forgets its old failures once it passes, and reports the rest.
    fn note_lane_check(&mut self, report: &CheckReport) {
        let CheckReport { check, result } = report;
        if result.is_an_idle_part() {
            return;
        }
        if result.exit == Exit::Passed && result.meets(check) && result.part.is_none() {
            self.change_lane(|lane| lane.forget_failures_of(result));
        }
        // An advisory tool that is not installed is worth one line, and not one for every turn.
        if result.exit == Exit::CannotStart {
            if self.lane().missing_tools.contains(&check.name) {
                return;
            }
            self.change_lane(|lane| lane.missing_tools.push(check.name.clone()));
        }
        if result.flaky || !result.meets(check) {
            self.tell_once(format!("{}{}.", message::PREFIX, report.outcome()));
        }
    }

    /// Tells the person which of the `changed` files no check covers, and which slow checks did not run.
    fn tell_what_no_check_saw(&mut self, changed: &[String], subject: &Subject, config: &Config) -> Result<()> {
        let is_due = |check: &&Check| changed.iter().any(|path| config.calls_for(check, path));
        let mut slow = Vec::new();
        for check in config.checks.iter().filter(|check| check.when == When::Done).filter(is_due) {
            let related = gate::related(check, subject, self.facts, Effort::Look)?;
            if !related.is_empty() && !related.iter().any(CheckReport::fails_the_gate) {
                let results: Vec<CheckResult> = related.into_iter().map(|report| report.result).collect();
                self.tell_once(message::owed::only_related_tests(&check.name, &results));
            } else if !self.facts.check(check, Effort::Look)?.is_some_and(|result| result.meets(check)) {
                slow.push(check.name.clone());
            }
        }
        let (late, started): (Vec<_>, Vec<_>) =
            gate::app::touched(config, changed).into_iter().partition(|app| app.when == When::Done);
        if !late.is_empty() {
            self.tell_once(message::app::slow_apps_not_started(
                &late.iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>(),
            ));
        }
        let covering: Vec<Check> =
            config.checks.iter().cloned().chain(started.iter().map(|app| app.as_check())).collect();
        let none_is_due = !covering.iter().any(|check| is_due(&check));
        let is_uncovered =
            |path: &&String| (none_is_due || path::is_source(path)) && !covering.iter().any(|check| check.judges(path));
        let uncovered: Vec<String> = changed.iter().filter(is_uncovered).cloned().collect();
        if !slow.is_empty() {
            self.tell_once(message::owed::slow_checks_not_run(&slow));
        }
        if !uncovered.is_empty() {
            self.tell_once(message::owed::not_covered(&uncovered));
        }
        Ok(())
    }
}
