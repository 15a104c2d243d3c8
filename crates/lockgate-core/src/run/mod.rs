//! One named pass through a workflow, as its ledger entries add up.

mod evidence;
mod reopen;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::evidence::{Deferred, Evidence, Outcome, Pinned, Rejection, ScanState, Waiver};
pub use self::reopen::Kept;
pub use self::words::{Occasion, Words};
use crate::config::FOLDER;
use crate::entry::{Entry, Record};
use crate::id::{ConversationId, Fingerprint, RunId, SubagentId, TreeId, WorktreeId};
use crate::proof::Proved;
use crate::text;
use crate::workflow::{Gate, GateId, GateKind, Step, Workflow};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Working,
    /// For a person.
    Waiting,
    Blocked,
    Failed,
    Done,
    Abandoned,
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What a run is given at its start, and keeps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub name: String,
    pub workflow_name: String,
    #[serde(deserialize_with = "Workflow::deserialize_stored")]
    pub workflow: Workflow,
    /// It was compiled from an agent's front matter.
    pub pipeline: bool,
    /// The tree it began on. A pipeline has none.
    pub base: TreeId,
    pub branch: Option<String>,
    pub spec: Vec<String>,
    pub tasks: String,
    pub source: Option<String>,
    /// Its source is a slice of a project's plan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_slice: bool,
    /// The folder of a project plan's documents. Default: `docs`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub docs: Option<String>,
    /// The step it begins at. Any but the first needs a person's confirmation.
    pub step: usize,
}

impl Start {
    /// A start with nothing set but its workflow.
    pub fn bare(workflow: Workflow) -> Self {
        Self {
            name: String::new(),
            workflow_name: String::new(),
            workflow,
            pipeline: false,
            base: TreeId::default(),
            branch: None,
            spec: Vec::new(),
            tasks: String::new(),
            source: None,
            is_slice: false,
            docs: None,
            step: 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub start: Rc<Start>,
    pub worktree: WorktreeId,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    pub owner: Option<ConversationId>,
    pub branch: Option<String>,
    pub parked: bool,
    pub state: State,
    /// Why it is in that state; once it has ended, its summary.
    pub why: String,
    pub confirmed: bool,
    pub step: usize,
    pub step_tree: Option<TreeId>,
    pub guided: BTreeSet<usize>,
    /// The reason for each skipped step.
    pub skipped: BTreeMap<usize, String>,
    pub rejection: Option<Rejection>,
    /// What a person has said about it, oldest first.
    pub words: Vec<Words>,
    /// What they said with a command, until the agent has heard it.
    pub unheard: Option<Words>,
    /// A person has answered the critic's failing verdict, so the same code may be reviewed again.
    pub is_verdict_answered: bool,
    /// Where it goes at one task a turn: how many tasks were closed when a turn last ended.
    pub pace: Option<usize>,
    /// The paths that it had changed when it was last done.
    pub files: Vec<String>,
    /// The latest verdict or result of each gate.
    pub evidence: Vec<Evidence>,
    /// A gate for each round that was spent on it.
    pub rounds_used: Vec<GateId>,
    /// Why the latest results, in a row, counted for nothing.
    pub void_results: Vec<String>,
    /// Each approved document's step and digest.
    pub approved: BTreeMap<String, (usize, String)>,
    pub pinned: Option<Pinned>,
    pub waivers: Vec<Waiver>,
    pub scan: ScanState,
    /// Its latest proof.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Rc<Proved>>,
    /// What was last seen of the running product.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visit: Option<Rc<crate::app::Visited>>,
    /// The keys of the proof's nudges that were said.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub proof_nudges: BTreeSet<String>,
    pub artifact: Option<String>,
    /// The host's id of the subagent that made it.
    pub maker: Option<SubagentId>,
    pub reworks: Vec<(String, String)>,
    /// Goes up whenever the artifact is made or reworked.
    pub revision: u32,
    pub invoked: bool,
    /// Once it is done: the tasks that it left undone.
    pub deferred: Option<Vec<Deferred>>,
}

/// What a run is for. It follows from what the run began with, and is not stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    /// It was compiled from an agent's front matter.
    Pipeline,
    /// `lockgate run` drives it.
    Unattended,
    /// It mends a bug that is older than it, and has no task list.
    Fix,
    Ordinary,
}

impl Run {
    pub fn kind(&self) -> RunKind {
        let has = |wanted: &Gate| self.workflow().gates().any(|(_, gate)| gate == wanted);
        if self.is_pipeline() {
            RunKind::Pipeline
        } else if self.start.branch == Some(crate::unattended::branch(self.name())) {
            RunKind::Unattended
        } else if (has(&Gate::Proof { fix: true }) || has(&Gate::Tests {})) && !has(&Gate::Tasks {}) {
            RunKind::Fix
        } else {
            RunKind::Ordinary
        }
    }

