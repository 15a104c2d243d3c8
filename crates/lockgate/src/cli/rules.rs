//! The commands about rules.

use anyhow::{Result, bail};

use super::Output;
use crate::call::Call;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}

#[derive(clap::Args)]
pub struct LearnArgs {}

pub fn learn(_: &LearnArgs, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}

#[derive(clap::Args)]
pub struct BootstrapArgs {}

pub fn bootstrap(_: &BootstrapArgs, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}

#[derive(clap::Args)]
pub struct LintArgs {}

pub fn lint(_: &LintArgs, _: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}
