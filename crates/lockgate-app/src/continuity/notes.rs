//! Finding the note to go on from, and telling a conversation of it.

use anyhow::Result;
use lockgate_core::continuity::Age;
use lockgate_core::continuity::note::{Checkpoint, Handover};
use lockgate_core::continuity::resume::{self, Divergence};
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::event::Opening;
use lockgate_core::facts::Facts;
use lockgate_core::id::ConversationId;
use lockgate_core::message::briefing::BUDGET;
use lockgate_system::env;

use crate::world::World;
use lockgate_system::store::Query;

/// How many notes are read at first. The one that is wanted is nearly always among them.
const PAGE: u32 = 32;

pub fn checkpoint_entry(checkpoint: &Checkpoint) -> Entry {
    Entry::Checkpoint { branch: checkpoint.header.branch.clone(), markdown: checkpoint.render() }
}

pub fn handover_entry(handover: &Handover) -> Entry {
    Entry::Handover { branch: handover.header.branch.clone(), markdown: handover.render() }
}

#[derive(Default)]
pub struct Found {
    /// The handover to resume from.
    pub handover: Option<Handover>,
    /// What is wrong with the newest one that had to be passed over on the way to it.
    pub malformed: Option<String>,
    /// The caller's conversation has ended since, so it has written that handover or was told of it.
    is_known: bool,
}

pub fn find(world: &World) -> Result<Found> {
    let (worktree, branch, mut found) = (world.repo.worktree(), world.repo.head().branch, Found::default());
    for last in [PAGE, u32::MAX] {
        let records = newest(world, EntryKind::Handover, last)?;
        let parse = |record: &Record| match &record.entry {
            Entry::Handover { markdown, .. } => Some(Handover::parse(markdown)),
            _ => None,
        };
        let read: Vec<_> = records.iter().filter_map(|record| Some((record, parse(record)?))).collect();
        let handover = resume::choose(read.iter().filter_map(|(_, it)| it.clone().ok()), &worktree, branch.as_deref());
        let place = read.iter().position(|(_, it)| it.as_ref().is_ok_and(|it| Some(it) == handover.as_ref()));
        let since = &read[..place.map_or(read.len(), |place| place + 1)];
        let malformed = since.iter().find_map(|(record, it)| {
            Some(format!("the handover of {} is malformed, {}", record.at.strftime("%F %R UTC"), it.as_ref().err()?))
        });
        let is_known = since.iter().any(|(record, _)| record.conversation == world.call.conversation);
        let is_final =
            records.len() < PAGE as usize || handover.as_ref().is_some_and(|it| it.header.worktree == *worktree);
        found = Found { handover, malformed, is_known };
        if is_final {
            break;
        }
    }
    Ok(found)
}

/// The notes of one `kind` on this branch, newest first.
fn newest(world: &World, kind: EntryKind, last: u32) -> Result<Vec<Record>> {
    let branch = world.repo.head().branch.unwrap_or_default();
    world.store.records(&Query { kind: Some(kind), key: Some(&branch), last: Some(last), ..Query::default() })
}

pub fn age(world: &World, then: jiff::Timestamp) -> Result<Age> {
    Ok(Age::of(then, env::now(), world.policy()?.config.session.freshness))
}

pub fn divergence(world: &World, handover: &Handover) -> Divergence {
    let (repo, header) = (&world.repo, &handover.header);
    // If git was too slow to name the commit then, it is the same one unless a newer has been made.
    let is_same_unnamed = header.head.is_none()
        && header.working_tree == "unknown"
        && repo.last_commit_of(".").is_some_and(|last| last.time <= header.created_at.as_second());
    let head = repo.commit("HEAD").filter(|_| !is_same_unnamed);
    let is_ancestor = |commit: &str| repo.is_ancestor_of_head(commit);
    Divergence::of(header, repo.head().branch.as_deref(), head.as_deref(), is_ancestor)
}

/// What the notes add to a briefing that has `told` so far.
pub fn briefing(world: &World, how: Opening, told: &str) -> Result<Option<String>> {
    let (board, budget) = (world.store.board()?, BUDGET.saturating_sub(told.len() + 1));
    if board.paused || world.paused_everywhere() {
        return Ok(None);
    }
    let worktree = world.repo.worktree();
    let is_briefed = |name: &String| {
        board.runs.iter().any(|run| run.name() == name && run.worktree == worktree) && told.contains(name.as_str())
    };
    // The newest checkpoint in an agent's own words, on work that is still open, by a conversation that `fits`.
    let own_checkpoint = |fits: &dyn Fn(&ConversationId) -> bool| {
        let parse = |record: Record| match record.entry {
            Entry::Checkpoint { markdown, .. }
                if record.worktree == worktree && record.conversation.as_ref().is_some_and(fits) =>
            {
                Checkpoint::parse(&markdown).ok().filter(|it| it.header.by_agent)
            }
            _ => None,
        };
        let found = newest(world, EntryKind::Checkpoint, 8 * PAGE)?.into_iter().find_map(parse);
        anyhow::Ok(found.filter(|it| it.header.run.as_ref().is_none_or(is_briefed)))
    };
    let remind = |it: Checkpoint| Ok(resume::reminder(&it, age(world, it.header.created_at)?, budget));
    if how == Opening::Compacted {
        return own_checkpoint(&|conversation| Some(conversation) == world.call.conversation.as_ref())?
            .map_or(Ok(None), remind);
    }
    let Found { handover, malformed, is_known } = find(world)?;
    world.warnings.borrow_mut().extend(malformed.map(|why| format!("{why}. It was passed over.")));

    // A conversation that was killed left no handover, but may have left a checkpoint.
    let was_killed = |conversation: &ConversationId| {
        board.episodes.get(conversation).is_some_and(|episode| !world.is_alive(episode))
    };
    let is_newer = |it: &Checkpoint| handover.as_ref().is_none_or(|old| old.header.created_at <= it.header.created_at);
    if board.episodes.keys().any(was_killed)
        && let Some(checkpoint) = own_checkpoint(&was_killed)?.filter(is_newer)
    {
        return remind(checkpoint);
    }
    let Some(handover) = handover.filter(|_| !(is_known && how == Opening::Resumed)) else { return Ok(None) };
    let (age, run_is_briefed) = (age(world, handover.header.created_at)?, handover.header.run.iter().any(is_briefed));
    let tell = |divergence| resume::briefing(&handover, age, divergence, run_is_briefed, budget);
    // git is not asked about a handover that leaves nothing to resume.
    Ok(tell(Divergence::Exact).and_then(|_| tell(divergence(world, &handover))))
}
