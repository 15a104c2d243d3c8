//! `lockgate doctor` and `lockgate watch`.

use anyhow::{Result, bail};

use super::Output;
use crate::call::Call;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}

#[derive(clap::Args)]
pub struct WatchArgs {}

pub fn watch(_: &WatchArgs, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}
