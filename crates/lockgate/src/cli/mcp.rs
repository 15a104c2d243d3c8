//! `lockgate mcp`.

use anyhow::{Result, bail};

use super::Output;
use crate::call::Call;

pub fn run(_: &Call) -> Result<Output> {
    bail!("This command is not built yet.")
}
