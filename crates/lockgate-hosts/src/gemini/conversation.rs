//! Gemini CLI as the builder.

use std::path::{Path, PathBuf};

use lockgate_core::unattended::Usage;
use lockgate_system::env::{self, variable};
use lockgate_system::process::Program;
use serde_json::Value;

use super::Gemini;
use crate::conversation::{Builder, Conversation, Heard, TroubleKind, settings};
use crate::string;

const NO_LOGIN: i32 = 41;
const UNTRUSTED_FOLDER: i32 = 55;

impl Builder for Gemini {
    fn prepare(&self, program: Program, conversation: &Conversation) -> Program {
        // It takes a bare `@` for a file to attach.
        let note =
            if conversation.brief.contains('@') { "\n\nA backslash before an \\@ is no part of the text." } else { "" };
        let program = program.input(conversation.brief.replace('@', "\\@") + note).arg("--output-format=stream-json");
        // It trusts folders by their path. The worktree gets the trust of the checkout that it comes from, and no more.
        if is_trusted(conversation.checkout) { program.env("GEMINI_CLI_TRUST_WORKSPACE", "true") } else { program }
    }

    fn hear(&self, event: &Value, heard: &mut Heard) {
        match event["type"].as_str().unwrap_or_default() {
            "message" if event["role"] == "assistant" => heard.last_words += &string(&event["content"]),
            "tool_use" => heard.last_words.clear(),
            // Headless, a tool that would need a dialog is not offered at all.
            "tool_result"
                if matches!(event["error"]["type"].as_str(), Some("policy_violation" | "tool_not_registered")) =>
            {
                let id = string(&event["tool_id"]);
                heard.deny(id.trim_end_matches(|c: char| c.is_ascii_digit() || "_-".contains(c)));
            }
            "result" => {
                let count = |name: &str| event["stats"][name].as_u64().unwrap_or(0);
                heard.usage = Usage { total: count("total_tokens"), cached: count("cached"), cost: None };
                if event["status"] == "error" {
                    heard.fail(None, &string(&event["error"]["message"]));
                }
                heard.end();
            }
            _ => {}
        }
    }

    /// After an error of the API it exits with the HTTP status, of which a Unix exit code keeps the low byte.
    fn trouble_of_exit(&self, code: i32) -> Option<TroubleKind> {
        if code == UNTRUSTED_FOLDER {
            return Some(TroubleKind::Untrusted);
        }
        let status =
            [401, 403, 429, 500, 502, 503, 504].into_iter().find(|status| [*status, status % 256].contains(&code));
        status.or((code == NO_LOGIN).then_some(401)).and_then(|status| TroubleKind::of_status(status as u64))
    }

    fn billing(&self) -> String {
        let is_on = |name: &str| variable(name).is_some_and(|value| value == "true");
        match settings(&folder().join("settings.json"))["security"]["auth"]["selectedType"].as_str() {
            Some("oauth-personal") => "your Google login",
            None if is_on("GOOGLE_GENAI_USE_GCA") => "your Google login",
            Some("vertex-ai") => "your Google Vertex AI account",
            None if is_on("GOOGLE_GENAI_USE_VERTEXAI") => "your Google Vertex AI account",
            Some("gemini-api-key") | None if variable("GEMINI_API_KEY").is_some() => "the API key in GEMINI_API_KEY",
            Some("gemini-api-key") => "the API key that it has saved",
            _ => "its own login, which `/auth` shows",
        }
        .into()
    }
}

fn folder() -> PathBuf {
    variable("GEMINI_CLI_HOME").map_or(env::home().unwrap_or_default(), PathBuf::from).join(".gemini")
}

/// Whether the person has told Gemini CLI to trust `checkout`. The longest rule that covers it decides.
fn is_trusted(checkout: &Path) -> bool {
    let file = variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map_or(folder().join("trustedFolders.json"), Into::into);
    let rules = settings(&file);
    let covers = |(path, level): &(&String, &Value)| match Path::new(path) {
        path if *level == "TRUST_PARENT" => path.parent().is_some_and(|parent| checkout.starts_with(parent)),
        path => checkout.starts_with(path),
    };
    let rule = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    rule.is_some_and(|(_, level)| *level == "TRUST_FOLDER" || *level == "TRUST_PARENT")
        && variable("GEMINI_CLI_TRUST_WORKSPACE").is_none()
}
