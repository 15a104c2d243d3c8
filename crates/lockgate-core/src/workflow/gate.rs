//! The kinds of gate, as a workflow writes them. `crate::gate` judges them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants, EnumString, IntoStaticStr};

use super::REVIEWER;

/// What a verdict is about. It is stale once that changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Binds {
    /// The code in the worktree.
    #[default]
    Tree,
    /// The last message of the run's first `agent` gate.
    Artifact,
}

/// One condition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[strum_discriminants(name(GateKind), derive(Display, EnumString, IntoStaticStr), strum(serialize_all = "kebab-case"))]
pub enum Gate {
    /// A file is there, is not empty and has no placeholder left. `{tasks}` must have a task.
    File {
        /// A path, or a pattern that at least one file must match.
        path: String,
        /// Headings that it should have. A missing one only warns.
        #[serde(default)]
        headings: Vec<String>,
    },
    /// Slice files have no missing dependency and no cycle.
    Slices {
        /// A pattern.
        path: String,
    },
    /// Every task is closed.
    Tasks {},
    /// The checks pass.
    Checks {
        /// Leave out those with `when = "done"`.
        #[serde(default)]
        fast: bool,
    },
    /// The scan finds no shortcut.
    Scan {},
    /// The app starts, has no new fault, and is seen working. A run has this gate only where there is an `[app]`.
    App {},
    /// The run added or changed a test.
    Tests {},
    /// Each ticked task names a test that fails when the change is taken out, and some test notices each new function.
    Proof {
        /// There is no task list, and one test must notice the whole change.
        #[serde(default)]
        fix: bool,
    },
    /// A subagent gives a passing verdict.
    Review {
        /// Its name.
        #[serde(default = "reviewer")]
        agent: String,
        /// How many failing verdicts may be revised. One more fails the run.
        #[serde(default = "three")]
        rounds: u32,
        /// The agent that mends the findings. Default: whoever did the work.
        #[serde(default)]
        fixer: Option<String>,
        /// What it judges.
        #[serde(default)]
        binds: Binds,
    },
    /// A person approves.
    Approval {
        /// Paths or patterns. An edit to one of them afterwards needs approval again.
        #[serde(default)]
        documents: Vec<String>,
    },
    /// A subagent has run.
    Agent {
        /// Its name.
        agent: String,
    },
    /// A headless model answers yes.
    Judge {
        /// What it is asked.
        question: String,
        /// How many times a no may be revised.
        #[serde(default = "three")]
        rounds: u32,
        /// What it judges.
        #[serde(default)]
        binds: Binds,
    },
    /// The conversation was compacted or cleared, or is still short.
    Compact {},
    /// The agent ran a slash command and reported a pass.
    Command {
        /// Its name, without the slash.
        command: String,
        /// The only tools that may be used meanwhile, beside reading. Default: all.
        #[serde(default)]
        tools: Vec<String>,
        /// How many times a `revise` may be revised.
        #[serde(default = "three")]
        rounds: u32,
    },
    /// A gate of a later release, by its kind. It is never met.
    #[schemars(skip)]
    Unknown { name: String },
}

fn reviewer() -> String {
    REVIEWER.into()
}

pub(super) fn three() -> u32 {
    3
}

/// A gate's place in its workflow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GateId {
    pub step: usize,
    pub index: usize,
}

impl GateKind {
    /// As a workflow writes it. That is also its name in `waive`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Serialize for GateKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for GateKind {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(String::deserialize(deserializer)?.parse().unwrap_or(Self::Unknown))
    }
}

impl Gate {
    pub fn kind(&self) -> GateKind {
        self.into()
    }

    /// Whether it is too slow to ask of work whose checks fail.
    pub fn needs_passing_checks(&self) -> bool {
        matches!(self, Self::App {} | Self::Proof { .. })
    }

    /// Its turn among the gates that must still be met on the final tree, if it is one of them.
    pub fn final_rank(&self) -> Option<u8> {
        match self {
            Self::Tasks {} => Some(0),
            Self::Checks { .. } => Some(1),
            Self::Scan {} => Some(2),
            Self::App {} => Some(3),
            Self::Proof { .. } => Some(4),
            Self::Review { binds: Binds::Tree, .. } => Some(5),
            // It may be one of them, and was perhaps met on an earlier tree.
            Self::Unknown { .. } => Some(6),
            _ => None,
        }
    }

    /// Whether judging it takes a look at the whole worktree, and so a process.
    pub fn reads_the_tree(&self) -> bool {
        match self {
            Self::Checks { .. } | Self::Scan {} | Self::App {} | Self::Tests {} | Self::Proof { .. } => true,
            Self::Review { binds, .. } | Self::Judge { binds, .. } => *binds == Binds::Tree,
            Self::File { .. }
            | Self::Slices { .. }
            | Self::Tasks {}
            | Self::Approval { .. }
            | Self::Agent { .. }
            | Self::Compact {}
            | Self::Command { .. }
            | Self::Unknown { .. } => false,
        }
    }

    pub(super) fn judges_artifact(&self) -> bool {
        matches!(self, Self::Review { binds: Binds::Artifact, .. } | Self::Judge { binds: Binds::Artifact, .. })
    }

    pub fn rounds(&self) -> u32 {
        match self {
            Self::Review { rounds, .. } | Self::Judge { rounds, .. } | Self::Command { rounds, .. } => *rounds,
            _ => 0,
        }
    }
}
