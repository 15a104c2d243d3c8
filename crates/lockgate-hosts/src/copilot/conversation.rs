//! Copilot CLI, headless: as the builder, and as the critic.

use std::path::Path;

use anyhow::Result;
use lockgate_system::env::variable;
use lockgate_system::files;
use lockgate_system::process::Program;
use serde_json::Value;

use super::{Copilot, READERS, session};
use crate::conversation::{Builder, Conversation, Heard, TroubleKind};
use crate::headless::Review;
use crate::string;

const HEADLESS: [&str; 2] = ["--output-format=json", "--no-ask-user"];

impl Builder for Copilot {
    fn prepare(&self, program: Program, conversation: &Conversation) -> Program {
        // It trusts folders by their path. The worktree gets the trust of the checkout that it comes from, and no more.
        let trust = is_trusted(conversation.checkout).then_some("--trust-folder");
        program.input(conversation.brief).args(HEADLESS).args(trust)
    }

    fn hear(&self, event: &Value, heard: &mut Heard) {
        let (data, is_main_agents) = (&event["data"], event["agentId"].is_null());
        match event["type"].as_str().unwrap_or_default() {
            "assistant.message" if is_main_agents => {
                (heard.trouble, heard.last_words) = (None, string(&data["content"]));
            }
            "tool.execution_start" => {
                heard.tools_by_call.insert(string(&data["toolCallId"]), string(&data["toolName"]));
            }
            "tool.execution_complete" => {
                let tool = heard.tools_by_call.remove(&string(&data["toolCallId"]));
                tool.filter(|_| data["error"]["code"] == "denied").iter().for_each(|tool| heard.deny(tool));
            }
            "session.error" if is_main_agents => {
                let kind = match data["errorType"].as_str() {
                    Some("authentication" | "authorization" | "policy" | "quota") => Some(TroubleKind::Account),
                    Some("rate_limit") => Some(TroubleKind::Limit),
                    _ => data["statusCode"].as_u64().and_then(TroubleKind::of_status),
                };
                heard.fail(kind, &string(&data["message"]));
            }
            "result" => {
                heard.usage = session::usage(&string(&event["sessionId"]));
                if event["exitCode"] != 0 && heard.trouble.is_none() {
                    heard.fail(Some(TroubleKind::Other), &format!("it ended with exit code {}", event["exitCode"]));
                }
                heard.end();
            }
            _ => {}
        }
    }

    fn billing(&self) -> String {
        // In the order that Copilot CLI tries them.
        let token = ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"].into_iter().find(|it| variable(it).is_some());
        match token {
            _ if variable("COPILOT_PROVIDER_BASE_URL").is_some() => "the provider in COPILOT_PROVIDER_BASE_URL".into(),
            Some(name) => format!("the Copilot plan of the token in {name}"),
            None => "the Copilot plan of its own login, which `/user` shows".into(),
        }
    }
}

/// Whether the person has told Copilot CLI to trust `checkout`, or a folder above it.
fn is_trusted(checkout: &Path) -> bool {
    let text = super::folder().ok().and_then(|folder| files::document(&folder.join("config.json")).ok()?);
    // It begins the file with lines of comment.
    let json: String = text.iter().flat_map(|text| text.lines()).filter(|line| !line.starts_with("//")).collect();
    let config: Value = serde_json::from_str(&json).unwrap_or_default();
    let folders = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    folders.map(Path::new).any(|folder| folder.is_absolute() && checkout.starts_with(folder))
}

pub fn review(review: &Review) -> Result<String> {
    // AGENTS.md may be the builder's.
    let program = (review.program()?.input(&*review.prompt).args(HEADLESS))
        .args(["--no-custom-instructions", "--disable-builtin-mcps"])
        .arg(format!("--available-tools={}", READERS.join(",")));
    let hear = |printed: &[u8]| {
        let mut heard = Heard::default();
        let events = printed.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        events.for_each(|event| Copilot.hear(&event, &mut heard));
        heard
    };
    let has_answered = |printed: &[u8]| {
        let last = printed.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice::<Value>(last).is_ok_and(|event| event["type"] == "result" && event["exitCode"] == 0)
    };
    let count = |heard: Heard| {
        review.usage.set(heard.usage);
        heard
    };
    review.run_until(program, has_answered, |ended| match count(hear(&ended.stdout)) {
        Heard { trouble: Some(trouble), .. } => trouble.message,
        // With no login it prints only advice, after a first line that has the cause.
        Heard { over_at: None, .. } if !ended.succeeded() => {
            let stderr = lockgate_core::text::decode(&ended.stderr);
            stderr.lines().find(|line| line.starts_with("Error")).unwrap_or_default().into()
        }
        heard => heard.last_words,
    })
}
