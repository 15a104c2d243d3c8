//! The subagents that work in the background. A turn that ends meanwhile is taken up again, and no event says so.
//!
//! The host's record is written late, so it is asked only about those that failed, which send no event.

use serde_json::Value;

use super::{events, session};
use crate::memo::Memos;
use crate::string;

/// It has the time at which the subagent was last woken, if it was.
const BEGUN: &str = "begun-";
const ENDED: &str = "ended-";

pub fn any_at_work(conversation: &str) -> bool {
    let memos = Memos(conversation);
    let begun = memos.names(BEGUN);
    let mut open = begun.iter().map(|name| &name[BEGUN.len()..]).filter(|id| memos.read(&memo(ENDED, id)).is_none());
    open.any(|id| !session::has_ended(conversation, id, &memos.read(&memo(BEGUN, id)).unwrap_or_default()))
}

/// Notes a start or an end. They may come in either order.
pub fn follow(event: &Value, memos: Memos, is_refused: bool) {
    match event["hook_event_name"].as_str().unwrap_or_default() {
        "PostToolUse" if event["tool_name"] == "Agent" => {
            let result = event["tool_result"]["text_result_for_llm"].as_str().unwrap_or_default();
            let said = result.lines().next().filter(|line| line.starts_with("Agent ") && line.contains("background"));
            let id = said.and_then(|line| line.split_once("agent_id: ")).map(|(_, id)| id);
            id.into_iter().for_each(|id| memos.keep(&memo(BEGUN, id), ""));
        }
        "PreToolUse" if event["tool_name"] == "write_agent" && !is_refused => {
            for id in events::recipients(event).filter(|id| memos.read(&memo(BEGUN, id)).is_some()) {
                memos.keep(&memo(BEGUN, &id), &string(&event["timestamp"]));
                memos.take(&memo(ENDED, &id));
            }
        }
        "SubagentStop" if !is_refused => memos.keep(&memo(ENDED, event["agent_id"].as_str().unwrap_or_default()), ""),
        _ => {}
    }
}

/// `text` begins with the id.
fn memo(kind: &str, text: &str) -> String {
    kind.chars().chain(text.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '-')).collect()
}
