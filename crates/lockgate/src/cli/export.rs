//! `lockgate export`.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use lockgate_core::facts::Facts;
use lockgate_core::{config, secrets, text};
use serde_json::{Value, json};

use super::Output;
use crate::call::Call;
use crate::report::otlp::Destination;
use crate::store::Query;
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Only this run
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    /// Only the lines whose `seq` is greater
    #[arg(long, value_name = "SEQ", conflicts_with = "otlp")]
    after: Option<u32>,
    /// Send the spans not yet sent to this OTLP/HTTP endpoint (a person), or to the one in lockgate.toml
    #[arg(long, value_name = "URL")]
    otlp: Option<Option<String>>,
    /// Also send those that the endpoint has taken before, with the same ids
    #[arg(long, requires = "otlp")]
    again: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let world = call.world()?;
    let run = args.run.as_ref().map(|name| world.run_named(name)).transpose()?.map(|run| run.id);
    let endpoint = match &args.otlp {
        None => return lines(&world, &Query { run, after: args.after.unwrap_or(0).into(), ..Query::default() }),
        Some(Some(url)) => call.require_person("export --otlp URL").map(|()| url.clone())?,
        Some(None) => world.policy()?.config.export.endpoint.clone().with_context(|| {
            format!("Name the endpoint: `--otlp URL`, or `endpoint` under `[export]` in a trusted {}.", config::FILE)
        })?,
    };
    let destination = Destination::new(&endpoint)?;
    let sent = if world.store.exists() { destination.send(&world, run, args.again)? } else { 0 };
    Ok(Output::plain(match sent {
        0 => format!("There is nothing new to send to {}.", destination.name()),
        _ => format!("Sent {} to {}.", text::count(sent, "span"), destination.name()),
    }))
}

/// Prints each entry as it is read.
fn lines(world: &World, query: &Query) -> Result<Output> {
    let (mut stdout, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    if world.store.exists() {
        world.store.ledger()?.each(query, |seq, record| {
            if written.is_ok() {
                let mut line = json!(record);
                line["seq"] = seq.into();
                redact(&mut line);
                written = writeln!(stdout, "{line}");
            }
        })?;
    }
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("the export cannot be written"),
        _ => Ok(Output::default()),
    }
}

fn redact(value: &mut Value) {
    match value {
        Value::String(text) => *text = secrets::redact(text),
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(fields) => fields.values_mut().for_each(redact),
        _ => {}
    }
}
