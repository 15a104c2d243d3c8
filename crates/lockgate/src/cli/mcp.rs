//! `lockgate mcp`: a Model Context Protocol server on standard input and output. Its tools only read.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Result, ensure};
use clap::CommandFactory;
use lockgate_core::redacted::Redacted;
use serde_json::{Value, json};

use super::{Cli, Output, output};
use lockgate_app::call::Call;
use lockgate_app::status::next_action;

/// The revisions of the protocol that are spoken, newest first.
const VERSIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2024-11-05"];

/// The most bytes of one message.
const MESSAGE_LIMIT: u64 = 1 << 20;

type Tool = (&'static str, &'static str, fn(&Call) -> Result<String>);

const TOOLS: [Tool; 2] = [
    ("status", "Each run's steps and gates: what is met, and what is stale.", status),
    ("next_action", "Who must act next on each open run, and how.", next_action),
];

pub fn run(call: &Call) -> Result<Output> {
    loop {
        let mut line = Vec::new();
        if io::stdin().lock().take(MESSAGE_LIMIT + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(Output::default());
        }
        ensure!(line.len() as u64 <= MESSAGE_LIMIT, "a message is over the limit of {} MB", MESSAGE_LIMIT >> 20);
        // The server outlives a `git init`, and speaks for no person.
        let call = Call { host: call.host, ..Call::at(call.cwd.clone()) };
        let reply = match serde_json::from_slice::<Value>(&line) {
            Err(_) if line.trim_ascii().is_empty() => continue,
            Err(_) => reply(&Value::Null, Err((-32700, "the message is not JSON".into()))),
            Ok(message) => match (message["method"].as_str(), message.get("id")) {
                (Some(method), Some(id)) => reply(id, answer(method, &message["params"], &call)),
                (Some(_), None) => continue,
                (None, _) => reply(&message["id"], Err((-32600, "the message is not a request".into()))),
            },
        };
        if writeln!(io::stdout(), "{reply}").is_err() {
            return Ok(Output::default());
        }
    }
}

fn reply(id: &Value, result: Result<Value, (i32, String)>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    }
}

fn answer(method: &str, params: &Value, call: &Call) -> Result<Value, (i32, String)> {
    match method {
        "initialize" => Ok(json!({
            "protocolVersion": VERSIONS.into_iter().find(|it| params["protocolVersion"] == *it).unwrap_or(VERSIONS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "lockgate", "version": env!("CARGO_PKG_VERSION")},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": TOOLS.map(|(name, description, _)| json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": {}},
            "annotations": {"readOnlyHint": true},
        }))})),
        "tools/call" => {
            let tool = TOOLS.iter().find(|(name, ..)| params["name"] == *name);
            let result = tool.ok_or((-32602, format!("there is no tool {}", params["name"])))?.2(call);
            let text = Redacted::new(call.wording().spell(&result.as_ref().map_or_else(output::explain, Clone::clone)));
            Ok(json!({"content": [{"type": "text", "text": text}], "isError": result.is_err()}))
        }
        _ => Err((-32601, format!("there is no method {method}"))),
    }
}

fn status(call: &Call) -> Result<String> {
    let output = super::run(&Cli::command().try_get_matches_from(["lockgate", "status"])?, call)?;
    Ok(anstream::adapter::strip_str(&output.text).to_string())
}
