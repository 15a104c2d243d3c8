//! What a person's prompt calls for, beside the turn that it begins.

use lockgate_core::event::Reply;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::message::{pace, words};
use lockgate_core::parse::assent;
use lockgate_core::run::State;
use lockgate_core::workflow::Gate;

use crate::Engine;

impl Engine<'_> {
    /// Names the command where `prompt` says yes to what only a command approves, and reminds the agent of its pace.
    pub fn answer_words(&mut self, prompt: &str) -> Result<Reply> {
        let mut reply = Reply::default();
        let is_meant = |run: &_| !self.is_paused() && !self.belongs_to_another(run);
        let Some(run) = self.run_in_hand().filter(is_meant) else { return Ok(reply) };
        if run.pace.is_some() && self.owns(&run) && run.current().gates.contains(&Gate::Tasks {}) {
            reply.tell_agent(pace::REMINDER);
        }
        if run.state == State::Waiting
            && assent::says_yes(prompt)
            && !self.is_resting(&run)
            && let Some(Unmet { need, .. }) = self.first_need(&run, Effort::Look)?
            && matches!(
                need,
                Need::Approval { .. } | Need::Reapproval { .. } | Need::Confirm { .. } | Need::Deferrals { .. }
            )
        {
            reply.tell_person(words::how_to_approve(&run, &need));
            reply.tell_agent(words::YES_IS_NO_APPROVAL);
        }
        Ok(reply)
    }
}
