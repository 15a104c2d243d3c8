//! A host's CLI as the builder: one fresh, headless conversation, under the permissions that the person gave it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;
use lockgate_core::text;
use lockgate_core::unattended::Usage;
use lockgate_system::process::Program;
use serde_json::Value;

use crate::Host;

/// How long a host has to exit after its result. Some never do.
pub(crate) const AFTER_RESULT: Duration = Duration::from_secs(2);
/// A longer line of output is no event that lockgate needs.
const LINE_LIMIT: u64 = 16 << 20;
/// What tells a host that it runs inside another's shell. Claude Code then refuses to start.
const OUTER_VARIABLES: [&str; 3] = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"];

/// How a host is started headless, and how its output is read.
pub trait Builder {
    /// `program`, set to take the brief on its standard input and to print one JSON event a line.
    fn prepare(&self, program: Program, conversation: &Conversation) -> Program;

    /// The arguments that come after the person's own.
    fn last_arguments(&self, _conversation: &Conversation) -> Vec<String> {
        Vec::new()
    }

    fn hear(&self, event: &Value, heard: &mut Heard);

    /// The error that an exit code stands for, if it tells.
    fn trouble_of_exit(&self, _code: i32) -> Option<TroubleKind> {
        None
    }

    /// The login or the key that it will bill, as far as its settings tell. Never the key itself.
    fn billing(&self) -> String;
}

pub struct Conversation<'a> {
    pub root: &'a Path,
    /// The person's own worktree.
    pub checkout: &'a Path,
    pub brief: &'a str,
    /// The person's arguments for the host.
    pub arguments: &'a [String],
    pub variables: &'a [(&'a str, OsString)],
    pub deadline: Duration,
    /// What it may cost, for a host that can keep to that.
    pub dollars: f64,
    /// Is told, again and again, what it has used so far.
    pub on_usage: &'a dyn Fn(Usage),
}

/// What a host said of a conversation. None of it is evidence.
#[derive(Debug, Clone, Default)]
pub struct Heard {
    pub usage: Usage,
    pub last_words: String,
    /// The tools that it did not allow.
    pub denied: Vec<String>,
    /// Its own report of an error that it has not got over. The agent's words are never read for one.
    pub trouble: Option<Trouble>,
    /// When its usage limit ends.
    pub resets_at: Option<Timestamp>,
    pub timed_out: bool,
    pub elapsed: Duration,
    /// When it gave its result, or was found unable to give one.
    pub(crate) over_at: Option<Instant>,
    /// The tool of each call under way, where a result does not name it.
    pub(crate) tools_by_call: HashMap<String, String>,
    /// The tokens of each of the model's messages, for a conversation that ends with no result.
    pub(crate) usage_by_message: HashMap<String, Usage>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TroubleKind {
    /// A rate limit or a usage limit, which ends by itself.
    Limit,
    /// The service or the network is down.
    Outage,
    /// No login, or no credit: only a person can help.
    Account,
    /// The host does not trust the folder.
    Untrusted,
    Other,
}

impl TroubleKind {
    pub(crate) fn of_status(status: u64) -> Option<Self> {
        match status {
            401..=403 => Some(Self::Account),
            429 | 529 => Some(Self::Limit),
            500..600 => Some(Self::Outage),
            _ => None,
        }
    }

    /// By the words of a host's own error. Not every host gives a code.
    pub fn of_error(message: &str) -> Self {
        let words = message.to_lowercase().replace('_', " ");
        let has = |phrases: &str| phrases.split('|').any(|phrase| words.contains(phrase));
        let after = |label: &str| words.split_once(label)?.1.trim_start_matches([' ', ':']).get(..3)?.parse().ok();
        let status = ["status", "api error", "rejected ("].into_iter().find_map(after).and_then(Self::of_status);
        match status {
            _ if has("credit balance|insufficient quota|out of credits") => Self::Account,
            // Codex's words for no credit. Google's for a limit of each minute go on with "for quota metric".
            _ if has("quota exceeded") && !has("quota exceeded for") => Self::Account,
            Some(kind) => kind,
            _ if has(
                "rate limit|usage limit|limit reached|hit your|quota|too many requests|overloaded|at capacity",
            ) =>
            {
                Self::Limit
            }
            _ if has(
                "login|log in|logged in|sign in|api key|authenticat|auth method|unauthorized|environment variable",
            ) =>
            {
                Self::Account
            }
            _ if has("connection|unable to connect|fetch failed|stream disconnected|high demand") => Self::Outage,
            _ => Self::Other,
        }
    }
}

impl Heard {
    /// Notes the host's error. With no `kind`, its words tell.
    pub(crate) fn fail(&mut self, kind: Option<TroubleKind>, message: &str) {
        let kind = kind.unwrap_or_else(|| TroubleKind::of_error(message));
        self.trouble = Some(Trouble { kind, message: text::line(message, 300) });
    }

