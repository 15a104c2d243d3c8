//! `claude -p` as the builder.

use jiff::Timestamp;
use lockgate_core::unattended::Usage;
use lockgate_system::env::{self, variable};
use lockgate_system::process::Program;
use serde_json::Value;

use super::Claude;
use crate::conversation::{Builder, Conversation, Heard, TroubleKind, settings};
use crate::string;

/// It retries a refused key for minutes. A login that can be renewed has been by this try.
const TRIES_OF_A_LOGIN: u64 = 3;

impl Builder for Claude {
    fn prepare(&self, program: Program, conversation: &Conversation) -> Program {
        // Headless, it exits at the end of the turn, and a test run in the background would die with it.
        (program.input(conversation.brief).env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")).args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
        ])
    }

    fn hear(&self, event: &Value, heard: &mut Heard) {
        let status = ["api_error_status", "error_status"].into_iter().find_map(|name| event[name].as_u64());
        let kind = match event["error"].as_str() {
            Some("authentication_failed" | "oauth_org_not_allowed" | "billing_error") => Some(TroubleKind::Account),
            Some("rate_limit") => Some(TroubleKind::Limit),
            _ => status.and_then(TroubleKind::of_status),
        };
        match event["type"].as_str().unwrap_or_default() {
            "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected" => {
                heard.resets_at = event["rate_limit_info"]["resetsAt"].as_f64().and_then(|at| time(at as i64));
                heard.fail(Some(TroubleKind::Limit), "the usage limit is reached");
            }
            "system" if event["subtype"] == "api_retry" => {
                let status = status.map_or("no answer".into(), |status| format!("status {status}"));
                heard.fail(kind.or(Some(TroubleKind::Outage)), &format!("{} ({status})", string(&event["error"])));
                if kind == Some(TroubleKind::Account) && event["attempt"].as_u64() == Some(TRIES_OF_A_LOGIN) {
                    heard.end();
                }
            }
            "assistant" if event["error"].is_string() => {
                heard.fail(kind, &string(&event["message"]["content"][0]["text"]));
            }
            "assistant" => (heard.trouble, heard.over_at) = (None, None),
            "result" => result(event, kind, heard),
            _ => {}
        }
    }

    fn billing(&self) -> String {
        let folder = super::folder().unwrap_or_default();
        let own = settings(&folder.join("settings.json"));
        let is_set =
            |name: &str| variable(name).is_some() || own["env"][name].as_str().is_some_and(|it| !it.is_empty());
        let state =
            variable("CLAUDE_CONFIG_DIR").map_or(env::home().unwrap_or_default(), Into::into).join(".claude.json");
        // In the order that Claude Code tries them.
        [
            (is_set("CLAUDE_CODE_USE_BEDROCK"), "your Amazon Bedrock account"),
            (is_set("CLAUDE_CODE_USE_VERTEX"), "your Google Vertex AI account"),
            (is_set("CLAUDE_CODE_USE_FOUNDRY"), "your Microsoft Foundry account"),
            (is_set("ANTHROPIC_AUTH_TOKEN"), "the token in ANTHROPIC_AUTH_TOKEN"),
            (is_set("ANTHROPIC_API_KEY"), "the API key in ANTHROPIC_API_KEY, and not a subscription"),
            (own["apiKeyHelper"].is_string(), "the API key that `apiKeyHelper` prints"),
            (is_set("CLAUDE_CODE_OAUTH_TOKEN"), "the subscription of CLAUDE_CODE_OAUTH_TOKEN"),
        ]
        .into_iter()
        .find_map(|(applies, what)| applies.then(|| what.to_owned()))
        .or_else(|| Some(format!("the login of {}", settings(&state)["oauthAccount"]["emailAddress"].as_str()?)))
        .unwrap_or_else(|| "its own login, which `claude auth status` shows; no API key is set".into())
    }
}

fn result(event: &Value, kind: Option<TroubleKind>, heard: &mut Heard) {
    let sum = |usage: &Value, names: &[&str]| names.iter().filter_map(|name| usage[name].as_u64()).sum::<u64>();
    let cached = sum(&event["usage"], &["cache_read_input_tokens"]);
    let total = cached + sum(&event["usage"], &["input_tokens", "cache_creation_input_tokens", "output_tokens"]);
    // It gives 0 for a model whose price it does not know.
    let cost = event["total_cost_usd"].as_f64().filter(|cost| *cost > 0.0 || total == 0);
    heard.usage = Usage { total, cached, cost };
    for denial in event["permission_denials"].as_array().into_iter().flatten() {
        heard.deny(&string(&denial["tool_name"]));
    }
    let words = event["result"].as_str().or(event["errors"][0].as_str()).map_or(string(&event["subtype"]), Into::into);
    if event["is_error"] == true {
        let known = heard.trouble.as_ref().map(|trouble| trouble.kind).filter(|kind| *kind != TroubleKind::Other);
        heard.resets_at = heard.resets_at.or_else(|| time(words.rsplit_once('|')?.1.trim().parse().ok()?));
        heard.fail(known.or(kind), &words);
    } else {
        (heard.trouble, heard.last_words) = (None, words);
    }
    heard.end();
}

fn time(seconds: i64) -> Option<Timestamp> {
    Timestamp::from_second(seconds).ok()
}
