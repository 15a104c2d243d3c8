//! The Stop decision: whether the agent may end its turn.

use std::ops::ControlFlow;

use crate::Engine;
use crate::blame::Blame;
use crate::bounds::{Decision, Hold};
use crate::progress::Progress;
use lockgate_core::entry::Entry;
use lockgate_core::event::Reply;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::FileProblem;
use lockgate_core::gate::Need;
use lockgate_core::gate::documents;
use lockgate_core::message::{self, hold, next};
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::text;
use lockgate_core::workflow::{Binds, Gate, GateId};

impl Engine<'_> {
    pub(crate) fn on_stop(&mut self, plan_mode: bool, subagents_running: bool, jobs: &[String]) -> Result<Reply> {
        let mut reply = Reply::default();
        // A job that an earlier prompt began is not what this turn waits for.
        let waits = subagents_running || jobs.iter().any(|job| !self.turn.old_jobs.contains(job));
        self.turn.jobs = jobs.into();
        if !self.is_paused() {
            if !subagents_running {
                self.lose_spawns();
            }
            let began = *self.checking_since.insert(self.facts.clock());
            self.decide_stop(plan_mode, waits, &mut reply)?;
            if self.turn.baseline.is_some() {
                self.turn.writes.checked(began, self.facts.clock());
            }
            reply.tell_person(self.trust_warning()?.unwrap_or_default());
        }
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

    fn decide_stop(&mut self, plan_mode: bool, waits: bool, reply: &mut Reply) -> Result<()> {
        self.take_over(Self::turn_changes)?;
        let mut runs = self.owned();
        if self.turn.baseline.is_some() {
            let resting = self.here().filter(|run| self.owns(run) && self.is_resting(run));
            resting.for_each(|run| reply.tell_person(next::resting(run, self.facts.head().busy)));
        }
        let mut decisions = Vec::new();
        for run in &runs {
            decisions.push(self.decide_run(run, &runs, plan_mode, waits)?);
        }
        if !runs.is_empty() && !plan_mode && !waits {
            decisions.splice(..0, self.follow_known_failures()?);
        }
        let is_held = self.hold_within_bounds(decisions, reply)?;
        if waits
            && !is_held
            && self.own_owed().is_some()
            && self.owed_views()?.iter().any(|owed| owed.worktree == self.scene.worktree)
        {
            reply.tell_person(message::owed::WAITING);
        }
        if is_held || waits {
            return Ok(());
        }
        // A run that has ended, or a pipeline that waits for a person, does not stand in for the quick lane.
        runs.retain(|run| self.board.run(run.id).is_some_and(|now| !run.start.pipeline || now.state != State::Waiting));
        let mut decisions = self.decide_lane(&runs, !plan_mode)?;
        if !plan_mode {
            decisions.splice(..0, self.follow_known_failures()?);
        }
        self.hold_within_bounds(decisions, reply).map(drop)
    }

    fn decide_run(&mut self, run: &Run, all: &[Run], plan_mode: bool, waits: bool) -> Result<Decision> {
        if let Some(paths) = self.new_violation(run, all)? {
            return Ok(Decision::Hold(Box::new(Hold::new(
                Some(run.clone()),
                "violation",
                hold::violation(run, &paths),
                None,
            ))));
        }
        if plan_mode {
            return Ok(Decision::Release(None));
        }
        if run.workflow().gates().any(|(_, gate)| *gate == Gate::Scan {}) && self.turn.baseline.is_some() {
            self.remember_tests(run)?;
        }
        if run.state == State::Blocked {
            return Ok(self.release_unfinished(Some(run), &next::blocked(&run.why)));
        }
        if waits && run.state != State::Failed {
            return Ok(Decision::Release(None));
        }
        let talked = self.only_talked()?;
        // A judge that gave no answer is asked again on `advance`, not at the cost of its deadline on every Stop.
        let only_look = talked || (run.start.pipeline && run.state == State::Waiting);
        let mut progress = self.progress(run.id, if only_look { Effort::Look } else { Effort::Run }, !only_look)?;
        if let Progress::Ready = progress {
            // A run does not end on a result that has grown old.
            progress = self.progress(run.id, Effort::Run, true)?;
        }
        let (run, unmet) = match progress {
            Progress::Needs(run, unmet) => (*run, unmet),
            Progress::Done(summary) => return Ok(Decision::Release(Some(summary))),
            Progress::Ready => return Ok(Decision::Release(None)),
            Progress::Failed(why) => return Ok(self.release_failed(run, &why)),
        };
        let unmet = match if talked { ControlFlow::Continue(unmet) } else { self.keep_pace(&run, unmet)? } {
            ControlFlow::Continue(unmet) => unmet,
            ControlFlow::Break(decision) => return Ok(decision),
        };
        let guide = if talked { None } else { self.new_guide(&run) };
        if guide.is_none() && run.state == State::Waiting {
            return self.release_waiting(&run, &unmet.need, talked);
        }
        if talked {
            return Ok(self.release_unfinished(Some(&run), &next::unfinished(&unmet.need)));
        }
        let text = match self.answer_for(&run, &unmet.need)? {
            Ok(text) => text + &self.why_stale(&run, unmet.gate)?,
            Err(why) => return Ok(self.release_unfinished(Some(&run), &why)),
        };
        let text = match guide {
            Some(guide) if run.state == State::Waiting => guide,
            Some(guide) => format!("{text}\n\n{guide}"),
            None => text,
        };
        let cause = unmet.gate.map_or("step", |id| run.workflow().gate(id).kind());
        Ok(Decision::Hold(Box::new(Hold::new(Some(run), cause, text, Some(unmet.need)))))
    }

    /// The hold for `need`; or else why the agent does not answer for it.
    fn answer_for(&mut self, run: &Run, need: &Need) -> Result<std::result::Result<String, String>> {
        if run.start.pipeline || !matches!(need, Need::Check { .. } | Need::Findings(_)) {
            return Ok(Ok(hold::need(Some(run), need)));
        }
        let authors = self.authors(&run.start.base, 0)?;
        let others = authors.not_own();
        Ok(match need {
            Need::Findings(findings) if findings.iter().all(|finding| others.contains(&finding.path)) => {
                Err(message::owed::others_findings(need))
            }
            // A run that began late, or on a bug, was begun for work that is older than it.
            Need::Check { result } if run.start.step == 0 && run.start.workflow_name != "fix" => {
                let tasks = documents::task_list(run, self.facts)?.tasks.into_iter().map(|task| task.text);
                let request = tasks.chain([self.turn.request.clone()]).collect::<Vec<_>>().join("\n");
                let blame = self.blame(result, &run.start.base, &authors, &request, true)?;
                self.change_lane(|lane| lane.failing = result.tags());
                match blame {
                    Blame::NotTheAgent
                        if authors.own.iter().any(|path| !lockgate_core::config::is_own(path))
                            || !others.is_empty() =>
                    {
                        Err(message::owed::not_the_runs(result, &others))
                    }
                    Blame::Unknown => Ok(message::owed::hold_for_unknown_origin(Some(run), result)),
                    _ => Ok(hold::need(Some(run), need)),
                }
            }
            _ => Ok(hold::need(Some(run), need)),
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

    fn only_talked(&self) -> Result<bool> {
        let turn = &self.turn;
        Ok(turn.by_person
            && turn.holds == 0
            && !turn.worked
            && (!turn.may_have_written || self.turn_changes()?.is_empty()))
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

    fn release_waiting(&mut self, run: &Run, need: &Need, talked: bool) -> Result<Decision> {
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
        if run.start.pipeline {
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
