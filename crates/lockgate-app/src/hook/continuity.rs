//! A hook's part in checkpoints, handovers and retention.

use std::time::Duration;

use anyhow::Result;
use lockgate_core::event::Opening;
use lockgate_core::event::{Event, Reply};
use lockgate_core::id::ConversationId;
use lockgate_engine::Engine;

use super::Hook;
use crate::continuity::compose::{self, WorkState};
use crate::continuity::locate;
use crate::continuity::{notes, retention};
use crate::world::World;

/// How long git is waited for. A host kills its end hook after 1.5 s.
const AT_END: Duration = Duration::from_millis(600);
const AT_COMPACTION: Duration = Duration::from_secs(5);

/// Before the engine has the event, while the episode is still open.
pub(super) fn before(hook: &Hook, _: &mut Reply) -> Result<()> {
    let Some(world) = hook.world else { return Ok(()) };
    for event in &hook.delivery.events {
        match event {
            Event::Start { .. } if world.store.exists() => retention::tidy(world),
            Event::Stop { .. } if world.store.exists() => {
                retention::tidy(world);
                compose::note_work(world)?;
            }
            Event::Compacting if world.store.exists() => {
                world.append(notes::checkpoint_entry(&WorkState::of(world, AT_COMPACTION)?.checkpoint()))?;
            }
            Event::End { .. } => end(world, &hook.delivery.conversation, event)?,
            _ => {}
        }
    }
    Ok(())
}

/// The notes and the closing are one decision, so a host that sends the end several times leaves one of each.
fn end(world: &World, conversation: &ConversationId, event: &Event) -> Result<()> {
    if !world.store.board()?.episodes.contains_key(conversation) {
        return Ok(());
    }
    let standing = WorkState::of(world, AT_END)?;
    let entries = [notes::checkpoint_entry(&standing.checkpoint()), notes::handover_entry(&standing.last_handover())];
    let close = |engine: &mut Engine| {
        let is_open = engine.board.episodes.contains_key(conversation);
        entries.iter().filter(|_| is_open).for_each(|entry| engine.note(entry.clone()));
        engine.handle(event).map(|_| is_open)
    };
    if world.transact(close)? {
        compose::forget_work(world);
        crate::places::forget_old();
        crate::report::on_episode_end(world)?;
    }
    Ok(())
}

/// After the engine has answered.
pub(super) fn after(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for event in &hook.delivery.events {
        if let Event::Start { how } = event
            && let Some(world) = hook.world.filter(|world| world.store.exists())
        {
            let more = notes::briefing(world, *how, reply.to_agent.as_deref().unwrap_or_default())?;
            reply.tell_agent(more.unwrap_or_default());
            reply.tell_person(crate::export::take_failure(world).unwrap_or_default());
            if *how == Opening::Fresh {
                reply.tell_person(
                    locate::unlisted(world)?.first().map(|it| format!("lockgate: {it}")).unwrap_or_default(),
                );
            }
        }
    }
    Ok(())
}
