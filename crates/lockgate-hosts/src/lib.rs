//! The hosts. Each is one module with one [`Host`], listed in [`ALL`]: it turns its own events into the core's, and the
//! core's replies into its own.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

pub mod agents;
mod call;
pub mod claude;
mod codex;
pub mod conversation;
mod copilot;
mod gemini;
pub mod headless;
mod install;
pub mod kept;
mod memo;
mod patch;
mod splice;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lockgate_core::command;
use lockgate_core::event::{Event, Opening, Reply};
use lockgate_core::id::ConversationId;
use lockgate_core::message::Wording;
use lockgate_core::redacted::Redacted;
use lockgate_system::env;
use lockgate_system::version::Version;
use serde_json::Value;

use lockgate_system::platform;

/// A host that is started from another's shell has the variables of both, and nothing tells which is the inner one.
/// Either way the caller is an agent. Claude Code comes last, as the one that most often starts the others.
pub const ALL: [&dyn Host; 4] = [&codex::Codex, &gemini::Gemini, &copilot::Copilot, &claude::Claude];

/// The critic's name in a host where an agent's may have no colon.
const OWN_CRITIC: &str = "lockgate-reviewer";

pub trait Host: Sync {
    /// As on the command line, and as its own program is called.
    fn name(&self) -> &'static str;

    /// Its oldest version that has all that lockgate uses.
    fn oldest(&self) -> Version;

    /// What `event` means.
    fn read(&self, event: &Value) -> Result<Delivery>;

    /// `reply` as an answer to `event`, or nothing to stay silent. A refusal of a person's command is its answer. A list
    /// is printed one item a line.
    fn write(&self, event: &Value, reply: &Reply<Redacted>) -> Option<Value>;

    /// What a hook prints to show the person `text`, and do nothing else.
    fn notice(&self, text: &str) -> Value {
        serde_json::json!({"systemMessage": text})
    }

    /// Whether it was started in a way in which it shows the person nothing that a hook says.
    fn hides_notices(&self) -> bool {
        false
    }

    /// Whether this process runs in the agent's shell.
    fn shell(&self) -> Option<Shell>;

    /// Whether this hook was started from an agent's shell, and not by the host that a person started.
    fn is_nested(&self) -> bool {
        env::is_marked() || ALL.into_iter().any(|host| host.shell().is_some())
    }

    /// What the agent should do about a command that its shell's sandbox kept from writing.
    fn way_out_of_sandbox(&self) -> Option<&'static str> {
        None
    }

    /// The accepted plan that the conversation with this `transcript` was begun with, if any.
    fn inherited_plan(&self, _transcript: &Path) -> Option<String> {
        None
    }

    /// Why a check that this process runs lacks the person's environment, if it does.
    fn withholds_environment(&self) -> Option<&'static str> {
        None
    }

    /// Prepares the agent's shell, as a conversation starts.
    fn mark_shell(&self) -> Result<()> {
        Ok(())
    }

    /// The folder that the host was started in, where it tells a hook.
    fn project_folder(&self) -> Option<PathBuf> {
        None
    }

    /// The host's process, as a hook sees it.
    fn process(&self) -> Option<u32> {
        platform::parent_program()
    }

    /// How long the conversation with this transcript is.
    fn context_tokens(&self, _transcript: &Path) -> Option<u64> {
        None
    }

    fn agent_homes(&self) -> agents::Homes;

    /// The name and the folder of each installed plugin that may have agents.
    fn plugins(&self) -> Vec<(String, PathBuf)> {
        Vec::new()
    }

    /// Whether it shows lockgate the prompt of every subagent. If not, a builder could write to its critic unseen, so the
    /// host's CLI is the critic.
    fn sees_prompts(&self) -> bool {
        true
    }

    /// Whether the agent hears what a hook adds to a tool call that it lets through.
    fn passes_context_with_tools(&self) -> bool {
        true
    }

    fn wording(&self) -> Wording {
        Wording::TERMINAL
    }

    /// How the names of its vendor's models begin.
    fn model_families(&self) -> &'static [&'static str];

    /// The last message of its CLI on a brief, run headless and read-only.
    fn review(&self, review: &headless::Review) -> Result<String>;

    /// Its CLI as the builder of `lockgate run`.
    fn builder(&self) -> &dyn conversation::Builder;

    /// Its status line, if it has one.
    fn status_line(&self) -> Option<&dyn StatusLine> {
        None
    }

    /// Installs or upgrades lockgate in the host, and says what the person should know.
    fn install(&self) -> Result<String>;

    fn remove(&self) -> Result<String>;

    /// The version of lockgate that is installed in the host, if one is.
    fn installed(&self) -> Option<String>;

    /// Whether it has lockgate's hooks, even if they are switched off.
    fn has_hooks(&self) -> bool {
        self.installed().is_some()
    }
}

