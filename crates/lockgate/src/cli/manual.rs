//! Completions and the man page.

use anyhow::{Result, bail};

use super::Output;

#[derive(clap::Args)]
pub struct CompletionsArgs {}

pub fn completions(_: &CompletionsArgs) -> Result<Output> {
    bail!("This command is not built yet.")
}

#[derive(clap::Args)]
pub struct ManArgs {}

pub fn man(_: &ManArgs) -> Result<Output> {
    bail!("This command is not built yet.")
}
