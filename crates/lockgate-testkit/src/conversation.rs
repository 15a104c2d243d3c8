//! Turns with a host, each in a headless process that resumes the one before.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::model::{list, string};
use crate::process::{Child, DEADLINE};
use crate::{Caller, Host, Output, Reply, Request, Sandbox, ToolResult, Tui};

/// One conversation with one host.
pub struct Conversation<'a> {
    sandbox: &'a Sandbox,
    host: Host,
    folder: PathBuf,
    mode: Option<String>,
    arguments: Vec<String>,
    id: Option<String>,
}

impl<'a> Conversation<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox, host: Host) -> Self {
        Conversation { sandbox, host, folder: sandbox.project(), mode: None, arguments: Vec::new(), id: None }
    }

    /// In the host's own words: `acceptEdits` or `plan` for Claude Code, `read-only` for Codex, `yolo` for Gemini CLI,
    /// `autopilot` for Copilot CLI. It may be changed between turns.
    pub fn permission_mode(mut self, mode: &str) -> Self {
        self.mode = Some(mode.into());
        self
    }

    /// Tools that need no dialog, such as `Bash,Skill`. Not for Codex or Copilot CLI.
    pub fn allow_tools(self, tools: &str) -> Self {
        self.args(&[&format!("--allowed-tools={tools}")])
    }

    /// More arguments for the host, such as `--plugin-dir`.
    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|&argument| argument.into()));
        self
    }

    /// Starts the host in another folder than the project's root.
    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = self.sandbox.project().join(folder.into());
        self
    }

    /// The host's session id, known after the first turn.
    #[track_caller]
    pub fn id(&self) -> &str {
        self.id.as_deref().expect("no turn has been taken")
    }

    /// The person types `prompt` and the main agent answers with `replies`. Panics if the host fails.
    #[track_caller]
    pub fn turn(&mut self, prompt: &str, replies: impl IntoIterator<Item = Reply>) -> Turn {
        let turn = self.start(prompt, replies).finish();
        assert_eq!(turn.output.code, Some(0), "{turn}\n{}", turn.output.stdout);
        turn
    }

    /// Begins a turn and does not wait for it.
    pub fn start(&mut self, prompt: &str, replies: impl IntoIterator<Item = Reply>) -> Running<'_, 'a> {
        let first_request = self.sandbox.model().begin_turn(replies);
        let child = Child::start(&mut self.command(true), prompt);
        Running { conversation: self, child, first_request }
    }

    /// Opens this conversation in the host's TUI. Claude Code's is ready for typing when this returns.
    pub fn tui(&self) -> Tui<'a> {
        let tui = Tui::open(self.sandbox, &self.command(false));
        if self.host == Host::Claude {
            tui.wait_for("❯");
        }
        tui
    }

    /// Takes a turn of Claude Code or Codex with no TUI, as a person does who watches it in a terminal.
    pub fn print_in_a_terminal(&self, prompt: &str, replies: impl IntoIterator<Item = Reply>) -> Tui<'a> {
        self.sandbox.model().begin_turn(replies);
        let mut command = self.sandbox.command(self.host.name());
        command.current_dir(&self.folder).args([if self.host == Host::Codex { "exec" } else { "-p" }, prompt]);
        Tui::open(self.sandbox, command.args(&self.arguments))
    }

    fn command(&self, headless: bool) -> Command {
        let (to_headless, mode_flag, default_mode, resume): (&[&str], _, _, _) = match self.host {
            Host::Claude => (&["-p", "--output-format=stream-json", "--verbose"], "--permission-mode", "default", "-r"),
            Host::Codex => (&["exec", "--json"], "--sandbox", "workspace-write", "resume"),
            Host::Gemini => (&["--output-format=stream-json"], "--approval-mode", "default", "-r"),
            Host::Copilot => (&["--output-format=json"], "--mode", "interactive", "--resume"),
        };
        let mut command = self.sandbox.command(self.host.name());
        command.current_dir(&self.folder).args(if headless { to_headless } else { &[] });
        command.args([mode_flag, self.mode.as_deref().unwrap_or(default_mode)]).args(&self.arguments);
        if let Some(id) = &self.id {
            command.args([resume, id]);
        }
        if headless && self.host == Host::Codex {
            command.arg("-");
        }
        command
    }
}