    pub fn is_pipeline(&self) -> bool {
        self.start.pipeline
    }

    pub fn new(id: RunId, start: Start, record: &Record) -> Self {
        Self {
            id,
            worktree: record.worktree.clone(),
            started_at: record.at,
            updated_at: record.at,
            owner: record.conversation.clone(),
            branch: start.branch.clone(),
            parked: false,
            state: State::Working,
            why: String::new(),
            confirmed: start.step == 0,
            step: start.step,
            step_tree: Some(start.base.clone()),
            guided: BTreeSet::new(),
            skipped: BTreeMap::new(),
            rejection: None,
            words: Vec::new(),
            unheard: None,
            is_verdict_answered: false,
            pace: None,
            files: Vec::new(),
            evidence: Vec::new(),
            rounds_used: Vec::new(),
            void_results: Vec::new(),
            approved: BTreeMap::new(),
            pinned: None,
            waivers: Vec::new(),
            scan: ScanState::default(),
            proof: None,
            visit: None,
            proof_nudges: BTreeSet::new(),
            artifact: None,
            maker: None,
            reworks: Vec::new(),
            revision: 0,
            invoked: false,
            deferred: None,
            start: Rc::new(start),
        }
    }

    /// A run that is in no ledger, to ask what it would need.
    pub fn draft(start: Start, at: Timestamp) -> Self {
        let record = Record { at, worktree: WorktreeId::default(), conversation: None, run: None, entry: Entry::Taken };
        Self::new(RunId::default(), start, &record)
    }

    /// The run that one run's `records` add up to, finished or not.
    pub fn replay<'a>(records: impl IntoIterator<Item = &'a Record>) -> Option<Self> {
        records.into_iter().fold(None, |run: Option<Self>, record| match (&record.entry, run) {
            (Entry::Started { start }, _) => record.run.map(|id| Self::new(id, (**start).clone(), record)),
            (Entry::Reopened { kept }, _) => record.run.map(|id| kept.run(id, record)),
            (_, Some(mut run)) => {
                run.apply(record);
                Some(run)
            }
            (_, None) => None,
        })
    }

