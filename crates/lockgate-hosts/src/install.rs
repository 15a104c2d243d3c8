//! What installing into a host without Claude Code's plugins takes: the plugin's texts, and the hook's command.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use lockgate_system::env;
use serde_json::{Value, json};

use super::Host;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub const SKILL: Text = Text(include_str!("../plugin/skills/build/SKILL.md"));
pub const REVIEWER: Text = Text(include_str!("../plugin/agents/reviewer.md"));

/// The deadline, in seconds, of a hook that may run the checks and a review.
pub const LONG: u64 = 7200;

/// A skill or an agent of the plugin.
#[derive(Clone, Copy)]
pub struct Text(&'static str);

impl Text {
    pub fn body(self) -> &'static str {
        self.0.splitn(3, "---").last().unwrap_or_default().trim()
    }

    /// Its file for `host`, under `name` and with `more` front matter.
    pub fn file(self, host: &dyn Host, name: &str, more: &str) -> String {
        let description = self.0.lines().find(|line| line.starts_with("description:")).unwrap_or_default();
        host.wording().spell(&format!("---\nname: {name}\n{description}\n{more}---\n{}\n", self.body()))
    }
}

/// A group of hooks that calls this program, by its full name: an IDE's `PATH` may lack it.
pub fn hook(host: &dyn Host, matcher: Option<&str>, timeout: u64) -> Result<Value> {
    let program = env::program()?;
    let program = program.to_str().context("the path of lockgate is not UTF-8")?;
    let command = match cfg!(windows) {
        true => format!("& '{}' hook {}", program.replace('\'', "''"), host.name()),
        false => format!("{} hook {}", shlex::try_quote(program)?, host.name()),
    };
    let hooks = json!([{"type": "command", "command": command, "timeout": timeout}]);
    Ok(matcher.map_or_else(|| json!({"hooks": hooks}), |matcher| json!({"matcher": matcher, "hooks": hooks})))
}

/// Removes a file or a folder of lockgate's, and the folder around it if that is then empty. False if there was none.
pub fn remove(path: &Path) -> Result<bool> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        other => other.with_context(|| format!("{} cannot be removed", path.display()))?,
    }
    _ = path.parent().map(fs::remove_dir);
    Ok(true)
}

/// What a person does once the host runs the hooks.
pub fn next_step() -> String {
    let lacks_it = "`lockgate` is not on PATH, where the agent's shell needs it: add its folder. ";
    format!(
        "{}In a project, type `lockgate init` as a prompt.",
        if which::which("lockgate").is_ok() { "" } else { lacks_it }
    )
}
