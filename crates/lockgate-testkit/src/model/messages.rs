//! The Messages API, as Claude Code speaks it.

use serde_json::{Value, json};

use super::{Answer, Caller, Request, ToolResult, list, names, prose, string};
use crate::Host;
use crate::script::Action;

pub(super) fn read(body: &Value, from_subagent: bool) -> Request {
    let messages = list(&body["messages"]);
    let mut request = Request::new(Host::Claude, &body["system"], messages, |message| message["role"] == "assistant");
    request.model = string(&body["model"]);
    request.tools = names(&body["tools"]);
    request.results = (messages.iter().flat_map(|message| list(&message["content"])))
        .filter(|block| block["type"] == "tool_result")
        .map(|block| ToolResult {
            text: prose(&block["content"]).trim_end().into(),
            failed: block["is_error"] == true,
            id: string(&block["tool_use_id"]),
        })
        .collect();
    request.caller = if request.latest.contains("Your task is to create a detailed summary") {
        Caller::Compaction
    } else if request.latest.contains("Describe your most recent action") {
        Caller::Side
    } else if from_subagent {
        Caller::Subagent
    } else if request.offers("StructuredOutput") {
        Caller::Headless
    } else if request.offers("Read") {
        Caller::Main
    } else {
        Caller::Side
    };
    request
}

pub(super) fn whole(answer: &Answer) -> Value {
    let block = |(index, action): (usize, &Action)| {
        let (name, input) = match action {
            Action::Say(text) => return json!({"type": "text", "text": text}),
            Action::Answer(value) => ("StructuredOutput", value.clone()),
            Action::Shell(command) => ("Bash", json!({"command": command})),
            Action::Write { path, content } => {
                ("Write", json!({"file_path": answer.project.join(path), "content": content}))
            }
            Action::Spawn { agent, prompt, wait } => (
                "Agent",
                json!({"subagent_type": agent, "prompt": prompt, "description": agent, "run_in_background": !wait}),
            ),
            Action::Tool { name, input } => (name.as_str(), input.clone()),
        };
        json!({"type": "tool_use", "id": format!("toolu_{}_{index}", answer.number), "name": name, "input": input})
    };
    let content: Vec<Value> = answer.actions.iter().enumerate().map(block).collect();
    let calls = content.iter().any(|block| block["type"] == "tool_use");
    json!({
        "id": format!("msg_{}", answer.number), "type": "message", "role": "assistant", "model": answer.request.model,
        "content": content, "stop_reason": if calls { "tool_use" } else { "end_turn" },
        "usage": {"input_tokens": answer.tokens, "output_tokens": 1},
    })
}

pub(super) fn events(answer: &Answer) -> Vec<Value> {
    let mut message = whole(answer);
    let content = std::mem::replace(&mut message["content"], json!([]));
    let stop_reason = message["stop_reason"].take();
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, mut block) in list(&content).iter().cloned().enumerate() {
        let delta = if block["type"] == "text" {
            json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}}));
    events.push(json!({"type": "message_stop"}));
    events
}
