//! A hook's part in learning rules. It works in every folder, with or without a store.

use anyhow::Result;
use lockgate_core::event::{Event, Opening, Reply};
use lockgate_core::text;
use lockgate_rules::Prompt;

use super::Hook;
use crate::world::World;

pub(super) fn answer(hook: &Hook, reply: &mut Reply) -> Result<()> {
    // No gate depends on this, so its failure must not be told as if one had been skipped.
    if let Err(error) = learn_from(hook, reply) {
        let why = text::line(&format!("{error:#}"), 400);
        hook.tell_once(&format!("lockgate cannot learn from your prompts: {why}"), reply);
    }
    Ok(())
}

fn learn_from(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let entrypoint = hook.delivery.entrypoint.as_deref();
    if let Some(text) = &hook.delivery.prompt {
        let prompt = Prompt {
            text,
            cwd: &hook.call.cwd.to_string_lossy(),
            conversation: &hook.delivery.conversation,
            entrypoint,
            may_suggest_workflow: Some(&|| hook.world.is_some_and(is_idle)),
        };
        reply.tell_agent(hook.call.library()?.capture(&prompt)?.unwrap_or_default());
    }
    let starts = hook.has(|event| matches!(event, Event::Start { how } if *how != Opening::Compacted));
    if !starts && !hook.has(|event| matches!(event, Event::End { .. })) {
        return Ok(());
    }
    let library = hook.call.library()?;
    // A script's run would use up a notice that nobody reads.
    if !library.settings()?.accepts(entrypoint) {
        return Ok(());
    }
    if starts {
        reply.tell_person(library.take_notice()?.unwrap_or_default());
    } else if library.end_conversation()? {
        crate::learn::detach(&library, ["learn"])?;
    }
    Ok(())
}

/// Whether the project uses lockgate, and has no run in hand here.
fn is_idle(world: &World) -> bool {
    let is_free = || world.look(|engine| Ok(!engine.is_paused() && engine.run_in_hand().is_none()));
    world.store.exists() && is_free().unwrap_or(false)
}
