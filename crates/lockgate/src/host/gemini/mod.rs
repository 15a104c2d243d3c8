//! Gemini CLI.

mod briefing;
mod events;
mod extension;

use std::path::Path;

use anyhow::Result;
use lockgate_core::event::Reply;
use lockgate_core::workflow::REVIEWER;
use serde_json::Value;

use super::{Delivery, Host, Shell};
use crate::call::variable;

/// The critic's name here, where an agent's may have no colon.
const CRITIC: &str = "lockgate-reviewer";

/// The tools of a critic.
pub const READERS: [&str; 4] = ["read_file", "grep_search", "glob", "list_directory"];

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        events::read(event)
    }

    fn write(&self, event: &Value, reply: &Reply) -> Option<Value> {
        events::write(event, reply)
    }

    fn shell(&self) -> Option<Shell> {
        variable("GEMINI_CLI").map(|_| Shell { session: None })
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        super::newest(transcript, |line| line["tokens"]["total"].as_u64())
    }

    fn respell(&self, text: &str) -> String {
        super::without_slashes(text).replace(REVIEWER, CRITIC).replace("type /compact", "type /compress")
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
