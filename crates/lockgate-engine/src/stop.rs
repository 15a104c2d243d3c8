//! The Stop decision: whether the agent may end its turn.

use std::ops::ControlFlow;

use crate::Engine;
use crate::blame::Blame;
use crate::progress::Progress;
use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::event::Reply;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::finding::Kind;
use lockgate_core::gate::FileProblem;
use lockgate_core::gate::Need;
use lockgate_core::gate::documents;
use lockgate_core::id::{RunId, TreeId};
use lockgate_core::message::{self, hold, next};
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::text;
use lockgate_core::workflow::{Binds, Gate, GateId};

/// A turn is released after this many holds in a row with no progress,
const STREAK: u32 = 3;
/// or this many in all.
const HOLDS: u32 = 25;

pub(crate) enum Decision {
    Hold(Box<Hold>),
    /// With what the person is told, if anything.
    Release(Option<String>),
}

pub(crate) struct Hold {
    /// None in the quick lane.
    pub run: Option<Run>,
    /// The kind of the gate that is unmet, `step`, or `violation` for files that were changed too early.
    pub cause: &'static str,
    /// None for such files.
    pub need: Option<Need>,
    pub text: String,
    /// How often it may hold with no progress.
    pub most_in_a_row: u32,
}

impl Hold {
    pub fn new(run: Option<Run>, cause: &'static str, text: String, need: Option<Need>) -> Self {
        Self { run, cause, need, text, most_in_a_row: STREAK }
    }

    fn run_id(&self) -> Option<RunId> {
        self.run.as_ref().map(|run| run.id)
    }
}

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

    /// Any hold wins, unless the turn has been held too often. Gives whether the turn is held.
    fn hold_within_bounds(&mut self, decisions: Vec<Decision>, reply: &mut Reply) -> Result<bool> {
        let mut holds = Vec::new();
        for decision in decisions {
            match decision {
                Decision::Hold(hold) => holds.push(*hold),
                Decision::Release(line) => tell_unless_told(reply, line),
            }
        }
        // A violation is named only once, so it goes first.
        holds.sort_by_key(|hold| hold.need.is_some());
        let Some(first) = holds.first() else { return Ok(false) };
        // Of each run, only the need that the agent is told counts.
        let heads = holds.chunk_by(|one, next| one.run_id() == next.run_id()).map(|holds| self.stuck_at(&holds[0]));
        let stuck_at = text::digest(heads.collect::<Result<String>>()?);
        if stuck_at != self.turn.stuck_at {
            (self.turn.stuck_at, self.turn.streak) = (stuck_at, 0);
        }
        if self.turn.streak >= first.most_in_a_row || self.turn.holds >= HOLDS {
            for Hold { run, need, .. } in &holds {
                let Some(need) = need.as_ref().filter(|need| !need.is_a_nudge()) else { continue };
                let decision = match (run, self.debtor()) {
                    (None, Some(debtor)) => {
                        let why = self.let_through(need);
                        self.leave_owed(&debtor, &why)
                    }
                    _ => self.release_unfinished(run.as_ref(), &next::unfinished(need)),
                };
                if let Decision::Release(line) = decision {
                    tell_unless_told(reply, line);
                }
            }
            return Ok(false);
        }
        (self.turn.streak, self.turn.holds) = (self.turn.streak + 1, self.turn.holds + 1);
        let what = first.need.as_ref().map_or_else(|| message::names(&self.turn.violations, 300), message::short);
        let check = if let Some(Need::Check { result }) = &first.need { Some(result.name.clone()) } else { None };
        let hand_off = self.turn.streak == 1 && self.is_hand_off(first.need.as_ref());
        self.record_in(first.run.as_ref(), Entry::Held { cause: first.cause.into(), what, check, hand_off });
        if let Some(Need::Nudges(nudges)) = &first.need {
            self.change_scan(first.run.as_ref(), |scan| scan.nudged.extend(nudges.iter().cloned()));
            let expectations = nudges.iter().filter(|nudge| nudge.kind == Kind::ChangedExpectation);
            expectations.for_each(|nudge| reply.tell_person(message::changed_expectation(nudge)));
        }
        if let (Some(run), Some(need)) = (&first.run, &first.need) {
            self.note_proof_nudges(run, need);
        }
        // A guide is given once, so it cannot wait for a later hold.
        let has_guide = |hold: &&Hold| {
            self.records
                .iter()
                .any(|record| record.run == hold.run_id() && matches!(record.entry, Entry::Guided { .. }))
        };
        let told = std::iter::once(first).chain(holds[1..].iter().filter(has_guide));
        reply.refusal = Some(told.map(|hold| hold.text.as_str()).collect::<Vec<_>>().join("\n\n"));
        Ok(true)
    }

    /// Equal for two holds with no progress between them. The same failure is no progress, whatever was edited.
    fn stuck_at(&self, Hold { run, need, text, .. }: &Hold) -> Result<String> {
        Ok(match need {
            Some(Need::Check { result }) => result.signature(),
            Some(Need::Findings(findings)) => findings.iter().map(|finding| finding.key.as_str()).collect(),
            Some(need) if need.actor() == Actor::Agent => {
                let tree = if run.as_ref().is_some_and(|run| run.start.pipeline) {
                    TreeId::default()
                } else {
                    self.facts.tree()?
                };
                let place =
                    run.as_ref().map(|run| format!("{} {} {}", run.id, run.step, run.revision)).unwrap_or_default();
                format!("{place} {tree} {}", message::short(need))
            }
            _ => text.clone(),
        })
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

fn tell_unless_told(reply: &mut Reply, line: Option<String>) {
    if let Some(line) = line.filter(|line| !reply.to_person.as_ref().is_some_and(|told| told.contains(line))) {
        reply.tell_person(line);
    }
}
