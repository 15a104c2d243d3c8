//! Codex's subagents. It has two sets of tools for them, and the model decides which.
//!
//! With the older set a spawn has a plain message, which the brief replaces, and its result has the subagent's id. With the
//! newer set the message is encrypted and a subagent goes by its task's name. The brief then waits for the subagent's start.

use std::fs::File;
use std::io::{BufRead, BufReader};

use lockgate_core::board::Report;
use lockgate_core::event::{Brief, Event, Tool};
use lockgate_core::parse::agent;
use lockgate_core::text;
use serde_json::{Value, json};

use crate::memo::Memos;
use crate::string;

/// The name of this call's tool, without that of its set before it.
fn name(event: &Value) -> &str {
    let name = event["tool_name"].as_str().unwrap_or_default();
    ["multi_agent_v1", "collaboration"].iter().find_map(|set| name.strip_prefix(set)).unwrap_or(name)
}

pub fn is_about_one(event: &Value) -> bool {
    name(event) == "wait_agent" || tool(event).is_some()
}

/// What this call does to a subagent, if it is about one.
pub fn tool(event: &Value) -> Option<Tool> {
    let field = |name: &str| string(&event["tool_input"][name]);
    Some(match name(event) {
        "spawn_agent" => {
            let (message, task) = (field("message"), event["tool_input"]["task_name"].as_str());
            let scope = task.filter(|_| agent::scope(&message).is_none()).and_then(|task| task.split("__").next());
            Tool::Spawn {
                call: task.map_or_else(|| string(&event["tool_use_id"]), |task| key(event, task)).into(),
                agent: field("agent_type"),
                prompt: scope.map_or(message, |scope| format!("scope={scope}")),
                is_sealed: scope.is_some(),
            }
        }
        "send_input" | "send_message" | "followup_task" => {
            let target = field("target");
            Tool::Message { to: Memos::of(event).read(&format!("id-{}", key(event, &target))).unwrap_or(target).into() }
        }
        _ => return None,
    })
}

/// What `event` says of a subagent's start or end.
pub fn news(event: &Value) -> Option<Event> {
    let agent_id = string(&event["agent_id"]).into();
    match (event["hook_event_name"].as_str()?, name(event)) {
        ("SubagentStart", _) => Some(Event::Launched { call: key(event, &task(event)?).into(), agent_id }),
        ("SubagentStop", _) => {
            let (agent, message) = (string(&event["agent_type"]), string(&event["last_assistant_message"]));
            let model = event["model"].as_str().map(Into::into);
            Some(Event::Finished { report: Report { agent_id, agent, model, message } })
        }
        ("PostToolUse", "spawn_agent") => {
            let result: Value = serde_json::from_str(event["tool_response"].as_str()?).ok()?;
            let agent_id = result["agent_id"].as_str()?.into();
            Some(Event::Launched { call: string(&event["tool_use_id"]).into(), agent_id })
        }
        ("PostToolUse", "wait_agent") if event["agent_id"].is_null() => Some(Event::Returned),
        _ => None,
    }
}

/// The input of this spawn with `brief` in it, or nothing where the brief must wait.
pub fn briefed(event: &Value, brief: &Brief) -> Option<Value> {
    let mut input = event["tool_input"].as_object()?.clone();
    if let Some(task) = input.get("task_name") {
        Memos::of(event).keep(&format!("brief-{}", key(event, &string(task))), &brief.prompt);
        return None;
    }
    // A spawn may have only one of the two.
    input.remove("items");
    input.insert("message".into(), json!(brief.prompt));
    Some(input.into())
}

/// Notes the id of a subagent that starts, and gives the brief that waits for it.
pub fn start(event: &Value) -> Option<String> {
    let (memos, key) = (Memos::of(event), key(event, &task(event)?));
    memos.keep(&format!("id-{key}"), &string(&event["agent_id"]));
    memos.take(&format!("brief-{key}"))
}

/// The task of a subagent that starts. Only the first line of its transcript has it.
fn task(event: &Value) -> Option<String> {
    let first = BufReader::new(File::open(event["transcript_path"].as_str()?).ok()?).lines().next()?.ok()?;
    Some(serde_json::from_str::<Value>(&first).ok()?["payload"]["agent_path"].as_str()?.into())
}

/// The same for a task's name and for its path, as in `/root/cart`.
fn key(event: &Value, task: &str) -> String {
    text::digest(format!("{} {}", event["session_id"], task.rsplit('/').next().unwrap_or_default()))
}
