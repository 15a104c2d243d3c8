//! A person's yes or no.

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
use lockgate_core::run::{Evidence, Outcome, Rejection, Run, State};
use lockgate_core::text;
use lockgate_core::workflow::{Gate, GateId};

impl Engine<'_> {
    /// Approves what the run waits for. `word` names the step, which must be the current one, or the run.
    pub fn approve(&mut self, name: Option<&str>, word: Option<&str>) -> Result<Said> {
        let named = word.filter(|word| self.here().any(|run| run.name() == *word));
        let run = self.take_selected_run(name.or(named), |run| run.state == State::Waiting)?;
        let step = word.filter(|_| named.is_none());
        if let Some(step) = step.filter(|step| run.workflow().step_named(step) != Some(run.step)) {
            return Err(Error::Refused(command::wrong_step(&run, step)));
        }
        if !run.confirmed {
            self.confirm(&run)?;
            return self.carry_on(run.id, command::confirmed(&run), Effort::Look);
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
        self.carry_on(run.id, lines.join("\n"), Effort::Look)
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

    /// Sends the current step back, with the reason. It also gives a failed run new rounds.
    pub fn reject(&mut self, name: Option<&str>, why: &str) -> Result<Said> {
        let why = text::clip(why.trim(), NOTE_LIMIT);
        if why.is_empty() {
            return Err(Error::Invalid(command::needs_reason("reject")));
        }
        let run = self.take_selected_run(name, |run| matches!(run.state, State::Waiting | State::Failed))?;
        if run.start.pipeline || !run.confirmed {
            return Err(Error::Invalid(command::cannot_reject(&run)));
        }
        let step = run.current().back_to.as_ref().and_then(|name| run.workflow().step_named(name)).unwrap_or(run.step);
        let has_approval = run
            .workflow()
            .gates()
            .any(|(id, gate)| id.step == step && matches!(gate, Gate::Approval { .. }) && run.has_passed(id));
        if step != run.step || has_approval {
            self.send_back(&run, step)?;
        }
        let rejection = Rejection {
            why: why.clone(),
            tree: self.facts.tree()?,
            documents: documents::fingerprint(&run, self.facts)?,
        };
        self.record(run.id, Entry::Rejected { rejection });
        self.set_state(run.id, State::Working, String::new());
        let mut said = self.carry_on(run.id, command::rejected(&run, step), Effort::Look)?;
        said.to_agent = Some(command::rework(&self.run(run.id), &why));
        Ok(said)
    }
}
