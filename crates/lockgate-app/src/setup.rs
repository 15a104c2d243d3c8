//! Installing lockgate into hosts, and removing it.

use anyhow::{Result, anyhow, ensure};
use lockgate_hosts::{Host, kept};
use lockgate_system::env;

use crate::versions::Needed;

const LEARNING: &str = "\
lockgate logs your prompts on this machine, and after some corrections it learns rules from them with a background \
model call, which spends tokens. To switch that off, set \"auto_learn\": false in";

pub struct Request {
    /// Default: each that is installed.
    pub host: Option<String>,
    pub remove: bool,
    pub status_line: bool,
}

/// Gives what the person is told of each part, and whether all went well.
pub fn run(args: &Request) -> Result<(Vec<String>, bool)> {
    lockgate_scratch::place::remove_copies_of_0_2(&lockgate_system::env::data_folder()?);
    let is_meant = |host: &&dyn Host| match &args.host {
        Some(name) => host.name() == name,
        None => which::which(host.name()).is_ok() || (args.remove && host.has_hooks()),
    };
    let hosts: Vec<&dyn Host> = lockgate_hosts::ALL.into_iter().filter(is_meant).collect();
    ensure!(
        !hosts.is_empty(),
        "No host is on PATH. Install Claude Code, Codex, Gemini CLI or Copilot CLI, then run this again."
    );
    let has_status_bar = hosts.iter().any(|host| host.status_line().is_some());
    ensure!(
        has_status_bar || !args.status_line,
        "The status line is for Claude Code: `lockgate setup claude --statusline`."
    );
    let needed = if args.remove { Vec::new() } else { Needed::all(&hosts) };
    let is_new_enough = |name: &str| match needed.iter().find(|it| it.name == name).and_then(Needed::too_old) {
        Some(why) => Err(anyhow!("{why}. Update it, then run this again.")),
        None => Ok(()),
    };
    is_new_enough("git")?;
    if !args.remove {
        kept::renew()?;
    }
    let (mut lines, mut installed, mut failures) = (Vec::new(), 0, 0);
    for host in &hosts {
        let result = if args.remove { host.remove() } else { is_new_enough(host.name()).and_then(|()| host.install()) };
        installed += usize::from(!args.remove && result.is_ok());
        let status_line = host.status_line().and_then(|line| match result {
            _ if args.remove => line.remove().transpose(),
            Ok(_) if args.status_line => Some(line.add()),
            Ok(_) => line.offer().map(Ok),
            Err(_) => None,
        });
        for result in [result].into_iter().chain(status_line) {
            failures += usize::from(result.is_err());
            lines.push(result.unwrap_or_else(|error| format!("Setup failed for {}: {error:#}", host.name())));
        }
    }
    if installed == 0 {
        kept::remove_if_unused()?;
    }
    if installed > 0 {
        lines.push(format!("{LEARNING} {}", env::data_folder()?.join("config.json").display()));
    }
    Ok((lines, failures == 0))
}
