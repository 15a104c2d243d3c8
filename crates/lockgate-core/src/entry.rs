//! What the ledger holds. This is a stored format: add to it, and never rename or remove.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::board::{Episode, Lane, PlanReview, Report, Spawn};
use crate::check::CheckResult;
use crate::id::{CallId, ConversationId, RunId, SubagentId, TreeId, WorktreeId};
use crate::owed::{Debtor, Owed};
use crate::proof::Proved;
use crate::redacted::Redacted;
use crate::run::{Deferred, Evidence, Kept, Pinned, Rejection, ScanState, Start, State, Waiver, Words};

/// An entry, with when, where and for whom it was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    pub worktree: WorktreeId,
    #[serde(rename = "session")]
    pub conversation: Option<ConversationId>,
    pub run: Option<RunId>,
    pub entry: Entry,
}

/// One thing that happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum_discriminants(name(EntryKind), derive(strum::IntoStaticStr), strum(serialize_all = "snake_case"))]
pub enum Entry {
    /// A person trusted this content of a config or workflow file.
    Trusted {
        path: String,
        text: String,
    },
    /// A person paused lockgate, or ended the pause.
    Paused {
        paused: bool,
    },
    /// Pipelines were switched on or off.
    Pipelines {
        on: bool,
    },
    /// A missing optional tool was offered.
    Offered {
        tool: String,
    },

    EpisodeOpened {
        episode: Episode,
    },
    EpisodeClosed {
        reason: String,
        cleared: bool,
    },
    Checkpoint {
        branch: Option<String>,
        markdown: String,
    },
    Handover {
        branch: Option<String>,
        markdown: String,
    },

    CheckRan {
        result: Box<CheckResult>,
    },
    /// The end of a turn was refused. `cause` is a gate's kind, `violation` or `guide`.
    Held {
        cause: String,
        what: String,
        /// The name of the check that failed, if one did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        check: Option<String>,
        /// It only passed the agent on to the next step or subagent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        hand_off: bool,
    },
    /// Unfinished work was let through, and the person was told.
    NotDone {
        what: String,
    },
    /// A tool call was refused.
    Denied {
        what: String,
    },
    /// What the quick lane remembers in this worktree.
    Lane {
        lane: Lane,
    },

    /// A conversation may have changed files that no check has passed on.
    Owed {
        owed: Owed,
    },
    /// The checks passed on that work, it was undone, or a person waived it.
    Settled {
        debtor: Debtor,
    },
    Spawned {
        spawn: Spawn,
    },
    /// The host named the subagent that a spawn made.
    Launched {
        call: CallId,
        agent_id: SubagentId,
    },
    /// A subagent ended before the host said which spawn made it.
    Reported {
        report: Report,
    },
    /// The conversation stopped with no subagent running, so its open spawns may be made again.
    SpawnsLost,
    SpawnEnded {
        call: CallId,
    },
    Plan {
        plan: Option<PlanReview>,
    },

    Started {
        start: Box<Start>,
    },
    /// The record's conversation now owns the run.
    Taken,
    Parked,
    Moved {
        branch: Option<String>,
    },
    /// The run goes on in the record's worktree: its own is gone, or its conversation has moved.
    Relocated,
    /// The run's change is measured from this tree from now on.
    Rebased {
        base: TreeId,
    },
    State {
        state: State,
        why: String,
    },
    /// A person confirmed the step that the run begins at.
    Confirmed,
    /// The run reached `step`. `tree` is the tree at that moment, where the step limits edits.
    Reached {
        step: usize,
        tree: Option<TreeId>,
        note: Option<String>,
    },
    Skipped {
        step: usize,
        why: String,
        by_person: bool,
    },
    SentBack {
        step: usize,
        tree: Option<TreeId>,
    },
    Rejected {
        rejection: Rejection,
    },
    /// A person's own words about the run.
    Said {
        words: Words,
    },
    /// The run goes at one task a turn, with this many closed so far; or, with none, at full pace.
    Paced {
        closed: Option<usize>,
    },
    /// The paths that the run changed, as it ends.
    Changed {
        paths: Vec<String>,
    },
    /// A person opened a finished run again.
    Reopened {
        kept: Box<Kept>,
    },
    /// The agent was given the guide of `step`.
    Guided {
        step: usize,
    },
    Evidence {
        evidence: Evidence,
    },
    /// A person approved these documents, by path.
    Approved {
        step: usize,
        documents: BTreeMap<String, String>,
    },
    Pinned {
        pinned: Pinned,
    },
    Waived {
        waiver: Waiver,
    },
    Scanned {
        scan: ScanState,
    },
    Proved {
        proved: Box<Proved>,
    },
    Visited {
        visited: Box<crate::app::Visited>,
    },
    /// The agent was given the proof's nudges that have these keys.
    ProofNudged {
        keys: Vec<String>,
    },
    /// The source agent's result. `maker` is the host's id of that subagent.
    Artifact {
        text: String,
        maker: SubagentId,
    },
    /// What a fixer or a transformer did to it.
    Reworked {
        agent: String,
        text: String,
    },
    /// The slash command of a `command` gate was run.
    Invoked,
    /// What `lockgate run` did.
    Unattended {
        happened: crate::unattended::Happened,
    },
    Ended {
        state: State,
        summary: String,
        /// The tasks that a run which is done has left undone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deferred: Option<Vec<Deferred>>,
    },
    /// What a later release wrote. It is kept as it is, and skipped.
    #[serde(untagged)]
    Unknown(Unknown),
}

/// An entry that this release cannot read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    pub kind: String,
    #[serde(flatten)]
    fields: serde_json::Map<String, serde_json::Value>,
}

impl Entry {
    /// The end of a run that is not done.
    pub fn ended_unfinished(state: State, why: &str) -> Self {
        Self::Ended { state, summary: why.into(), deferred: None }
    }

    /// The entry as it may be stored. Copies of the user's own files stay exact, since they are compared with those files.
    pub fn redacted(self) -> Self {
        if matches!(
            self,
            Self::Trusted { .. }
                | Self::Approved { .. }
                | Self::Pinned { .. }
                | Self::Reopened { .. }
                | Self::Unknown(_)
        ) {
            return self;
        }
        let mut value = serde_json::json!(self);
        if Redacted::strings_in(&mut value) { serde_json::from_value(value).unwrap_or(self) } else { self }
    }
}
