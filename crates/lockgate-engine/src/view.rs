//! A run at a glance. These are the fields of `lockgate status --json`.

use jiff::Timestamp;
use serde::Serialize;

use crate::Engine;
use lockgate_core::command::Actor;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{self, Need, Subject, Unmet, documents, step};
use lockgate_core::id::{ConversationId, Fingerprint, RunId, WorktreeId};
use lockgate_core::message;
use lockgate_core::parse::tasks::{Mark, TaskList};
use lockgate_core::proof::Proof;
use lockgate_core::run::Evidence;
use lockgate_core::run::{Outcome, Run, State, Waiver};
use lockgate_core::workflow::{GateId, GateKind};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunView {
    pub name: String,
    pub workflow: String,
    pub state: State,
    pub step: String,
    pub id: RunId,
    pub worktree: WorktreeId,
    pub branch: Option<String>,
    /// The host's id of the conversation that owns it.
    pub owner: Option<ConversationId>,
    pub parked: bool,
    /// It does not apply on the branch at hand, or during a merge or a rebase.
    pub resting: bool,
    /// It is done, and the code has changed since.
    pub stale: bool,
    pub started_at: Timestamp,
    /// Why it is blocked or failed; once it has ended, its summary.
    pub why: String,
    /// Who must act, and on what. None once it has ended, and for a run of another worktree.
    pub next: Option<Next>,
    pub tasks: Option<TaskCounts>,
    /// Its latest proof: the map of tasks, tests and functions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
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
    #[serde(rename = "by")]
    pub author: Option<String>,
    /// The fingerprint that its evidence is on.
    #[serde(rename = "on")]
    pub fingerprint: Option<Fingerprint>,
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
            gates: (0..step.gates.len())
                .map(|index| GateId { step: at, index })
                .map(|id| GateView::of(run, id, run.evidence_of(id)))
                .collect(),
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
            stale: false,
            started_at: run.started_at,
            why: run.why.clone(),
            next: None,
            tasks: None,
            proof: run.proof.as_ref().map(|proved| proved.proof.clone()),
            waivers: run.waivers.clone(),
            steps: steps.collect(),
        }
    }
}

impl GateView {
    fn of(run: &Run, id: GateId, evidence: Option<&Evidence>) -> Self {
        let kind = run.workflow().gate(id).kind().name();
        let (status, detail) = match (run.waiver(kind, id.step), evidence) {
            (Some(waiver), _) => (GateStatus::Waived, waiver.why.clone()),
            (None, Some(evidence)) if evidence.outcome == Outcome::Pass => {
                (GateStatus::Met, message::evidence(evidence))
            }
            (None, Some(evidence)) => (GateStatus::Unmet, message::evidence(evidence)),
            (None, None) => (GateStatus::Pending, String::new()),
        };
        Self {
            kind,
            status,
            detail,
            author: evidence.map(|it| it.author.clone()),
            fingerprint: evidence.map(|it| it.fingerprint.clone()),
        }
    }
}

impl Engine<'_> {
    /// Every open run: those of this worktree as the files now stand, the others as recorded. No check is run.
    pub fn views(&self) -> Result<Vec<RunView>> {
        self.board.runs.iter().map(|run| self.view(run)).collect()
    }

    /// A run that has ended, with its evidence marked stale where the code is no longer what it judged.
    pub fn view_of_ended(&self, run: &Run) -> Result<RunView> {
        let mut view = RunView::recorded(run);
        let is_of_the_tree = |evidence: &&Evidence| {
            run.workflow().gate(evidence.gate).reads_the_tree() && evidence.outcome == Outcome::Pass
        };
        let of_the_tree = || run.evidence.iter().filter(is_of_the_tree);
        if let (Some(tree), true) = (run.last_tree(), run.state == State::Done && run.worktree == self.scene.worktree) {
            view.stale = documents::code_changed(&tree, self.facts)?;
        }
        for id in of_the_tree().map(|evidence| evidence.gate).filter(|_| view.stale).collect::<Vec<_>>() {
            let gate = &mut view.steps[id.step].gates[id.index];
            if gate.status == GateStatus::Met {
                gate.status = GateStatus::Stale;
            }
        }
        Ok(view)
    }

    /// The state of `run` and its first need, with no process started.
    pub fn glance(&self, run: &Run) -> Result<(State, Option<Need>)> {
        let unmet = step::judge(run, &self.board, self.facts, Effort::Glance)?.unmet;
        let state = match &unmet {
            // Only its last decision knows who must act on a gate that reads the tree.
            Some(Unmet { need: Need::NotRun(_), .. }) => run.state,
            unmet => state_of(run, unmet.as_ref()),
        };
        Ok((state, unmet.map(|unmet| unmet.need)))
    }

    /// `run`, open or not, as if it were asked now.
    pub fn view(&self, run: &Run) -> Result<RunView> {
        let (is_here, mut view) = (run.worktree == self.scene.worktree, RunView::recorded(run));
        if !is_here || self.is_resting(run) {
            return Ok(RunView { resting: is_here, ..view });
        }
        let (subject, asked, mut needs) = (Subject::of_run(run, &self.board), step::asked(run), Vec::new());
        for (id, gate) in run.workflow().gates() {
            if asked.contains(&id) || (gate.final_rank().is_some() && run.evidence_of(id).is_some()) {
                let judgement = gate::judge_all([(id, gate)], &subject, self.facts, Effort::Look, gate::Until::End)?
                    .gates
                    .remove(0)
                    .1;
                if let Some(evidence) = crate::gates::observed_evidence(run, id, &judgement) {
                    view.steps[id.step].gates[id.index] = GateView::of(run, id, Some(&evidence));
                }
                needs.extend(judgement.result.into_need().map(|need| (id, need)));
            }
        }
        let first = step::judge(run, &self.board, self.facts, Effort::Look)?.unmet;
        if let Some(need @ Need::Reapproval { documents }) = first.as_ref().map(|unmet| &unmet.need) {
            let is_amended = |id: GateId| documents.iter().any(|path| run.approved[path].0 == id.step);
            let amended =
                run.workflow().gates().filter(|(id, gate)| gate.kind() == GateKind::Approval && is_amended(*id));
            needs.extend(amended.map(|(id, _)| (id, need.clone())));
        }
        for (id, need) in needs {
            let gate = &mut view.steps[id.step].gates[id.index];
            gate.status = match need {
                Need::NotRun(_) | Need::Spawn(_) | Need::Reapproval { .. } if run.has_passed(id) => GateStatus::Stale,
                Need::NotRun(_) => GateStatus::Pending,
                _ => GateStatus::Unmet,
            };
            gate.detail = message::short(&need);
        }
        let list = documents::task_list(run, self.facts)?;
        view.tasks = (!list.tasks.is_empty()).then(|| TaskCounts::from(&list));
        view.state = state_of(run, first.as_ref());
        view.next = Some(match (run.state, first) {
            (State::Blocked, _) => Next { who: Actor::Person, what: message::next::answer_the_agent(&run.why) },
            (State::Failed, _) => Next { who: Actor::Person, what: message::next::failed(run, &run.why) },
            (_, Some(unmet)) => Next { who: unmet.need.actor(), what: message::next::action(&unmet.need) },
            (_, None) => Next { who: Actor::Agent, what: message::next::STEP_IS_MET.into() },
        });
        Ok(view)
    }
}

fn state_of(run: &Run, unmet: Option<&Unmet>) -> State {
    match run.state {
        State::Blocked | State::Failed => run.state,
        _ => unmet.map_or(State::Working, |unmet| unmet.state(run)),
    }
}
