//! Running a script so that the kernel keeps it from doing harm.
//!
//! lockgate starts itself again as the script's *keeper*, which confines it, watches its memory and ends what it leaves.

#[cfg(unix)]
mod family;
#[cfg(unix)]
pub mod keeper;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
mod macos;
mod refusal;
pub mod trial;

use std::path::{Path, PathBuf};

use lockgate_system::process::Program;
use serde::{Deserialize, Serialize};

pub use self::refusal::Refusal;
use crate::helper::Role;

/// What a confined script may do.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    /// The scratch folders. A link in them that leads outside is replaced by a copy when it is written through.
    pub own: Vec<PathBuf>,
    /// The user's own places that it may write.
    pub writable: Vec<PathBuf>,
    /// The user's worktree and home. They stay closed even where they lie in a folder that all programs may write.
    pub private: Vec<PathBuf>,
    pub network: bool,
    pub memory_mib: Option<u32>,
}

/// What the keeper tells lockgate when the script has ended.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Account {
    pub refusals: Vec<Refusal>,
    /// Why the script was not started.
    pub failure: Option<String>,
}

impl Account {
    /// Reads the keeper's standard error, which the script cannot write to.
    pub fn read(errors: &[u8]) -> Self {
        let failure = || Some(format!("its keeper said: {}", String::from_utf8_lossy(errors).trim()));
        serde_json::from_slice(errors).unwrap_or_else(|_| Self { refusals: Vec::new(), failure: failure() })
    }
}

/// The keeper of `script`. Both of the script's streams come on the standard output.
pub fn confined(lockgate: &Path, rules: &Rules, script: &str) -> std::io::Result<Program> {
    let keeper = Role::Keeper.program(lockgate).arg(serde_json::to_string(rules)?).arg(script).with_lifeline();
    // Only Linux hands a process's orphans to its keeper.
    Ok(if cfg!(target_os = "linux") { keeper } else { keeper.tied() })
}
