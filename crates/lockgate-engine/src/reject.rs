//! A person's no: it sends a step back, answers the critic, or reopens a finished run.

use lockgate_core::entry::Entry;
use lockgate_core::event::Effect;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::gate::documents;
use lockgate_core::message::command;
use lockgate_core::run::{Kept, Outcome, Rejection, Run, State};
use lockgate_core::text;
use lockgate_core::unattended::is_unattended;
use lockgate_core::workflow::{Gate, GateKind};

use crate::agent_commands::NOTE_LIMIT;
use crate::{Engine, Said};

impl Engine<'_> {
    /// Sends the current step back, with the reason. It also gives a failed run new rounds.
    pub fn reject(&mut self, name: Option<&str>, why: &str) -> Result<Said> {
        let why = text::clip(why.trim(), NOTE_LIMIT);
        if why.is_empty() {
            return Err(Error::Invalid(command::needs_reason("reject")));
        }
        if let Some(done) = self.run_to_reopen(name)? {
            return self.reopen(&done, &why);
        }
        let run = self.take_selected_run(name, |run| matches!(run.state, State::Waiting | State::Failed))?;
        if run.is_pipeline() || !run.confirmed {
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
        let answers_critic =
            run.evidence.iter().any(|it| it.gate_kind == GateKind::Review && it.outcome == Outcome::Fail);
        self.record_rejection(&run, &why, answers_critic)?;
        if answers_critic {
            return self.carry_on(run.id, command::answered_the_critic(&run), Effort::Look);
        }
        let mut said = self.carry_on(run.id, command::rejected(&run, step), Effort::Look)?;
        said.to_agent = Some(command::rework(&self.run(run.id), &why));
        Ok(said)
    }

    fn record_rejection(&mut self, run: &Run, why: &str, answers_critic: bool) -> Result<()> {
        let (tree, documents) = (self.facts.tree()?, documents::fingerprint(run, self.facts)?);
        self.record(
            run.id,
            Entry::Rejected { rejection: Rejection { why: why.into(), tree, documents, answers_critic } },
        );
        self.set_state(run.id, State::Working, String::new());
        Ok(())
    }

    /// The finished run that `reject` means where it means no open one: the one named, or the last to end here.
    fn run_to_reopen(&self, name: Option<&str>) -> Result<Option<Run>> {
        let means_an_open_one = match name {
            Some(name) => self.board.runs.iter().any(|run| run.name() == name),
            None => !matches!(self.selected_run(None, |_| true), Ok(None)),
        };
        if means_an_open_one {
            return Ok(None);
        }
        // Its work has to be on the branch at hand.
        let has_its_files = |run: &Run| run.branch == self.facts.head().branch || self.facts.exists(&run.start.tasks);
        let is_meant = |run: &Run| {
            let is_named = name.map_or(run.worktree == self.scene.worktree, |name| run.name() == name);
            is_named && has_its_files(run) && !is_unattended(run)
        };
        let last = self.facts.ended_runs()?.into_iter().find(|run| !run.is_pipeline() && is_meant(run));
        Ok(last.filter(|run| run.state == State::Done && self.board.run(run.id).is_none()))
    }

    fn reopen(&mut self, done: &Run, why: &str) -> Result<Said> {
        let step = done.workflow().build_step().unwrap_or(done.step);
        // Where the tree that it began on is no longer stored, its change is measured from now.
        let base = match self.facts.changed(&done.start.base) {
            Ok(_) => done.start.base.clone(),
            Err(_) => self.facts.tree()?,
        };
        let kept = Kept::of(done, step, self.facts.head().branch, base);
        self.record(done.id, Entry::Reopened { kept: Box::new(kept) });
        self.record(done.id, Entry::Reached { step, tree: self.tree_for(done, step)?, note: None });
        self.record_rejection(done, why, false)?;
        self.turn.worked = true;
        self.effects.push(Effect::Status { path: done.start.tasks.clone(), status: "active" });
        self.effects.extend(done.slice().map(|path| Effect::Status { path: path.clone(), status: "⏳ pending" }));
        let guide = self.new_guide(&self.run(done.id));
        let mut said = self.carry_on(done.id, command::reopened(done), Effort::Look)?;
        let point = command::reopened_for(&self.run(done.id), why);
        said.to_agent = Some(guide.into_iter().chain([point]).collect::<Vec<_>>().join("\n\n"));
        Ok(said)
    }
}
