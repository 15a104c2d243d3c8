//! The `command` gate: the main agent ran a slash command, and reported a pass.

use super::{Need, Standing};
use crate::engine::{Engine, is_named};
use crate::entry::Entry;
use crate::run::Run;
use crate::workflow::{Gate, GateId};

impl Engine<'_> {
    pub(super) fn command_gate(run: &Run, id: GateId, command: &str, tools: &[String]) -> Standing {
        (!run.has_passed(id)).then(|| Need::Command {
            command: command.into(),
            tools: tools.into(),
            invoked: run.invoked,
        })
    }

    /// Notes that the slash command `name` is being run, for each run that waits for it.
    pub(crate) fn note_invoked(&mut self, name: &str) {
        for run in self.owned() {
            let is_it = |gate: &Gate| matches!(gate, Gate::Command { command, .. } if is_named(name, command));
            if !run.invoked && run.current().gates.iter().any(is_it) {
                self.record(run.id, Entry::Invoked);
            }
        }
    }
}
