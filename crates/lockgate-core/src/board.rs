//! All that is open in a repository, as the ledger adds up. It can always be made again from the ledger.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::check::{CheckResult, Exit};
use crate::deeds::Deeds;
use crate::entry::{Entry, Record};
use crate::id::{CallId, ConversationId, Fingerprint, RunId, SubagentId, TreeId, WorktreeId};
use crate::owed::Owed;
use crate::parse::statements::Statement;
use crate::project::output::Reading;
use crate::run::{Run, ScanState};
use crate::text;
use crate::workflow::GateId;
use crate::writes::Writes;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    /// The runs that have not ended, oldest first.
    pub runs: Vec<Run>,
    pub last_run: RunId,
    /// The open episodes, by the host's id of the conversation.
    pub episodes: BTreeMap<ConversationId, Episode>,
    /// By worktree, the conversation that `/clear` has just ended.
    pub cleared: BTreeMap<WorktreeId, ConversationId>,
    /// By path, the digests of the contents that a person has trusted, oldest first.
    pub trusted: BTreeMap<String, Vec<String>>,
    pub paused: bool,
    pub pipelines_off: bool,
    pub offered: BTreeSet<String>,
    /// By worktree.
    pub lanes: BTreeMap<WorktreeId, Lane>,
    /// The work that is not checked yet, oldest first.
    pub owed: Vec<Owed>,
    pub spawns: Vec<Spawn>,
    pub reports: Vec<Report>,
    /// By conversation.
    pub plans: BTreeMap<ConversationId, PlanReview>,
}

/// One conversation of a host in a worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    pub host: String,
    pub worktree: WorktreeId,
    pub branch: Option<String>,
    pub opened_at: Timestamp,
    /// The host's process, by which a conversation that was killed is told from a live one.
    pub process: Option<String>,
    pub transcript: Option<String>,
}

/// What the quick lane remembers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lane {
    pub scan: ScanState,
    /// The failures that a person has waived, by their tags.
    #[serde(rename = "told")]
    pub waived: Vec<String>,
    /// By check, the failure that was shown to be old.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub old: BTreeMap<String, OldFailure>,
    /// The keys of the findings that the person has been told of. They hold no later turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub told_findings: Vec<String>,
    /// The advisory checks that cannot start, and that the person has been told of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_tools: Vec<String>,
    /// The failure last held for, which a waiver would cover.
    pub failing: Vec<String>,
    /// The tests in `known_failures` that have been seen not to fail, by their tags.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub mended: BTreeMap<String, Mended>,
}

impl Lane {
    /// The check of `result` passes.
    pub fn forget_failures_of(&mut self, result: &CheckResult) {
        self.waived.retain(|tag| !tag.starts_with(&result.tag("")));
        self.failing.retain(|tag| !tag.starts_with(&result.tag("")));
        self.missing_tools.retain(|check| *check != result.name);
        self.old.remove(&result.name);
    }
}

/// A failure that was shown to be there without the agent's change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OldFailure {
    pub at: Timestamp,
    pub failed: Vec<String>,
    signature: String,
    causes: BTreeSet<u32>,
}

impl OldFailure {
    pub fn of(result: &CheckResult, at: Timestamp) -> Self {
        let Reading { failed, signature, causes, .. } = result.reading.clone();
        Self { at, failed, signature, causes }
    }

    /// Whether `result` has no failure but this one, or a part of it.
    pub fn covers(&self, result: &CheckResult, now: Timestamp) -> bool {
        result.exit == Exit::Failed
            && result.reading.gap.is_none()
            && result.has_only_causes_of(&self.signature, &self.causes)
            && CheckResult::still_stands(self.at, now)
    }
}

/// How a test stands that is listed as a known failure, and has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mended {
    Passes,
    /// It fails again, and the agent has been held for that.
    Held,
    /// It went on failing after the hold, so it may fail at random. The list excuses it from now on.
    Unsteady,
}

/// A subagent whose result lockgate waits for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spawn {
    /// The host's id of the tool call.
    pub call: CallId,
    #[serde(rename = "session")]
    pub conversation: ConversationId,
    pub agent: String,
    pub agent_id: Option<SubagentId>,
    pub role: Role,
    /// The run and gate it works for. With none it reviews a plan.
    pub gate: Option<(RunId, GateId)>,
    /// The fingerprint of what it was given.
    #[serde(rename = "on")]
    pub fingerprint: Fingerprint,
    pub documents: Fingerprint,
    /// A person asked for this review, so it spends no round.
    pub free: bool,
    pub lost: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Source,
    Verifier,
    Fixer,
    Transformer,
}

/// A subagent's last message, as the host delivered it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub agent_id: SubagentId,
    pub agent: String,
    pub model: Option<String>,
    pub message: String,
}

/// The plan that was last denied, and how its review stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanReview {
    pub text: String,
    pub digest: Fingerprint,
    pub tries: u32,
    pub passed: Option<bool>,
}

