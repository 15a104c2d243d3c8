//! What an unmet gate needs. A need is a value: `crate::message` has its words.

use crate::board::Role;
use crate::check::{CheckResult, Exit};
use crate::command::Actor;
use crate::finding::Finding;
use crate::message::proof::Remark;
use crate::parse::Problem;
use crate::parse::statements::Statement;
use crate::parse::tasks::{Format, Task};
use crate::proof::Proof;
use crate::workflow::GateKind;

/// The one next thing that some work needs.
#[derive(Debug, Clone, PartialEq)]
pub enum Need {
    /// A person's word that the run may begin at this later step.
    Confirm {
        step: String,
    },
    Approval {
        step: String,
        documents: Vec<String>,
    },
    /// These documents changed after their approval.
    Reapproval {
        documents: Vec<String>,
    },
    Rework {
        why: String,
    },
    File {
        path: String,
        problem: FileProblem,
    },
    Tasks {
        path: String,
        open: Vec<Task>,
        vanished: Vec<String>,
        total: usize,
        problems: Vec<Problem>,
        format: Format,
    },
    /// These acceptance criteria, in the file of the run's slice, are open.
    Criteria {
        path: String,
        open: Vec<Task>,
    },
    Deferrals {
        deferred: usize,
        /// Ticked with an `unproved` note that was not agreed.
        declared: usize,
        total: usize,
    },
    Trust,
    /// A later release of lockgate, which knows these gates or settings.
    Upgrade {
        unknown: Vec<String>,
    },
    /// Something has yet to run, and the effort did not allow that.
    NotRun(NotRun),
    Check {
        result: Box<CheckResult>,
    },
    Findings(Vec<Finding>),
    Nudges(Vec<Finding>),
    Tests,
    /// This many tasks are ticked, or a fix is claimed, and nothing has changed but the run's own documents.
    NoChange {
        ticked: usize,
    },
    /// The running app has a new fault, or a scenario is not seen working.
    App(Box<crate::app::Visit>),
    /// The file of scenarios at `path` has this mistake.
    Scenarios {
        path: String,
        problem: Problem,
    },
    /// The list is closed, and no task names a scenario. They go into the file at `path`.
    NoScenario {
        path: String,
        has_pages: bool,
        /// Those that are written already.
        written: Vec<String>,
    },
    /// The proof has something that holds.
    Proof(Box<Proof>),
    ProofNudges(Vec<Remark>),
    /// The agent's last message says these things, and the facts say otherwise.
    Correction(Vec<Statement>),
    Spawn(SpawnNeed),
    /// A failing verdict stands. `findings` is what it said.
    Revision {
        findings: String,
        file: Option<String>,
    },
    /// The model of a gate of this kind gave no answer.
    Unanswered {
        gate_kind: GateKind,
        why: String,
    },
    Compaction,
    Command {
        command: String,
        tools: Vec<String>,
        invoked: bool,
    },
    /// The agent's word that the step's work is complete.
    Advance {
        step: String,
        is_approved: bool,
    },
}

/// What is wrong with a document.
#[derive(Debug, Clone, PartialEq)]
pub enum FileProblem {
    Missing,
    Empty,
    /// With the cause, unless it is that every task is optional.
    NoTasks(Option<Problem>),
    Placeholder {
        line: usize,
        text: String,
    },
    /// The slices do not add up, in these ways.
    BrokenPlan(Vec<String>),
    /// Why it cannot be read, as the rest of a sentence that begins with its name.
    Unreadable(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum NotRun {
    Check(String),
    /// The gate of this kind.
    Gate(GateKind),
}

/// A subagent that has to run.
#[derive(Debug, Clone, PartialEq)]
pub struct SpawnNeed {
    pub agent: String,
    pub role: Role,
    /// The run's name.
    pub run: String,
    pub is_pipeline: bool,
    pub is_running: bool,
    /// It has run before: a verdict went stale, or findings are to be dealt with.
    pub is_again: bool,
    /// Why its last result counted for nothing.
    pub last_void: Option<String>,
    /// The host shows lockgate the prompt of every subagent.
    pub sees_prompts: bool,
}

impl Need {
    /// Whether it is said once, and then counts as met.
    pub fn is_a_nudge(&self) -> bool {
        matches!(self, Self::Nudges(_) | Self::ProofNudges(_) | Self::Correction(_))
    }

    /// Who must act.
    pub fn actor(&self) -> Actor {
        match self {
            Self::Confirm { .. }
            | Self::Approval { .. }
            | Self::Reapproval { .. }
            | Self::Deferrals { .. }
            | Self::Trust
            | Self::Upgrade { .. }
            | Self::Unanswered { .. }
            | Self::Compaction => Actor::Person,
            Self::Check { result } if result.exit == Exit::CannotStart => Actor::Person,
            _ => Actor::Agent,
        }
    }
}
