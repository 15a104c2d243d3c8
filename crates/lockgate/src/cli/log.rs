//! `lockgate log`.

use anyhow::Result;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::run::Run;
use lockgate_core::{message, text};

use super::output::{BOLD, DIM, Output, paint};
use crate::store::Query;
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Only this run's entries
    run: Option<String>,
    /// How many of the newest entries to read
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 60)]
    last: u32,
    /// Print each entry whole, as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, world: &World) -> Result<Output> {
    let run = args.run.as_ref().map(|name| world.run_named(name)).transpose()?.map(|run| run.id);
    let mut records = world.store.records(&Query { run, last: Some(args.last), ..Query::default() })?;
    records.reverse();
    if args.json {
        return Ok(Output::data(records.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?.join("\n")));
    }
    let (mut runs, mut lines) = (std::collections::BTreeMap::new(), Vec::new());
    for record in &records {
        if let Some(id) = record.run.filter(|id| !runs.contains_key(id)) {
            runs.insert(id, Run::replay(&world.records_of(id)?));
        }
        let run = record.run.and_then(|id| runs[&id].as_ref());
        if let Some(what) = describe(record, run) {
            let at = jiff::tz::TimeZone::system().to_datetime(record.at).strftime("%F %T").to_string();
            let name = run.map(|run| paint(BOLD, run.name()) + "  ").unwrap_or_default();
            lines.push(format!("{}  {name}{}", paint(DIM, at), text::line(&what, 240)));
        }
    }
    Ok(Output::styled(if lines.is_empty() { "The ledger has no entries.".into() } else { lines.join("\n") }))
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
        Entry::Held { cause, what } => format!("held ({cause}): {what}"),
        Entry::NotDone { what } => format!("NOT DONE: {what}"),
        Entry::Denied { what } => format!("denied: {}", what.trim_start_matches("lockgate: ")),
        Entry::Spawned { spawn } => format!("spawned {}", spawn.agent),
        Entry::Started { start } => format!("started ({})", start.workflow_name),
        Entry::Taken => "taken by another conversation".into(),
        Entry::Parked => "parked".into(),
        Entry::Moved { branch } => format!("moved to {}", branch.as_deref().unwrap_or("a detached HEAD")),
        Entry::State { state, why } => with(state.to_string(), why),
        Entry::Confirmed => "a person confirmed where it begins".into(),
        Entry::Reached { step: index, note, .. } => {
            with(format!("reached {}", step(index)), note.as_deref().unwrap_or_default())
        }
        Entry::Skipped { step: index, why, .. } => with(format!("skipped {}", step(index)), why),
        Entry::SentBack { step: index, .. } => format!("sent back to {}", step(index)),
        Entry::Rejected { rejection } => format!("rejected: {}", rejection.why),
        Entry::Evidence { evidence } => format!("{}: {}", evidence.of, message::evidence(evidence)),
        Entry::Waived { waiver } => format!("waived {}: {}", waiver.gate, waiver.why),
        Entry::Reworked { agent, .. } => format!("reworked by {agent}"),
        Entry::Ended { state, .. } => state.to_string(),
        _ => return None,
    })
}