    pub fn apply(&mut self, record: &Record) {
        self.updated_at = record.at;
        match &record.entry {
            Entry::Taken => {
                (self.owner, self.parked) = (record.conversation.clone(), false);
                // Whoever was blocked has gone, and their next prompt will never come.
                if self.state == State::Blocked {
                    (self.state, self.why) = (State::Working, String::new());
                }
            }
            Entry::Parked => (self.owner, self.parked) = (None, true),
            Entry::Moved { branch } => self.branch.clone_from(branch),
            Entry::Relocated => self.worktree.clone_from(&record.worktree),
            Entry::State { state, why } => (self.state, self.why) = (*state, why.clone()),
            Entry::Ended { state, summary, deferred } => {
                (self.state, self.why, self.deferred) = (*state, summary.clone(), deferred.clone());
            }
            Entry::Rebased { base } => {
                Rc::make_mut(&mut self.start).base = base.clone();
                self.step_tree = self.step_tree.take().map(|_| base.clone());
                self.scan.seen.clear();
                self.rejection = None;
            }
            Entry::Confirmed => self.confirmed = true,
            Entry::Reached { step, tree, .. } => self.enter(*step, tree),
            Entry::Skipped { step, why, .. } => drop(self.skipped.insert(*step, why.clone())),
            Entry::SentBack { step, tree } => {
                self.enter(*step, tree);
                self.evidence.retain(|evidence| evidence.gate.step < *step || evidence.outcome == Outcome::Fail);
                self.approved.retain(|_, (approved_at, _)| *approved_at < *step);
                self.skipped.retain(|skipped, _| skipped < step);
                self.pinned.take_if(|pinned| pinned.step >= *step);
            }
            Entry::Rejected { rejection } => self.reject(rejection),
            Entry::Said { words } => self.hear(words.clone()),
            Entry::Paced { closed } => self.pace = *closed,
            Entry::Changed { paths } => self.files.clone_from(paths),
            Entry::Guided { step } => {
                self.guided.insert(*step);
                self.unheard = None;
            }
            Entry::Evidence { evidence } => self.weigh(evidence),
            Entry::Approved { step, documents } => self.approve(*step, documents),
            Entry::Pinned { pinned } => self.pinned = Some(pinned.clone()),
            Entry::Waived { waiver } => self.waivers.push(waiver.clone()),
            Entry::Scanned { scan } => self.scan = scan.clone(),
            Entry::Proved { proved } => self.proof = Some(Rc::new((**proved).clone())),
            Entry::Visited { visited } => self.visit = Some(Rc::new((**visited).clone())),
            Entry::ProofNudged { keys } => self.proof_nudges.extend(keys.iter().cloned()),
            Entry::Artifact { text, maker } => {
                self.maker = Some(maker.clone());
                (self.artifact, self.revision) = (Some(text.clone()), self.revision + 1);
                self.reworks.clear();
            }
            Entry::Reworked { agent, text } => {
                self.reworks.push((agent.clone(), text.clone()));
                self.revision += 1;
                self.void_results.clear();
            }
            Entry::Invoked => self.invoked = true,
            _ => {}
        }
    }

    fn enter(&mut self, step: usize, tree: &Option<TreeId>) {
        (self.step, self.step_tree, self.invoked) = (step, tree.clone(), false);
    }

    fn reject(&mut self, rejection: &Rejection) {
        let occasion = if rejection.answers_critic { Occasion::Answer } else { Occasion::Rejection };
        self.hear(Words { occasion, text: rejection.why.clone() });
        // An answer to the critic may need no change to the code.
        self.rejection = (!rejection.answers_critic).then(|| rejection.clone());
        self.is_verdict_answered = rejection.answers_critic;
        self.rounds_used.clear();
        self.void_results.clear();
    }

    fn hear(&mut self, words: Words) {
        if matches!(words.occasion, Occasion::Approval | Occasion::Answer) {
            self.unheard = Some(words.clone());
        }
        self.words.push(words);
    }

    fn weigh(&mut self, evidence: &Evidence) {
        match evidence.outcome {
            Outcome::Void => self.void_results.push(evidence.detail.clone()),
            Outcome::Stale => {}
            Outcome::Pass | Outcome::Fail | Outcome::Unanswered => {
                if !evidence.is_lockgates_own() {
                    self.void_results.clear();
                }
                if evidence.uses_round {
                    self.rounds_used.push(evidence.gate);
                }
                self.is_verdict_answered &= evidence.gate_kind != GateKind::Review;
                self.invoked &= evidence.gate_kind != GateKind::Command;
                self.evidence.retain(|old| old.gate != evidence.gate);
                self.evidence.push(evidence.clone());
            }
        }
    }

    fn approve(&mut self, step: usize, documents: &BTreeMap<String, String>) {
        self.rejection = None;
        let mut amended = false;
        for (path, text) in documents {
            if text.trim().is_empty() {
                amended |= self.approved.remove(path).is_some();
                continue;
            }
            let digest = text::digest(text);
            let old = self.approved.entry(path.clone()).or_insert_with(|| (step, digest.clone()));
            amended |= old.1 != digest;
            old.1 = digest;
        }
        // A review judged the code against the documents as they were.
        if amended {
            self.evidence.retain(|evidence| evidence.documents.is_empty() || evidence.outcome != Outcome::Pass);
        }
    }

