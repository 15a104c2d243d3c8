//! Moving a run: closing its steps, sending it back, and ending it.

use super::Engine;
use crate::entry::Entry;
use crate::event::Effect;
use crate::facts::{Effort, Result};
use crate::gate::{Actor, Need, Unmet};
use crate::message::{self, next};
use crate::run::{Evidence, Outcome, Run, RunId, State};
use crate::text;
use crate::workflow::{Action, Binds, Gate};

/// After this many results in a row that count for nothing, the run has failed.
const VOIDS: usize = 3;

/// The most bytes of a subagent's message that are kept.
pub(super) const MESSAGE_LIMIT: usize = 64 * 1024;

/// Where a run has got to.
pub(super) enum Progress {
    Needs(Box<Run>, Unmet),
    /// Every gate is met, and it ends at the next Stop.
    Ready,
    Failed(String),
    Done(String),
}

impl Engine<'_> {
    /// Closes each step whose gates are met. With `may_end`, closing the last one ends the run.
    pub(super) fn progress(&mut self, id: RunId, effort: Effort, may_end: bool) -> Result<Progress> {
        loop {
            let run = self.run(id);
            if run.state == State::Failed {
                return Ok(Progress::Failed(run.why));
            }
            let is_skipped = run.confirmed && run.skipped.contains_key(&run.step);
            let unmet = if is_skipped { self.final_need(&run, effort)? } else { self.first_need(&run, effort)? };
            let now = self.run(id);
            if now.step != run.step || now.state == State::Failed {
                continue;
            }
            if let Some(unmet) = unmet {
                if now.state != State::Blocked {
                    self.set_state(id, unmet.state(&now), String::new());
                }
                return Ok(Progress::Needs(Box::new(self.run(id)), unmet));
            }
            if run.step + 1 == run.workflow().steps.len() && !may_end && !run.start.pipeline {
                self.set_state(id, State::Working, String::new());
                return Ok(Progress::Ready);
            }
            if let Some(summary) = self.close_step(&now, None)? {
                return Ok(Progress::Done(summary));
            }
        }
    }

    /// What earlier steps still ask of a skipped one: skipping the last step does not skip the end of the run.
    pub(super) fn final_need(&mut self, run: &Run, effort: Effort) -> Result<Option<Unmet>> {
        if run.step + 1 < run.workflow().steps.len() {
            return Ok(None);
        }
        if let Some(need) = self.approved_documents_need(run)? {
            return Ok(Some(Unmet { gate: None, need }));
        }
        self.first_unmet_gate(run, effort)
    }

    /// Closes the current step, and gives the run's summary if that was the last.
    pub(super) fn close_step(&mut self, run: &Run, note: Option<String>) -> Result<Option<String>> {
        let step = run.current();
        if run.pinned.is_none() && run.writes_tasks(run.step) {
            self.pin_tasks(run, false)?;
        }
        if let (true, Some(path)) = (step.on_close.contains(&Action::MarkSliceDone), &run.start.source) {
            self.effects.push(Effect::MarkSliceDone { path: path.clone() });
        }
        if run.step + 1 == run.workflow().steps.len() {
            return self.finish(run).map(Some);
        }
        let tree = self.tree_for(run, run.step + 1)?;
        self.record(run.id, Entry::Reached { step: run.step + 1, tree, note });
        Ok(None)
    }

    fn tree_for(&self, run: &Run, step: usize) -> Result<Option<String>> {
        run.workflow().steps[step].edit.is_some().then(|| self.facts.tree()).transpose()
    }

    fn finish(&mut self, run: &Run) -> Result<String> {
        let tasks = if run.start.pipeline { Vec::new() } else { self.task_list(run)?.tasks };
        let summary = message::summary(&self.run(run.id), &tasks);
        self.record(run.id, Entry::Ended { state: State::Done, summary: summary.clone() });
        if !run.start.pipeline {
            self.effects.push(Effect::Status { path: run.start.tasks.clone(), status: "done" });
            // The run has judged this tree; the quick lane goes on from it.
            self.turn.baseline = Some(self.facts.tree()?);
        }
        Ok(summary)
    }

    pub(super) fn send_back(&mut self, run: &Run, step: usize) -> Result<()> {
        let tree = self.tree_for(run, step)?;
        self.record(run.id, Entry::SentBack { step, tree });
        Ok(())
    }

    pub(super) fn set_state(&mut self, id: RunId, state: State, why: String) {
        if self.board.run(id).is_some_and(|run| (run.state, &run.why) != (state, &why)) {
            self.record(id, Entry::State { state, why });
        }
    }

    /// Records a verdict or a result, and draws the consequence: a revision, or the failure of the run.
    pub(crate) fn decide(&mut self, run: &Run, mut evidence: Evidence) -> Result<()> {
        evidence.detail = text::clip(&evidence.detail, MESSAGE_LIMIT);
        let (id, outcome, gate) = (evidence.gate, evidence.outcome, run.workflow().gate(evidence.gate));
        if matches!(gate, Gate::Review { binds: Binds::Tree, .. }) && matches!(outcome, Outcome::Pass | Outcome::Fail) {
            let key = text::digest(format!("{}{}{}{}", run.worktree, run.started_at, evidence.on, evidence.detail));
            let (by, message) = (evidence.by.clone(), evidence.detail.clone());
            self.effects.push(Effect::Review { path: run.review_file(), run: run.name().into(), by, key, message });
        }
        self.turn.worked = true;
        self.record(run.id, Entry::Evidence { evidence });
        let run = self.run(run.id);
        let spent = run.spent.iter().filter(|gate| **gate == id).count();
        if outcome == Outcome::Fail && spent > gate.rounds() as usize {
            self.set_state(run.id, State::Failed, message::out_of_rounds(gate, spent));
        } else if outcome == Outcome::Void && run.voids.len() >= VOIDS {
            self.set_state(run.id, State::Failed, message::out_of_results(&run.voids));
        } else if outcome == Outcome::Fail
            && id.step == run.step
            && !matches!(gate, Gate::Review { fixer: Some(_), .. })
            && let Some(step) = run.workflow().revised_at(id)
        {
            self.send_back(&run, step)?;
        }
        Ok(())
    }

    /// The guide of the current step, unless the agent has had it.
    pub(super) fn new_guide(&mut self, run: &Run) -> Option<String> {
        let is_heard = self.owns(run) || (self.scene.session.is_none() && self.scene.actor == Actor::Agent);
        if !is_heard || !run.awaits_guide() {
            return None;
        }
        self.record(run.id, Entry::Guided { step: run.step });
        Some(self.guide_of(run))
    }

    pub(super) fn guide_of(&mut self, run: &Run) -> String {
        let mut guide = next::guide(run);
        for tool in &run.current().tools {
            let (is_there, was_offered) = (self.facts.has_tool(tool), self.board.offered.contains(tool));
            if !is_there && !was_offered {
                self.note(Entry::Offered { tool: tool.clone() });
            }
            guide += &next::optional_tool(tool, is_there, was_offered);
        }
        guide
    }

    /// What the agent is to do about `unmet`: a new step's guide, and the need unless that guide covers it.
    pub(super) fn instruct(&mut self, run: &Run, unmet: &Unmet) -> String {
        let is_routine = matches!(
            unmet.need,
            Need::File { .. }
                | Need::Tasks { .. }
                | Need::Approval { .. }
                | Need::Tests
                | Need::Unrun { .. }
                | Need::Advance
        ) || matches!(&unmet.need, Need::Spawn { agent, .. } if run.current().guide.contains(agent));
        match self.new_guide(run) {
            Some(guide) if is_routine => guide,
            Some(guide) => format!("{guide}\n\n{}", next::step_need(run, &unmet.need)),
            None => next::step_need(run, &unmet.need),
        }
    }

    /// Moves the run as far as is known, after a command, and adds where it stands to `text`.
    pub(super) fn carry_on(&mut self, id: RunId, text: String, effort: Effort) -> Result<super::Said> {
        let name = self.run(id).name().to_owned();
        let (more, to_agent) = match self.progress(id, effort, effort == Effort::Run)? {
            Progress::Needs(run, _) if run.parked || self.is_anothers(&run) => (next::elsewhere(&run), None),
            Progress::Needs(run, unmet) => (next::position(&run, &unmet.need), Some(self.instruct(&run, &unmet))),
            Progress::Ready => (next::ready(&name), Some(next::END_THE_TURN.into())),
            Progress::Failed(why) => (next::not_done(&name, &why), None),
            Progress::Done(summary) => (self.tell_at_stop(summary), None),
        };
        Ok(super::Said { text: format!("{text}\n{more}").trim().into(), to_agent })
    }

    /// Makes sure that the person, who does not read the agent's shell, hears `notice`.
    pub(super) fn tell_at_stop(&mut self, notice: String) -> String {
        if self.scene.actor == Actor::Agent {
            self.turn.notices.push(notice.clone());
        }
        notice
    }
}