/// One conversation's turn in one worktree. It is no evidence, so it lives outside the ledger.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// A person's prompt began it, and nothing else has woken the agent since.
    pub by_person: bool,
    /// The tree at its first tool call that can write. Only a Stop that lets the turn end drops it.
    pub baseline: Option<TreeId>,
    /// When that was taken, by the clock that dates files.
    pub baseline_at: i64,
    pub writes: Writes,
    /// What the person has asked for since the last turn ended.
    pub request: String,
    /// The background jobs that were running when a turn last ended, and those that an earlier prompt began.
    pub jobs: Vec<String>,
    pub old_jobs: Vec<String>,
    /// What subagents have sent through the host's tool for handing a result back.
    pub handed_back: Vec<(SubagentId, String)>,
    /// It wrote a file or changed evidence.
    pub worked: bool,
    /// It has called a tool that can write since the person last spoke.
    pub may_have_written: bool,

    pub holds: u32,
    /// How many times in a row it was held at `stuck_at`.
    pub streak: u32,
    pub stuck_at: String,
    /// The paths that it was told it may not edit.
    pub violations: Vec<String>,
    /// Why the agent is blocked in the quick lane.
    pub blocked: Option<String>,
    pub review_requested: bool,
    /// The conversation began as another was cleared, which the host may have done for a plan that was accepted.
    pub may_have_a_plan: bool,
    /// The first messages of subagents that were asked once more for a verdict.
    pub asked_again: Vec<Report>,
    /// What the person is to hear at the next Stop.
    pub notices: Vec<String>,
    /// The digest of the last warning about trust, so that it is given once.
    pub warned: String,
    pub deeds: Deeds,
    /// What the agent said as it last tried to end a turn, while it has a run and prompts may be kept.
    pub last_words: String,
    /// What it said that was not so, once it has been held for that.
    pub untrue: Vec<Statement>,
    pub was_asked_for_a_test: bool,
}

impl Board {
    pub fn apply(&mut self, record: &Record) {
        let conversation = record.conversation.clone().unwrap_or_default();
        match &record.entry {
            Entry::Trusted { path, text } => self.trusted.entry(path.clone()).or_default().push(text::digest(text)),
            Entry::Paused { paused } => self.paused = *paused,
            Entry::Pipelines { on } => self.pipelines_off = !on,
            Entry::Offered { tool } => drop(self.offered.insert(tool.clone())),
            Entry::EpisodeOpened { episode } => {
                self.cleared.remove(&record.worktree);
                self.episodes.insert(conversation, episode.clone());
            }
            Entry::EpisodeClosed { cleared, .. } => {
                self.episodes.remove(&conversation);
                self.plans.remove(&conversation);
                self.end_spawns(|spawn| spawn.conversation == conversation);
                if *cleared {
                    self.cleared.insert(record.worktree.clone(), conversation);
                }
            }
            Entry::Lane { lane } => drop(self.lanes.insert(record.worktree.clone(), lane.clone())),
            Entry::Owed { owed } => match self.owed.iter_mut().find(|old| old.debtor == owed.debtor) {
                Some(old) => *old = owed.clone(),
                None => self.owed.push(owed.clone()),
            },
            Entry::Settled { debtor } => self.owed.retain(|owed| owed.debtor != *debtor),
            Entry::Spawned { spawn } => self.spawns.push(spawn.clone()),
            Entry::Launched { call, agent_id } => {
                for spawn in self.spawns.iter_mut().filter(|spawn| spawn.call == *call) {
                    spawn.agent_id = Some(agent_id.clone());
                }
                self.reports.retain(|report| report.agent_id != *agent_id);
            }
            Entry::Reported { report } => {
                self.reports.retain(|old| old.agent_id != report.agent_id);
                self.reports.push(report.clone());
            }
            Entry::SpawnsLost => {
                self.spawns
                    .iter_mut()
                    .filter(|spawn| spawn.conversation == conversation)
                    .for_each(|spawn| spawn.lost = true);
            }
            Entry::SpawnEnded { call } => self.end_spawns(|spawn| spawn.call == *call),
            Entry::Plan { plan: Some(plan) } => drop(self.plans.insert(conversation, plan.clone())),
            Entry::Plan { plan: None } => drop(self.plans.remove(&conversation)),
            Entry::Started { start } => {
                let id = record.run.unwrap_or_default();
                self.last_run = self.last_run.max(id);
                self.runs.push(Run::new(id, (**start).clone(), record));
            }
            Entry::Reopened { kept } => self.runs.extend(record.run.map(|id| kept.run(id, record))),
            Entry::Ended { .. } => {
                self.runs.retain(|run| Some(run.id) != record.run);
                self.end_spawns(|spawn| spawn.gate.is_some_and(|(run, _)| Some(run) == record.run));
            }
            // Its number is taken, even if what it says cannot be read.
            Entry::Unknown(_) => self.last_run = self.last_run.max(record.run.unwrap_or_default()),
            _ => {
                if let Some(run) = self.runs.iter_mut().find(|run| Some(run.id) == record.run) {
                    run.apply(record);
                }
            }
        }
    }

    fn end_spawns(&mut self, ended: impl Fn(&Spawn) -> bool) {
        self.spawns.retain(|spawn| !ended(spawn));
        if self.spawns.iter().all(|spawn| spawn.agent_id.is_some()) {
            self.reports.clear();
        }
    }

    pub fn run(&self, id: RunId) -> Option<&Run> {
        self.runs.iter().find(|run| run.id == id)
    }
}
