//! Keeping the store bounded: old entries go once a day, and files that nothing refers to every few turns.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use lockgate_core::board::Board;
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::facts::Facts;
use lockgate_core::id::ConversationId;
use lockgate_system::env;

use super::{episodes, sweep};
use crate::world::World;
use lockgate_system::files;
use lockgate_system::store::Query;

/// The day of the last pruning, and then a byte for each call since the last sweep.
const TALLY: &str = "tidied";
const CALLS_PER_SWEEP: usize = 16;

/// How many episodes of hosts that were killed stay open, for `doctor` to name. Every hook reads them.
const KILLED: usize = 20;

/// Does what is due, as a conversation starts or a turn ends. No gate depends on it, so a failure is only told.
pub fn tidy(world: &World) {
    // A ledger that cannot be opened is the engine's to report.
    if let (Err(error), Ok(_)) = (do_what_is_due(world), world.store.ledger()) {
        world.warnings.borrow_mut().push(format!("the store could not be tidied: {error:#}"));
    }
}

fn do_what_is_due(world: &World) -> Result<()> {
    let (path, today) = (world.store.path(TALLY), env::now().strftime("%F").to_string());
    let tally = files::bytes(&path)?.unwrap_or_default();
    let is_new_day = !tally.starts_with(today.as_bytes());
    if !is_new_day && tally.len() + 1 < today.len() + CALLS_PER_SWEEP {
        return Ok(File::options().append(true).open(&path)?.write_all(b".")?);
    }
    // While another process is at work the sweep stays due.
    let alone = world.store.trees_alone()?;
    if alone.is_none() && !is_new_day {
        return Ok(());
    }
    fs::write(&path, today)?;
    world.store.verify_board()?;
    if let Some(_lock) = alone {
        sweep::sweep(world)?;
    }
    crate::world::scratch::remove_old_copies(&world.repo.root);
    let days = world.policy()?.config.retention.days;
    let cutoff = env::now().checked_sub(SignedDuration::from_hours(24 * i64::from(days))).ok().filter(|_| days > 0);
    close_forgotten(world, cutoff.filter(|_| is_new_day))?;
    cutoff.filter(|_| is_new_day).map_or(Ok(()), |cutoff| prune(world, cutoff))
}

/// Closes the episodes that have been silent since before `cutoff`, and all but the newest of those that were killed.
fn close_forgotten(world: &World, cutoff: Option<Timestamp>) -> Result<()> {
    let (open, is_old) = (world.store.board()?.episodes, |at| cutoff.is_some_and(|cutoff| at < cutoff));
    if open.values().filter(|it| !world.is_alive(it)).count() <= KILLED && !open.values().any(|it| is_old(it.opened_at))
    {
        return Ok(());
    }
    let (mut forgotten, mut killed) = (episodes::open(world, &world.store.receipts()?)?, 0);
    forgotten.retain(|open| {
        let is_dead = !world.is_alive(&open.episode);
        killed += usize::from(is_dead);
        is_old(open.seen) || (is_dead && killed > KILLED)
    });
    episodes::interrupt(world, &forgotten).map(drop)
}

fn prune(world: &World, cutoff: Timestamp) -> Result<()> {
    let (ledger, mut is_due) = (world.store.ledger()?, false);
    // The whole ledger is read only once something in it is old enough.
    for kind in [EntryKind::EpisodeOpened, EntryKind::Ended] {
        ledger.each(&Query { kind: Some(kind), ..Query::default() }, |_, record| is_due |= record.at < cutoff)?;
    }
    let mut all = Vec::new();
    if is_due {
        ledger.each(&Query::default(), |seq, record| all.push((seq, record)))?;
    }
    let expired = expired(&all, cutoff);
    if expired.is_empty() { Ok(()) } else { world.store.drop_entries(expired) }
}

