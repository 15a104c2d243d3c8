//! `lockgate setup`.

mod statusline;

use anyhow::{Result, ensure};

use super::Output;
use crate::host::{self, Host};

#[derive(clap::Args)]
pub struct Args {
    /// The host. Default: each that is installed
    #[arg(value_parser = host::ALL.map(|host| host.name()))]
    host: Option<String>,
    /// Undo it. Ledgers, rules and projects' files stay
    #[arg(long)]
    remove: bool,
    /// Also show the run in Claude Code's status bar, unless you have a status line
    #[arg(long, conflicts_with = "remove")]
    statusline: bool,
}

const LEARNING: &str = "\
lockgate logs your prompts on this machine, and after some corrections it learns rules from them with a background \
model call, which spends tokens. To switch that off, set \"auto_learn\": false in";

pub fn run(args: &Args) -> Result<Output> {
    let is_meant = |host: &&dyn Host| match &args.host {
        Some(name) => host.name() == name,
        None => which::which(host.name()).is_ok() || (args.remove && host.installed().is_some()),
    };
    let hosts: Vec<&dyn Host> = host::ALL.into_iter().filter(is_meant).collect();
    ensure!(!hosts.is_empty(), "No host is on PATH. Install Claude Code, Codex or Gemini CLI, then run this again.");
    let has_claude = hosts.iter().any(|host| host.name() == "claude");
    ensure!(
        has_claude || !args.statusline,
        "The status line is for Claude Code: `lockgate setup claude --statusline`."
    );
    let (mut lines, mut installed, mut failures) = (Vec::new(), 0, 0);
    for host in &hosts {
        let result = if args.remove { host.remove() } else { host.install() };
        installed += usize::from(!args.remove && result.is_ok());
        let status_line = match host.name() {
            "claude" if args.remove => statusline::remove().transpose(),
            "claude" if result.is_ok() && args.statusline => Some(statusline::add()),
            "claude" if result.is_ok() => statusline::offer().map(Ok),
            _ => None,
        };
        for result in [result].into_iter().chain(status_line) {
            failures += usize::from(result.is_err());
            lines.push(result.unwrap_or_else(|error| format!("Setup failed for {}: {error:#}", host.name())));
        }
    }
    if installed > 0 {
        lines.push(format!("{LEARNING} {}", crate::call::data_folder()?.join("config.json").display()));
    }
    // Each host's commands are spelt its own way already.
    Ok(Output { code: u8::from(failures > 0), is_data: true, ..Output::plain(lines.join("\n\n")) })
}
