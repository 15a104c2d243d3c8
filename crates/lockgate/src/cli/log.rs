//! `lockgate log`.

use anyhow::Result;
use lockgate_app::log::{self, Line};
use lockgate_core::text;

use super::output::{BOLD, DIM, Output, paint};
use lockgate_app::report::local;
use lockgate_app::world::World;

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
    let lines = log::newest(world, args.run.as_deref(), args.last)?;
    if args.json {
        return Ok(Output::json_lines(lines.iter().map(|line| &line.record)));
    }
    let show = |Line { record, run, what }: &Line| {
        let name = run.as_ref().map(|name| paint(BOLD, name) + "  ").unwrap_or_default();
        Some(format!("{}  {name}{}", paint(DIM, local(record.at, "%F %T")), text::line(what.as_ref()?, 240)))
    };
    let lines: Vec<String> = lines.iter().filter_map(show).collect();
    Ok(Output::styled(if lines.is_empty() { "The ledger has no entries.".into() } else { lines.join("\n") }))
}
