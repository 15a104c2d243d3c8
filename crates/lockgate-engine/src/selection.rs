//! Which run is meant, where a command or a display names none.

use crate::Engine;
use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Error, Result};
use lockgate_core::message::command;
use lockgate_core::run::Run;

impl Engine<'_> {
    /// The runs that are meant best, oldest first: this conversation's, else the worktree's. Among several, those that
    /// `fits` are preferred, and then a workflow's run to a pipeline.
    fn best_runs(&self, is_candidate: impl Fn(&Run) -> bool, fits: impl Fn(&Run) -> bool) -> Vec<&Run> {
        let mut runs: Vec<&Run> = self.here().filter(|run| !run.parked && is_candidate(run)).collect();
        let preferences: [&dyn Fn(&Run) -> bool; 3] = [&|run| self.owns(run), &fits, &|run| !run.is_pipeline()];
        for prefers in preferences {
            if runs.iter().any(|run| prefers(run)) {
                runs.retain(|run| prefers(run));
            }
        }
        runs
    }

    /// The run that a display is about: the newest of those that are meant best, and one on this branch first. It
    /// starts no process.
    pub fn run_in_hand(&self) -> Option<Run> {
        let is_shown = |run: &Run| self.owns(run) || !run.is_pipeline();
        let is_on_this_branch = |run: &Run| self.here().nth(1).is_some() && run.branch == self.facts.head().branch;
        self.best_runs(is_shown, is_on_this_branch).pop().cloned()
    }

    /// The run that a command means, if there is one. It is an error if several are meant equally.
    pub(crate) fn selected_run(&self, name: Option<&str>, fits: impl Fn(&Run) -> bool) -> Result<Option<Run>> {
        if let Some(name) = name {
            let run = self.here().filter(|run| run.name() == name).max_by_key(|run| self.owns(run));
            return run.cloned().map(Some).ok_or_else(|| Error::Invalid(command::no_such_run(name, &self.names())));
        }
        let may_act_on =
            |run: &Run| !self.is_resting(run) && (self.scene.actor == Actor::Person || !self.belongs_to_another(run));
        match self.best_runs(may_act_on, fits)[..] {
            [] => Ok(None),
            [run] => Ok(Some(run.clone())),
            ref runs => {
                Err(Error::Invalid(command::which_run(&runs.iter().map(|run| run.name().into()).collect::<Vec<_>>())))
            }
        }
    }

    /// As [`Self::selected_run`], for a command that needs a run. A conversation that acts on one with no live owner takes it.
    pub(crate) fn take_selected_run(&mut self, name: Option<&str>, fits: impl Fn(&Run) -> bool) -> Result<Run> {
        let run = self.selected_run(name, fits)?.ok_or_else(|| Error::Invalid(command::no_run(&self.names())))?;
        if self.scene.conversation.is_some() && !self.owns(&run) && !run.parked && !self.has_live_owner(&run) {
            self.record(run.id, Entry::Taken);
        }
        self.turn.worked = true;
        Ok(self.run(run.id))
    }

    fn names(&self) -> Vec<String> {
        self.here().map(|run| run.name().to_owned()).collect()
    }
}