/// The numbers of the entries to drop. What is left adds up to the same board: a group that would change it stays.
fn expired(all: &[(i64, Record)], cutoff: Timestamp) -> HashSet<i64> {
    let replay = |without: &HashSet<i64>| {
        let mut board = Board::default();
        all.iter().filter(|(seq, _)| !without.contains(seq)).for_each(|(_, record)| board.apply(record));
        board
    };
    let board = replay(&HashSet::new());
    let (mut last_of_run, mut last_of_conversation, mut last_lane) = (HashMap::new(), HashMap::new(), HashMap::new());
    for (seq, record) in all {
        last_of_run.insert(record.run, record.at);
        last_of_conversation.insert(&record.conversation, record.at);
        if let Entry::Lane { .. } = record.entry {
            last_lane.insert(&record.worktree, *seq);
        }
    }
    // The newest run stays, since the next one's id follows from it.
    let run_is_over = |record: &Record| {
        record.run.is_some_and(|id| id != board.last_run && board.run(id).is_none())
            && last_of_run[&record.run] < cutoff
    };
    let in_use: HashSet<&ConversationId> =
        (board.episodes.keys().chain(board.cleared.values()).chain(board.plans.keys()))
            .chain(board.spawns.iter().map(|spawn| &spawn.conversation))
            .chain(board.runs.iter().flat_map(|run| &run.owner))
            .chain(board.owed.iter().map(|owed| &owed.debtor.conversation))
            .collect();
    let is_in_use =
        |record: &Record| record.conversation.as_ref().is_some_and(|conversation| in_use.contains(conversation));
    // A check's result names no run. It may be an open run's if one of its owners, or a terminal, asked for it.
    let is_owning = |record: &&Record| {
        matches!(record.entry, Entry::Started { .. } | Entry::Taken)
            && record.run.is_some_and(|id| board.run(id).is_some())
    };
    let owners: HashSet<_> =
        all.iter().map(|(_, record)| record).filter(is_owning).map(|it| &it.conversation).collect();
    let is_evidence = |record: &Record| {
        let is_during = board.runs.iter().any(|run| run.worktree == record.worktree && record.at >= run.started_at);
        is_during && (record.conversation.is_none() || owners.contains(&record.conversation))
    };
    let group = |seq: i64, record: &Record| match record.entry {
        _ if record.at >= cutoff => None,
        Entry::Trusted { .. } | Entry::Paused { .. } | Entry::Pipelines { .. } | Entry::Offered { .. } => None,
        // Only the release that wrote it knows what builds on it.
        Entry::Unknown(_) => None,
        _ if record.run.is_some() => run_is_over(record).then_some(Group::Runs),
        Entry::Lane { .. } => (last_lane[&record.worktree] != seq).then_some(Group::Notes),
        Entry::CheckRan { .. } | Entry::Held { .. } | Entry::NotDone { .. } | Entry::Denied { .. } => {
            (!is_evidence(record)).then_some(Group::Notes)
        }
        Entry::Checkpoint { .. } | Entry::Handover { .. } => {
            (!is_evidence(record) && !is_in_use(record)).then_some(Group::Notes)
        }
        _ => (!is_in_use(record) && last_of_conversation[&record.conversation] < cutoff).then_some(Group::Episodes),
    };
    let of = |groups: &[Group]| {
        let is_among = |(seq, record): &&(i64, Record)| group(*seq, record).is_some_and(|it| groups.contains(&it));
        all.iter().filter(is_among).map(|(seq, _)| *seq).collect::<HashSet<i64>>()
    };
    use Group::{Episodes, Notes, Runs};
    let choices: [&[Group]; 4] = [&[Notes, Runs, Episodes], &[Notes, Runs], &[Notes, Episodes], &[Notes]];
    choices.into_iter().map(of).find(|numbers| numbers.is_empty() || replay(numbers) == board).unwrap_or_default()
}

#[derive(PartialEq)]
enum Group {
    /// What no later entry builds on.
    Notes,
    Runs,
    Episodes,
}