    pub fn name(&self) -> &str {
        &self.start.name
    }

    pub fn workflow(&self) -> &Workflow {
        &self.start.workflow
    }

    pub fn current(&self) -> &Step {
        &self.workflow().steps[self.step]
    }

    /// Its folder in the work tree.
    pub fn dir(&self) -> String {
        format!("{FOLDER}/{}", self.name())
    }

    /// Where lockgate writes the critic's last message.
    pub fn review_file(&self) -> String {
        format!("{}/review.md", self.dir())
    }

    pub fn evidence_of(&self, gate: GateId) -> Option<&Evidence> {
        self.evidence.iter().find(|evidence| evidence.gate == gate)
    }

    pub fn has_passed(&self, gate: GateId) -> bool {
        self.evidence_of(gate).is_some_and(|evidence| evidence.outcome == Outcome::Pass)
    }

    /// The waiver that covers `name`, a gate's kind or a check, in `step`.
    pub fn waiver(&self, name: &str, step: usize) -> Option<&Waiver> {
        self.waivers.iter().find(|waiver| waiver.covers(name, step))
    }

    /// Whether the current step has a guide that the agent has yet to get.
    pub fn awaits_guide(&self) -> bool {
        self.confirmed && !self.guided.contains(&self.step) && !self.current().guide.is_empty()
    }

    /// The slice that it builds, if it builds one.
    pub fn slice(&self) -> Option<&String> {
        self.start.source.as_ref().filter(|_| self.start.is_slice)
    }

    /// Whether `step` is one that writes the task list.
    pub fn writes_tasks(&self, step: usize) -> bool {
        let is_list = |gate: &Gate| matches!(gate, Gate::File { path, .. } if self.fill(path) == self.start.tasks);
        self.workflow().steps[step].gates.iter().any(is_list)
    }

    /// The fingerprint of the artifact as it now is.
    pub fn artifact_fingerprint(&self) -> Fingerprint {
        format!("{}.{}", &text::digest(self.artifact.as_deref().unwrap_or_default())[..12], self.revision).into()
    }

    /// `text` with the run's values in place of `{run}` and its kin.
    pub fn fill(&self, text: &str) -> String {
        text.replace("{run}", self.name())
            .replace("{dir}", &self.dir())
            .replace("{docs}", self.start.docs.as_deref().unwrap_or("docs"))
            .replace("{spec}", &self.start.spec.join(", "))
            .replace("{tasks}", &self.start.tasks)
            .replace("{source}", self.start.source.as_deref().unwrap_or("the user's request"))
    }

    /// The paths or patterns that a workflow's `path` stands for.
    pub fn paths(&self, path: &str) -> Vec<String> {
        match path {
            "{spec}" => self.start.spec.clone(),
            "{source}" => self.start.source.iter().cloned().collect(),
            _ => vec![self.fill(path)],
        }
    }

    /// Every tree that it may still compare with.
    pub fn trees(&self) -> impl Iterator<Item = TreeId> {
        let judged = self.evidence.iter().map(|evidence| evidence.fingerprint.tree());
        let rejected = self.rejection.iter().map(|rejection| &rejection.tree);
        [&self.start.base]
            .into_iter()
            .chain(&self.step_tree)
            .chain(&self.scan.seen)
            .chain(rejected)
            .chain(self.proof.iter().map(|proved| &proved.tree))
            .chain(self.visit.iter().map(|visited| &visited.tree))
            .cloned()
            .chain(judged)
    }

    /// The newest tree that one of its gates has passed.
    pub fn last_tree(&self) -> Option<TreeId> {
        let names_a_tree = |gate: &Gate| {
            matches!(gate, Gate::Scan {} | Gate::Tests {})
                || (matches!(gate, Gate::Review { .. }) && gate.reads_the_tree())
        };
        let passed =
            self.evidence.iter().rfind(|it| it.outcome == Outcome::Pass && names_a_tree(self.workflow().gate(it.gate)));
        passed.map(|evidence| evidence.fingerprint.tree())
    }
}
