//! The Stop decision: whether the agent may end its turn.

use crate::Engine;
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
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use lockgate_core::workflow::Gate;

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
}

impl Hold {
    fn run_id(&self) -> Option<RunId> {
        self.run.as_ref().map(|run| run.id)
    }
}

impl Engine<'_> {
    pub(crate) fn on_stop(&mut self, plan_mode: bool, subagents_running: bool) -> Result<Reply> {
        let mut reply = Reply::default();
        if !self.is_paused() {
            if !subagents_running {
                self.lose_spawns();
            }
            self.decide_stop(plan_mode, subagents_running, &mut reply)?;
            reply.tell_person(self.trust_warning()?.unwrap_or_default());
        }
        for notice in std::mem::take(&mut self.turn.notices) {
            reply.tell_person(notice);
        }
        if reply.refusal.is_none() {
            self.turn.keeps_baseline = subagents_running;
            // Whatever changes from here on is not this turn's.
            self.turn.baseline.take_if(|_| !subagents_running);
        }
        Ok(reply)
    }

    fn decide_stop(&mut self, plan_mode: bool, subagents_running: bool, reply: &mut Reply) -> Result<()> {
        self.take_over(Self::turn_changes)?;
        let runs = self.owned();
        if self.turn.baseline.is_some() {
            let resting = self.here().filter(|run| self.owns(run) && self.is_resting(run));
            resting.for_each(|run| reply.tell_person(next::resting(run, self.facts.head().busy)));
        }
        let mut decisions = Vec::new();
        for run in &runs {
            decisions.push(self.decide_run(run, &runs, plan_mode, subagents_running)?);
        }
        let is_quiet = |decision: &Decision| matches!(decision, Decision::Release(_));
        // A pipeline that has ended, or that waits for a person, does not stand in for the quick lane.
        let is_aside =
            |run: &Run| run.start.pipeline && self.board.run(run.id).is_none_or(|it| it.state == State::Waiting);
        if runs.iter().all(is_aside) && decisions.iter().all(is_quiet) && !plan_mode && !subagents_running {
            decisions.extend(self.decide_lane()?);
        }
        let mut holds = Vec::new();
        for decision in decisions {
            match decision {
                Decision::Hold(hold) => holds.push(*hold),
                Decision::Release(line) => reply.tell_person(line.unwrap_or_default()),
            }
        }
        // A violation is named only once, so it goes first.
        holds.sort_by_key(|hold| hold.need.is_some());
        self.hold_within_bounds(&holds, reply)
    }

    fn decide_run(&mut self, run: &Run, all: &[Run], plan_mode: bool, subagents_running: bool) -> Result<Decision> {
        if let Some(paths) = self.new_violation(run, all)? {
            return Ok(Decision::Hold(Box::new(Hold {
                run: Some(run.clone()),
                cause: "violation",
                need: None,
                text: hold::violation(run, &paths),
            })));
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
        if subagents_running && run.state != State::Failed {
            return Ok(Decision::Release(None));
        }
        let talked = self.only_talked()?;
        // A judge that gave no answer is asked again on `advance`, not at the cost of its deadline on every Stop.
        let only_look = talked || (run.start.pipeline && run.state == State::Waiting);
        let (run, unmet) = match self.progress(run.id, if only_look { Effort::Look } else { Effort::Run }, true)? {
            Progress::Needs(run, unmet) => (*run, unmet),
            Progress::Done(summary) => return Ok(Decision::Release(Some(summary))),
            Progress::Ready => return Ok(Decision::Release(None)),
            Progress::Failed(why) => return Ok(self.release_failed(run, &why)),
        };
        let guide = if talked { None } else { self.new_guide(&run) };
        if guide.is_none() && run.state == State::Waiting {
            return self.release_waiting(&run, &unmet.need, talked);
        }
        if talked {
            return Ok(self.release_unfinished(Some(&run), &next::unfinished(&unmet.need)));
        }
        let text = match guide {
            Some(guide) if run.state == State::Waiting => guide,
            Some(guide) => format!("{}\n\n{guide}", hold::need(Some(&run), &unmet.need)),
            None => hold::need(Some(&run), &unmet.need),
        };
        let cause = unmet.gate.map_or("step", |id| run.workflow().gate(id).kind());
        Ok(Decision::Hold(Box::new(Hold { run: Some(run), cause, need: Some(unmet.need), text })))
    }

    pub(crate) fn turn_changes(&self) -> Result<Vec<String>> {
        self.turn.baseline.as_ref().map_or(Ok(Vec::new()), |baseline| self.facts.changed(baseline))
    }

    fn only_talked(&self) -> Result<bool> {
        Ok(self.turn.by_person && self.turn.holds == 0 && !self.turn.worked && self.turn_changes()?.is_empty())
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

    /// Any hold wins, unless the turn has been held too often.
    fn hold_within_bounds(&mut self, holds: &[Hold], reply: &mut Reply) -> Result<()> {
        let Some(first) = holds.first() else { return Ok(()) };
        // Of each run, only the need that the agent is told counts.
        let heads = holds.chunk_by(|one, next| one.run_id() == next.run_id()).map(|holds| self.stuck_at(&holds[0]));
        let stuck_at = text::digest(heads.collect::<Result<String>>()?);
        if stuck_at != self.turn.stuck_at {
            (self.turn.stuck_at, self.turn.streak) = (stuck_at, 0);
        }
        if self.turn.streak >= STREAK || self.turn.holds >= HOLDS {
            for Hold { run, need, .. } in holds {
                let Some(need) = need.as_ref().filter(|need| !need.is_a_nudge()) else { continue };
                if run.is_none() {
                    self.note_reported(need);
                }
                if let Decision::Release(Some(line)) = self.release_unfinished(run.as_ref(), &next::unfinished(need)) {
                    reply.tell_person(line);
                }
            }
            return Ok(());
        }
        (self.turn.streak, self.turn.holds) = (self.turn.streak + 1, self.turn.holds + 1);
        let what = first.need.as_ref().map_or_else(|| message::names(&self.turn.violations, 300), message::short);
        let check = if let Some(Need::Check { result }) = &first.need { Some(result.name.clone()) } else { None };
        self.record_in(first.run.as_ref(), Entry::Held { cause: first.cause.into(), what, check });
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
        Ok(())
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