/// lockgate's line in a host's status bar. Each method says what the person should know.
pub trait StatusLine {
    /// What to say where the status bar is free.
    fn offer(&self) -> Option<String>;
    fn add(&self) -> Result<String>;
    /// Takes the line out if it is lockgate's own.
    fn remove(&self) -> Result<Option<String>>;
}

pub struct Shell {
    /// The host's id of the conversation, where it tells.
    pub conversation: Option<ConversationId>,
}

/// One event of a host, as lockgate understands it.
#[derive(Debug, Default, PartialEq)]
pub struct Delivery {
    /// The host's own name for it.
    pub name: String,
    pub conversation: ConversationId,
    pub cwd: PathBuf,
    pub transcript: Option<String>,
    /// In order. The paths of an edit are still as the host gave them.
    pub events: Vec<Event>,
    /// What looks like a person's prompt.
    pub prompt: Option<String>,
    /// How the host was started, where it tells.
    pub entrypoint: Option<String>,
    pub command: Option<Typed>,
    /// At a Stop: a hold now could be the start of an endless loop, if lockgate cannot count its holds.
    pub was_held: bool,
}

/// A command of lockgate's that was typed into the conversation.
#[derive(Debug, PartialEq)]
pub struct Typed {
    pub name: String,
    pub arguments: String,
    /// The host shows, as well as it can, that a person typed it.
    pub by_person: bool,
}

impl Delivery {
    /// The fields that every host's events have.
    pub fn of(event: &Value) -> Result<Self> {
        let field = |name: &str| event[name].as_str().map(String::from);
        let needed = |name: &str| field(name).ok_or_else(|| anyhow::anyhow!("the host's event has no `{name}`"));
        let (name, conversation, cwd) =
            (needed("hook_event_name")?, needed("session_id")?.into(), needed("cwd")?.into());
        Ok(Self {
            name,
            conversation,
            cwd,
            transcript: field("transcript_path"),
            was_held: event["stop_hook_active"] == true,
            ..Self::default()
        })
    }

    /// Takes in a prompt of a host that has no commands of lockgate's: there, a command is a prompt of one line.
    pub(crate) fn prompted(&mut self, text: &str) {
        let line = text.trim().strip_prefix("lockgate ").filter(|line| !line.contains('\n')).unwrap_or_default();
        let (name, arguments) = line.trim_start().split_once(' ').unwrap_or((line.trim_start(), ""));
        if command::can_be_typed(name) {
            self.command = Some(Typed { name: name.into(), arguments: arguments.trim().into(), by_person: true });
        } else {
            self.prompt = Some(text.into());
            self.events.push(Event::Prompt { by_person: true });
        }
    }
}

pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.into_iter().find(|host| host.name() == name)
}

/// A string field of an event; empty if there is none.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// The start of a conversation, by the `source` that every host gives it.
fn start(event: &Value) -> Event {
    let how = match event["source"].as_str() {
        Some("resume") => Opening::Resumed,
        Some("clear") => Opening::Cleared,
        Some("compact") => Opening::Compacted,
        _ => Opening::Fresh,
    };
    Event::Start { how }
}

/// The name by which lockgate knows the agent that a host calls `name`.
fn agent_named(name: &str) -> String {
    if name == OWN_CRITIC { lockgate_core::workflow::REVIEWER } else { name }.into()
}

/// A reply with these fields and, under `hookSpecificOutput`, the `specific` ones. Those that are null are left out.
fn answer(event: &Value, mut fields: Value, mut specific: Value) -> Option<Value> {
    let is_left = |fields: &mut Value| {
        fields.as_object_mut().is_some_and(|fields| {
            fields.retain(|_, value| !value.is_null());
            !fields.is_empty()
        })
    };
    if is_left(&mut specific) {
        specific["hookEventName"] = event["hook_event_name"].clone();
        fields["hookSpecificOutput"] = specific;
    }
    is_left(&mut fields).then_some(fields)
}
