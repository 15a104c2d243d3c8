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

const BUDGET: &str = "--max-budget-usd";

/// The arguments with which it ends a conversation that has cost this much.
pub(super) fn budget(dollars: f64) -> [String; 2] {
    [BUDGET.into(), format!("{:.2}", dollars.max(0.01))]
}

impl Builder for Claude {
    fn prepare(&self, program: Program, conversation: &Conversation) -> Program {
        // Headless, it exits at the end of the turn, and a test run in the background would die with it.
        let program = program.input(conversation.brief).env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
        // That tool would take the work to a new worktree in the user's own checkout.
        program.args(["-p", "--disallowedTools=EnterWorktree", "--output-format", "stream-json", "--verbose"])
    }

    /// The last budget counts, so it is the lower of the run's and the person's own.
    fn last_arguments(&self, conversation: &Conversation) -> Vec<String> {
        let words: Vec<&str> = conversation.arguments.iter().flat_map(|word| word.splitn(2, '=')).collect();
        let own = words.windows(2).filter(|pair| pair[0] == BUDGET).filter_map(|pair| pair[1].parse().ok());
        budget(own.fold(conversation.dollars, f64::min)).into()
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
            "assistant" => {
                heard.trouble = None;
                heard.over_at = None;
                count_message(&event["message"], heard);
            }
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

/// Each part of a message comes as an event of its own, with the tokens of the whole message.
fn count_message(message: &Value, heard: &mut Heard) {
    let now = tokens(&message["usage"]);
    let before =
        message["id"].as_str().and_then(|id| heard.usage_by_message.insert(id.into(), now)).unwrap_or_default();
    heard.usage.total += now.total.saturating_sub(before.total);
    heard.usage.cached += now.cached.saturating_sub(before.cached);
}

/// The API writes these names in one way, and a result's `modelUsage` in another.
fn tokens(usage: &Value) -> Usage {
    let sum = |names: &str| names.split(' ').filter_map(|name| usage[name].as_u64()).sum::<u64>();
    let cached = sum("cache_read_input_tokens cacheReadInputTokens");
    let fresh =
        sum("input_tokens cache_creation_input_tokens output_tokens inputTokens cacheCreationInputTokens outputTokens");
    Usage { total: cached + fresh, cached, cost: None }
}

/// What the conversation that ended with `result` used. Only `modelUsage` has the tokens of its subagents.
pub(super) fn usage(result: &Value) -> Usage {
    let mut sum = Usage::default();
    match result["modelUsage"].as_object().filter(|models| !models.is_empty()) {
        Some(models) => models.values().for_each(|model| sum.add(tokens(model))),
        None => sum = tokens(&result["usage"]),
    }
    // It gives 0 for a model whose price it does not know.
    Usage { cost: result["total_cost_usd"].as_f64().filter(|cost| *cost > 0.0 || sum.total == 0), ..sum }
}

fn result(event: &Value, kind: Option<TroubleKind>, heard: &mut Heard) {
    heard.usage = usage(event);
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
