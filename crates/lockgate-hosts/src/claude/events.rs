//! Claude Code's hook events, and its shapes of reply.

use anyhow::Result;
use lockgate_core::board::Report;
use lockgate_core::command;
use lockgate_core::event::{Brief, Event, Model, Reply, Tool};
use lockgate_core::redacted::Redacted;
use serde_json::{Value, json};

use crate::{Delivery, Typed, answer, start, string};

/// How the prompts begin that no person typed.
const NOTIFICATIONS: [&str; 4] =
    ["<task-notification", "<agent-message", "<cross-session-message", "<teammate-message"];

/// The only models that the Agent tool takes. With any other name, no subagent starts.
const ALIASES: [&str; 4] = ["opus", "sonnet", "haiku", "fable"];

/// Tools that change no file. The plugin's matcher starts no hook for them.
const READ_ONLY: [&str; 12] = [
    "Read",
    "Grep",
    "Glob",
    "LS",
    "WebFetch",
    "WebSearch",
    "AskUserQuestion",
    "TodoWrite",
    "ToolSearch",
    "TaskOutput",
    "EnterPlanMode",
    "SubagentHandback",
];

pub fn read(event: &Value) -> Result<Delivery> {
    let mut delivery = Delivery::of(event)?;
    let field = |name: &str| string(&event[name]);
    let is_spawn = matches!(event["tool_name"].as_str(), Some("Agent" | "Task"));
    let meaning = match delivery.name.as_str() {
        "SessionStart" => Some(start(event)),
        "SessionEnd" => Some(Event::End { cleared: event["reason"] == "clear", reason: field("reason") }),
        "PreCompact" => Some(Event::Compacting),
        "UserPromptSubmit" => prompt(field("prompt"), &mut delivery),
        "UserPromptExpansion" => expansion(field("command_name"), field("command_args"), &mut delivery),
        "PreToolUse" if event["tool_name"] == "SubagentHandback" => Some(Event::HandedBack {
            agent_id: field("agent_id").into(),
            message: string(&event["tool_input"]["message"]),
        }),
        "PreToolUse" => Some(Event::Tool {
            name: field("tool_name"),
            from_subagent: event["agent_id"].is_string(),
            tool: tool(event),
        }),
        "PostToolUse" if is_spawn => Some(match event["tool_response"]["agentId"].as_str() {
            Some(id) => Event::Launched { call: field("tool_use_id").into(), agent_id: id.into() },
            None => Event::SpawnFailed { call: field("tool_use_id").into() },
        }),
        // It is sent only once the person has accepted the plan, with the plan as they left it.
        "PostToolUse" if event["tool_name"] == "ExitPlanMode" && !event["agent_id"].is_string() => {
            let response = Some(&event["tool_response"]).filter(|response| response["isAgent"] != true);
            response.and_then(|it| it["plan"].as_str()).map(|plan| Event::PlanAccepted { plan: plan.into() })
        }
        "PostToolUseFailure" if is_spawn => Some(Event::SpawnFailed { call: field("tool_use_id").into() }),
        "PostToolUse" | "PostToolUseFailure"
            if !runs_on(event) && matches!(tool(event), Tool::Shell { .. } | Tool::Other) =>
        {
            Some(Event::ToolEnded { tool: tool(event) })
        }
        // Compaction ends a subagent of no type.
        "SubagentStop" if !field("agent_type").is_empty() => Some(Event::Finished {
            report: Report {
                agent_id: field("agent_id").into(),
                agent: field("agent_type"),
                model: event["model"].as_str().map(String::from),
                message: field("last_assistant_message"),
            },
        }),
        "Stop" => {
            let mut tasks = event["background_tasks"].as_array().into_iter().flatten();
            let subagents_running = tasks.any(|task| task["type"] == "subagent" && task["status"] == "running");
            Some(Event::Stop {
                plan_mode: event["permission_mode"] == "plan",
                subagents_running,
                jobs: super::waiting::jobs(event),
                last_words: field("last_assistant_message"),
            })
        }
        _ => None,
    };
    delivery.events.extend(meaning);
    Ok(delivery)
}

