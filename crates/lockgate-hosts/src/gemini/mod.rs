//! Gemini CLI.

mod briefing;
mod conversation;
mod events;
mod extension;
mod review;

use std::path::Path;

use anyhow::Result;
use lockgate_core::event::Reply;
use lockgate_core::message::Wording;
use lockgate_core::redacted::Redacted;
use serde_json::Value;

use super::{Delivery, Host, Shell};
use crate::headless::Review;
use lockgate_system::env::variable;

/// The critic's name here, where an agent's may have no colon.
const CRITIC: &str = "lockgate-reviewer";

/// The tools of a critic.
const READERS: [&str; 4] = ["read_file", "grep_search", "glob", "list_directory"];

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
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

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        super::newest(transcript, |line| line["tokens"]["total"].as_u64())
    }

    fn wording(&self) -> Wording {
        Wording { critic: CRITIC, compact: "/compress", ..Wording::TERMINAL }
    }

    fn model_families(&self) -> &'static [&'static str] {
        &["gemini"]
    }

    fn passes_context_with_tools(&self) -> bool {
        false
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
