//! What a run keeps of its gates: evidence, and what a person agreed to or waived. These are stored formats.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::finding::Finding;
use crate::id::{Fingerprint, TreeId};
use crate::workflow::{GateId, GateKind};

/// What lockgate saw of one gate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub gate: GateId,
    #[serde(rename = "of")]
    pub gate_kind: GateKind,
    pub outcome: Outcome,
    /// Who or what produced it.
    #[serde(rename = "by")]
    pub author: String,
    /// The fingerprint of what it judged.
    #[serde(rename = "on")]
    pub fingerprint: Fingerprint,
    /// For a verdict on the tree: the fingerprint of the spec and the tasks at the time.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub documents: Fingerprint,
    pub detail: String,
    /// Whether it used up one of the gate's rounds.
    #[serde(default, rename = "spends_round")]
    pub uses_round: bool,
}

impl Evidence {
    /// The author of evidence that lockgate read off the files itself.
    pub const LOCKGATE: &str = "lockgate";

    /// Evidence with no detail, that uses no round.
    pub fn new(run: &Run, gate: GateId, outcome: Outcome, author: &str, fingerprint: Fingerprint) -> Self {
        Self {
            gate,
            gate_kind: run.workflow().gate(gate).kind(),
            outcome,
            author: author.into(),
            fingerprint,
            documents: Fingerprint::default(),
            detail: String::new(),
            uses_round: false,
        }
    }

    pub fn is_lockgates_own(&self) -> bool {
        self.author == Self::LOCKGATE
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
    /// A result with no verdict, or one that the audit sent back.
    Void,
    /// A verdict on something that changed while it was judged.
    Stale,
    /// The judge could not be reached.
    Unanswered,
}

/// The task list as a person approved it, or as its step left it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pinned {
    pub step: usize,
    pub tasks: Vec<String>,
    /// How many of them were already deferred.
    pub deferred: usize,
    /// Those that were closed long ago, and may be cleared away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<String>,
    /// Those whose `unproved` note was agreed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declared: Vec<String>,
}

/// A task that was put off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Deferred {
    pub task: String,
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    /// A gate's kind, or a check's name.
    pub gate: String,
    pub why: String,
    /// The one step it covers. Default: the whole run.
    pub step: Option<usize>,
}

impl Waiver {
    /// The waivers of `runs`, for a judgement that belongs to no step of theirs.
    pub fn of_whole_runs(runs: &[Run]) -> Vec<Self> {
        runs.iter().flat_map(|run| &run.waivers).map(|waiver| Self { step: None, ..waiver.clone() }).collect()
    }

    /// Whether it covers `name`, a gate's kind or a check, in `step`. One for the scan covers only findings.
    pub fn covers(&self, name: &str, step: usize) -> bool {
        self.gate == name && name != GateKind::Scan.name() && self.step.is_none_or(|only| only == step)
    }
}

/// A person's reason for sending work back. It stands until something changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rejection {
    pub why: String,
    pub tree: TreeId,
    pub documents: Fingerprint,
    /// It was given on a failing verdict, which it may overrule with nothing changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answers_critic: bool,
}

/// What the scan remembers between Stops.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScanState {
    /// Earlier trees that are still compared with.
    pub seen: Vec<TreeId>,
    /// The findings last shown, which a waiver would cover.
    pub shown: Vec<Finding>,
    pub waived: BTreeSet<String>,
    /// Nudges that were said.
    pub nudged: Vec<Finding>,
    /// The tests that have just failed.
    pub failed_tests: Vec<String>,
    /// The digests of the names of the tests and test files that the person asked to have removed or weakened.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub asked_for: BTreeSet<String>,
}