fn prompt(text: String, delivery: &mut Delivery) -> Option<Event> {
    let words: Vec<&str> = text.split_whitespace().take(3).collect();
    match words[..] {
        // The expansion that follows decides whether it begins a turn.
        [first, ..]
            if first.strip_prefix("/lockgate:").or(first.strip_prefix('/')).is_some_and(command::can_be_typed) =>
        {
            None
        }
        // A scheduled prompt looks the same, so these words are taken as the agent's.
        ["gates", "on" | "off" | "status"] | ["unblock"] => {
            delivery.command = Some(Typed { name: words[0].into(), arguments: words[1..].join(" "), by_person: false });
            None
        }
        [first, ..] if NOTIFICATIONS.iter().any(|tag| first.starts_with(tag)) => {
            Some(Event::Prompt { by_person: false })
        }
        _ => {
            delivery.prompt = Some(text);
            Some(Event::Prompt { by_person: true })
        }
    }
}

fn expansion(command: String, arguments: String, delivery: &mut Delivery) -> Option<Event> {
    if let Some(name) = command.strip_prefix("lockgate:").filter(|name| command::can_be_typed(name)) {
        delivery.command = Some(Typed { name: name.into(), arguments, by_person: true });
        return None;
    }
    // Another's command with a name like one of lockgate's was passed over as a prompt.
    if command.rsplit(':').next().is_some_and(command::can_be_typed) {
        delivery.events.push(Event::Prompt { by_person: true });
    }
    Some(Event::Invoked { command })
}

/// Whether the command of this tool call goes on in the background.
fn runs_on(event: &Value) -> bool {
    event["tool_name"] == "Monitor"
        || event["tool_input"]["run_in_background"] == true
        || event["tool_response"]["backgroundTaskId"].is_string()
}

fn tool(event: &Value) -> Tool {
    let input = |name: &str| string(&event["tool_input"][name]);
    match event["tool_name"].as_str().unwrap_or_default() {
        "Write" | "Edit" | "MultiEdit" => Tool::Edit { paths: vec![input("file_path")] },
        "NotebookEdit" => Tool::Edit { paths: vec![input("notebook_path")] },
        "Bash" | "PowerShell" | "Monitor" => Tool::Shell { line: input("command") },
        "Agent" | "Task" => Tool::Spawn {
            call: string(&event["tool_use_id"]).into(),
            agent: input("subagent_type"),
            prompt: input("prompt"),
            is_sealed: false,
        },
        "SendMessage" => Tool::Message { to: input("to").into() },
        "Skill" => Tool::Skill { name: input("skill") },
        "ExitPlanMode" => Tool::LeavePlan { plan: input("plan") },
        name if READ_ONLY.contains(&name) => Tool::Read,
        _ => Tool::Other,
    }
}

pub fn write(event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
    let name = event["hook_event_name"].as_str().unwrap_or_default();
    let mut fields = json!({});
    let mut specific = json!({"additionalContext": reply.to_agent.as_ref().filter(|_| !name.ends_with("Stop"))});
    match (name, &reply.refusal) {
        ("PreToolUse", Some(reason)) => {
            specific["permissionDecision"] = json!("deny");
            specific["permissionDecisionReason"] = json!(reason);
        }
        ("PreToolUse", None) => {
            specific["permissionDecision"] = json!(reply.permit.then_some("allow"));
            specific["updatedInput"] = json!(reply.brief.as_ref().map(|brief| briefed(event, brief)));
        }
        // Context holds a turn too. Unlike a block, the model reads it only once, and it is not shown as an error.
        ("Stop", Some(reason)) => specific["additionalContext"] = json!(reason),
        (_, Some(reason)) => {
            fields = json!({"decision": "block", "reason": reason});
            specific["suppressOriginalPrompt"] = json!(name.starts_with("UserPrompt").then_some(true));
        }
        (_, None) => {}
    }
    fields["systemMessage"] = json!(reply.to_person);
    answer(event, fields, specific)
}

/// The spawn of `event`, with lockgate's brief.
fn briefed(event: &Value, brief: &Brief) -> Value {
    let mut input = event["tool_input"].as_object().cloned().unwrap_or_default();
    input.insert("prompt".into(), json!(brief.prompt));
    let another = if string(&event["model"]).contains("opus") { "sonnet" } else { "opus" };
    let model = match &brief.model {
        Model::AsAsked => return input.into(),
        Model::Named(model) => {
            ALIASES.into_iter().find(|alias| model.to_lowercase().contains(alias)).unwrap_or(another)
        }
        Model::Another => another,
    };
    input.insert("model".into(), json!(model));
    // The critic sees this worktree, and has no name by which the builder could write to it.
    input.retain(|key, _| key != "isolation" && key != "name");
    input.into()
}
