//! Gemini CLI's hook events, and its shapes of reply.

use anyhow::Result;
use lockgate_core::event::{Event, Opening, Reply, Tool};
use lockgate_core::redacted::Redacted;
use serde_json::{Value, json};

use super::subagents::{self, agent, spawn_id};
use super::{READERS, plan_mode};
use crate::memo::{BRIEFING, Memos};
use crate::{Delivery, string};

/// The tools that lockgate has something to say about.
pub const WATCHED: &str =
    "^(write_file|replace|run_shell_command|invoke_agent|activate_skill|mcp_.*|discovered_tool_.*)$";

/// How a hold begins. It comes back as a prompt, with those of other hooks on the lines around it.
const HOLD: &str = lockgate_core::message::PREFIX;

/// What the host puts between a prompt and the files that it names with `@`.
const ATTACHED: &str = "\n--- Content from referenced files ---";

pub fn read(event: &Value) -> Result<Delivery> {
    let mut delivery = Delivery::of(event)?;
    let is_spawn = event["tool_name"] == "invoke_agent";
    match delivery.name.as_str() {
        "SessionStart" => delivery.events.push(crate::start(event)),
        "SessionEnd" => {
            delivery.events.push(Event::End { cleared: event["reason"] == "clear", reason: string(&event["reason"]) });
        }
        // The automatic kind fires before every call of the model, and neither kind has an event after it.
        "PreCompress" if event["trigger"] == "manual" => {
            delivery.events = vec![Event::Compacting, Event::Start { how: Opening::Compacted }];
        }
        "BeforeAgent" => prompt(event["prompt"].as_str().unwrap_or_default(), &mut delivery),
        "BeforeTool" => {
            let (name, from_subagent) = (string(&event["tool_name"]), !is_spawn && subagents::any_at_work(event));
            delivery.events.push(Event::Tool { name, from_subagent, tool: tool(event) });
        }
        "AfterTool" if is_spawn => delivery.events = subagents::ending(event),
        "AfterTool" if event["tool_input"]["is_background"] != true && tool(event) != Tool::Read => {
            delivery.events.push(Event::ToolEnded { tool: tool(event) })
        }
        "AfterAgent" => {
            // The host forgets a hold at the next tool call, and sets no limit of its own.
            delivery.was_held = true;
            delivery.events.push(Event::Stop {
                plan_mode: plan_mode::is_on(event),
                subagents_running: false,
                jobs: Vec::new(),
                last_words: string(&event["prompt_response"]),
            });
        }
        _ => {}
    }
    Ok(delivery)
}

fn prompt(text: &str, delivery: &mut Delivery) {
    // Headless, the first prompt comes after the start's context.
    let after_context = text.strip_prefix("<hook_context>").and_then(|text| text.split_once("</hook_context>"));
    let text = after_context.map_or(text, |(_, text)| text.trim_start());
    let text = text.split_once(ATTACHED).map_or(text, |(text, _)| text);
    if !text.lines().any(|line| line.starts_with(HOLD)) {
        delivery.prompted(text);
    }
}

fn tool(event: &Value) -> Tool {
    let input = |name: &str| string(&event["tool_input"][name]);
    match event["tool_name"].as_str().unwrap_or_default() {
        "write_file" | "replace" if plan_mode::writes_a_plan(event) => Tool::Other,
        "write_file" | "replace" => Tool::Edit { paths: vec![input("file_path")] },
        "run_shell_command" => Tool::Shell { line: input("command") },
        "invoke_agent" => {
            Tool::Spawn { call: spawn_id(event).into(), agent: agent(event), prompt: input("prompt"), is_sealed: false }
        }
        "activate_skill" => Tool::Skill { name: input("name") },
        name if READERS.contains(&name) || name.ends_with("_plan_mode") => Tool::Read,
        _ => Tool::Other,
    }
}

pub fn write(event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
    plan_mode::follow(event);
    subagents::follow(event, reply.refusal.is_some());
    let [refusal, to_agent, to_person] =
        &[&reply.refusal, &reply.to_agent, &reply.to_person].map(|text| text.clone().map(String::from));
    let (brief, memos) = (&reply.brief, Memos::of(event));
    let told = json!({"systemMessage": to_person});
    let denied = |reason: Option<String>| json!({"decision": reason.as_ref().map(|_| "deny"), "reason": reason, "systemMessage": to_person});
    let (fields, specific) = match event["hook_event_name"].as_str().unwrap_or_default() {
        "SessionStart" if event["source"] != "clear" => (told, json!({"additionalContext": to_agent})),
        // The host drops the context of a `/clear` and of a `/compress`.
        "SessionStart" | "PreCompress" => {
            to_agent.iter().for_each(|text| memos.keep(BRIEFING, text));
            (told, Value::Null)
        }
        "SessionEnd" => {
            memos.forget();
            (told, Value::Null)
        }
        // The host would show a message for the person in place of the reason, which is a command's answer.
        "BeforeAgent" if refusal.is_some() => {
            let answer = [refusal, to_person].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n");
            (json!({"decision": "deny", "reason": answer}), Value::Null)
        }
        "BeforeAgent" => (told, json!({"additionalContext": memos.after_briefing(to_agent.clone())})),
        "BeforeTool" => {
            let input = brief.as_ref().map(|brief| subagents::briefed(event, brief));
            (denied(refusal.clone()), json!({"tool_input": input}))
        }
        // The subagent has ended, and cannot be held.
        "AfterTool" => {
            let again = "lockgate: its report has no verdict line, so it counts for nothing. Spawn it again.";
            (told, json!({"additionalContext": refusal.as_ref().map(|_| again).or(to_agent.as_deref())}))
        }
        "AfterAgent" => {
            let hold = |reason: &String| format!("{HOLD}{}", reason.strip_prefix(HOLD).unwrap_or(reason));
            (denied(refusal.as_ref().map(hold)), Value::Null)
        }
        _ => (told, Value::Null),
    };
    crate::answer(event, fields, specific)
}
