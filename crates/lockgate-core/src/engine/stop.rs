//! The Stop decision: whether the agent may end its turn.

use super::Engine;
use super::progress::Progress;
use crate::entry::Entry;
use crate::event::Reply;
use crate::facts::{Effort, Result};
use crate::finding::Kind;
use crate::gate::{Actor, Need, Unmet};
use crate::message::{self, hold, next};
use crate::run::{Run, State};
use crate::text;
use crate::workflow::Gate;

/// A turn is released after this many holds in a row with no progress,
const STREAK: u32 = 3;
/// or this many in all.
const HOLDS: u32 = 25;

pub(super) enum Decision {
    Hold(Box<Hold>),
    /// With what the person is told, if anything.
    Release(Option<String>),
}

pub(super) struct Hold {
    pub run: Run,
    /// None for a gate violation.
    pub unmet: Option<Unmet>,
    pub text: String,
}

impl Engine<'_> {
    pub(super) fn on_stop(&mut self, plan_mode: bool, subagents_running: bool) -> Result<Reply> {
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
            self.turn.carries = subagents_running;
            // Whatever changes from here on is not this turn's.
            self.turn.baseline.take_if(|_| !subagents_running);
        }
        Ok(reply)
    }

    fn decide_stop(&mut self, plan_mode: bool, subagents_running: bool, reply: &mut Reply) -> Result<()> {
        self.take_over(Self::turn_changes)?;
        let runs = self.owned();
        if self.turn.baseline.is_some() {
            let resting = self.here().filter(|run| self.owns(run) && self.rests(run));
            resting.for_each(|run| reply.tell_person(next::rests(run)));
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
        holds.sort_by_key(|hold| hold.unmet.is_some());
        self.hold_within_bounds(&holds, reply)
    }

    fn decide_run(&mut self, run: &Run, all: &[Run], plan_mode: bool, subagents_running: bool) -> Result<Decision> {
        if let Some(paths) = self.new_violation(run, all)? {
            return Ok(Decision::Hold(Box::new(Hold {
                run: run.clone(),
                unmet: None,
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
            return Ok(self.release_unfinished(run, &next::blocked(&run.why)));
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
            return Ok(self.release_unfinished(&run, &next::unfinished(&run, &unmet.need)));
        }
        let text = match guide {
            Some(guide) if run.state == State::Waiting => guide,
            Some(guide) => format!("{}\n\n{guide}", hold::need(&run, &unmet.need)),
            None => hold::need(&run, &unmet.need),
        };
        Ok(Decision::Hold(Box::new(Hold { run, unmet: Some(unmet), text })))
    }

    pub(super) fn turn_changes(&self) -> Result<Vec<String>> {
        self.turn.baseline.as_ref().map_or(Ok(Vec::new()), |baseline| self.facts.changed(baseline))
    }

    fn only_talked(&self) -> Result<bool> {
        Ok(self.turn.by_person && self.turn.holds == 0 && !self.turn.worked && self.turn_changes()?.is_empty())
    }

    /// The paths that this turn changed in a step that may not edit them, unless it has been told of them all.
    pub(super) fn new_violation(&mut self, run: &Run, all: &[Run]) -> Result<Option<Vec<String>>> {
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
            Need::File { problem, .. } if talked || problem == message::MISSING => None,
            Need::Approval { .. } if !talked => {
                Some([vec![next::waits(run, need)], self.warnings(run)?].concat().join("\n"))
            }
            _ => Some(next::waits(run, need)),
        };
        Ok(Decision::Release(line))
    }

    fn release_failed(&mut self, run: &Run, why: &str) -> Decision {
        let decision = self.release_unfinished(run, &next::failed(run, why));
        if run.start.pipeline {
            self.record(run.id, Entry::Ended { state: State::Failed, summary: why.into() });
        }
        decision
    }

    pub(super) fn release_unfinished(&mut self, run: &Run, what: &str) -> Decision {
        self.record(run.id, Entry::NotDone { what: what.into() });
        Decision::Release(Some(next::not_done(message::subject(run), what)))
    }

    /// Any hold wins, unless the turn has been held too often.
    fn hold_within_bounds(&mut self, holds: &[Hold], reply: &mut Reply) -> Result<()> {
        let Some(first) = holds.first() else { return Ok(()) };
        // Of each run, only the need that the agent is told counts.
        let heads = holds.chunk_by(|one, next| one.run.id == next.run.id).map(|holds| self.stuck_at(&holds[0]));
        let stuck_at = text::digest(heads.collect::<Result<String>>()?);
        if stuck_at != self.turn.stuck_at {
            (self.turn.stuck_at, self.turn.streak) = (stuck_at, 0);
        }
        if self.turn.streak >= STREAK || self.turn.holds >= HOLDS {
            for Hold { run, unmet, .. } in holds {
                let Some(unmet) = unmet.as_ref().filter(|unmet| !matches!(unmet.need, Need::Nudges(_))) else {
                    continue;
                };
                self.note_told(run, &unmet.need);
                if let Decision::Release(Some(line)) = self.release_unfinished(run, &next::unfinished(run, &unmet.need))
                {
                    reply.tell_person(line);
                }
            }
            return Ok(());
        }
        (self.turn.streak, self.turn.holds) = (self.turn.streak + 1, self.turn.holds + 1);
        let (cause, what) = match &first.unmet {
            Some(Unmet { gate, need }) => {
                (gate.map_or("step", |id| first.run.workflow().gate(id).kind()), message::short(&first.run, need))
            }
            None => ("violation", message::names(&self.turn.violations, 300)),
        };
        self.record(first.run.id, Entry::Held { cause: cause.into(), what });
        if let Some(Unmet { need: Need::Nudges(nudges), .. }) = &first.unmet {
            self.change_scan(&first.run, |scan| scan.nudged.extend(nudges.iter().cloned()));
            let expectations = nudges.iter().filter(|nudge| nudge.kind == Kind::ChangedExpectation);
            expectations.for_each(|nudge| reply.tell_person(message::changed_expectation(nudge)));
        }
        // A guide is given once, so it cannot wait for a later hold.
        let has_guide = |hold: &&Hold| {
            self.records
                .iter()
                .any(|record| record.run == Some(hold.run.id) && matches!(record.entry, Entry::Guided { .. }))
        };
        let told = std::iter::once(first).chain(holds[1..].iter().filter(has_guide));
        reply.refusal = Some(told.map(|hold| hold.text.as_str()).collect::<Vec<_>>().join("\n\n"));
        Ok(())
    }

    /// Equal for two holds with no progress between them. The same failure is no progress, whatever was edited.
    fn stuck_at(&self, Hold { run, unmet, text }: &Hold) -> Result<String> {
        Ok(match unmet.as_ref().map(|unmet| &unmet.need) {
            Some(Need::Check { result }) => result.signature(),
            Some(Need::Findings(findings)) => findings.iter().map(|finding| finding.key.as_str()).collect(),
            Some(need) if need.actor() == Actor::Agent => {
                let tree = if run.start.pipeline { String::new() } else { self.facts.tree()? };
                format!("{} {} {} {tree} {}", run.id, run.step, run.revision, message::short(run, need))
            }
            _ => text.clone(),
        })
    }

    /// Tells the person, once for each conversation, that `lockgate.toml` is not in force.
    pub(super) fn trust_warning(&mut self) -> Result<Option<String>> {
        let policy = self.facts.policy()?;
        let warning = policy.differs.then(|| message::untrusted(policy.trusted));
        let digest = warning.as_ref().map(text::digest).unwrap_or_default();
        let is_new = std::mem::replace(&mut self.turn.warned, digest.clone()) != digest;
        Ok(warning.filter(|_| is_new))
    }
}
