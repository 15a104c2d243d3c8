//! The demo's repository, and the hook events by which its players act there.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lockgate_core::text;
use lockgate_system::files;
use lockgate_system::process::Program;
use serde_json::{Value, json};

use super::Scene;

pub(super) struct Stage {
    pub scratch: PathBuf,
    pub shop: PathBuf,
    pub show: fn(Scene),
}

impl Stage {
    pub fn person(&self, command: &str) -> Result<()> {
        self.act("you", &format!("/lockgate:{command}"));
        self.hook("UserPromptExpansion", json!({"command_name": format!("lockgate:{command}")})).map(drop)
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let is_refused = self.hook("PreToolUse", json!({"tool_name": "Write", "tool_input": {"file_path": path}}))?;
        if is_refused { Ok(()) } else { files::replace(&self.shop.join(path), text) }
    }

    pub fn stop(&self, words: &str) -> Result<()> {
        self.act("agent", &format!("\"{words}\""));
        self.hook("Stop", json!({"last_assistant_message": words})).map(drop)
    }

    /// Sends one event, shows the reply, and says whether that was a refusal.
    pub fn hook(&self, name: &str, mut event: Value) -> Result<bool> {
        (event["hook_event_name"], event["session_id"], event["cwd"]) = (json!(name), json!("demo"), json!(self.shop));
        let reply: Value =
            serde_json::from_str(&self.lockgate(&["hook", "claude"], &event.to_string())?).unwrap_or_default();
        let specific = &reply["hookSpecificOutput"];
        let denial = &specific["permissionDecisionReason"];
        let hold = if name == "Stop" { &specific["additionalContext"] } else { &Value::Null };
        let told = reply.get("systemMessage").filter(|_| name != "SessionStart").unwrap_or(&reply["reason"]);
        let scenes =
            [hold.as_str().map(Scene::Held), denial.as_str().map(Scene::Denied), told.as_str().map(Scene::Told)];
        scenes.into_iter().flatten().for_each(self.show);
        Ok(denial.is_string())
    }

    pub fn lockgate(&self, arguments: &[&str], input: &str) -> Result<String> {
        let program = self.isolated(Program::new(std::env::current_exe()?)).args(arguments).input(input);
        let ended = program
            .env("CLAUDE_CODE_SESSION_ID", "demo")
            .run(std::time::Duration::from_secs(600))
            .context("lockgate cannot be started")?;
        let stdout = text::decode(&ended.stdout);
        ensure!(ended.succeeded(), "the demo went wrong: {stdout}{}", text::decode(&ended.stderr));
        Ok(stdout)
    }

    pub fn act(&self, who: &str, what: &str) {
        (self.show)(Scene::Act(who, what));
    }

    /// Nothing of the user's own is read or written: no git config, no rules, no host.
    pub fn isolated(&self, program: Program) -> Program {
        let needed = [
            "PATH",
            "TMPDIR",
            "DEVELOPER_DIR",
            "SYSTEMROOT",
            "PATHEXT",
            "COMSPEC",
            "TEMP",
            "TMP",
            lockgate_tour::BROWSER,
        ];
        let kept = needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        program
            .env_clear()
            .envs(kept)
            .envs(["HOME", "USERPROFILE"].map(|name| (name, &self.scratch)))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            // The shop's code is the demo's own, and does no harm on a machine that cannot confine it.
            .env(crate::world::scratch::VARIABLE, "unconfined")
            .env("LOCKGATE_HOME", self.scratch.join("data"))
            .current_dir(&self.shop)
    }
}
