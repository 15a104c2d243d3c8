//! A run's entries, and what each says in a line.

use std::collections::HashSet;

use anyhow::Result;
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::finding::Finding;
use lockgate_core::message;
use lockgate_core::run::{Occasion, Run};

use crate::world::World;
use lockgate_system::store::Query;

/// The entries of `run`, oldest first, with the checks that ran for it.
pub fn of(world: &World, run: &Run) -> Result<Vec<Record>> {
    let (ledger, mut records) = (world.store.ledger()?, Vec::new());
    ledger.each(&Query { run: Some(run.id), ..Query::default() }, |seq, record| records.push((seq, record)))?;
    let after = records.first().map_or(0, |(seq, _)| *seq);
    let end = records.iter().rfind(|(_, record)| opens_or_ends(record));
    let end = end.filter(|(_, record)| matches!(record.entry, Entry::Ended { .. })).map(|(seq, _)| *seq);
    let conversations: HashSet<_> =
        records.iter().map(|(_, record)| record.conversation.clone()).chain([None]).collect();
    let checks = Query { kind: Some(EntryKind::CheckRan), worktree: Some(&run.worktree), after, ..Query::default() };
    ledger.each(&checks, |seq, record| {
        if !run.is_pipeline() && end.is_none_or(|end| seq < end) && conversations.contains(&record.conversation) {
            records.push((seq, record));
        }
    })?;
    records.sort_by_key(|(seq, _)| *seq);
    Ok(records.into_iter().map(|(_, record)| record).collect())
}

fn opens_or_ends(record: &Record) -> bool {
    matches!(record.entry, Entry::Ended { .. } | Entry::Reopened { .. })
}

/// Whether the run of these `records` has ended, and was not reopened since.
pub(super) fn has_ended(records: &[Record]) -> bool {
    records.iter().rfind(|record| opens_or_ends(record)).is_some_and(|last| matches!(last.entry, Entry::Ended { .. }))
}

/// An entry of `run` in a line, unless it is only bookkeeping.
pub fn describe(record: &Record, run: Option<&Run>) -> Option<String> {
    let step = |index: &usize| run.and_then(|run| run.workflow().steps.get(*index)).map_or("a step", |step| &step.name);
    let with = |what: String, why: &str| if why.is_empty() { what } else { format!("{what}: {why}") };
    Some(match &record.entry {
        Entry::Trusted { path, .. } => format!("a person trusted {path}"),
        Entry::Paused { paused } => if *paused { "paused" } else { "unpaused" }.into(),
        Entry::Pipelines { on } => format!("pipelines switched {}", if *on { "on" } else { "off" }),
        Entry::EpisodeOpened { episode } => format!("episode opened in {}", episode.host),
        Entry::EpisodeClosed { reason, .. } => with("episode closed".into(), reason),
        Entry::Checkpoint { .. } => "checkpoint written".into(),
        Entry::Handover { .. } => "handover written".into(),
        Entry::CheckRan { result } => {
            let check = lockgate_core::config::Check::new(&result.name, &result.command);
            format!("{} ({} ms)", message::check_outcome(&check, result), result.millis)
        }
        Entry::Held { cause, what, hand_off: true, .. } => format!("handed on ({cause}): {what}"),
        Entry::Held { cause, what, .. } => format!("held ({cause}): {what}"),
        Entry::NotDone { what } => format!("NOT DONE: {what}"),
        Entry::Denied { what } => format!("denied: {}", what.trim_start_matches(message::PREFIX)),
        Entry::Spawned { spawn } => format!("spawned {}", spawn.agent),
        Entry::Started { start } => format!("started ({})", start.workflow_name),
        Entry::Taken => "taken by another conversation".into(),
        Entry::Reopened { .. } => "reopened by a person".into(),
        Entry::Said { words } if words.occasion == Occasion::Approval => format!("approved, with: {}", words.text),
        Entry::Paced { closed: Some(closed) } => format!("one task a turn, with {closed} closed"),
        Entry::Paced { closed: None } => "no longer one task a turn".into(),
        Entry::Parked => "parked".into(),
        Entry::Moved { branch } => format!("moved to {}", branch.as_deref().unwrap_or("a detached HEAD")),
        Entry::Relocated => "followed its branch to another folder".into(),
        Entry::State { state, why } => with(state.to_string(), why),
        Entry::Confirmed => "a person confirmed where it begins".into(),
        Entry::Reached { step: index, note, .. } => {
            with(format!("reached {}", step(index)), note.as_deref().unwrap_or_default())
        }
        Entry::Skipped { step: index, why, .. } => with(format!("skipped {}", step(index)), why),
        Entry::SentBack { step: index, .. } => format!("sent back to {}", step(index)),
        Entry::Rejected { rejection } => format!("rejected: {}", rejection.why),
        Entry::Evidence { evidence } => format!("{}: {}", evidence.gate_kind, message::evidence(evidence)),
        Entry::Waived { waiver } => format!("waived {}: {}", waiver.gate, waiver.why),
        Entry::Reworked { agent, .. } => format!("reworked by {agent}"),
        Entry::Ended { state, .. } => state.to_string(),
        Entry::Unattended { happened } => super::unattended::describe(happened)?,
        Entry::Unknown(unknown) => format!("`{}`, which a later version of lockgate wrote", unknown.kind),
        _ => return None,
    })
}

/// The scan's findings that `entry` records, in a run or in the quick lane.
pub(super) fn findings(entry: &Entry) -> impl Iterator<Item = &Finding> {
    let scan = match entry {
        Entry::Scanned { scan } => Some(scan),
        Entry::Lane { lane } => Some(&lane.scan),
        _ => None,
    };
    scan.into_iter().flat_map(|scan| scan.shown.iter().chain(&scan.nudged))
}
