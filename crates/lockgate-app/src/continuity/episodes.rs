//! The signs of life of open episodes and of hooks.

use std::collections::HashMap;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use lockgate_core::board::Episode;
use lockgate_core::entry::Entry;
use lockgate_core::id::ConversationId;
use lockgate_system::env;

use crate::world::World;
use lockgate_system::platform;
use lockgate_system::store::Query;
use lockgate_system::store::receipts::Line;

/// No host lets a hook run longer. A process with its id after that is another.
const LONGEST_HOOK: SignedDuration = SignedDuration::from_hours(3);

pub struct Open {
    pub conversation: ConversationId,
    pub episode: Episode,
    /// The time of its newest receipt or entry.
    pub seen: Timestamp,
}

/// The open episodes, the one last heard from first.
pub fn open(world: &World, receipts: &[Line]) -> Result<Vec<Open>> {
    let heard: HashMap<_, _> =
        receipts.iter().filter_map(|line| Some((line.conversation.as_ref()?, line.at))).collect();
    let mut open = Vec::new();
    for (conversation, episode) in world.store.board()?.episodes {
        let seen = match heard.get(&conversation) {
            Some(at) => Some(*at),
            // Its receipts have been rotated away.
            None => {
                let last = Query { conversation: Some(&conversation), last: Some(1), ..Query::default() };
                world.store.records(&last)?.first().map(|record| record.at)
            }
        };
        open.push(Open { seen: seen.unwrap_or_default().max(episode.opened_at), conversation, episode });
    }
    open.sort_by_key(|open| std::cmp::Reverse(open.seen));
    Ok(open)
}

/// Closes `episodes` as interrupted. One that has been resumed meanwhile stays open, and so does the caller's own.
/// Gives the sessions that were closed.
pub fn interrupt(world: &World, episodes: &[Open]) -> Result<Vec<String>> {
    world.transact(|engine| {
        let mut closed = Vec::new();
        for Open { conversation, episode, .. } in episodes {
            if engine.board.episodes.get(conversation) == Some(episode)
                && Some(conversation) != world.call.conversation.as_ref()
            {
                engine.note_for(conversation, Entry::EpisodeClosed { reason: "interrupted".into(), cleared: false });
                closed.push(conversation.to_string());
            }
        }
        Ok(closed)
    })
}

/// Those of `receipts` whose hooks failed or died. One that is still running has done neither.
pub fn mishaps(world: &World, receipts: &[Line]) -> Result<Vec<Line>> {
    let is_running = |line: &Line| {
        env::now().duration_since(line.at) < LONGEST_HOOK && platform::is_running(&platform::process(line.pid))
    };
    let has_gone_wrong = |line: &&Line| line.outcome.is_none() && (line.failure.is_some() || !is_running(line));
    let suspects: Vec<_> = receipts.iter().filter(has_gone_wrong).map(|line| (line.pid, line.at)).collect();
    // A hook may have ended well since the receipts were read.
    let mut again = if suspects.is_empty() { Vec::new() } else { world.store.receipts()? };
    again.retain(|line| line.outcome.is_none() && suspects.contains(&(line.pid, line.at)));
    Ok(again)
}
