//! Giving the ledger to other tools.

use crate::call::Call;
use crate::report::otlp::Destination;
use crate::world::World;
use anyhow::{Context, Result};
use lockgate_core::config;
use lockgate_core::facts::Facts;
use lockgate_core::id::RunId;
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use lockgate_system::store::Query;
use lockgate_system::{env, files};
use serde_json::json;

/// The file in the store that says why the last export failed.
const FAILURE: &str = "export-failure";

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
    let sent = Destination::new(&endpoint).and_then(|destination| {
        Ok((if world.store.exists() { destination.send(&world, run, again)? } else { 0 }, destination.name()))
    });
    // An export at the end of a conversation has nobody to tell.
    match &sent {
        Err(error) if env::is_marked() && world.store.exists() => {
            _ = files::write_text(&world.store.path(FAILURE), &Redacted::new(format!("{error:#}")));
        }
        _ => _ = std::fs::remove_file(world.store.path(FAILURE)),
    }
    sent
}

/// What to tell the person, once, about an export that failed in the background.
pub(crate) fn take_failure(world: &World) -> Option<String> {
    let path = world.store.path(FAILURE);
    let why = text::line(&files::read(&path).ok()??, 500);
    _ = std::fs::remove_file(path);
    Some(format!(
        "lockgate: The last export failed: {}. `lockgate export --otlp` tries again.",
        why.trim_end_matches('.')
    ))
}

fn run_id(world: &World, name: Option<&str>) -> Result<Option<RunId>> {
    Ok(name.map(|name| world.run_named(name)).transpose()?.map(|run| run.id))
}
