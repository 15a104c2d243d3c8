//! A hook's part in the gates: giving each event to the engine, in every worktree that it is about.

use std::time::Duration;

use anyhow::Result;
use lockgate_core::command::Actor;
use lockgate_core::event::{Event, Reply, Tool};
use lockgate_core::facts::Facts;

use lockgate_core::project::path;
use lockgate_core::{config, message, text};

use super::Hook;
use super::named::Named;
use crate::call::Call;
use crate::places;
use crate::world::World;

/// A worktree that is younger than this when a command ends, and that lockgate has not seen, was made by that command.
const JUST_MADE: Duration = Duration::from_secs(60 * 60);

pub(super) fn answer(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if let Some(command) = &hook.delivery.command {
        let actor = if command.by_person { Actor::Person } else { Actor::Agent };
        return (hook.answer_typed)(command, &Call { actor, ..hook.call.clone() }, reply);
    }
    for event in &hook.delivery.events {
        // A spawn is about the conversation's run, wherever that has gone.
        let is_spawn = matches!(
            event,
            Event::Tool { tool: Tool::Spawn { .. }, .. }
                | Event::Launched { .. }
                | Event::Finished { .. }
                | Event::HandedBack { .. }
        );
        let moved = is_spawn.then(|| places::with_its_run(hook.call.clone()).world().ok()).flatten();
        let home = moved.as_ref().or(hook.world);
        let named = Named::by(event, hook);
        let others =
            elsewhere(hook, event, &named).into_iter().map(|call| call.world()).collect::<Result<Vec<World>>>()?;
        let mut event = event.clone();
        // What it says that it did may be about any of those worktrees.
        if let (Event::Stop { last_words, .. }, false) = (&mut event, others.is_empty()) {
            last_words.clear();
        }
        let event = &event;
        // A run follows an edit into another worktree before this one is asked about that edit.
        let (first, last) =
            if let Event::Tool { .. } = event { (&others[..], &[][..]) } else { (&[][..], &others[..]) };
        for world in first.iter().chain(home).chain(last) {
            let is_home = home.is_some_and(|home| std::ptr::eq(home, world));
            let mut more = handle(hook, world, event, &named, is_home)?;
            if !is_home && matches!(event, Event::Stop { .. }) {
                let place = text::line(&world.repo.worktree(), 160);
                [&mut more.refusal, &mut more.to_person]
                    .into_iter()
                    .flatten()
                    .for_each(|text| *text += &format!("\n(In {place}.)"));
                hook.world.iter().for_each(|home| home.warnings.borrow_mut().extend(world.warnings.take()));
            }
            reply.join(more);
            if reply.refusal.is_some() {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn handle(hook: &Hook, world: &World, event: &Event, named: &Named, is_home: bool) -> Result<Reply> {
    let (has_store, mut event) = (world.store.exists(), event.clone());
    match &mut event {
        Event::Start { .. } | Event::Stop { .. } if has_store => world.store.verify_board()?,
        Event::Tool { tool: Tool::Edit { paths }, .. } if has_store => {
            *paths = named.written_in(world, hook);
            world.trees()?.watch(paths)?;
        }
        Event::Tool { tool: Tool::Shell { .. }, .. } if has_store && !named.written.is_empty() => {
            world.trees()?.watch(&named.written_in(world, hook))?;
        }
        Event::ToolEnded { .. } if !is_home && is_just_made(world) => {
            drop(world.transact(|engine| engine.handle(&Event::WorktreeMade))?)
        }
        _ if has_store => {}
        Event::Stop { .. } => return untrusted(world),
        Event::Tool { tool: Tool::Edit { .. }, .. } => return Ok(Reply::default()),
        Event::Start { .. } | Event::Tool { .. } => {}
        _ => return Ok(Reply::default()),
    }
    if let Event::Stop { last_words, .. } = &event {
        world.last_words.replace(Some(last_words.clone()));
    }
    let request = hook.delivery.prompt.as_deref().filter(|_| matches!(event, Event::Prompt { by_person: true }));
    // Settings that cannot be read are no consent.
    let logs_prompts =
        || hook.call.library().and_then(|library| library.privacy_settings()).is_ok_and(|it| it.log_prompts);
    let may_keep_words = request.is_some() && logs_prompts();
    world.transact(|engine| {
        let reply = engine.handle(&event)?;
        request.into_iter().for_each(|prompt| engine.note_request(prompt, may_keep_words));
        if matches!(event, Event::Stop { .. }) && !engine.turn.last_words.is_empty() && !logs_prompts() {
            engine.turn.last_words.clear();
        }
        Ok(reply)
    })
}

/// A project that has checks which nobody has trusted yet does not end a turn on changed code in silence.
fn untrusted(world: &World) -> Result<Reply> {
    let mut reply = Reply::default();
    if world.exists(config::FILE)
        && !world.paused_everywhere()
        && world.snapshot()?.uncommitted().any(|path| path::is_source(path))
    {
        reply.tell_person(message::untrusted(false));
    }
    Ok(reply)
}

/// The call as it stands in each other worktree that `event` is about.
fn elsewhere(hook: &Hook, event: &Event, named: &Named) -> Vec<Call> {
    match event {
        Event::Prompt { .. } | Event::Stop { .. } | Event::End { .. } => places::others(hook.call),
        _ => {
            named.other_worktrees(hook).into_iter().map(|repo| Call { repo: Some(repo), ..hook.call.clone() }).collect()
        }
    }
}

fn is_just_made(world: &World) -> bool {
    let made = std::fs::metadata(world.repo.root.join(".git"))
        .ok()
        .filter(|link| link.is_file())
        .and_then(|link| link.modified().ok());
    let is_unseen = |conversation| !world.store.turn_file(&world.repo.worktree(), conversation).exists();
    made.is_some_and(|made| made.elapsed().is_ok_and(|age| age < JUST_MADE))
        && world.call.conversation.as_ref().is_some_and(is_unseen)
}
