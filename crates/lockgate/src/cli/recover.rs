//! `lockgate recover`.

use anyhow::Result;

use super::Output;
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// Propose where this work stands, by its folder under .lifecycle/. Default: the newest, if the ledger has no run
    name: Option<String>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    lockgate_app::recover::run(args.name.as_deref(), call).map(Output::plain)
}
