//! Gemini CLI's subagents. They have no ids and no events: there is only the call that runs one, and waits for it.

use lockgate_core::board::Report;
use lockgate_core::event::{Brief, Event};
use lockgate_core::text;
use serde_json::{Value, json};

use crate::memo::Memos;
use crate::{call, string};

const AT_WORK: &str = "at-work-";

/// The agent that `event` spawns.
pub fn agent(event: &Value) -> String {
    crate::agent_named(&string(&event["tool_input"]["agent_name"]))
}

/// It stands for the subagent too.
pub fn spawn_id(event: &Value) -> String {
    call::id(&string(&event["session_id"]), &agent(event), &string(&event["tool_input"]["prompt"]))
}

/// The whole input of this spawn, with `brief`.
pub fn briefed(event: &Value, brief: &Brief) -> Value {
    let input = &event["tool_input"];
    json!({"agent_name": input["agent_name"], "prompt": call::marked(&brief.prompt, &string(&input["prompt"]))})
}

/// The end of a subagent, which is also the first word of its start.
pub fn ending(event: &Value) -> Vec<Event> {
    let (id, shown) = (spawn_id(event), &event["tool_response"]["returnDisplay"]);
    if shown["terminateReason"] != "GOAL" {
        return vec![Event::SpawnFailed { call: id.into() }];
    }
    let report =
        Report { agent_id: id.as_str().into(), agent: agent(event), model: None, message: string(&shown["result"]) };
    vec![Event::Launched { call: id.as_str().into(), agent_id: id.into() }, Event::Finished { report }, Event::Returned]
}

/// While one is, the main agent waits, so any tool call is a subagent's.
pub fn any_at_work(event: &Value) -> bool {
    !Memos::of(event).names(AT_WORK).is_empty()
}

/// Notes a start or an end. One that a person cancels has no end, and is gone by the next prompt.
pub fn follow(event: &Value, is_denied: bool) {
    let (memos, is_spawn) = (Memos::of(event), event["tool_name"] == "invoke_agent");
    let memo = || format!("{AT_WORK}{}", text::digest(spawn_id(event)));
    match event["hook_event_name"].as_str().unwrap_or_default() {
        "BeforeTool" if is_spawn && !is_denied => memos.keep(&memo(), ""),
        "AfterTool" if is_spawn => drop(memos.take(&memo())),
        "BeforeAgent" => memos.names(AT_WORK).iter().for_each(|name| drop(memos.take(name))),
        _ => {}
    }
}
