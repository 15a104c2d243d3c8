//! Giving the ledger to other tools.

use crate::call::Call;
use crate::report::otlp::Destination;
use crate::world::World;
use anyhow::{Context, Result};
use lockgate_core::config;
use lockgate_core::facts::Facts;
use lockgate_core::id::RunId;
use lockgate_core::redacted::Redacted;
use lockgate_system::store::Query;
use serde_json::json;

/// Gives `take` each entry after the number `after`, of the run called `name` or of all, as a line of JSON.
pub fn lines(call: &Call, name: Option<&str>, after: i64, mut take: impl FnMut(Redacted)) -> Result<()> {
    let world = call.world()?;
    let query = Query { run: run_id(&world, name)?, after, ..Query::default() };
    if !world.store.exists() {
        return Ok(());
    }
    world.store.ledger()?.each(&query, |seq, record| {
        let mut line = json!(record);
        line["seq"] = seq.into();
        take(Redacted::json(line));
    })
}

/// Sends spans to `url`, or else to the trusted endpoint. Gives how many, and the destination's name.
pub fn send(call: &Call, name: Option<&str>, url: Option<&str>, again: bool) -> Result<(usize, String)> {
    let world = call.world()?;
    let run = run_id(&world, name)?;
    let endpoint = match url {
        Some(url) => call.authorize("export --otlp URL").map(|()| url.to_owned())?,
        None => world.policy()?.config.export.endpoint.clone().with_context(|| {
            format!("Name the endpoint: `--otlp URL`, or `endpoint` under `[export]` in a trusted {}.", config::FILE)
        })?,
    };
    let destination = Destination::new(&endpoint)?;
    let sent = if world.store.exists() { destination.send(&world, run, again)? } else { 0 };
    Ok((sent, destination.name()))
}

fn run_id(world: &World, name: Option<&str>) -> Result<Option<RunId>> {
    Ok(name.map(|name| world.run_named(name)).transpose()?.map(|run| run.id))
}
