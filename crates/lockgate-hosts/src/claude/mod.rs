//! Claude Code.

mod conversation;
mod events;
pub mod model;
mod plugin;
mod statusline;
pub mod stray;
mod waiting;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockgate_core::event::Reply;
use lockgate_core::message::Wording;
use lockgate_core::redacted::Redacted;
use lockgate_system::env;
use lockgate_system::process::AGENT_MARKER;
use lockgate_system::version::Version;
use serde_json::Value;

use super::{ALL, Delivery, Host, Shell};
use crate::StatusLine;
use crate::agents::Homes;
use crate::headless::Review;
use lockgate_system::env::variable;
use lockgate_system::platform;

/// It added `--safe-mode`, which the judge and the critic need. Hooks got `args` in 2.1.139, and context at a Stop in 2.1.163.
const OLDEST: Version = Version(2, 1, 169);

pub struct Claude;

/// The user's Claude Code folder.
pub fn folder() -> Result<PathBuf> {
    variable("CLAUDE_CONFIG_DIR").map_or_else(|| Ok(env::home()?.join(".claude")), |folder| Ok(folder.into()))
}

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn oldest(&self) -> Version {
        OLDEST
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        Ok(Delivery { entrypoint: variable("CLAUDE_CODE_ENTRYPOINT"), ..events::read(event)? })
    }

    fn write(&self, event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
        // A block would be shown as an error. Only the terminal interface is known to show this kind of answer.
        let is_terminal = || variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it == "cli") && !self.is_nested();
        match &reply.refusal {
            Some(answer) if event["hook_event_name"] == "UserPromptExpansion" && is_terminal() => {
                let texts: Vec<&str> = [answer].into_iter().chain(&reply.to_person).map(|text| &**text).collect();
                Some(
                    serde_json::json!({"continue": false, "stopReason": "lockgate answers", "systemMessage": texts.join("\n")}),
                )
            }
            _ => events::write(event, reply),
        }
    }

    fn hides_notices(&self) -> bool {
        variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it == "sdk-cli")
    }

    // `CLAUDECODE` would not do: an IDE's own terminal has it too.
    fn shell(&self) -> Option<Shell> {
        variable("CLAUDE_CODE_SESSION_ID").map(|conversation| Shell { conversation: Some(conversation.into()) })
    }

    // Its hooks have its shell's variables, all but the marker.
    fn is_nested(&self) -> bool {
        env::is_marked() || ALL.into_iter().any(|host| host.name() != self.name() && host.shell().is_some())
    }

    /// The host's shell reads this file, and the host's own hooks do not.
    fn mark_shell(&self) -> Result<()> {
        let Some(path) = variable("CLAUDE_ENV_FILE") else { return Ok(()) };
        let mut lines = format!("export {AGENT_MARKER}=1\n");
        lines += &plugin::path_line()?;
        if fs::read_to_string(&path).is_ok_and(|old| old.contains(&lines)) {
            return Ok(());
        }
        let append = || File::options().create(true).append(true).open(&path)?.write_all(lines.as_bytes());
        append().with_context(|| format!("{path} cannot be written"))
    }

    fn project_folder(&self) -> Option<PathBuf> {
        variable("CLAUDE_PROJECT_DIR").map(PathBuf::from)
    }

    fn process(&self) -> Option<u32> {
        platform::parent_program().or_else(|| variable("CLAUDE_PID")?.parse().ok())
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        crate::transcript::newest(transcript, |line| {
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

    fn inherited_plan(&self, transcript: &Path) -> Option<String> {
        crate::transcript::newest(transcript, |line| line["planContent"].as_str().map(String::from))
    }

    fn wording(&self) -> Wording {
        Wording::SLASHES
    }

    fn status_line(&self) -> Option<&dyn StatusLine> {
        Some(&statusline::Line)
    }

    fn agent_homes(&self) -> Homes {
        Homes { project: &[".claude"], user: folder().ok() }
    }

    fn plugins(&self) -> Vec<(String, PathBuf)> {
        plugin::plugins().into_iter().map(|plugin| (plugin.name, plugin.folder)).collect()
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["claude", "opus", "sonnet", "haiku", "fable"]
    }

    fn review(&self, review: &Review) -> Result<String> {
        let program = (review.program()?.input(&*review.prompt))
            .args(["-p", "--safe-mode", "--tools", "Read,Grep,Glob", "--no-session-persistence"])
            .args(["--permission-mode", "default", "--output-format", "json"])
            .args(review.dollars.into_iter().flat_map(conversation::budget));
        review.run(program, |ended| {
            let result = model::last_message(&ended.stdout);
            review.usage.set(conversation::usage(&result));
            crate::string(&result["result"])
        })
    }

    fn builder(&self) -> &dyn crate::conversation::Builder {
        self
    }

    fn install(&self) -> Result<String> {
        plugin::install()
    }

    fn remove(&self) -> Result<String> {
        plugin::remove()
    }

    fn has_hooks(&self) -> bool {
        plugin::is_unpacked() || self.installed().is_some()
    }

    fn installed(&self) -> Option<String> {
        plugin::installed()
    }
}
