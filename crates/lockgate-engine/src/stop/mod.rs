//! The Stop decision: whether the agent may end its turn. The gates judge, `attribution` says whose a failure is,
//! `policy` says what follows, and `message` has the words.

mod bounds;
mod failure;
mod lane;
mod policy;
mod statements;

use std::ops::ControlFlow;

pub(crate) use self::bounds::{Cause, Decision, Hold};
use self::policy::{Activity, Course, Ending, Purpose, Response};
use crate::Engine;
use crate::attribution::{Change, SecondRun};
use crate::progress::Progress;
use lockgate_core::entry::Entry;
use lockgate_core::event::Reply;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::FileProblem;
use lockgate_core::gate::documents;
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::message::{self, hold, next};
use lockgate_core::run::{Outcome, Run, RunKind, State};
use lockgate_core::text;
use lockgate_core::workflow::{Binds, Gate, GateId};

impl Engine<'_> {
    pub(crate) fn on_stop(
        &mut self,
        plan_mode: bool,
        subagents_running: bool,
        jobs: &[String],
        last_words: &str,
    ) -> Result<Reply> {
        let mut reply = Reply::default();
        // A job that an earlier prompt began is not what this turn waits for.
        let waits = subagents_running || jobs.iter().any(|job| !self.turn.old_jobs.contains(job));
        self.turn.jobs = jobs.into();
        if !self.is_paused() {
            if !subagents_running {
                self.lose_spawns();
            }
            if let Some(baseline) = &self.turn.baseline {
                self.turn.deeds.note_changes(self.facts.changed(baseline)?);
            }
            let began = *self.checking_since.insert(self.facts.clock());
            self.decide_stop(Ending { is_in_plan_mode: plan_mode, waits }, last_words, &mut reply)?;
            if self.turn.baseline.is_some() {
                self.turn.writes.checked(began, self.facts.clock());
            }
            reply.tell_person(self.trust_warning()?.unwrap_or_default());
        }
        self.keep_last_words(last_words);
        for notice in std::mem::take(&mut self.turn.notices) {
            reply.tell_person(notice);
        }
        if reply.refusal.is_none() && !waits {
            // Whatever changes from here on is not this turn's.
            (self.turn.baseline, self.turn.request, self.turn.violations) = (None, String::new(), Vec::new());
            let is_settled = self.own_owed().is_none() && !self.here().any(|run| self.owns(run));
            self.turn.writes.end_turn(self.facts.clock(), is_settled);
        }
        Ok(reply)
    }

    fn decide_stop(&mut self, ending: Ending, last_words: &str, reply: &mut Reply) -> Result<()> {
        self.take_over(Self::turn_changes)?;
        let mut runs = self.owned();
        if self.turn.baseline.is_some() {
            for run in self.here().filter(|run| self.owns(run) && self.is_resting(run)) {
                reply.tell_person(next::resting(run, self.facts.head().busy));
            }
        }
        let mut decisions = Vec::new();
        for run in &runs {
            decisions.push(self.decide_run(run, &runs, ending)?);
        }
        let is_the_end = !ending.is_in_plan_mode && !ending.waits;
        if !runs.is_empty() && is_the_end {
            decisions.splice(..0, self.follow_known_failures()?);
        }
        if self.hold_within_bounds(decisions, reply)? {
            return Ok(());
        }
        // A run that has ended, or a pipeline that waits for a person, does not stand in for the quick lane.
        runs.retain(|run| self.board.run(run.id).is_some_and(|now| !run.is_pipeline() || now.state != State::Waiting));
        let mut decisions = self.decide_lane(&runs, policy::power(ending))?;
        if is_the_end {
            decisions.splice(..0, self.follow_known_failures()?);
        }
        if !self.hold_within_bounds(decisions, reply)? && is_the_end {
            let decisions = self.decide_statements(last_words)?;
            self.hold_within_bounds(decisions, reply)?;
        }
        Ok(())
    }

    fn decide_run(&mut self, run: &Run, all: &[Run], ending: Ending) -> Result<Decision> {
        if let Some(paths) = self.new_violation(run, all)? {
            let hold = Hold::new(Some(run.clone()), Cause::Violation, hold::violation(run, &paths), None);
            return Ok(Decision::Hold(Box::new(hold)));
        }
        let is_scanned = run.workflow().gates().any(|(_, gate)| *gate == Gate::Scan {});
        if is_scanned && self.turn.baseline.is_some() && !ending.is_in_plan_mode {
            self.remember_tests(run)?;
        }
        let activity = self.activity()?;
        let mut progress = match policy::course(ending, run.state, activity, run.is_pipeline()) {
            Course::Release => return Ok(Decision::Release(None)),
            Course::ReleaseAsBlocked => return Ok(self.release_unfinished(Some(run), &next::blocked(&run.why))),
            Course::Look => self.progress(run.id, Effort::Look, false)?,
            Course::Judge => self.progress(run.id, Effort::Run, true)?,
        };
        if let Progress::Ready = progress {
            // A run does not end on a result that has grown old.
            progress = self.progress(run.id, Effort::Run, true)?;
        }
        match progress {
            Progress::Done(summary) => Ok(Decision::Release(Some(summary))),
            Progress::Ready => Ok(Decision::Release(None)),
            Progress::Failed(why) => Ok(self.release_failed(run, &why)),
            Progress::Needs(run, unmet) => match (activity, run.state) {
                (Activity::Worked, _) => self.hold_for(*run, unmet),
                (Activity::OnlyTalked, State::Waiting) => self.release_waiting(&run, &unmet.need, activity),
                (Activity::OnlyTalked, _) => Ok(self.release_unfinished(Some(&run), &next::unfinished(&unmet.need))),
            },
        }
    }

    /// Holds a turn that worked on `run`, unless what is `unmet` is a later turn's, a person's, or not the agent's doing.
    fn hold_for(&mut self, run: Run, unmet: Unmet) -> Result<Decision> {
        let unmet = match self.keep_pace(&run, unmet)? {
            ControlFlow::Continue(unmet) => unmet,
            ControlFlow::Break(decision) => return Ok(decision),
        };
        let text = match (self.new_guide(&run), run.state) {
            (None, State::Waiting) => return self.release_waiting(&run, &unmet.need, Activity::Worked),
            (Some(guide), State::Waiting) => guide,
            (guide, _) => match self.answer_for(&run, &unmet.need)? {
                ControlFlow::Continue(text) => [text + &self.why_stale(&run, unmet.gate)?]
                    .into_iter()
                    .chain(guide)
                    .collect::<Vec<_>>()
                    .join("\n\n"),
                ControlFlow::Break(why) => return Ok(self.release_unfinished(Some(&run), &why)),
            },
        };
        let cause = unmet.gate.map_or(Cause::Step, |id| Cause::Gate(run.workflow().gate(id).kind()));
        Ok(Decision::Hold(Box::new(Hold::new(Some(run), cause, text, Some(unmet.need)))))
    }

    /// Goes on with the hold for `need`, or breaks with why the agent does not answer for it.
    fn answer_for(&mut self, run: &Run, need: &Need) -> Result<ControlFlow<String, String>> {
        let plain_hold = ControlFlow::Continue(hold::need(Some(run), need));
        if run.is_pipeline() || !matches!(need, Need::Check { .. } | Need::Findings(_)) {
            return Ok(plain_hold);
        }
        let authors = self.authors(&run.start.base, 0)?;
        let others = authors.not_own();
        let result = match need {
            Need::Findings(findings) if findings.iter().all(|finding| others.contains(&finding.path)) => {
                return Ok(ControlFlow::Break(message::owed::others_findings(need)));
            }
            // A run that began late, or on a bug, was begun for work that is older than it.
            Need::Check { result } if run.start.step == 0 && run.kind() != RunKind::Fix => result,
            _ => return Ok(plain_hold),
        };
        let tasks = documents::task_list(run, self.facts)?.tasks.into_iter().map(|task| task.text);
        let request = tasks.chain([self.turn.request.clone()]).collect::<Vec<_>>().join("\n");
        let purpose = self.purpose(result, &request, Purpose::Run)?;
        let change = Change { base: &run.start.base, since: run.started_at.as_millisecond(), authors: &authors };
        let attribution = self.attribute(result, &change, SecondRun::Later)?;
        self.change_lane(|lane| lane.failing = result.tags());
        let is_untouched = others.is_empty() && authors.own.iter().all(|path| lockgate_core::config::is_own(path));
        Ok(match policy::response(&attribution, purpose) {
            Response::Tell | Response::LeaveOwed if !is_untouched => {
                let told = Self::tell_of_failure(result, &attribution, &authors);
                ControlFlow::Break(format!("{told}. {}", message::owed::ways_out(result)))
            }
            _ => ControlFlow::Continue(Self::hold_for_failure(Some(run), result, &attribution, purpose)),
        })
    }

    /// A line that names what has voided the review that `gate` had passed, if that is why it is unmet.
    fn why_stale(&self, run: &Run, gate: Option<GateId>) -> Result<String> {
        let review = gate.filter(|id| matches!(run.workflow().gate(*id), Gate::Review { binds: Binds::Tree, .. }));
        let Some(pass) = review.and_then(|id| run.evidence_of(id)).filter(|it| it.outcome == Outcome::Pass) else {
            return Ok(String::new());
        };
        let (policy, mut changed) = (self.facts.policy()?, self.facts.changed_in_substance(&pass.fingerprint.tree())?);
        changed.retain(|path| policy.config.is_code(path));
        Ok(if changed.is_empty() { String::new() } else { format!("\n{}", message::owed::stale_review(&changed)) })
    }

    fn activity(&self) -> Result<Activity> {
        let turn = &self.turn;
        let has_worked = !turn.by_person || turn.holds > 0 || turn.worked;
        let has_worked = has_worked || (turn.may_have_written && !self.turn_changes()?.is_empty());
        Ok(if has_worked { Activity::Worked } else { Activity::OnlyTalked })
    }

    /// The paths that this turn changed in a step that may not edit them, unless it has been told of them all.
    pub(crate) fn new_violation(&mut self, run: &Run, all: &[Run]) -> Result<Option<Vec<String>>> {
        let Some(step_tree) = run.step_tree.as_ref().filter(|_| run.current().edit.is_some()) else { return Ok(None) };
        let mut paths = self.turn_changes()?;
        paths.retain(|path| Self::forbids(run, all, path) && !self.turn.violations.contains(path));
        if paths.is_empty() {
            return Ok(None);
        }
        let in_step = self.facts.changed(step_tree)?;
        paths.retain(|path| in_step.contains(path));
        self.turn.violations.extend(paths.iter().cloned());
        if !paths.is_empty() {
            self.turn.notices.push(hold::violation_notice(run, &paths));
        }
        Ok((!paths.is_empty()).then_some(paths))
    }

    fn release_waiting(&mut self, run: &Run, need: &Need, activity: Activity) -> Result<Decision> {
        let talked = activity == Activity::OnlyTalked;
        let line = match need {
            Need::File { .. } if talked => None,
            Need::File { problem: FileProblem::Missing, .. } => {
                return Ok(self.release_unfinished(Some(run), &message::short(need)));
            }
            Need::Approval { .. } if !talked => {
                Some([vec![next::waits(run, need)], documents::warnings(run, self.facts)?].concat().join("\n"))
            }
            _ => Some(next::waits(run, need)),
        };
        Ok(Decision::Release(line))
    }

    fn release_failed(&mut self, run: &Run, why: &str) -> Decision {
        let decision = self.release_unfinished(Some(run), &next::failed(run, why));
        if run.is_pipeline() {
            self.record(run.id, Entry::ended_unfinished(State::Failed, why));
        }
        decision
    }

    pub(crate) fn release_unfinished(&mut self, run: Option<&Run>, what: &str) -> Decision {
        self.record_in(run, Entry::NotDone { what: what.into() });
        Decision::Release(Some(next::not_done(message::subject(run), what)))
    }

    /// Tells the person, once for each conversation, that `lockgate.toml` is not in force.
    pub(crate) fn trust_warning(&mut self) -> Result<Option<String>> {
        let policy = self.facts.policy()?;
        let warning = policy.differs.then(|| message::untrusted(policy.trusted));
        let digest = warning.as_ref().map(text::digest).unwrap_or_default();
        let is_new = std::mem::replace(&mut self.turn.warned, digest.clone()) != digest;
        Ok(warning.filter(|_| is_new))
    }
}
