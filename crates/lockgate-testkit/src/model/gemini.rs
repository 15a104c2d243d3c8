//! The Gemini API, as Gemini CLI speaks it.

use serde_json::{Value, json};

use super::{Answer, Caller, Request, ToolResult, list, names, prose, string};
use crate::Host;
use crate::script::Action;

pub(super) fn read(body: &Value, path: &str) -> Request {
    let contents = list(&body["contents"]);
    let mut request = Request::new(Host::Gemini, &body["systemInstruction"], contents, |item| item["role"] == "model");
    request.model = path.rsplit(['/', ':']).nth(1).unwrap_or_default().into();
    request.tools = names(&body["tools"][0]["functionDeclarations"]);
    request.results = (contents.iter().flat_map(|item| list(&item["parts"])))
        .filter_map(|part| part.get("functionResponse"))
        .map(|result| {
            let text = prose(&result["response"]).trim_end().to_owned();
            let failed = result["response"].get("error").is_some() || text.contains("\nExit Code: ");
            ToolResult { text, failed, id: string(&result["id"]) }
        })
        .collect();
    request.caller = if request.offers("complete_task") {
        Caller::Subagent
    } else if request.offers("read_file") {
        Caller::Main
    } else if request.text.contains("<state_snapshot>") {
        Caller::Compaction
    } else {
        Caller::Side
    };
    request
}

pub(super) fn whole(answer: &Answer) -> Value {
    let call = |name: &str, args: Value| json!({"functionCall": {"name": name, "args": args}});
    let part = |action: &Action| match action {
        Action::Say(text) if answer.request.caller == Caller::Subagent => {
            call("complete_task", json!({"result": text}))
        }
        Action::Say(text) => json!({"text": text}),
        Action::Answer(value) => json!({"text": value.to_string()}),
        Action::Shell(command) => call("run_shell_command", json!({"command": command})),
        Action::Write { path, content } => call("write_file", json!({"file_path": path, "content": content})),
        Action::Spawn { agent, prompt, .. } => call("invoke_agent", json!({"agent_name": agent, "prompt": prompt})),
        Action::Tool { name, input } => call(name, input.clone()),
    };
    let parts: Vec<Value> = answer.actions.iter().map(part).collect();
    let tokens = answer.tokens;
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1},
    })
}
