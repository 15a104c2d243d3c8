//! What installing into a host without Claude Code's plugins takes: the plugin's texts, and the hook's command.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Host, kept};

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

const MISSING: &str = "lockgate: NOTHING IS CHECKED, because the program that its hooks call is gone. Install lockgate, \
                       and run `lockgate setup` in a terminal.";

/// A hook's command, for each kind of shell.
pub struct Lines {
    /// fish reads it too.
    pub posix: String,
    pub powershell: String,
}

/// The command for `event`. It names the kept program in full, since an IDE's `PATH` may lack it. If that program is
/// gone it exits 0, since a host may take a failure for a refusal, and says so only as a conversation starts or a turn ends.
pub fn lines(host: &dyn Host, event: &str) -> Result<Lines> {
    let program = kept::program()?;
    let program = program.to_str().context("the path of lockgate's data folder is not UTF-8")?;
    let (posix, powershell) = (shlex::try_quote(program)?, format!("'{}'", program.replace('\'', "''")));
    let (name, notice) = (host.name(), host.notice(MISSING));
    let say = if ["SessionStart", "Stop", "AfterAgent"].contains(&event) {
        format!("echo '{notice}'; ")
    } else {
        String::new()
    };
    let leave = if say.is_empty() { "exit 0".into() } else { format!("exec echo '{notice}'") };
    Ok(Lines {
        posix: format!("test -x {posix} || {leave}; exec {posix} hook {name}"),
        powershell: format!(
            "if (!(Test-Path -LiteralPath {powershell})) {{ {say}exit 0 }}; & {powershell} hook {name}"
        ),
    })
}

/// A group of hooks that calls lockgate on `event`.
pub fn hook(host: &dyn Host, event: &str, matcher: Option<&str>, timeout: u64) -> Result<Value> {
    let Lines { posix, powershell } = lines(host, event)?;
    let command = if cfg!(windows) { powershell } else { posix };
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
    let advice = kept::folder()
        .ok()
        .filter(|_| !stays_on_path())
        .map(|folder| format!("The agent's shell needs `lockgate` on PATH: add {} to it. ", folder.display()));
    format!("{}In a project, type `lockgate init` as a prompt.", advice.unwrap_or_default())
}

/// Whether another shell finds lockgate too. npx, uvx and a virtual environment put it on `PATH` only for a while.
fn stays_on_path() -> bool {
    let is_passing =
        |folder: &Path| folder.ends_with("node_modules/.bin") || folder.with_file_name("pyvenv.cfg").exists();
    which::which_all("lockgate").into_iter().flatten().any(|found| !found.parent().is_some_and(is_passing))
}
