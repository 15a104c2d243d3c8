//! Codex.

mod conversation;
mod events;
mod hooks_file;
mod setup;
mod subagents;

use std::path::Path;

use anyhow::Result;
use lockgate_core::event::Reply;
use lockgate_core::redacted::Redacted;
use lockgate_system::version::Version;
use serde_json::Value;

use super::{Delivery, Host, Shell};
use crate::agents::Homes;
use crate::headless::Review;
use lockgate_system::env::variable;
use lockgate_system::platform;

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    // It added SessionEnd.
    fn oldest(&self) -> Version {
        Version(0, 145, 0)
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        events::read(event)
    }

    fn write(&self, event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
        events::write(event, reply)
    }

    fn hides_notices(&self) -> bool {
        self.process().is_some_and(|pid| platform::arguments_of(pid).iter().any(|word| word == "exec" || word == "e"))
    }

    // A subagent has a thread of its own, within the session that the hooks name.
    fn shell(&self) -> Option<Shell> {
        let conversation = variable("CODEX_SESSION_ID").or_else(|| variable("CODEX_THREAD_ID"))?;
        Some(Shell { conversation: Some(conversation.into()) })
    }

    fn way_out_of_sandbox(&self) -> Option<&'static str> {
        Some(
            "Run the `lockgate` command alone, with no `&&`, pipe, `$` or backtick: only then may it leave the sandbox.",
        )
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        crate::transcript::newest(transcript, |line| match line["type"].as_str()? {
            "compacted" => Some(0),
            _ => line["payload"]["info"]["last_token_usage"]["total_tokens"].as_u64(),
        })
    }

    // With its current models a spawn's message is encrypted.
    fn sees_prompts(&self) -> bool {
        false
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["gpt"]
    }

    fn agent_homes(&self) -> Homes {
        Homes { project: &[".claude", ".codex"], user: setup::folder().ok() }
    }

    fn review(&self, review: &Review) -> Result<String> {
        // A rule that allows a command would let it out of the sandbox, and AGENTS.md may be the builder's.
        let program = (review.program()?.input(&*review.prompt))
            .args(["exec", "--sandbox", "read-only", "--ephemeral", "--disable", "hooks", "--ignore-rules"])
            .args(["-c", "approval_policy=never", "-c", "project_doc_max_bytes=0", "--color", "never"]);
        review.run(program, |ended| lockgate_core::text::decode(&ended.stdout))
    }

    fn builder(&self) -> &dyn crate::conversation::Builder {
        self
    }

    fn install(&self) -> Result<String> {
        setup::install()
    }

    fn remove(&self) -> Result<String> {
        setup::remove()
    }

    fn installed(&self) -> Option<String> {
        setup::installed()
    }
}
