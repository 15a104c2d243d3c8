//! What a scripted model answers. Each host's wire format turns it into that host's own tools.

use std::time::Duration;

use serde_json::Value;

/// One answer of the model.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) actions: Vec<Action>,
    pub(crate) delivery: Delivery,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Say(String),
    Answer(Value),
    Shell(String),
    Write { path: String, content: String },
    Spawn { agent: String, prompt: String, wait: bool },
    Tool { name: String, input: Value },
}

#[derive(Clone, Debug)]
pub(crate) enum Delivery {
    After(Duration),
    OnceShown(String),
    Never,
    Status(u16),
}

impl Reply {
    /// Answers only after this long.
    pub fn after(self, delay: Duration) -> Reply {
        Reply { delivery: Delivery::After(delay), ..self }
    }

    /// Answers only once some request, of any caller, has contained `text`. This orders agents that run side by side.
    pub fn once_shown(self, text: &str) -> Reply {
        Reply { delivery: Delivery::OnceShown(text.into()), ..self }
    }
}

fn all(actions: Vec<Action>) -> Reply {
    Reply { actions, delivery: Delivery::After(Duration::ZERO) }
}

/// Text and no tool call: an attempt to end the turn, or a subagent's report.
pub fn say(text: &str) -> Reply {
    all(vec![Action::Say(text.into())])
}

/// The structured output of a headless call that was given a schema.
pub fn answer(value: Value) -> Reply {
    all(vec![Action::Answer(value)])
}

/// A call of the host's shell tool.
pub fn shell(command: &str) -> Reply {
    all(vec![Action::Shell(command.into())])
}

/// Writes a whole file with the host's own tool. `path` is relative to the project.
pub fn write(path: &str, content: &str) -> Reply {
    all(vec![Action::Write { path: path.into(), content: content.into() }])
}

/// Starts a subagent and waits for it, where the host allows that.
pub fn spawn(agent: &str, prompt: &str) -> Reply {
    all(vec![Action::Spawn { agent: agent.into(), prompt: prompt.into(), wait: true }])
}

/// Starts a subagent and goes on, where the host allows that.
pub fn spawn_in_background(agent: &str, prompt: &str) -> Reply {
    all(vec![Action::Spawn { agent: agent.into(), prompt: prompt.into(), wait: false }])
}

/// A call of any tool, by the host's name for it. In Codex that may be `namespace.name`.
pub fn tool(name: &str, input: Value) -> Reply {
    all(vec![Action::Tool { name: name.into(), input }])
}

/// Several calls in one message.
pub fn together(replies: impl IntoIterator<Item = Reply>) -> Reply {
    all(replies.into_iter().flat_map(|reply| reply.actions).collect())
}

/// No answer, ever: for killing a host in mid-turn, or for a deadline.
pub fn hang() -> Reply {
    Reply { actions: Vec::new(), delivery: Delivery::Never }
}

/// An HTTP error. Hosts give up on 400 and retry most others.
pub fn refuse(status: u16) -> Reply {
    Reply { actions: Vec::new(), delivery: Delivery::Status(status) }
}
