//! `lockgate log`.

use anyhow::Result;
use lockgate_core::run::Run;
use lockgate_core::text;

use super::output::{BOLD, DIM, Output, paint};
use crate::report::history::{self, describe};
use crate::report::local;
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
    let mut records = match &args.run {
        Some(name) => history::of(world, &world.run_named(name)?)?.into_iter().rev().take(args.last as usize).collect(),
        None => world.store.records(&Query { last: Some(args.last), ..Query::default() })?,
    };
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
            let at = local(record.at, "%F %T");
            let name = run.map(|run| paint(BOLD, run.name()) + "  ").unwrap_or_default();
            lines.push(format!("{}  {name}{}", paint(DIM, at), text::line(&what, 240)));
        }
    }
    Ok(Output::styled(if lines.is_empty() { "The ledger has no entries.".into() } else { lines.join("\n") }))
}
