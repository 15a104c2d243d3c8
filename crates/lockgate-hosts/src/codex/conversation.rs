//! `codex exec` as the builder.

use lockgate_core::unattended::Usage;
use lockgate_system::env::{self, variable};
use lockgate_system::files;
use lockgate_system::process::Program;
use serde_json::Value;

use super::Codex;
use crate::conversation::{Builder, Conversation, Heard, settings};
use crate::string;

impl Builder for Codex {
    fn prepare(&self, program: Program, conversation: &Conversation) -> Program {
        program.input(conversation.brief).args(["exec", "--json"])
    }

    fn hear(&self, event: &Value, heard: &mut Heard) {
        let item = &event["item"];
        match event["type"].as_str().unwrap_or_default() {
            "error" => heard.fail(None, &string(&event["message"])),
            "item.completed" if item["type"] != "error" => {
                heard.trouble = None;
                match (item["type"].as_str(), item["status"].as_str()) {
                    (Some("agent_message"), _) => heard.last_words = string(&item["text"]),
                    (Some(tool), Some("declined")) => heard.deny(tool),
                    _ => {}
                }
            }
            "turn.failed" => {
                heard.fail(None, &string(&event["error"]["message"]));
                heard.end();
            }
            "turn.completed" => {
                let count = |name: &str| event["usage"][name].as_u64().unwrap_or(0);
                let (total, cached) = (count("input_tokens") + count("output_tokens"), count("cached_input_tokens"));
                (heard.usage, heard.trouble) = (Usage { total, cached, cost: None }, None);
                heard.end();
            }
            _ => {}
        }
    }

    fn billing(&self) -> String {
        let folder = variable("CODEX_HOME").map_or(env::home().unwrap_or_default().join(".codex"), Into::into);
        let config = files::read(&folder.join("config.toml")).ok().flatten().unwrap_or_default();
        let config: Value = toml::from_str(&config).unwrap_or_default();
        let saved = settings(&folder.join("auth.json"));
        match config["model_provider"].as_str().filter(|provider| *provider != "openai") {
            Some(provider) => match config["model_providers"][provider]["env_key"].as_str() {
                Some(name) => format!("the provider `{provider}`, with the key in {name}"),
                None => format!("the provider `{provider}`"),
            },
            None if variable("CODEX_API_KEY").is_some() => {
                "the API key in CODEX_API_KEY, and not a subscription".into()
            }
            None if saved["tokens"].is_object() && saved["auth_mode"] != "apikey" => "your ChatGPT login".into(),
            None if saved["OPENAI_API_KEY"].is_string() => "the API key that `codex login` saved".into(),
            None => "its own login, which `codex login status` shows".into(),
        }
    }
}
