//! A run at a glance. These are the fields of `lockgate status --json`.

use jiff::Timestamp;
use serde::Serialize;

use crate::engine::Engine;
use crate::facts::{Effort, Result};
use crate::gate::{Actor, Need, asked};
use crate::message;
use crate::parse::tasks::{Mark, TaskList};
use crate::run::{Outcome, Run, RunId, State, Waiver};
use crate::workflow::GateId;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunView {
    pub name: String,
    pub workflow: String,
    pub state: State,
    pub step: String,
    pub id: RunId,
    pub worktree: String,
    pub branch: Option<String>,
    /// The host's id of the conversation that owns it.
    pub owner: Option<String>,
    pub parked: bool,
    /// It does not apply on the branch at hand, or during a merge or a rebase.
    pub resting: bool,
    pub started_at: Timestamp,
    /// Why it is blocked or failed; once it has ended, its summary.
    pub why: String,
    /// Who must act, and on what. None once it has ended, and for a run of another worktree.
    pub next: Option<Next>,
    pub tasks: Option<TaskCounts>,
    pub waivers: Vec<Waiver>,
    pub steps: Vec<StepView>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Next {
    pub who: Actor,
    pub what: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct TaskCounts {
    pub open: usize,
    pub done: usize,
    pub deferred: usize,
    pub optional: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StepView {
    pub name: String,
    pub status: StepStatus,
    /// Why it was skipped.
    pub note: Option<String>,
    pub gates: Vec<GateView>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    Closed,
    Skipped,
    Current,
    Ahead,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct GateView {
    pub kind: &'static str,
    pub status: GateStatus,
    pub detail: String,
    /// Who or what produced its evidence.
    pub by: Option<String>,
    /// The fingerprint that its evidence is on.
    pub on: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GateStatus {
    Met,
    Unmet,
    /// It was met, and what it judged has changed.
    Stale,
    Waived,
    /// It has not been asked yet.
    Pending,
}

impl From<&TaskList> for TaskCounts {
    fn from(list: &TaskList) -> Self {
        let [open, done, deferred, optional] =
            [Mark::Open, Mark::Done, Mark::Deferred, Mark::Optional].map(|mark| list.count(mark));
        Self { open, done, deferred, optional }
    }
}

impl RunView {
    /// The run as the ledger has it, with no look at the files.
    pub fn recorded(run: &Run) -> Self {
        let steps = run.workflow().steps.iter().enumerate().map(|(at, step)| StepView {
            name: step.name.clone(),
            status: match at {
                _ if run.skipped.contains_key(&at) => StepStatus::Skipped,
                _ if at < run.step || run.state == State::Done => StepStatus::Closed,
                _ if at == run.step => StepStatus::Current,
                _ => StepStatus::Ahead,
            },
            note: run.skipped.get(&at).cloned(),
            gates: (0..step.gates.len()).map(|index| GateView::recorded(run, GateId { step: at, index })).collect(),
        });
        Self {
            name: run.name().into(),
            workflow: run.start.workflow_name.clone(),
            state: run.state,
            step: run.current().name.clone(),
            id: run.id,
            worktree: run.worktree.clone(),
            branch: run.branch.clone(),
            owner: run.owner.clone(),
            parked: run.parked,
            resting: false,
            started_at: run.started_at,
            why: run.why.clone(),
            next: None,
            tasks: None,
            waivers: run.waivers.clone(),
            steps: steps.collect(),
        }
    }
}

impl GateView {
    fn recorded(run: &Run, id: GateId) -> Self {
        let (kind, evidence) = (run.workflow().gate(id).kind(), run.evidence_of(id));
        let (status, detail) = match (run.waiver(kind, id.step), evidence) {
            (Some(waiver), _) => (GateStatus::Waived, waiver.why.clone()),
            (None, Some(evidence)) if evidence.outcome == Outcome::Pass => {
                (GateStatus::Met, message::evidence(evidence))
            }
            (None, Some(evidence)) => (GateStatus::Unmet, message::evidence(evidence)),
            (None, None) => (GateStatus::Pending, String::new()),
        };
        Self { kind, status, detail, by: evidence.map(|it| it.by.clone()), on: evidence.map(|it| it.on.clone()) }
    }
}

impl Engine<'_> {
    /// Every open run: those of this worktree as the files now stand, the others as recorded. No check is run.
    /// The records that this makes are not meant to be kept.
    pub fn views(&mut self) -> Result<Vec<RunView>> {
        self.board.runs.clone().iter().map(|run| self.view(run)).collect()
    }

    fn view(&mut self, run: &Run) -> Result<RunView> {
        let is_here = run.worktree == self.scene.worktree;
        if !is_here || self.rests(run) {
            return Ok(RunView { resting: is_here, ..RunView::recorded(run) });
        }
        let mut needs = Vec::new();
        let asked = asked(run);
        for (id, gate) in run.workflow().gates() {
            if asked.contains(&id) || (gate.final_rank().is_some() && run.evidence_of(id).is_some()) {
                needs.extend(self.standing(run, id, Effort::Look)?.map(|need| (id, need)));
            }
        }
        let mut view = RunView::recorded(&self.run(run.id));
        let first = self.first_need(run, Effort::Look)?;
        if let Some(need @ Need::Reapproval { documents }) = first.as_ref().map(|unmet| &unmet.need) {
            let is_amended = |id: GateId| documents.iter().any(|path| run.approved[path].0 == id.step);
            let amended = run.workflow().gates().filter(|(id, gate)| gate.kind() == "approval" && is_amended(*id));
            needs.extend(amended.map(|(id, _)| (id, need.clone())));
        }
        for (id, need) in needs {
            let gate = &mut view.steps[id.step].gates[id.index];
            gate.status = match need {
                Need::Unrun { .. } | Need::Spawn { .. } | Need::Reapproval { .. } if run.has_passed(id) => {
                    GateStatus::Stale
                }
                Need::Unrun { .. } => GateStatus::Pending,
                _ => GateStatus::Unmet,
            };
            gate.detail = message::short(run, &need);
        }
        let list = self.task_list(run)?;
        view.tasks = (!list.tasks.is_empty()).then(|| TaskCounts::from(&list));
        view.next = Some(match (run.state, first) {
            (State::Blocked, _) => Next { who: Actor::Person, what: message::next::blocked(&run.why) },
            (State::Failed, _) => Next { who: Actor::Person, what: message::next::failed(run, &run.why) },
            (_, Some(unmet)) => {
                view.state = unmet.state(run);
                Next { who: unmet.need.actor(), what: message::next::action(run, &unmet.need) }
            }
            (_, None) => {
                view.state = State::Working;
                Next { who: Actor::Agent, what: message::next::STEP_IS_MET.into() }
            }
        });
        Ok(view)
    }
}
