//! A person's yes.

use crate::agent_commands::NOTE_LIMIT;
use crate::{Engine, Said};
use lockgate_core::entry::Entry;
use lockgate_core::event::Effect;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::gate::documents;
use lockgate_core::gate::tasks::TaskReport;
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::id::Fingerprint;
use lockgate_core::message::{self, command};
use lockgate_core::run::{Evidence, Occasion, Outcome, Run, State, Words};
use lockgate_core::text;
use lockgate_core::workflow::{Gate, GateId};

impl Engine<'_> {
    /// Approves what the run waits for. `words` are for the agent, unless all they do is name the run, or the step,
    /// which must be the current one.
    pub fn approve(&mut self, name: Option<&str>, words: Option<&str>) -> Result<Said> {
        let words = words.map(str::trim).filter(|words| !words.is_empty());
        let first = words.and_then(|words| words.split_whitespace().next());
        let named = first.filter(|word| self.here().any(|run| run.name() == *word));
        let run = self.take_selected_run(name.or(named), |run| run.state == State::Waiting)?;
        let words = words.filter(|_| words != named);
        let step = words.filter(|words| run.workflow().step_named(words).is_some());
        let words = words.filter(|_| step.is_none());
        if let Some(step) = step.filter(|step| run.workflow().step_named(step) != Some(run.step)) {
            return Err(Error::Refused(command::wrong_step(&run, step)));
        }
        if !run.confirmed {
            self.confirm(&run)?;
            return self.carry_on_with(&run, words, command::confirmed(&run));
        }
        let mut lines = self.approve_changes(&run)?;
        let run = self.run(run.id);
        // Accepting a change to earlier documents is not also a yes to this step, unless the step was named.
        if lines.is_empty() || step.is_some() {
            match self.first_unmet_gate(&run, Effort::Run)? {
                Some(Unmet { gate: Some(id), need: Need::Approval { documents, .. } }) => {
                    lines.push(command::approved(&run, &documents));
                    lines.extend(documents::warnings(&run, self.facts)?);
                    self.grant(&run, id, &documents)?;
                }
                _ if !lines.is_empty() => {}
                // A rejection that needs no change after all would otherwise stand for good.
                _ if documents::rejection_need(&run, self.facts, Effort::Look)?.is_some() => {
                    self.record(run.id, Entry::Approved { step: run.step, documents: Default::default() });
                    lines.push(command::REJECTION_WITHDRAWN.into());
                }
                unmet => {
                    return Err(Error::Unmet(command::nothing_to_approve(
                        &run,
                        unmet.map(|unmet| unmet.need).as_ref(),
                    )));
                }
            }
        }
        if run.state == State::Blocked {
            self.set_state(run.id, State::Working, String::new());
        }
        self.carry_on_with(&run, words, lines.join("\n"))
    }

    /// Keeps the `words` that came with an approval, for the agent and the critic, and moves the run.
    fn carry_on_with(&mut self, run: &Run, words: Option<&str>, text: String) -> Result<Said> {
        if let Some(text) = words.map(|words| text::clip(words, NOTE_LIMIT)) {
            self.record(run.id, Entry::Said { words: Words { occasion: Occasion::Approval, text } });
        }
        self.carry_on(run.id, text, Effort::Look)
    }

    /// Accepts what changed in approved documents and in the task list, and shows it.
    fn approve_changes(&mut self, run: &Run) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        match documents::approved_need(run, self.facts)? {
            Some(Need::Reapproval { documents }) => {
                let documents = documents::approvable(&documents, run, self.facts)?;
                for (path, now) in &documents {
                    lines.push(command::changed_document(
                        path,
                        &self.facts.approved_text(run.id, path)?.unwrap_or_default(),
                        now,
                    ));
                }
                self.record(run.id, Entry::Approved { step: run.step, documents });
            }
            Some(need) => return Err(Error::Unmet(command::nothing_to_approve(run, Some(&need)))),
            None => {}
        }
        let tasks = TaskReport::of(documents::task_list(run, self.facts)?, run.pinned.as_ref());
        let is_past_planning = run.pinned.is_some() || run.current().gates.contains(&Gate::Tasks {});
        if !tasks.list.tasks.is_empty() && is_past_planning && (!lines.is_empty() || tasks.needs_a_person()) {
            lines.push(command::tasks_taken(&tasks.vanished, &tasks.list));
            self.pin_tasks(run, true)?;
        }
        Ok(lines)
    }

    fn grant(&mut self, run: &Run, id: GateId, paths: &[String]) -> Result<()> {
        let documents = documents::approvable(paths, run, self.facts)?;
        let granted = Evidence::new(run, id, Outcome::Pass, "a person", Fingerprint::of(&documents));
        self.record(run.id, Entry::Approved { step: id.step, documents });
        self.record(run.id, Entry::Evidence { evidence: Evidence { detail: message::names(paths, 200), ..granted } });
        if paths.contains(&run.start.tasks) {
            self.pin_tasks(run, true)?;
            self.effects.push(Effect::Status { path: run.start.tasks.clone(), status: "active" });
        }
        Ok(())
    }

    /// A late start stands for the approvals before it, of the documents as they are.
    pub(crate) fn confirm(&mut self, run: &Run) -> Result<()> {
        self.record(run.id, Entry::Confirmed);
        for (id, gate) in run.workflow().gates().filter(|(id, _)| id.step < run.step) {
            if matches!(gate, Gate::Approval { .. })
                && let Some(Need::Approval { documents, .. }) = self.ask_gate(run, id, Effort::Look)?
            {
                self.grant(run, id, &documents)?;
            }
        }
        if self.run(run.id).pinned.is_none() && !documents::task_list(run, self.facts)?.tasks.is_empty() {
            self.pin_tasks(run, true)?;
        }
        Ok(())
    }
}
