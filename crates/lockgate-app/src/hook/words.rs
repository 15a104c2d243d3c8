//! What a person's prompt calls for in a run.

use anyhow::Result;
use lockgate_core::event::Reply;

use super::Hook;

pub(super) fn answer(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let (Some(world), Some(prompt)) = (hook.world, &hook.delivery.prompt) else { return Ok(()) };
    let more = world.look(|engine| engine.answer_words(prompt))?;
    reply.tell_person(more.to_person.unwrap_or_default());
    reply.tell_agent(more.to_agent.unwrap_or_default());
    Ok(())
}
