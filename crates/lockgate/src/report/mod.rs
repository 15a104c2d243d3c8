//! What was proved, for people to read and for other tools to take.

use std::process::Command;

use anyhow::{Context, Result};
use lockgate_core::facts::Facts;

use crate::world::World;
use crate::{call, platform};

/// Sends the caller's episode as spans, where the trusted config asks for that. It does not wait for the answer.
/// Call it once the episode's closing is in the ledger.
pub fn on_episode_end(world: &World) -> Result<()> {
    let export = &world.policy()?.config.export;
    if !export.on_episode_end || export.endpoint.is_none() {
        return Ok(());
    }
    let mut command = Command::new(call::program()?);
    command.args(["export", "--otlp"]).args(world.call.session.iter().map(|id| format!("--episode={id}")));
    command.current_dir(&world.repo.root).env(call::MARKER, "1");
    platform::detach(command).context("the export cannot be started")
}
