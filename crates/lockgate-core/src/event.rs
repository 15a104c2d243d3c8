//! What a host tells lockgate, and what lockgate answers, in words that no host owns.

use crate::board::Report;
use crate::id::WorktreeId;
use crate::id::{CallId, SubagentId};
use crate::message::Wording;
use crate::redacted::Redacted;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Start {
        how: Opening,
    },
    /// The host is about to compact the conversation.
    Compacting,
    End {
        reason: String,
        cleared: bool,
    },
    /// The agent is woken: by what looks like a person's prompt, or else by a notification.
    Prompt {
        by_person: bool,
    },
    /// A slash command or a skill that is not lockgate's was run, with no tool call of its own.
    Invoked {
        command: String,
    },
    /// A tool is about to run. `name` is the host's own name for it.
    Tool {
        name: String,
        from_subagent: bool,
        tool: Tool,
    },
    /// A command, or another tool that may write anything, has ended.
    ToolEnded {
        tool: Tool,
    },
    /// A tool has made this worktree, and may have written to it as well.
    WorktreeMade,
    /// A subagent sends its result through the host's tool for that.
    HandedBack {
        agent_id: SubagentId,
        message: String,
    },
    /// A person accepted this plan in the host's own dialog.
    PlanAccepted {
        plan: String,
    },
    /// The spawn `call` made this subagent.
    Launched {
        call: CallId,
        agent_id: SubagentId,
    },
    SpawnFailed {
        call: CallId,
    },
    /// A subagent is about to end.
    Finished {
        report: Report,
    },
    /// The main agent is about to read a subagent's result.
    Returned,
    /// The agent is about to end its turn.
    Stop {
        plan_mode: bool,
        subagents_running: bool,
        /// The ids of the other background jobs and the wake-ups for which the host will resume the turn.
        jobs: Vec<String>,
        /// The agent's last message, where the host gives it.
        last_words: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Fresh,
    Resumed,
    Cleared,
    Compacted,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Tool {
    /// It only reads or asks.
    Read,
    /// It writes these paths, relative to the worktree. Those outside it are left out.
    Edit {
        paths: Vec<String>,
    },
    Shell {
        line: String,
    },
    Spawn {
        call: CallId,
        agent: String,
        prompt: String,
        /// The host hides the prompt, and `prompt` has only its scope.
        is_sealed: bool,
    },
    /// It sends a message to a subagent.
    Message {
        to: SubagentId,
    },
    Skill {
        name: String,
    },
    LeavePlan {
        plan: String,
    },
    /// It may write anything.
    Other,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply<Text = String> {
    /// Deny the tool call, or hold the turn or the subagent, and tell the agent this.
    pub refusal: Option<Text>,
    /// The tool call is lockgate's own, and needs no permission dialog.
    pub permit: bool,
    /// Context for the agent.
    pub to_agent: Option<Text>,
    /// A message for the person alone.
    pub to_person: Option<Text>,
    pub brief: Option<Brief>,
}

/// What a spawn is to be made with, in place of what the agent asked for.
#[derive(Debug, Clone, PartialEq)]
pub struct Brief {
    pub prompt: String,
    pub model: Model,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Model {
    AsAsked,
    /// Any capable one but the builder's.
    Another,
    Named(String),
}

/// A change to files, made once the entries that go with it are in the ledger.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// Write a critic's last message to `path`. `key` is the same for the same review.
    Review {
        path: String,
        run: String,
        by: String,
        key: String,
        message: String,
    },
    /// Mirror the `status:` line of a task list.
    Status {
        path: String,
        status: &'static str,
    },
    /// Write a run's document, unless the file is there.
    Create {
        path: String,
        text: String,
    },
    /// The person's prompts so far have been acted on, so they are no part of the next request.
    RequestMet,
    MarkSliceDone {
        path: String,
    },
    /// Copy these files from another worktree, where this one does not have them.
    Bring {
        from: WorktreeId,
        patterns: Vec<String>,
    },
}

impl Reply {
    pub fn refuse(reason: String) -> Self {
        Self { refusal: Some(reason), ..Self::default() }
    }

    /// The reply as it may leave lockgate.
    pub fn for_host(self, wording: Wording) -> Reply<Redacted> {
        let shown = |text: Option<String>| text.map(|text| Redacted::new(wording.spell(&text)));
        let Self { refusal, permit, to_agent, to_person, brief } = self;
        Reply { refusal: shown(refusal), permit, to_agent: shown(to_agent), to_person: shown(to_person), brief }
    }

    /// Adds a line or a paragraph to what the person is told.
    pub fn tell_person(&mut self, text: impl AsRef<str>) {
        append(&mut self.to_person, text.as_ref());
    }

    /// Adds a line or a paragraph to the agent's context.
    /// Adds the reply to a later part of the same event, which has the last word on a refusal.
    pub fn join(&mut self, later: Self) {
        self.tell_agent(later.to_agent.unwrap_or_default());
        self.tell_person(later.to_person.unwrap_or_default());
        self.refusal = later.refusal;
        self.permit = later.permit;
        self.brief = later.brief.or(self.brief.take());
    }

    pub fn tell_agent(&mut self, text: impl AsRef<str>) {
        append(&mut self.to_agent, text.as_ref());
    }
}

fn append(all: &mut Option<String>, more: &str) {
    if !more.is_empty() {
        *all = Some(all.take().map_or_else(|| more.to_owned(), |text| format!("{text}\n{more}")));
    }
}
