//! Codex's hook events, and its shapes of reply.

use std::path::Path;

use anyhow::Result;
use lockgate_core::event::{Event, Reply, Tool};
use lockgate_core::redacted::Redacted;
use serde_json::{Value, json};

use super::subagents;
use crate::memo::Memos;
use crate::transcript::Tail;
use crate::{Delivery, patch, string};

pub fn read(event: &Value) -> Result<Delivery> {
    let mut delivery = Delivery::of(event)?;
    let from_subagent = event["agent_id"].is_string();
    let meaning = match delivery.name.as_str() {
        "PreToolUse" => {
            delivery.events.extend(skill(event).filter(|_| !from_subagent).map(|command| Event::Invoked { command }));
            Some(Event::Tool { name: string(&event["tool_name"]), from_subagent, tool: tool(event) })
        }
        // It is not sent for a command that yields early and goes on.
        "PostToolUse" if !subagents::is_about_one(event) => Some(Event::ToolEnded { tool: tool(event) }),
        "PostToolUse" | "SubagentStart" | "SubagentStop" => subagents::news(event),
        // Its prompts are the main agent's words, and its compactions are not the conversation's.
        _ if from_subagent => None,
        "SessionStart" => Some(crate::start(event)),
        "SessionEnd" => Some(Event::End { reason: string(&event["reason"]), cleared: false }),
        "PreCompact" => Some(Event::Compacting),
        "UserPromptSubmit" => {
            delivery.prompted(&string(&event["prompt"]));
            None
        }
        "Stop" => Some(Event::Stop {
            plan_mode: is_in_plan_mode(event),
            subagents_running: false,
            jobs: Vec::new(),
            last_words: string(&event["last_assistant_message"]),
        }),
        _ => None,
    };
    delivery.events.extend(meaning);
    Ok(delivery)
}

/// `permission_mode` says `default` in plan mode too. The transcript has the mode in which each turn began.
fn is_in_plan_mode(event: &Value) -> bool {
    let tail = Tail::of(Path::new(&string(&event["transcript_path"])));
    let mode = |line: Value| Some(line["payload"]["collaboration_mode_kind"].as_str()? == "plan");
    let begins_a_turn =
        |line: &[u8]| String::from_utf8_lossy(&line[..line.len().min(200)]).contains("\"task_started\"");
    event["permission_mode"] == "plan" || tail.lines(begins_a_turn).find_map(mode).unwrap_or(false)
}

fn tool(event: &Value) -> Tool {
    let command = event["tool_input"]["command"].as_str().unwrap_or_default();
    match event["tool_name"].as_str().unwrap_or_default() {
        "Bash" => Tool::Shell { line: command.into() },
        // The paths of a patch within a shell line start from a folder that the event does not name.
        "apply_patch" if event["parent_tool_use_id"].is_null() => Tool::Edit { paths: patch::paths(command) },
        _ => subagents::tool(event).unwrap_or(Tool::Other),
    }
}

/// The skill that this command reads. Codex has no tool for skills.
fn skill(event: &Value) -> Option<String> {
    let (folder, _) = event["tool_input"]["command"].as_str()?.split_once("/SKILL.md")?;
    folder.rsplit_once('/').filter(|_| event["tool_name"] == "Bash").map(|(_, name)| name.into())
}

/// Codex lets the action through on any field that it does not expect for the event.
pub fn write(event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
    let Reply { refusal, to_agent, to_person, .. } = reply;
    let told = json!({"systemMessage": to_person});
    let blocked = json!({"decision": refusal.as_ref().map(|_| "block"), "reason": refusal, "systemMessage": to_person});
    let (fields, specific) = match event["hook_event_name"].as_str().unwrap_or_default() {
        "PreToolUse" => {
            let input = reply.brief.as_ref().and_then(|brief| subagents::briefed(event, brief));
            let decision = refusal.as_ref().map(|_| "deny").or(input.as_ref().map(|_| "allow"));
            let specific = json!({
                "permissionDecision": decision, "permissionDecisionReason": refusal, "additionalContext": to_agent,
                "updatedInput": input,
            });
            (told, specific)
        }
        "SessionStart" | "PostToolUse" => (told, json!({"additionalContext": to_agent})),
        "SubagentStart" => (told, json!({"additionalContext": subagents::start(event)})),
        "SessionEnd" => {
            Memos::of(event).forget();
            (told, Value::Null)
        }
        "UserPromptSubmit" => (blocked, json!({"additionalContext": to_agent})),
        "Stop" | "SubagentStop" => (blocked, Value::Null),
        _ => (told, Value::Null),
    };
    crate::answer(event, fields, specific)
}
