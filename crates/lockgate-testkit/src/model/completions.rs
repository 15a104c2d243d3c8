//! The Chat Completions API, as Copilot CLI speaks it.

use serde_json::{Value, json};

use super::{Answer, Caller, Request, ToolResult, list, prose, string};
use crate::Host;
use crate::script::Action;

/// `kind` is the host's own word for what the request is for.
pub(super) fn read(body: &Value, kind: &str) -> Request {
    let messages = list(&body["messages"]);
    let mut request = Request::new(Host::Copilot, &Value::Null, messages, |item| item["role"] == "assistant");
    request.model = string(&body["model"]);
    request.tools = list(&body["tools"]).iter().map(|tool| string(&tool[string(&tool["type"])]["name"])).collect();
    request.results = (messages.iter().filter(|item| item["role"] == "tool"))
        .map(|item| {
            let text = prose(&item["content"]).trim_end().to_owned();
            // The wire has no flag for it.
            let failed = text.starts_with("Denied by")
                || text.starts_with("Permission denied")
                || (text.contains("with exit code") && !text.contains("with exit code 0>"));
            ToolResult { text, failed, id: string(&item["tool_call_id"]) }
        })
        .collect();
    request.caller = match kind {
        "conversation-subagent" => Caller::Subagent,
        "conversation-compaction" => Caller::Compaction,
        _ if request.offers("view") => Caller::Main,
        _ => Caller::Side,
    };
    request
}

pub(super) fn whole(answer: &Answer, streams: bool) -> Value {
    let (mut text, mut calls) = (String::new(), Vec::new());
    for action in answer.actions {
        let (name, input) = match action {
            Action::Say(more) => {
                text += more;
                continue;
            }
            Action::Answer(value) => {
                text += &value.to_string();
                continue;
            }
            Action::Shell(command) => ("bash", json!({"command": command, "description": "Run", "initial_wait": 120})),
            Action::Write { path, content } => {
                let path = answer.project.join(path);
                // `create` refuses a file that is there, and makes no folder.
                _ = path.parent().map(std::fs::create_dir_all);
                match std::fs::read_to_string(&path) {
                    Ok(old) => ("edit", json!({"path": path, "old_str": old, "new_str": content})),
                    Err(_) => ("create", json!({"path": path, "file_text": content})),
                }
            }
            Action::Spawn { agent, prompt, wait } => {
                let mode = if *wait { "sync" } else { "background" };
                ("task", json!({"agent_type": agent, "prompt": prompt, "name": "a", "description": "Do", "mode": mode}))
            }
            Action::Tool { name, input } => (name.as_str(), input.clone()),
        };
        let (kind, call) = match input {
            Value::String(_) => ("custom", json!({"name": name, "input": input})),
            _ => ("function", json!({"name": name, "arguments": input.to_string()})),
        };
        let id = format!("call_{}_{}", answer.number, calls.len());
        calls.push(json!({"index": calls.len(), "id": id, "type": kind, kind: call}));
    }
    let end = if calls.is_empty() { "stop" } else { "tool_calls" };
    let message = json!({"role": "assistant", "content": text, "tool_calls": calls});
    let (object, field) = if streams { ("chat.completion.chunk", "delta") } else { ("chat.completion", "message") };
    json!({
        "id": format!("chat_{}", answer.number), "object": object, "created": 1, "model": answer.request.model,
        "choices": [{"index": 0, field: message, "finish_reason": end}],
        "usage": {"prompt_tokens": answer.tokens, "completion_tokens": 1, "total_tokens": answer.tokens + 1},
    })
}
