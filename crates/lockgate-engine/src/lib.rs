//! What lockgate does with a judgement. A host's event or a command comes in; ledger entries and a reply go out. This is
//! the only maker of entries, and it does no I/O. `stop` decides whether a turn is held.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

mod accepted_plan;
mod agent_commands;
mod approve;
mod attribution;
mod conversation;
mod edits;
mod gates;
mod locate;
mod mended;
mod owed;
mod owner;
mod pace;
mod person_commands;
mod pipeline;
mod plan;
mod progress;
mod push;
mod reject;
mod report;
mod request;
mod selection;
mod shell;
mod slices;
mod spawn;
mod start;
mod stop;
mod tool;
mod unattended;
mod unverified;
pub mod view;
mod words;

use jiff::Timestamp;
use lockgate_core::id::{ConversationId, RunId, WorktreeId};

pub use self::owed::OwedView;
pub use self::shell::permits_itself;
pub use self::slices::{Plan, SliceProgress};
pub use self::start::Request;
pub use self::unattended::Reached;
use lockgate_core::board::{Board, Lane, Turn};
use lockgate_core::command::Actor;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::event::{Effect, Event, Reply};
use lockgate_core::facts::{Facts, Result};
use lockgate_core::run::Run;

/// Where, when and for whom a decision is made.
#[derive(Debug, Clone)]
pub struct Scene {
    pub now: Timestamp,
    pub worktree: WorktreeId,
    /// The conversation. A terminal has none.
    pub conversation: Option<ConversationId>,
    pub actor: Actor,
}

/// One decision in the making. The board and the turn already reflect the records made so far.
pub struct Engine<'a> {
    pub board: Board,
    pub turn: Turn,
    pub records: Vec<Record>,
    pub effects: Vec<Effect>,
    pub(crate) scene: &'a Scene,
    pub(crate) facts: &'a dyn Facts,
    /// When this decision began to run checks, which may write files on the conversation's behalf.
    pub(crate) checking_since: Option<i64>,
}

/// What a command answers.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Said {
    /// For whoever gave the command.
    pub text: String,
    /// What the agent is to do now, if anything.
    pub to_agent: Option<String>,
}

impl From<String> for Said {
    fn from(text: String) -> Self {
        Self { text, to_agent: None }
    }
}

impl<'a> Engine<'a> {
    pub fn new(board: Board, turn: Turn, scene: &'a Scene, facts: &'a dyn Facts) -> Self {
        Self { board, turn, records: Vec::new(), effects: Vec::new(), scene, facts, checking_since: None }
    }

    /// Answers one event of a host.
    pub fn handle(&mut self, event: &Event) -> Result<Reply> {
        if let Event::Start { how } = event {
            return self.on_start(*how);
        }
        if !matches!(event, Event::End { .. }) {
            self.open_episode();
        }
        let mut reply = self.take_up_inherited_plan(event)?;
        reply.join(self.handle_in_episode(event)?);
        Ok(reply)
    }

    fn handle_in_episode(&mut self, event: &Event) -> Result<Reply> {
        match event {
            Event::Start { .. } | Event::Compacting => {}
            Event::End { reason, cleared } => self.close_episode(reason, *cleared),
            Event::Prompt { by_person } => return self.on_prompt(*by_person),
            Event::Invoked { command } => self.note_invoked(command),
            Event::Tool { name, from_subagent, tool } => return self.on_tool(name, *from_subagent, tool),
            Event::PlanAccepted { plan } => return self.on_plan_accepted(plan),
            Event::Launched { call, agent_id } => return self.on_launched(call, agent_id),
            Event::SpawnFailed { call } => self.on_spawn_failed(call),
            Event::Finished { report } => return self.on_finished(report),
            Event::Returned => return self.on_returned(),
            Event::ToolEnded { tool } => self.on_tool_ended(tool),
            Event::WorktreeMade => self.on_worktree_made()?,
            Event::HandedBack { agent_id, message } => self.on_handed_back(agent_id, message),
            Event::Stop { plan_mode, subagents_running, jobs, last_words } => {
                return self.on_stop(*plan_mode, *subagents_running, jobs, last_words);
            }
        }
        Ok(Reply::default())
    }

    /// Adds an entry that belongs to no run.
    pub fn note(&mut self, entry: Entry) {
        self.add(self.scene.conversation.clone(), None, entry);
    }

    /// Adds an entry for another conversation than the one at hand.
    pub fn note_for(&mut self, conversation: &ConversationId, entry: Entry) {
        self.add(Some(conversation.clone()), None, entry);
    }

    pub(crate) fn record(&mut self, run: RunId, entry: Entry) {
        self.add(self.scene.conversation.clone(), Some(run), entry);
    }

    /// Adds an entry to `run`, or else to the quick lane.
    pub(crate) fn record_in(&mut self, run: Option<&Run>, entry: Entry) {
        self.add(self.scene.conversation.clone(), run.map(|run| run.id), entry);
    }

    fn add(&mut self, conversation: Option<ConversationId>, run: Option<RunId>, entry: Entry) {
        let record = Record {
            at: self.scene.now,
            worktree: self.scene.worktree.clone(),
            conversation,
            run,
            entry: entry.redacted(),
        };
        self.board.apply(&record);
        self.records.push(record);
    }

    /// An open run as it now stands.
    pub(crate) fn run(&self, id: RunId) -> Run {
        self.board.run(id).expect("only an open run is asked for").clone()
    }

    pub(crate) fn lane(&self) -> Lane {
        self.board.lanes.get(&self.scene.worktree).cloned().unwrap_or_default()
    }

    pub(crate) fn change_lane(&mut self, change: impl FnOnce(&mut Lane)) {
        /// How many waived failures and told findings are remembered.
        const KEPT: usize = 500;
        let mut lane = self.lane();
        change(&mut lane);
        for list in [&mut lane.waived, &mut lane.told_findings] {
            list.drain(..list.len().saturating_sub(KEPT));
        }
        if lane != self.lane() {
            self.note(Entry::Lane { lane });
        }
    }

    /// Has the person hear `notice` at the next Stop.
    pub(crate) fn tell_once(&mut self, notice: String) {
        if !self.turn.notices.contains(&notice) {
            self.turn.notices.push(notice);
        }
    }

    pub fn is_paused(&self) -> bool {
        self.board.paused || self.facts.paused_everywhere()
    }
}

/// Whether the command or agent that the host calls `actual` is the one that a workflow calls `wanted`. A plugin's is
/// `plugin:name`, and may be wanted by its name alone.
pub(crate) fn is_named(actual: &str, wanted: &str) -> bool {
    let actual = actual.trim_start_matches('/');
    actual == wanted || actual.rsplit_once(':').is_some_and(|(_, name)| name == wanted)
}
