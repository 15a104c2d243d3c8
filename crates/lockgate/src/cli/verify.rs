//! `lockgate verify`.

use anyhow::{Result, bail};

use super::Output;
use crate::call::Call;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}
