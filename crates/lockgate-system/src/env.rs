//! What the environment says: the time, the user's folders, and where this program is.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::process::AGENT_MARKER;

/// Whether the agent or lockgate started this process, so that it does not speak for a person.
pub fn is_marked() -> bool {
    variable(AGENT_MARKER).is_some()
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn now() -> Timestamp {
    variable("LOCKGATE_NOW").and_then(|time| time.parse().ok()).unwrap_or_else(Timestamp::now)
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().context("there is no home folder; set HOME")
}

/// The user's own folder: rules, prompt logs, the installed plugin and the program that hooks call.
pub fn data_folder() -> Result<PathBuf> {
    if let Some(folder) = variable("LOCKGATE_HOME") {
        return Ok(folder.into());
    }
    let (name, default) =
        if cfg!(windows) { ("LOCALAPPDATA", "AppData/Local") } else { ("XDG_DATA_HOME", ".local/share") };
    let base = variable(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
    Ok(base.map_or_else(|| home().map(|home| home.join(default)), Ok)?.join("lockgate"))
}

/// This program, by the name on `PATH` where that leads here: a package manager's link outlives an upgrade.
pub fn program() -> Result<PathBuf> {
    let own = env::current_exe().context("lockgate cannot find its own file")?;
    Ok(which::which("lockgate").ok().filter(|found| found.is_absolute() && is_program(found)).unwrap_or(own))
}

/// Whether `path` leads to this program's own file.
pub fn is_program(path: &Path) -> bool {
    let own = env::current_exe().and_then(dunce::canonicalize);
    own.is_ok_and(|own| dunce::canonicalize(path).is_ok_and(|path| path == own))
}
