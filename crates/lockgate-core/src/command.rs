//! Who may give each command, and how. The command line, the hooks and the hosts' permission rules all read this table.

use serde::Serialize;

/// Who acts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    Agent,
    Person,
}

/// Who may give a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Who {
    Person,
    /// The host, as a hook.
    Host,
    /// The agent too, if the host's own permissions let it.
    Anyone,
    /// The agent too, with no permission dialog. It runs nothing that a person has not trusted, and writes no file of
    /// the agent's choice.
    AnyoneUnasked,
}

/// What a command does when it is typed into a conversation. The plugin has a skill for each that can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typed {
    /// It cannot be typed by this name.
    No,
    /// The hook answers it, with no model call.
    Answered,
    /// The agent may go on after it.
    BeginsTurn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Command {
    /// A command's name; or its name and more words, for a use of it that has a rule of its own.
    pub words: &'static str,
    pub who: Who,
    pub typed: Typed,
}

const fn row(words: &'static str, who: Who, typed: Typed) -> Command {
    Command { words, who, typed }
}

pub const COMMANDS: &[Command] = &[
    row("approve", Who::Person, Typed::BeginsTurn),
    row("complete", Who::Person, Typed::BeginsTurn),
    row("reject", Who::Person, Typed::BeginsTurn),
    row("waive", Who::Person, Typed::BeginsTurn),
    row("review", Who::Person, Typed::BeginsTurn),
    row("init", Who::Person, Typed::Answered),
    row("trust", Who::Person, Typed::Answered),
    row("abandon", Who::Person, Typed::Answered),
    row("park", Who::Person, Typed::Answered),
    row("pace", Who::Person, Typed::Answered),
    row("pause", Who::Person, Typed::Answered),
    row("unpause", Who::Person, Typed::Answered),
    row("unblock", Who::Person, Typed::Answered),
    row("recover", Who::Person, Typed::Answered),
    row("import", Who::Person, Typed::Answered),
    row("setup", Who::Person, Typed::No),
    row("run", Who::Person, Typed::No),
    row("gates off", Who::Person, Typed::No),
    row("rules confirm", Who::Person, Typed::No),
    row("rules undo", Who::Person, Typed::No),
    row("rules keep", Who::Person, Typed::No),
    row("rules scope", Who::Person, Typed::No),
    row("rules reword", Who::Person, Typed::No),
    row("rules drop", Who::Person, Typed::No),
    row("rules merge", Who::Person, Typed::No),
    row("export --otlp URL", Who::Person, Typed::No),
    row("report --output FILE", Who::Person, Typed::No),
    row("man --into FOLDER", Who::Person, Typed::No),
    row("next", Who::AnyoneUnasked, Typed::BeginsTurn),
    row("resume", Who::AnyoneUnasked, Typed::BeginsTurn),
    row("advance", Who::AnyoneUnasked, Typed::BeginsTurn),
    row("status", Who::AnyoneUnasked, Typed::Answered),
    row("check", Who::AnyoneUnasked, Typed::Answered),
    row("log", Who::AnyoneUnasked, Typed::Answered),
    row("doctor", Who::AnyoneUnasked, Typed::Answered),
    row("rules", Who::AnyoneUnasked, Typed::Answered),
    row("agents", Who::AnyoneUnasked, Typed::Answered),
    row("learn", Who::AnyoneUnasked, Typed::Answered),
    row("bootstrap", Who::AnyoneUnasked, Typed::Answered),
    row("start", Who::AnyoneUnasked, Typed::No),
    row("blocked", Who::AnyoneUnasked, Typed::No),
    row("verdict", Who::AnyoneUnasked, Typed::No),
    row("checkpoint", Who::AnyoneUnasked, Typed::No),
    row("handover", Who::AnyoneUnasked, Typed::No),
    row("guide", Who::AnyoneUnasked, Typed::No),
    row("tasks", Who::AnyoneUnasked, Typed::No),
    row("lint-spec", Who::AnyoneUnasked, Typed::No),
    row("workflow", Who::AnyoneUnasked, Typed::No),
    row("project", Who::Anyone, Typed::BeginsTurn),
    row("gates", Who::Anyone, Typed::Answered),
    row("report", Who::Anyone, Typed::Answered),
    row("demo", Who::Anyone, Typed::No),
    row("prove", Who::Anyone, Typed::No),
    row("try", Who::Anyone, Typed::No),
    row("verify", Who::Anyone, Typed::No),
    row("watch", Who::Anyone, Typed::No),
    row("export", Who::Anyone, Typed::No),
    row("statusline", Who::Anyone, Typed::No),
    row("mcp", Who::Anyone, Typed::No),
    row("completions", Who::Anyone, Typed::No),
    row("man", Who::Anyone, Typed::No),
    row("hook", Who::Host, Typed::No),
];

/// The row of exactly these words.
pub fn named(words: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.words == words)
}

/// Whether `actor` may give the command of these `words`.
pub fn may_give(actor: Actor, words: &str) -> bool {
    actor == Actor::Person || named(words).is_none_or(|command| command.who != Who::Person)
}

/// Whether the hook answers a command of this name.
pub fn can_be_typed(name: &str) -> bool {
    named(name).is_some_and(|command| command.typed != Typed::No)
}

/// The names of the commands for which a host should show no permission dialog.
pub fn unasked() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().filter(|command| command.who == Who::AnyoneUnasked).map(|command| command.words)
}
