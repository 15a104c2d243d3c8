//! Claude Code.

mod events;
mod plugin;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockgate_core::event::Reply;
use serde_json::Value;

pub use self::plugin::plugins;
use super::{ALL, Delivery, Host, Shell};
use crate::call::{self, MARKER, variable};
use crate::platform;

pub struct Claude;

/// The user's Claude Code folder.
pub fn folder() -> Result<PathBuf> {
    variable("CLAUDE_CONFIG_DIR").map_or_else(|| Ok(call::home()?.join(".claude")), |folder| Ok(folder.into()))
}

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        Ok(Delivery { entrypoint: variable("CLAUDE_CODE_ENTRYPOINT"), ..events::read(event)? })
    }

    fn write(&self, event: &Value, reply: &Reply) -> Option<Value> {
        events::write(event, reply)
    }

    // `CLAUDECODE` would not do: an IDE's own terminal has it too.
    fn shell(&self) -> Option<Shell> {
        variable("CLAUDE_CODE_SESSION_ID").map(|session| Shell { session: Some(session) })
    }

    // Its hooks have its shell's variables, all but the marker.
    fn is_nested(&self) -> bool {
        call::is_marked() || ALL.into_iter().any(|host| host.name() != self.name() && host.shell().is_some())
    }

    /// The host's shell reads this file, and the host's own hooks do not.
    fn mark_shell(&self) -> Result<()> {
        let Some(path) = variable("CLAUDE_ENV_FILE") else { return Ok(()) };
        let mut lines = format!("export {MARKER}=1\n");
        if let Some(folder) = std::env::current_exe()?.parent().and_then(Path::to_str) {
            lines += &format!("export PATH=\"$PATH\":{}\n", shlex::try_quote(folder)?);
        }
        if fs::read_to_string(&path).is_ok_and(|old| old.contains(&lines)) {
            return Ok(());
        }
        let append = || File::options().create(true).append(true).open(&path)?.write_all(lines.as_bytes());
        append().with_context(|| format!("{path} cannot be written"))
    }

    fn process(&self) -> Option<u32> {
        platform::parent_program().or_else(|| variable("CLAUDE_PID")?.parse().ok())
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        super::newest(transcript, |line| {
            if line["isSidechain"] == true {
                return None;
            }
            if line["subtype"] == "compact_boundary" {
                return Some(line["compactMetadata"]["postTokens"].as_u64().unwrap_or(0));
            }
            let kinds = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
            Some(kinds.iter().filter_map(|kind| line["message"]["usage"][kind].as_u64()).sum()).filter(|sum| *sum > 0)
        })
    }

    fn respell(&self, text: &str) -> String {
        text.into()
    }

    fn install(&self) -> Result<String> {
        plugin::install()
    }

    fn remove(&self) -> Result<String> {
        plugin::remove()
    }

    fn installed(&self) -> Option<String> {
        plugin::installed()
    }
}
