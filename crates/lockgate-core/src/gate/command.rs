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
            let wanted = run.workflow().gates().find_map(|(id, gate)| match gate {
                Gate::Command { command, .. } if id.step == run.step && !run.has_passed(id) => Some(command),
                _ => None,
            });
            if !run.invoked && wanted.is_some_and(|command| is_named(name, command)) {
                self.record(run.id, Entry::Invoked);
            }
        }
    }
}
