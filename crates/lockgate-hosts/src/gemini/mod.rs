//! Gemini CLI.

mod conversation;
mod events;
mod extension;
mod plan_mode;
mod review;
mod subagents;

use std::path::Path;

use anyhow::Result;
use lockgate_core::event::Reply;
use lockgate_core::message::Wording;
use lockgate_core::redacted::Redacted;
use lockgate_system::version::Version;
use serde_json::Value;

use super::{Delivery, Host, OWN_CRITIC, Shell};
use crate::agents::Homes;
use crate::headless::Review;
use lockgate_system::env::variable;

/// The tools of a critic.
const READERS: [&str; 4] = ["read_file", "grep_search", "glob", "list_directory"];

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    // It has `invoke_agent` and `--skip-trust`.
    fn oldest(&self) -> Version {
        Version(0, 40, 0)
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        events::read(event)
    }

    fn write(&self, event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
        events::write(event, reply)
    }

    fn shell(&self) -> Option<Shell> {
        variable("GEMINI_CLI").map(|_| Shell { conversation: None })
    }

    // Of the variables of GitHub Actions, it lets only `GITHUB_ENV` through.
    fn withholds_environment(&self) -> Option<&'static str> {
        (variable("GITHUB_ENV").is_some() && variable("GITHUB_SHA").is_none()).then_some(
            "under GitHub Actions, Gemini CLI keeps the environment from checks. Run `lockgate check` in a later step",
        )
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        crate::transcript::newest(transcript, |line| line["tokens"]["total"].as_u64())
    }

    fn wording(&self) -> Wording {
        Wording { critic: OWN_CRITIC, compact: "/compress", ..Wording::TERMINAL }
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["gemini"]
    }

    fn passes_context_with_tools(&self) -> bool {
        false
    }

    fn agent_homes(&self) -> Homes {
        Homes { project: &[".claude", ".gemini"], user: extension::folder().ok() }
    }

    fn review(&self, review: &Review) -> Result<String> {
        review::run(review)
    }

    fn builder(&self) -> &dyn crate::conversation::Builder {
        self
    }

    fn install(&self) -> Result<String> {
        extension::install()
    }

    fn remove(&self) -> Result<String> {
        extension::remove()
    }

    fn installed(&self) -> Option<String> {
        extension::installed()
    }
}
