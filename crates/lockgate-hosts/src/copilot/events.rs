//! Copilot CLI's hook events, in the form that it sends to hooks whose names begin with a capital.

use anyhow::Result;
use lockgate_core::board::Report;
use lockgate_core::event::{Event, Opening, Tool};
use lockgate_core::message::PREFIX;
use serde_json::Value;

use super::session::{self, Session};
use super::{background, plan_mode};
use crate::memo::Memos;
use crate::{Delivery, call, patch, string};

/// The tools that lockgate has something to say about. Only the tools of MCP servers have a hyphen in their names.
pub const WATCHED: &str = "(Bash|Write|Edit|Agent|[Ss]kill|write_(agent|bash|powershell)|.*-.*)";
/// Those whose end matters, under both their names.
pub const ENDS_WATCHED: &str = "(Bash|bash|powershell|Agent|task|read_agent|.*-.*)";

/// How the prompts begin that the host writes itself: a notification, and autopilot's.
const AUTOMATIC: [&str; 2] = ["<system_notification>", "You have not yet marked the task as complete"];

/// A subagent's memo of the conversation that it works for. Its events name only its parent, which may be a subagent too.
pub const ROOT: &str = "conversation";

pub fn read(event: &Value) -> Result<Delivery> {
    let mut delivery = Delivery::of(event)?;
    let id = conversation(event);
    delivery.transcript.get_or_insert_with(|| session::transcript(&id).to_string_lossy().into_owned());
    delivery.conversation = id.as_str().into();
    let (input, subagent) = (&event["tool_input"], event["agent_id"].as_str());
    let is_spawn = event["tool_name"] == "Agent";
    delivery.events = match (delivery.name.as_str(), subagent) {
        ("PreToolUse", _) => {
            let (name, from_subagent) = (string(&event["tool_name"]), subagent.is_some());
            tools(event).into_iter().map(|tool| Event::Tool { name: name.clone(), from_subagent, tool }).collect()
        }
        ("PostToolUseFailure", _) if is_spawn => vec![Event::SpawnFailed { call: spawn_id(event, input).into() }],
        ("PostToolUse" | "PostToolUseFailure", _) if is_spawn || event["tool_name"] == "read_agent" => {
            subagent.is_none().then_some(Event::Returned).into_iter().collect()
        }
        ("PostToolUse" | "PostToolUseFailure", _) if !runs_on(event) => {
            tools(event).into_iter().map(|tool| Event::ToolEnded { tool }).collect()
        }
        // Its first prompt is the first event that has both its id and its task.
        ("UserPromptSubmit", Some(agent_id)) if Memos(agent_id).read(ROOT).is_none() => {
            vec![Event::Launched { call: spawn_id(event, event).into(), agent_id: agent_id.into() }]
        }
        ("SubagentStop", Some(agent_id)) => {
            let (agent, message) = (agent(event), string(&event["last_assistant_message"]));
            vec![Event::Finished { report: Report { agent_id: agent_id.into(), agent, model: None, message } }]
        }
        // A subagent's prompts, Stops and compactions are not the conversation's.
        (_, Some(_)) => Vec::new(),
        ("SessionStart", _) => vec![crate::start(event)],
        ("SessionEnd", _) if goes_on(event) => Vec::new(),
        ("SessionEnd", _) => vec![Event::End { reason: string(&event["reason"]), cleared: false }],
        // No event comes after a compaction.
        ("PreCompact", _) => vec![Event::Compacting, Event::Start { how: Opening::Compacted }],
        ("UserPromptSubmit", _) => return Ok(prompted(delivery, &string(&event["prompt"]), &Session::named(&id))),
        ("Stop", _) => {
            let (plan_mode, subagents_running) = (plan_mode::is_on(&id), background::any_at_work(&id));
            vec![Event::Stop { plan_mode, subagents_running, jobs: Vec::new(), last_words: String::new() }]
        }
        _ => Vec::new(),
    };
    Ok(delivery)
}

/// The id of the person's conversation. In a subagent's events, `session_id` is mostly the subagent's own.
pub fn conversation(event: &Value) -> String {
    match event["parent_agent_id"].as_str() {
        Some(parent) => Memos(parent).read(ROOT).unwrap_or_else(|| parent.into()),
        None => string(&event["session_id"]),
    }
}

/// Headless, the host sends a SessionEnd after each turn, even one that waits for a subagent.
pub fn goes_on(end: &Value) -> bool {
    end["reason"] == "complete" && background::any_at_work(&conversation(end))
}

fn prompted(mut delivery: Delivery, text: &str, session: &Session) -> Delivery {
    let text = text.strip_prefix(plan_mode::MARK).unwrap_or(text);
    // A hold comes back as a prompt, and the turn goes on.
    if text.starts_with(PREFIX) || session.was_held_for(text) {
        return delivery;
    }
    if AUTOMATIC.iter().any(|start| text.starts_with(start)) || session.has_scheduled(text) {
        delivery.events.push(Event::Prompt { by_person: false });
    } else {
        delivery.prompted(text);
    }
    delivery
}

/// The agent that a spawn's input, or a subagent's event, names.
fn agent(fields: &Value) -> String {
    crate::agent_named(&string(&fields["agent_type"]))
}

fn spawn_id(event: &Value, fields: &Value) -> String {
    call::id(&conversation(event), &agent(fields), &string(&fields["prompt"]))
}

/// Whether the command of this tool call goes on in the background, as any does that takes long.
fn runs_on(event: &Value) -> bool {
    let last_line = event["tool_result"]["text_result_for_llm"].as_str().and_then(|text| text.lines().last());
    event["tool_name"] == "Bash" && last_line.is_some_and(|line| !line.contains("with exit code"))
}

/// What the call does. A message to several subagents counts as one to each.
fn tools(event: &Value) -> Vec<Tool> {
    let input = &event["tool_input"];
    let field = |name: &str| string(&input[name]);
    vec![match event["tool_name"].as_str().unwrap_or_default() {
        "Edit" if input["command"] == "view" => Tool::Read,
        "Write" | "Edit" if input["path"].is_string() => Tool::Edit { paths: vec![field("path")] },
        "Edit" => patch::within(input).map_or(Tool::Other, |patch| Tool::Edit { paths: patch::paths(patch) }),
        "Bash" => Tool::Shell { line: field("command") },
        "Agent" => Tool::Spawn {
            call: spawn_id(event, input).into(),
            agent: agent(input),
            prompt: field("prompt"),
            is_sealed: false,
        },
        "write_agent" => return recipients(event).map(|id| Tool::Message { to: id.into() }).collect(),
        "skill" | "Skill" => Tool::Skill { name: field("skill") },
        "Read" | "Grep" | "Glob" | "WebFetch" | "WebSearch" | "AskUserQuestion" | "TodoWrite" => Tool::Read,
        _ => Tool::Other,
    }]
}

/// The ids of the subagents that this call writes to.
pub fn recipients(event: &Value) -> impl Iterator<Item = String> {
    let input = &event["tool_input"];
    input["agent_ids"].as_array().map_or(std::slice::from_ref(&input["agent_id"]), Vec::as_slice).iter().map(string)
}