    pub(crate) fn end(&mut self) {
        self.over_at = Some(Instant::now());
    }

    pub(crate) fn deny(&mut self, tool: &str) {
        if !self.denied.iter().any(|known| known == tool) {
            self.denied.push(tool.into());
        }
    }
}

/// The program of the host called `name`, which ends with lockgate.
pub(crate) fn program(name: &str) -> Result<Program> {
    let path = which::which(name).with_context(|| format!("`{name}` is not on PATH"))?;
    Ok(OUTER_VARIABLES.into_iter().fold(Program::new(path).tied(), Program::env_remove))
}

/// Runs the conversation to its end. Silence does not end it, since a long test run prints nothing.
pub fn run(host: &'static dyn Host, conversation: &Conversation) -> Result<Heard> {
    let program = program(host.name())?.current_dir(conversation.root).envs(conversation.variables.iter().cloned());
    let program = host.builder().prepare(program, conversation).args(conversation.arguments);
    let program = program.args(host.builder().last_arguments(conversation));
    let shared = Arc::new(Mutex::new(Heard::default()));
    let read = {
        let shared = Arc::clone(&shared);
        move |output: &mut dyn Read| {
            let (mut output, mut line, mut last_plain) = (BufReader::new(output), Vec::new(), String::new());
            while output.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
                match serde_json::from_slice::<Value>(&line) {
                    Ok(event) => {
                        host.builder().hear(&event, &mut shared.lock().unwrap_or_else(PoisonError::into_inner))
                    }
                    Err(_) if line.trim_ascii().is_empty() => {}
                    Err(_) => last_plain = text::line(&text::decode(&line), 300),
                }
                line.clear();
            }
            last_plain
        }
    };
    let heard = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let is_over = || {
        let usage = heard().usage;
        (conversation.on_usage)(usage);
        heard().over_at.is_some_and(|at| at.elapsed() > AFTER_RESULT)
    };
    let ended = program.read_until(conversation.deadline, read, is_over);
    let ended = ended.with_context(|| format!("`{}` cannot be started", host.name()))?;
    let mut heard = heard().clone();
    (heard.elapsed, heard.timed_out) = (ended.elapsed, ended.status.is_none() && heard.over_at.is_none());
    if let Some(status) = ended.status.filter(|status| !status.success()) {
        let kind = status.code().and_then(|code| host.builder().trouble_of_exit(code));
        match &mut heard.trouble {
            Some(trouble) => trouble.kind = kind.unwrap_or(trouble.kind),
            None if heard.over_at.is_some() => {}
            None => {
                let stderr = text::decode(&ended.stderr);
                let mut lines: Vec<&str> = stderr.trim().lines().rev().take(5).collect();
                lines.reverse();
                let said = format!("{} {}", ended.stdout.unwrap_or_default(), lines.join(" "));
                heard.fail(kind, &if said.trim().is_empty() { status.to_string() } else { said });
            }
        }
    }
    Ok(heard)
}

/// A JSON file of a host's settings; null if it cannot be read.
pub(crate) fn settings(path: &Path) -> Value {
    lockgate_system::files::read_json(path).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::TroubleKind::{self, *};

    #[test]
    fn the_hosts_errors_are_told_apart() {
        for (message, kind) in [
            ("API Error: Request rejected (429) · slow down", Limit),
            ("exceeded retry limit, last status: 429 Too Many Requests", Limit),
            ("You've hit your usage limit. Try again at 3:05 PM.", Limit),
            ("[API Error: You have exhausted your daily quota on this model.]", Limit),
            ("Not logged in · Please run /login", Account),
            ("Credit balance is too low", Account),
            ("Quota exceeded. Check your plan and billing details.", Account),
            ("Quota exceeded for quota metric 'Requests' and limit 'Requests per minute'", Limit),
            ("unexpected status 401 Unauthorized: no, url: http://127.0.0.1:4290/responses", Account),
            ("Missing environment variable: `OPENAI_API_KEY`.", Account),
            ("API Error: 500 Internal server error", Outage),
            ("stream disconnected before completion", Outage),
            ("API Error: 400 prompt is too long: 429000 tokens", Other),
            ("error: unknown option '--yolo'", Other),
        ] {
            assert_eq!(TroubleKind::of_error(message), kind, "{message}");
        }
    }
}
