//! The Responses API, as Codex speaks it.

use serde_json::{Value, json};

use super::{Answer, Caller, Request, ToolResult, list, names, prose, string};
use crate::Host;
use crate::script::Action;

pub(super) fn read(body: &Value, from_subagent: bool) -> Request {
    let input = list(&body["input"]);
    let from_model = |item: &Value| item["role"] == "assistant" || string(&item["type"]).ends_with("_call");
    let mut request = Request::new(Host::Codex, &body["instructions"], input, from_model);
    request.model = string(&body["model"]);
    request.tools = names(&body["tools"]);
    request.results = (input.iter().filter(|item| string(&item["type"]).ends_with("_call_output")))
        .map(|item| {
            let text = prose(&item["output"]).trim_end().to_owned();
            // The wire has no flag for it.
            let passed =
                text.contains("exited with code 0") || text.starts_with("Exit code: 0") || text.starts_with('{');
            ToolResult { text, failed: !passed, id: string(&item["call_id"]) }
        })
        .collect();
    let metadata = string(&body["client_metadata"]["x-codex-turn-metadata"]);
    request.caller = if metadata.contains(r#""request_kind":"compact"#) {
        Caller::Compaction
    } else if from_subagent {
        Caller::Subagent
    } else if request.offers("exec_command") || request.text.contains("tools.exec_command") {
        Caller::Main
    } else {
        Caller::Side
    };
    request
}

/// The id of the subagent whose start this request reports.
pub(super) fn spawned(request: &Request) -> Option<Value> {
    request.results.iter().find_map(|result| serde_json::from_str::<Value>(&result.text).ok()?.get("agent_id").cloned())
}

pub(super) fn events(answer: &Answer) -> Vec<Value> {
    let id = format!("resp_{}", answer.number);
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    for (index, action) in answer.actions.iter().enumerate() {
        let item = item(action, &format!("call_{}_{index}", answer.number));
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    let usage = json!({"input_tokens": answer.tokens, "output_tokens": 1, "total_tokens": answer.tokens + 1});
    events.push(json!({"type": "response.completed", "response": {"id": id, "usage": usage}}));
    events
}

fn item(action: &Action, id: &str) -> Value {
    let message = |text: &str| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let call = |name: &str, input: &Value| match input {
        Value::String(_) => json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input}),
        _ => {
            let (namespace, name) = name.split_once('.').map_or((None, name), |(space, name)| (Some(space), name));
            json!({
                "type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": input.to_string(),
            })
        }
    };
    match action {
        Action::Say(text) => message(text),
        Action::Answer(value) => message(&value.to_string()),
        Action::Shell(command) => call("exec_command", &json!({"cmd": command, "yield_time_ms": 30_000})),
        Action::Write { path, content } => {
            let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
            call("apply_patch", &json!(format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")))
        }
        Action::Spawn { agent, prompt, .. } => {
            call("multi_agent_v1.spawn_agent", &json!({"agent_type": agent, "message": prompt}))
        }
        Action::Tool { name, input } => call(name, input),
    }
}
