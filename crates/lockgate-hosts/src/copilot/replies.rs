//! Copilot CLI's shapes of reply.

use lockgate_core::event::{Brief, Model, Reply};
use lockgate_core::message::PREFIX;
use lockgate_core::redacted::Redacted;
use serde_json::{Value, json};

use super::{Copilot, background, events, plan_mode};
use crate::headless::is_another_vendors;
use crate::memo::{BRIEFING, Memos};
use crate::{Host, call, string};

/// After this many holds, with or without work between them, the host ends the turn and says nothing.
const MOST_HOLDS: u32 = 8;
const HOLDS: &str = "holds";
/// The model with which a spawn failed. The critic is not started with it again.
const FAILED_MODEL: &str = "failed-model";

/// What the person is told is a line of its own, before the answer.
pub fn write(event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
    let [refusal, to_agent, mut to_person] =
        [&reply.refusal, &reply.to_agent, &reply.to_person].map(|text| text.clone().map(String::from));
    let conversation = events::conversation(event);
    let (memos, subagent) = (Memos(&conversation), event["agent_id"].as_str());
    background::follow(event, memos, refusal.is_some());
    let context = |text| if subagent.is_some() { text } else { memos.after_briefing(text) };
    let blocked = |reason: Option<String>| json!({"decision": reason.as_ref().map(|_| "block"), "reason": reason});
    let fields = match (event["hook_event_name"].as_str().unwrap_or_default(), subagent) {
        ("PreToolUse", _) if refusal.is_some() => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": refusal})
        }
        ("PreToolUse", _) => json!({
            "permissionDecision": reply.permit.then_some("allow"),
            "modifiedArgs": reply.brief.as_ref().map(|brief| briefed(&event["tool_input"], brief, memos)),
            "additionalContext": context(to_agent),
        }),
        ("PostToolUseFailure", _) => {
            let model = event["tool_input"]["model"].as_str().filter(|_| event["tool_name"] == "Agent");
            model.into_iter().for_each(|model| memos.keep(FAILED_MODEL, model));
            Value::Null
        }
        ("SubagentStop", _) => blocked(refusal),
        ("UserPromptSubmit", Some(subagent)) => {
            Memos(subagent).keep(events::ROOT, &conversation);
            Value::Null
        }
        ("PostToolUse", _) => json!({"additionalContext": to_agent}),
        (_, Some(_)) => Value::Null,
        // Those of a conversation that was killed are still there. This event comes after the first prompt's.
        ("SessionStart", _) => {
            let first_prompt = memos.read(plan_mode::MEMO);
            memos.forget();
            first_prompt.iter().for_each(|memo| memos.keep(plan_mode::MEMO, memo));
            json!({"additionalContext": to_agent})
        }
        ("UserPromptSubmit", _) => match refusal {
            Some(answer) => json!({"handled": true, "handledBy": "lockgate", "responseContent": fenced(&answer)}),
            None => {
                plan_mode::note(event, memos);
                json!({"additionalContext": context(to_agent)})
            }
        },
        ("Stop", _) => {
            let hold = refusal.map(|reason| format!("{PREFIX}{}", reason.strip_prefix(PREFIX).unwrap_or(&reason)));
            let notice = hold.as_ref().and_then(|hold| count_hold(event, hold, memos));
            to_person = to_person.into_iter().chain(notice).reduce(|one, two| one + "\n" + &two);
            blocked(hold)
        }
        ("PreCompact", _) => {
            to_agent.iter().for_each(|text| memos.keep(BRIEFING, text));
            Value::Null
        }
        ("SessionEnd", _) if !events::goes_on(event) => {
            memos.forget();
            Value::Null
        }
        _ => Value::Null,
    };
    let notice = to_person.map(|text| Copilot.notice(&text));
    let lines: Vec<Value> = notice.into_iter().chain(crate::answer(event, fields, Value::Null)).collect();
    (!lines.is_empty()).then(|| lines.into())
}

/// Gives what the person must be told if the host will pass over this hold.
fn count_hold(event: &Value, hold: &str, memos: Memos) -> Option<String> {
    let earlier = memos.read(HOLDS).filter(|_| event["stop_hook_active"] == true).and_then(|count| count.parse().ok());
    let count = earlier.unwrap_or(0) + 1;
    memos.keep(HOLDS, &count.to_string());
    (count > MOST_HOLDS).then(|| {
        format!("{PREFIX}NOT DONE. Copilot CLI ends a turn after {MOST_HOLDS} holds; tell the agent to go on.\n{hold}")
    })
}

/// The `input` of a spawn, with lockgate's brief.
fn briefed(input: &Value, brief: &Brief, memos: Memos) -> Value {
    let mut input = input.as_object().cloned().unwrap_or_default();
    let asked = input.get("prompt").map(string).unwrap_or_default();
    input.insert("prompt".into(), json!(call::marked(&brief.prompt, &asked)));
    if brief.model != Model::AsAsked {
        // The builder does not choose its critic. Which models a plan has is not known, so none is guessed.
        input.retain(|key, _| key != "model" && key != "reasoning_effort");
    }
    if let Model::Named(model) = &brief.model
        && !is_another_vendors(model, &Copilot)
        && memos.read(FAILED_MODEL).as_ref() != Some(model)
    {
        input.insert("model".into(), json!(model));
    }
    input.into()
}

/// The host shows a command's answer as Markdown.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}
