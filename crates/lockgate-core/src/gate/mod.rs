//! Whether a gate is met, and if not, what it needs. Each kind of gate is one variant and one file.

mod agent;
mod approval;
mod checks;
mod command;
mod compact;
mod file;
mod judge;
mod review;
mod scan;
mod tasks;

use serde::Serialize;

use crate::board::Role;
use crate::check::{CheckResult, Exit};
use crate::engine::Engine;
use crate::entry::Entry;
use crate::facts::{Effort, Result};
use crate::finding::Finding;
use crate::parse::Problem;
use crate::parse::tasks::Task;
use crate::run::{Evidence, Outcome, Run, State};
use crate::workflow::{Close, Gate, GateId};

/// The `by` of evidence that lockgate read off the files itself.
pub(crate) const BY_LOCKGATE: &str = "lockgate";

/// The one next thing that a run needs.
#[derive(Debug, Clone, PartialEq)]
pub enum Need {
    /// A person's word that it may begin at a later step.
    Confirm,
    Approval {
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
        problem: String,
    },
    Tasks {
        open: Vec<Task>,
        vanished: Vec<String>,
        total: usize,
        problems: Vec<Problem>,
    },
    Deferrals {
        deferred: usize,
        total: usize,
    },
    Trust,
    /// A check or the judge has yet to run. Only [`Effort::Look`] leaves this.
    Unrun {
        what: String,
    },
    Check {
        result: Box<CheckResult>,
    },
    Findings(Vec<Finding>),
    Nudges(Vec<Finding>),
    Tests,
    Spawn {
        agent: String,
        role: Role,
        running: bool,
        stale: bool,
    },
    /// A failing verdict stands. `findings` is what it said.
    Revision {
        findings: String,
        file: Option<String>,
    },
    Unanswered {
        why: String,
    },
    Compaction,
    Command {
        command: String,
        tools: Vec<String>,
        invoked: bool,
    },
    Advance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    Agent,
    Person,
}

impl Need {
    /// Who must act.
    pub fn actor(&self) -> Actor {
        match self {
            Self::Confirm
            | Self::Approval { .. }
            | Self::Reapproval { .. }
            | Self::Deferrals { .. }
            | Self::Trust
            | Self::Unanswered { .. }
            | Self::Compaction => Actor::Person,
            Self::Check { result } if result.exit == Exit::CannotStart => Actor::Person,
            _ => Actor::Agent,
        }
    }
}

/// A need, and the gate that has it, if one does.
#[derive(Debug, Clone, PartialEq)]
pub struct Unmet {
    pub gate: Option<GateId>,
    pub need: Need,
}

impl Unmet {
    /// The state of a run that has this need. A step that only drafts documents waits, since questions are part of it.
    pub(crate) fn state(&self, run: &Run) -> State {
        let waits = self.need.actor() == Actor::Person || (run.current().drafts() && self.gate.is_some());
        if waits { State::Waiting } else { State::Working }
    }
}

/// A gate's need, or nothing if it is met.
pub(crate) type Standing = Option<Need>;

impl Engine<'_> {
    /// The first thing that keeps the current step of `run` from closing.
    pub(crate) fn first_need(&mut self, run: &Run, effort: Effort) -> Result<Option<Unmet>> {
        let of_the_run = |need| Ok(Some(Unmet { gate: None, need }));
        if !run.confirmed {
            return of_the_run(Need::Confirm);
        }
        if let Some(need) = self.approved_documents_need(run)? {
            return of_the_run(need);
        }
        if let Some(need) = self.standing_rejection(run)? {
            return of_the_run(need);
        }
        match self.first_unmet_gate(run, effort)? {
            None if run.current().close == Close::Advance => of_the_run(Need::Advance),
            unmet => Ok(unmet),
        }
    }

    pub(crate) fn first_unmet_gate(&mut self, run: &Run, effort: Effort) -> Result<Option<Unmet>> {
        for id in asked(run) {
            if let Some(need) = self.standing(run, id, effort)? {
                return Ok(Some(Unmet { gate: Some(id), need }));
            }
        }
        Ok(None)
    }

    pub(crate) fn standing(&mut self, run: &Run, id: GateId, effort: Effort) -> Result<Standing> {
        let gate = run.workflow().gate(id);
        if run.waiver(gate.kind(), id.step).is_some() {
            return Ok(None);
        }
        match gate {
            Gate::File { path, .. } => self.file_gate(run, id, path),
            Gate::Slices { path } => self.slices_gate(run, id, path),
            Gate::Tasks {} => self.tasks_gate(run, id),
            Gate::Checks { fast } => self.checks_gate(run, id, *fast, effort),
            Gate::Scan {} => self.scan_gate(run, id),
            Gate::Tests {} => self.tests_gate(run, id),
            Gate::Review { agent, fixer, binds, .. } => self.review_gate(run, id, agent, fixer, *binds, effort),
            Gate::Approval { documents } => Ok(self.approval_gate(run, id, documents)),
            Gate::Agent { agent } => Ok(self.agent_gate(run, id, agent)),
            Gate::Judge { question, binds, .. } => self.judge_gate(run, id, question, *binds, effort),
            Gate::Compact {} => self.compact_gate(run, id),
            Gate::Command { command, tools, .. } => Ok(Self::command_gate(run, id, command, tools)),
        }
    }

    /// Notes what lockgate saw of a gate, unless that is what the ledger already says.
    fn observe(&mut self, run: &Run, id: GateId, on: String, detail: String, standing: Standing) -> Result<Standing> {
        let outcome = if standing.is_none() { Outcome::Pass } else { Outcome::Fail };
        let evidence = Evidence { detail, ..evidence(run, id, outcome, BY_LOCKGATE, on) };
        if self.board.run(run.id).is_some_and(|run| run.evidence_of(id) != Some(&evidence)) {
            self.record(run.id, Entry::Evidence { evidence });
        }
        Ok(standing)
    }
}

/// Evidence with no detail, that spends no round.
pub(crate) fn evidence(run: &Run, gate: GateId, outcome: Outcome, by: &str, on: String) -> Evidence {
    let of = run.workflow().gate(gate).kind().into();
    Evidence {
        gate,
        of,
        outcome,
        by: by.into(),
        on,
        documents: String::new(),
        detail: String::new(),
        spends_round: false,
    }
}

/// The gates that the current step asks, in order. Before a review of the tree, and before the end, the tasks, checks,
/// scan and review of earlier steps are asked again.
pub(crate) fn asked(run: &Run) -> Vec<GateId> {
    let workflow = run.workflow();
    let here = &run.current().gates;
    let is_last = run.step + 1 == workflow.steps.len();
    let reviews = here.iter().any(|gate| matches!(gate, Gate::Review { .. }) && gate.final_rank().is_some());
    let mut gates: Vec<(GateId, &Gate)> =
        workflow.gates().filter(|(id, _)| id.step == run.step && !run.skipped.contains_key(&id.step)).collect();
    let own = gates.len();
    for (id, gate) in workflow.gates().rev().filter(|(id, _)| id.step < run.step && (is_last || reviews)) {
        let is_asked = gates.iter().any(|(_, asked)| *asked == gate);
        if gate.final_rank().is_some() && !is_asked && !run.skipped.contains_key(&id.step) {
            gates.push((id, gate));
        }
    }
    if gates.len() > own {
        gates.sort_by_key(|(id, gate)| (gate.final_rank().unwrap_or(u8::MAX), *id));
    }
    gates.into_iter().map(|(id, _)| id).collect()
}
