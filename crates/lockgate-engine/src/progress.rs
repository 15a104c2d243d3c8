//! Moving a run: closing its steps, sending it back, and ending it.

use crate::Engine;
use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::event::Effect;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::gate::{SpawnNeed, documents};
use lockgate_core::id::{RunId, TreeId};
use lockgate_core::message::{self, next};
use lockgate_core::parse::tasks::Mark;
use lockgate_core::run::Deferred;
use lockgate_core::run::{Evidence, Outcome, Run, State};
use lockgate_core::text;
use lockgate_core::workflow::{Action, Binds, Gate};

/// After this many results in a row that count for nothing, the run has failed.
const VOIDS: usize = 3;

/// The most bytes of a subagent's message that are kept.
pub(crate) const MESSAGE_LIMIT: usize = 64 * 1024;

/// Where a run has got to.
pub(crate) enum Progress {
    Needs(Box<Run>, Unmet),
    /// Every gate is met, and it ends at the next Stop.
    Ready,
    Failed(String),
    Done(String),
}

impl Engine<'_> {
    /// Closes each step whose gates are met. With `may_end`, closing the last one ends the run.
    pub(crate) fn progress(&mut self, id: RunId, effort: Effort, may_end: bool) -> Result<Progress> {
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
            let unmet = match unmet {
                None | Some(Unmet { need: Need::Proof(_), .. }) if !is_skipped => self.unfixed_request(&now)?.or(unmet),
                _ => unmet,
            };
            if let Some(unmet) = unmet {
                if now.state != State::Blocked {
                    self.set_state(id, unmet.state(&now), String::new());
                }
                return Ok(Progress::Needs(Box::new(self.run(id)), unmet));
            }
            if run.step + 1 == run.workflow().steps.len() && !may_end && !run.is_pipeline() {
                self.set_state(id, State::Working, String::new());
                return Ok(Progress::Ready);
            }
            if let Some(summary) = self.close_step(&now, None)? {
                return Ok(Progress::Done(summary));
            }
        }
    }

    /// What earlier steps still ask of a skipped one: skipping the last step does not skip the end of the run.
    pub(crate) fn final_need(&mut self, run: &Run, effort: Effort) -> Result<Option<Unmet>> {
        if run.step + 1 < run.workflow().steps.len() {
            return Ok(None);
        }
        if let Some(need) = documents::approved_need(run, self.facts)? {
            return Ok(Some(Unmet { gate: None, need }));
        }
        self.first_unmet_gate(run, effort)
    }

    /// Closes the current step, and gives the run's summary if that was the last.
    pub(crate) fn close_step(&mut self, run: &Run, note: Option<String>) -> Result<Option<String>> {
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

    pub(crate) fn tree_for(&self, run: &Run, step: usize) -> Result<Option<TreeId>> {
        run.workflow().steps[step].edit.is_some().then(|| self.facts.tree()).transpose()
    }

    fn finish(&mut self, run: &Run) -> Result<String> {
        let tasks = if run.is_pipeline() { Vec::new() } else { documents::task_list(run, self.facts)?.tasks };
        let deferred = tasks.into_iter().filter(|task| task.mark == Mark::Deferred);
        let deferred: Vec<_> =
            deferred.map(|task| Deferred { task: task.text, why: task.reason.unwrap_or_default() }).collect();
        if !run.is_pipeline() {
            self.record_files(run)?;
        }
        let marks_it_earlier = run.workflow().steps.iter().any(|step| step.on_close.contains(&Action::MarkSliceDone));
        let slice = run.slice().filter(|_| !marks_it_earlier);
        self.effects.extend(slice.map(|path| Effect::MarkSliceDone { path: path.clone() }));
        let summary = message::summary(&self.run(run.id), &deferred, &self.unverified(run)?);
        self.record(run.id, Entry::Ended { state: State::Done, summary: summary.clone(), deferred: Some(deferred) });
        if !run.is_pipeline() {
            self.effects.push(Effect::Status { path: run.start.tasks.clone(), status: "done" });
            self.effects.push(Effect::RequestMet);
            self.go_on_after(run)?;
        }
        Ok(summary)
    }

    /// Keeps which files the run changed, since the tree moves on after its end.
    fn record_files(&mut self, run: &Run) -> Result<()> {
        let mut paths = [run.files.clone(), self.facts.changed(&run.start.base)?].concat();
        paths.retain(|path| !lockgate_core::config::is_own(path));
        paths.sort();
        paths.dedup();
        self.record(run.id, Entry::Changed { paths });
        Ok(())
    }

    /// Whether a hold for `need` only passes the agent on: to a step that it has just reached, or to a subagent.
    pub(crate) fn is_hand_off(&self, need: Option<&Need>) -> bool {
        let gives_a_guide = self.records.iter().any(|record| matches!(record.entry, Entry::Guided { .. }));
        match need {
            Some(Need::Spawn(_) | Need::Command { .. } | Need::Advance { .. }) => true,
            Some(Need::File { .. } | Need::Tasks { .. } | Need::Approval { .. } | Need::Tests) => gives_a_guide,
            _ => false,
        }
    }

    pub(crate) fn send_back(&mut self, run: &Run, step: usize) -> Result<()> {
        let tree = self.tree_for(run, step)?;
        self.record(run.id, Entry::SentBack { step, tree });
        Ok(())
    }

    pub(crate) fn set_state(&mut self, id: RunId, state: State, why: String) {
        if self.board.run(id).is_some_and(|run| (run.state, &run.why) != (state, &why)) {
            self.record(id, Entry::State { state, why });
        }
    }

    /// Records a verdict or a result, and draws the consequence: a revision, or the failure of the run.
    pub(crate) fn record_verdict(&mut self, run: &Run, mut evidence: Evidence) -> Result<()> {
        evidence.detail = text::clip(&evidence.detail, MESSAGE_LIMIT);
        let (id, outcome, gate) = (evidence.gate, evidence.outcome, run.workflow().gate(evidence.gate));
        if matches!(gate, Gate::Review { binds: Binds::Tree, .. }) && matches!(outcome, Outcome::Pass | Outcome::Fail) {
            let key =
                text::digest(format!("{}{}{}{}", run.worktree, run.started_at, evidence.fingerprint, evidence.detail));
            let (by, message) = (evidence.author.clone(), evidence.detail.clone());
            self.effects.push(Effect::Review { path: run.review_file(), run: run.name().into(), by, key, message });
        }
        self.turn.worked = true;
        self.record(run.id, Entry::Evidence { evidence });
        let run = self.run(run.id);
        let rounds_used = run.rounds_used.iter().filter(|gate| **gate == id).count();
        if outcome == Outcome::Fail && rounds_used > gate.rounds() as usize {
            self.set_state(run.id, State::Failed, message::out_of_rounds(gate, rounds_used));
        } else if outcome == Outcome::Void && run.void_results.len() >= VOIDS {
            self.set_state(run.id, State::Failed, message::out_of_results(&run.void_results));
        } else if outcome == Outcome::Fail
            && id.step == run.step
            && !matches!(gate, Gate::Review { fixer: Some(_), .. })
            && let Some(step) = run.workflow().revised_at(id)
        {
            self.send_back(&run, step)?;
        }
        Ok(())
    }

    /// The guide of the current step, and what a person said with a command, unless the agent has had them.
    pub(crate) fn new_guide(&mut self, run: &Run) -> Option<String> {
        let is_heard = self.owns(run) || (self.scene.conversation.is_none() && self.scene.actor == Actor::Agent);
        if !is_heard || (!run.awaits_guide() && run.unheard.is_none()) {
            return None;
        }
        self.record(run.id, Entry::Guided { step: run.step });
        let (guide, words) = (run.awaits_guide().then(|| self.guide_of(run)), run.unheard.as_ref());
        Some(guide.into_iter().chain(words.map(message::words::for_the_agent)).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) fn guide_of(&mut self, run: &Run) -> String {
        let mut guide = next::guide(run, self.facts.sees_prompts(), &self.facts.policy().unwrap_or_default().config);
        for tool in &run.current().tools {
            let (is_there, was_offered) = (self.facts.has_tool(tool), self.board.offered.contains(tool));
            if !is_there && !was_offered {
                self.note(Entry::Offered { tool: tool.clone() });
            }
            guide += &next::optional_tool(tool, is_there, was_offered);
        }
        if run.pace.is_some() && run.current().gates.contains(&Gate::Tasks {}) {
            guide += &format!("\n{}", message::pace::REMINDER);
        }
        guide
    }

    /// What the agent is to do about `unmet`: a new step's guide, and the need unless that guide covers it.
    pub(crate) fn instruct(&mut self, run: &Run, unmet: &Unmet) -> String {
        let is_routine = matches!(
            unmet.need,
            Need::File { .. }
                | Need::Tasks { .. }
                | Need::Approval { .. }
                | Need::Tests
                | Need::NotRun(_)
                | Need::Advance { .. }
        ) || matches!(&unmet.need, Need::Spawn(SpawnNeed { agent, .. }) if run.current().guide.contains(agent) || run.current().guide.contains("{review}"));
        match self.new_guide(run) {
            Some(guide) if is_routine && run.awaits_guide() => guide,
            Some(guide) => format!("{guide}\n\n{}", next::step_need(run, &unmet.need)),
            None => next::step_need(run, &unmet.need),
        }
    }

    /// Moves the run as far as is known, after a command, and adds where it stands to `text`.
    pub(crate) fn carry_on(&mut self, id: RunId, text: String, effort: Effort) -> Result<crate::Said> {
        let name = self.run(id).name().to_owned();
        let (more, to_agent) = match self.progress(id, effort, effort == Effort::Run)? {
            Progress::Needs(run, _) if run.parked || self.belongs_to_another(&run) => (next::elsewhere(&run), None),
            Progress::Needs(run, unmet) => (next::position(&run, &unmet.need), Some(self.instruct(&run, &unmet))),
            Progress::Ready => {
                let run = self.run(id);
                let words = run.unheard.as_ref().and_then(|_| self.new_guide(&run)).map(|words| words + "\n");
                (next::ready(&name), Some(words.unwrap_or_default() + next::END_THE_TURN))
            }
            Progress::Failed(why) => (next::not_done(&name, &why), None),
            Progress::Done(summary) => (self.tell_at_stop(summary), None),
        };
        Ok(crate::Said { text: format!("{text}\n{more}").trim().into(), to_agent })
    }

    /// Makes sure that the person, who does not read the agent's shell, hears `notice`.
    pub(crate) fn tell_at_stop(&mut self, notice: String) -> String {
        if self.scene.actor == Actor::Agent {
            self.turn.notices.push(notice.clone());
        }
        notice
    }
}
