//! `lockgate setup`.

use anyhow::Result;
use lockgate_app::setup;

use super::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The host. Default: each that is installed
    #[arg(value_parser = lockgate_hosts::ALL.map(|host| host.name()))]
    host: Option<String>,
    /// Undo it. Ledgers, rules and projects' files stay
    #[arg(long)]
    remove: bool,
    /// Also show the run in Claude Code's status bar, unless you have a status line
    #[arg(long, conflicts_with = "remove")]
    statusline: bool,
}

pub fn run(args: &Args) -> Result<Output> {
    let (lines, went_well) =
        setup::run(&setup::Request { host: args.host.clone(), remove: args.remove, status_line: args.statusline })?;
    // Each host's commands are spelt its own way already.
    Ok(Output { code: u8::from(!went_well), ..Output::data(lockgate_core::text::printable(&lines.join("\n\n"))) })
}
