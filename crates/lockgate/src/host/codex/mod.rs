//! Codex.

mod events;
mod hooks_file;
mod setup;

use std::path::Path;

use anyhow::Result;
use lockgate_core::config::Vendor;
use lockgate_core::event::Reply;
use lockgate_core::workflow::REVIEWER;
use serde_json::Value;

use super::{Delivery, Host, Shell};
use crate::call::variable;

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        events::read(event)
    }

    fn write(&self, event: &Value, reply: &Reply) -> Option<Value> {
        events::write(event, reply)
    }

    // A subagent has a thread of its own, within the session that the hooks name.
    fn shell(&self) -> Option<Shell> {
        let session = variable("CODEX_SESSION_ID").or_else(|| variable("CODEX_THREAD_ID"))?;
        Some(Shell { session: Some(session) })
    }

    fn way_out_of_sandbox(&self) -> Option<&'static str> {
        Some(
            "Run the `lockgate` command alone, with no `&&`, pipe, `$` or backtick: only then may it leave the sandbox.",
        )
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        super::newest(transcript, |line| match line["type"].as_str()? {
            "compacted" => Some(0),
            _ => line["payload"]["info"]["last_token_usage"]["total_tokens"].as_u64(),
        })
    }

    // With its current models a spawn's message is encrypted, and a subagent inherits the builder's conversation.
    fn critic(&self) -> Option<Vendor> {
        Some(Vendor::Codex)
    }

    fn respell(&self, text: &str) -> String {
        let text = without_spawns(text).replace(&format!(" For a review, spawn the agent `{REVIEWER}`."), "");
        super::without_slashes(&text)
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

/// `text`, with what can be done here in place of each request for a subagent that lockgate would brief.
fn without_spawns(text: &str) -> String {
    let request = text.split_once("Spawn the agent `").and_then(|(before, rest)| {
        let (request, after) = rest.split_once("; lockgate gives it its brief.")?;
        Some((before, request.split_once('`')?.0, after))
    });
    let Some((before, agent, after)) = request else { return text.into() };
    let instead = match agent {
        REVIEWER if after.starts_with(" Then tell") => "Have a fresh subagent review what is not committed.".into(),
        REVIEWER => "Then run `lockgate advance`, which has the critic review it.".into(),
        _ => format!("lockgate cannot follow `{agent}` in Codex: the user must waive this step, or use another host."),
    };
    format!("{before}{instead}{}", without_spawns(after))
}
