//! All that is known of one run.

use anyhow::Result;
use askama::Template;
use lockgate_core::command::Actor;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::facts::Effort;
use lockgate_core::finding::{Finding, Level};
use lockgate_core::gate::documents;
use lockgate_core::gate::{Need, step};
use lockgate_core::parse::tasks::Mark;
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::workflow::{Action, Binds, Gate, GateId, GateKind};
use lockgate_core::{message, text};
use lockgate_engine::view::{GateStatus, RunView, StepStatus};
use lockgate_system::env;

use super::change::Change;
use super::holds::{self, Hold};
use super::prose::Prose;
use super::timeline::Timeline;
use super::{Badge, history, lasted, local};
use crate::world::World;

#[derive(Template)]
#[template(path = "run.html", whitespace = "minimize")]
pub struct RunReport {
    pub(super) project: Prose,
    pub(super) name: Prose,
    pub(super) workflow: Prose,
    branch: Prose,
    pub(super) state: Badge,
    /// Where it stands, until it is done.
    pub(super) place: Option<String>,
    /// It is at its last step, and all that is left is a person's yes and the merge.
    pub(super) awaits_merge: bool,
    pub(super) change: Change,
    next: Prose,
    lasted: String,
    pub(super) steps: Vec<StepRow>,
    timeline: Timeline,
    pub(super) work: Vec<super::unattended::WorkRow>,
    /// Deferrals, waivers and skipped steps: what each is, its subject and the reason.
    pub(super) aside: Vec<(&'static str, Prose, Prose)>,
    pub(super) seen: super::seen::Seen,
    /// The map of tasks, tests and functions.
    pub(super) proof: Vec<(Badge, Prose)>,
    pub(super) holds: Vec<Hold>,
    pub(super) findings: Vec<(Badge, &'static str, Prose)>,
    /// Each verdict: when, how it came out, by whom, and its words.
    verdicts: Vec<(String, Badge, Prose, Prose)>,
    tasks: Vec<(Badge, Prose)>,
    log: Vec<(String, Prose)>,
}

pub(super) struct StepRow {
    pub name: String,
    pub status: Badge,
    pub gates: Vec<GateRow>,
}

pub(super) struct GateRow {
    pub kind: &'static str,
    pub status: Badge,
    pub detail: Prose,
    /// When its evidence was had, and on what.
    at: String,
    fingerprint: String,
    /// Whether met evidence holds for the files as they now are, where that can be told.
    pub fresh: Option<bool>,
}

const MET: Badge = Badge::good("met");

pub(super) fn badge(state: State) -> Badge {
    match state {
        State::Working => Badge::busy("working"),
        State::Waiting => Badge::note("waiting"),
        State::Blocked => Badge::bad("blocked"),
        State::Failed => Badge::bad("failed"),
        State::Done => Badge::good("done"),
        State::Abandoned => Badge::quiet("abandoned"),
    }
}

impl RunReport {
    pub fn of(world: &World, run: &Run) -> Result<Self> {
        let records = history::of(world, run)?;
        let has_ended = history::has_ended(&records);
        // What an ended run compared with may have been pruned. Then its freshness is not known.
        let now = if has_ended { as_files_stand(world, run).ok().flatten() } else { as_files_stand(world, run)? };
        let view = now.clone().filter(|_| !has_ended).unwrap_or_else(|| RunView::recorded(run));
        let tasks = now.as_ref().and_then(|_| documents::task_list(run, world).ok()).unwrap_or_default().tasks;
        // The list may have changed since the run ended; its summary has not.
        let deferred: Vec<(&str, &str)> = match &run.deferred {
            Some(deferred) => deferred.iter().map(|it| (&*it.task, &*it.why)).collect(),
            _ => tasks
                .iter()
                .filter(|task| task.mark == Mark::Deferred)
                .map(|task| (&*task.text, task.reason.as_deref().unwrap_or_default()))
                .collect(),
        };
        let aside = (deferred.into_iter().map(|(task, why)| ("deferred", task, why)))
            .chain(run.waivers.iter().map(|waiver| ("waived", &*waiver.gate, &*waiver.why)))
            .chain(run.skipped.iter().map(|(step, why)| ("skipped", &*run.workflow().steps[*step].name, &**why)));
        let next = match &view.next {
            Some(next) => {
                format!("Next, {}: {}", if next.who == Actor::Person { "a person" } else { "the agent" }, next.what)
            }
            None if run.state == State::Done => String::new(),
            None => run.why.clone(),
        };
        let end = if has_ended { run.updated_at } else { env::now().max(run.updated_at) };
        let line = |record: &Record| {
            Some((local(record.at, "%-d %b, %H:%M:%S"), history::describe(record, Some(run))?.into()))
        };
        Ok(Self {
            project: super::project_name(world).into(),
            name: run.name().into(),
            workflow: (&view.workflow).into(),
            branch: run.branch.as_deref().unwrap_or_default().into(),
            state: if run.parked && !has_ended { Badge::quiet("parked") } else { badge(view.state) },
            place: (run.state != State::Done).then(|| message::place(run)),
            awaits_merge: !has_ended && awaits_merge(world, run)?,
            change: Change::of(world, run, &tasks, has_ended),
            next: next.into(),
            lasted: lasted(run.started_at, end),
            steps: steps(run, &view, now.as_ref(), &records, has_ended),
            timeline: Timeline::of(run, &records, end),
            aside: aside.map(|(what, subject, why)| (what, subject.into(), why.into())).collect(),
            proof: run.proof.iter().flat_map(|proved| message::proof::map(&proved.proof)).map(proof_row).collect(),
            seen: run.visit.as_deref().map(super::seen::Seen::of).unwrap_or_default(),
            work: super::unattended::rows(&records),
            holds: holds::of(run, &records),
            findings: findings(run, &records),
            verdicts: records.iter().filter_map(verdict).collect(),
            tasks: tasks.iter().map(|task| (mark(task.mark), (&task.text).into())).collect(),
            log: records.iter().filter_map(line).collect(),
        })
    }

    /// How many gates are met, and how many the steps that were not skipped have.
    pub(super) fn gates_met(&self) -> (usize, usize) {
        gates_met(&self.steps)
    }

    /// How many tasks are done, and how many are not optional.
    pub(super) fn tasks_done(&self) -> (usize, usize) {
        let count = |kind| self.tasks.iter().filter(|(badge, _)| *badge == mark(kind)).count();
        (count(Mark::Done), self.tasks.len() - count(Mark::Optional))
    }

    pub(super) fn times_held(&self) -> usize {
        self.holds.iter().map(|hold| hold.times).sum()
    }

    pub(super) fn has_gone_stale(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.gates).any(|gate| gate.fresh == Some(false))
    }
}

pub(super) fn gates_met(steps: &[StepRow]) -> (usize, usize) {
    let gates = || steps.iter().flat_map(|step| &step.gates);
    (gates().filter(|gate| gate.status == MET).count(), gates().count())
}

fn awaits_merge(world: &World, run: &Run) -> Result<bool> {
    let closes_a_slice = run.current().on_close.contains(&Action::MarkSliceDone);
    if !closes_a_slice || run.step + 1 < run.workflow().steps.len() || run.worktree != world.repo.worktree() {
        return Ok(false);
    }
    let unmet = step::judge(run, &world.store.board()?, world, Effort::Look)?.unmet;
    Ok(unmet.is_none_or(|unmet| matches!(unmet.need, Need::Approval { .. } | Need::Advance { .. })))
}

/// The run as if it were open and asked now. None in another worktree, or on a branch where it rests.
fn as_files_stand(world: &World, run: &Run) -> Result<Option<RunView>> {
    Ok(Some(world.look(|engine| engine.view(run))?).filter(|view| view.next.is_some()))
}

fn steps(run: &Run, view: &RunView, now: Option<&RunView>, records: &[Record], has_ended: bool) -> Vec<StepRow> {
    let gate = |id: GateId| {
        let gate = &view.steps[id.step].gates[id.index];
        let at =
            records.iter().rfind(|record| matches!(&record.entry, Entry::Evidence { evidence } if evidence.gate == id));
        let is_asked_again = match run.workflow().gate(id) {
            Gate::Tasks {}
            | Gate::Checks { .. }
            | Gate::Scan {}
            | Gate::App {}
            | Gate::Proof { .. }
            | Gate::Review { binds: Binds::Tree, .. } => true,
            Gate::Approval { documents } => !documents.is_empty(),
            _ => false,
        };
        let now = now.filter(|_| is_asked_again && gate.status == GateStatus::Met);
        let could_not_tell = run.proof.as_ref().is_some_and(|it| !message::proof::not_proved(&it.proof).is_empty());
        GateRow {
            kind: gate.kind,
            status: match gate.status {
                GateStatus::Met if gate.kind == GateKind::Proof.name() && could_not_tell => {
                    Badge::note("not all proved")
                }
                GateStatus::Met => MET,
                GateStatus::Unmet => Badge::bad("not met"),
                GateStatus::Stale => Badge::note("stale"),
                GateStatus::Waived => Badge::note("waived"),
                GateStatus::Pending => {
                    Badge::quiet(if has_ended || id.step < run.step { "not asked" } else { "to come" })
                }
            },
            detail: (&gate.detail).into(),
            at: at
                .filter(|_| gate.fingerprint.is_some())
                .map(|record| local(record.at, "%-d %b, %H:%M"))
                .unwrap_or_default(),
            fingerprint: gate.fingerprint.iter().flat_map(|it| it.chars()).take(8).collect(),
            fresh: now.map(|now| now.steps[id.step].gates[id.index].status == GateStatus::Met),
        }
    };
    let step = |(at, step): (usize, &lockgate_engine::view::StepView)| StepRow {
        name: text::line(&step.name, 60),
        status: match step.status {
            StepStatus::Closed => Badge::good("closed"),
            StepStatus::Skipped => Badge::note("skipped"),
            StepStatus::Current if has_ended => Badge::bad("unfinished"),
            StepStatus::Current => Badge::busy("current"),
            StepStatus::Ahead => Badge::quiet("ahead"),
        },
        gates: (0..step.gates.len())
            .filter(|_| step.status != StepStatus::Skipped)
            .map(|index| gate(GateId { step: at, index }))
            .collect(),
    };
    view.steps.iter().enumerate().map(step).collect()
}

/// All that the scan ever showed in the run, each with how it stands.
fn findings(run: &Run, records: &[Record]) -> Vec<(Badge, &'static str, Prose)> {
    let row = |finding: &Finding| {
        let standing = match finding.level {
            _ if run.scan.waived.contains(&finding.key) => Badge::note("waived"),
            _ if run.scan.shown.iter().any(|shown| shown.key == finding.key) => Badge::bad("open"),
            Level::Hold => Badge::good("gone"),
            Level::Nudge | Level::Off => Badge::quiet("pointed out"),
        };
        (standing, finding.kind.name(), format!("{}:{} — {}", finding.path, finding.line, finding.message).into())
    };
    let mut seen = std::collections::HashSet::new();
    records
        .iter()
        .flat_map(|record| history::findings(&record.entry))
        .filter(|finding| seen.insert(&finding.key))
        .map(row)
        .collect()
}

fn verdict(record: &Record) -> Option<(String, Badge, Prose, Prose)> {
    let Entry::Evidence { evidence } = &record.entry else { return None };
    let outcome = match evidence.outcome {
        _ if ![GateKind::Review, GateKind::Judge].contains(&evidence.gate_kind) => return None,
        Outcome::Pass => Badge::good("pass"),
        Outcome::Fail => Badge::bad("fail"),
        Outcome::Stale => Badge::note("stale"),
        Outcome::Void | Outcome::Unanswered => Badge::quiet("no verdict"),
    };
    Some((local(record.at, "%-d %b, %H:%M"), outcome, (&evidence.author).into(), (&evidence.detail).into()))
}

fn mark(mark: Mark) -> Badge {
    match mark {
        Mark::Open => Badge::busy("open"),
        Mark::Done => Badge::good("done"),
        Mark::Deferred => Badge::note("deferred"),
        Mark::Optional => Badge::quiet("optional"),
    }
}

fn proof_row((word, text): (&'static str, String)) -> (Badge, Prose) {
    let badge = match word {
        "tested" | "seen working" => Badge::good(word),
        "not proved" | "untested" => Badge::bad(word),
        "unnoticed" => Badge::quiet(word),
        _ => Badge::note(word),
    };
    (badge, text.into())
}
