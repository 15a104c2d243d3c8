//! What Copilot CLI's events leave out, read from its record of the conversation.

use std::path::{Path, PathBuf};

use lockgate_core::unattended::Usage;
use lockgate_system::files;
use serde_json::Value;

use crate::transcript::Tail;

const USAGE: &str = "session.usage_record";

pub struct Session(Tail);

impl Session {
    pub fn named(id: &str) -> Self {
        Self::at(&transcript(id))
    }

    pub fn at(transcript: &Path) -> Self {
        Self(Tail::of(transcript))
    }

    /// The mode that it has changed to since this time, if any.
    pub fn mode_since(&self, time: &str) -> Option<String> {
        let newest = self.events(&["session.mode_changed"]).find(is_main_agents)?;
        (newest["timestamp"].as_str()? >= time).then(|| crate::string(&newest["data"]["newMode"]))
    }

    /// Whether `prompt` is the reason for which some hook held the last turn.
    pub fn was_held_for(&self, prompt: &str) -> bool {
        let mut ends = self.events(&["hook.end"]).filter(is_main_agents);
        let stop = ends.find(|event| event["data"]["hookType"] == "agentStop");
        stop.is_some_and(|event| event["data"]["output"]["reason"] == prompt)
    }

    /// Whether `prompt` has been set to be sent later, which the agent can do too.
    pub fn has_scheduled(&self, prompt: &str) -> bool {
        let is_it = |event: Value| event["data"]["prompt"].as_str().is_some_and(|it| it.trim() == prompt.trim());
        self.events(&["session.schedule_created"]).any(is_it)
    }

    pub fn context_tokens(&self) -> Option<u64> {
        self.events(&[USAGE, "session.compaction_complete"]).filter(is_main_agents).find_map(|event| {
            let usage = &event["data"]["usage"];
            let of_a_turn = (usage["interactionType"] == "conversation-agent").then(|| tokens(usage));
            event["data"]["postCompactionTokens"].as_u64().or(of_a_turn)
        })
    }

    /// The events of these kinds, newest first.
    fn events(&self, kinds: &'static [&str]) -> impl Iterator<Item = Value> {
        self.0.lines(|line| kinds.iter().any(|kind| is_of_kind(line, kind)))
    }
}

pub fn exists(id: &str) -> bool {
    transcript(id).parent().is_some_and(Path::is_dir)
}

/// Whether `subagent` of the conversation `id` has ended, at `time` or later.
pub fn has_ended(id: &str, subagent: &str, time: &str) -> bool {
    let mut has_ended = false;
    _ = files::each_line(&transcript(id), |line| {
        if is_of_kind(line, "subagent.completed") || is_of_kind(line, "subagent.failed") {
            let event: Value = serde_json::from_slice(line)?;
            has_ended |= event["agentId"] == subagent && event["timestamp"].as_str().unwrap_or_default() >= time;
        }
        Ok(())
    });
    has_ended
}

/// The tokens of the whole conversation. It records no price.
pub fn usage(id: &str) -> Usage {
    let mut sum = Usage::default();
    _ = files::each_line(&transcript(id), |line| {
        if is_of_kind(line, USAGE) {
            let usage = &serde_json::from_slice::<Value>(line)?["data"]["usage"];
            sum.total += tokens(usage);
            sum.cached += usage["cacheReadTokens"].as_u64().unwrap_or(0);
        }
        Ok(())
    });
    Usage { cost: None, ..sum }
}

pub fn transcript(id: &str) -> PathBuf {
    super::folder().unwrap_or_default().join("session-state").join(id).join("events.jsonl")
}

fn is_of_kind(line: &[u8], kind: &str) -> bool {
    let rest = line.strip_prefix(b"{\"type\":\"").and_then(|rest| rest.strip_prefix(kind.as_bytes()));
    rest.is_some_and(|rest| rest.starts_with(b"\""))
}

fn is_main_agents(event: &Value) -> bool {
    event["agentId"].is_null()
}

fn tokens(usage: &Value) -> u64 {
    ["inputTokens", "outputTokens"].iter().filter_map(|name| usage[name].as_u64()).sum()
}