/// A turn under way. Dropping it kills the host.
pub struct Running<'c, 'a> {
    conversation: &'c mut Conversation<'a>,
    child: Child,
    first_request: usize,
}

impl Running<'_, '_> {
    /// The host's process id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Ends the host with SIGKILL, so that no hook runs.
    pub fn kill(mut self) -> Turn {
        self.child.kill();
        self.finish()
    }

    /// Waits for the host, however it ends.
    #[track_caller]
    pub fn finish(self) -> Turn {
        let output = self.child.finish(DEADLINE);
        let model = self.conversation.sandbox.model();
        let requests = model.requests_from(self.first_request);
        let of_main = requests.iter().filter(|request| request.caller == Caller::Main);
        let results = of_main.flat_map(|request| request.results.clone()).collect();
        let notes = output.stderr.lines().filter_map(|line| line.strip_prefix("Hook system message: "));
        let (mut seen, mut denials): (Vec<String>, Vec<String>) = (notes.map(Into::into).collect(), Vec::new());
        let events: Vec<Value> = output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for event in &events {
            if let Some(id) = ["session_id", "thread_id", "sessionId"].iter().find_map(|name| event[name].as_str()) {
                self.conversation.id = Some(id.into());
            }
            match (event["type"].as_str(), event["subtype"].as_str()) {
                (Some("system"), Some("informational")) => seen.push(string(&event["content"])),
                (Some("system"), Some("hook_response")) => {
                    let reply: Value = serde_json::from_str(&string(&event["stdout"])).unwrap_or_default();
                    seen.extend(reply["systemMessage"].as_str().map(Into::into));
                }
                (Some("result"), _) => {
                    denials
                        .extend(list(&event["permission_denials"]).iter().map(|denial| string(&denial["tool_name"])));
                }
                (Some("error"), _) => seen.push(string(&event["message"])),
                // Copilot CLI gives a hook's answer to a prompt as a message for which no model was asked.
                (Some("assistant.message"), _) if event["data"]["apiCallId"].is_null() => {
                    seen.push(string(&event["data"]["content"]));
                }
                _ => {}
            }
        }
        Turn { seen, results, denials, requests, unused: model.unused(), events, output }
    }
}

/// What happened in one turn. `{turn}` prints it as a dialogue.
pub struct Turn {
    /// What hooks told the person, as the host worded it. `codex exec` shows none of it, and Copilot CLI only the
    /// answers to commands: use the TUI.
    pub seen: Vec<String>,
    /// The results of the main agent's tool calls, in order.
    pub results: Vec<ToolResult>,
    /// The tools that Claude Code did not allow, by name: for want of a dialog, or on a hook's word.
    pub denials: Vec<String>,
    /// Every request of this turn, whoever made it.
    pub requests: Vec<Request>,
    /// How many of the main agent's replies were never asked for.
    pub unused: usize,
    /// The host's JSON output.
    pub events: Vec<Value>,
    pub output: Output,
}

impl Turn {
    pub fn person_saw(&self, text: &str) -> bool {
        self.seen.iter().any(|message| message.contains(text))
    }

    /// Whether the main agent was newly shown `text` in this turn.
    pub fn model_saw(&self, text: &str) -> bool {
        self.times_model_saw(text) > 0
    }

    /// In how many of its requests. With a hold's words, this counts the holds.
    pub fn times_model_saw(&self, text: &str) -> usize {
        self.requests_of(Caller::Main).iter().filter(|request| request.latest.contains(text)).count()
    }

    pub fn requests_of(&self, caller: Caller) -> Vec<&Request> {
        self.requests.iter().filter(|request| request.caller == caller).collect()
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TAIL: usize = 2000;
        for request in &self.requests {
            let latest = &request.latest;
            let start = latest.floor_char_boundary(latest.len().saturating_sub(TAIL));
            writeln!(
                f,
                "=== {:?} was shown\n{}{}",
                request.caller,
                if start > 0 { "…" } else { "" },
                &latest[start..]
            )?;
        }
        writeln!(f, "=== the person saw\n{}", self.seen.join("\n"))?;
        writeln!(f, "=== denied {:?}, {} replies unused, exit {:?}", self.denials, self.unused, self.output.code)?;
        write!(f, "{}", self.output.stderr)
    }
}
