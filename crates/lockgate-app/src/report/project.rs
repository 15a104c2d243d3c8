//! The whole project: its slices, its runs, and what held the agent.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use askama::Template;
use lockgate_core::entry::Entry;
use lockgate_core::entry::EntryKind;
use lockgate_core::finding::Kind;
use lockgate_core::id::RunId;
use lockgate_core::parse::slices::{self, Slice};
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use lockgate_system::env;

use super::graph::{self, Graph};
use super::prose::Prose;
use super::run::badge;
use super::{Badge, history, lasted, local};
use crate::world::World;
use lockgate_system::store::Query;

/// How many runs are listed.
const RUNS: usize = 50;

#[derive(Template)]
#[template(path = "project.html", whitespace = "minimize")]
pub struct ProjectReport {
    project: Prose,
    graph: Graph,
    slices_done: usize,
    problems: Vec<Prose>,
    /// The open ones and then the finished ones, each newest first.
    runs: Vec<RunRow>,
    runs_done: usize,
    all_runs: usize,
    holds: Tally,
    findings: Tally,
    rules: Tally,
    not_done: usize,
}

struct RunRow {
    name: Prose,
    workflow: Prose,
    state: Badge,
    started: String,
    lasted: String,
    holds: usize,
}

/// Things with how often each happened, the most first.
struct Tally(Vec<(Prose, usize)>);

impl Tally {
    fn of(counts: BTreeMap<String, usize>) -> Self {
        let mut rows: Vec<_> = counts.into_iter().map(|(what, times)| (what.into(), times)).collect();
        rows.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
        Self(rows)
    }

    fn total(&self) -> usize {
        self.0.iter().map(|(_, times)| times).sum()
    }

    /// Each row, with its count as a percentage of the largest.
    fn bars(&self) -> impl Iterator<Item = (&Prose, usize, usize)> {
        self.0.iter().map(|(what, times)| (what, *times, times * 100 / self.0[0].1))
    }
}

impl ProjectReport {
    pub fn of(world: &World) -> Result<Self> {
        let open: Vec<Run> = world.store.board()?.runs.into_iter().rev().collect();
        let finished = world.finished_runs(None)?;
        let of_kind = |kind| world.store.records(&Query { kind: Some(kind), ..Query::default() });

        let (mut causes, mut held) = (BTreeMap::<String, usize>::new(), BTreeMap::<Option<RunId>, usize>::new());
        for record in of_kind(EntryKind::Held)? {
            if let Entry::Held { cause, hand_off: false, .. } = record.entry {
                *causes.entry(cause).or_default() += 1;
                *held.entry(record.run).or_default() += 1;
            }
        }
        let (mut kinds, mut rules, mut seen) = (BTreeMap::new(), BTreeMap::new(), HashSet::new());
        for record in of_kind(EntryKind::Scanned)?.iter().chain(&of_kind(EntryKind::Lane)?) {
            for finding in history::findings(&record.entry).filter(|it| seen.insert((record.run, it.key.clone()))) {
                match finding.kind {
                    Kind::RulePattern => *rules.entry(finding.message.clone()).or_default() += 1,
                    kind => *kinds.entry(kind.name().replace('-', " ")).or_default() += 1,
                }
            }
        }
        for (rule, times) in world.call.library()?.catches()? {
            *rules.entry(rule.text).or_default() += times;
        }

        let all = slices_of(world)?;
        let ready = slices::ready(&all);
        let status = |slice: &Slice| match open.iter().find(|run| run.start.source.as_ref() == Some(&slice.path)) {
            Some(run) => state(run),
            None if slice.done => Badge::good("done"),
            None if ready.contains(&slice) => Badge { word: "ready", tone: "ready" },
            None => Badge::quiet("later"),
        };
        let row = |run: &Run, end| RunRow {
            name: text::line(run.name(), 80).into(),
            workflow: (&run.start.workflow_name).into(),
            state: state(run),
            started: local(run.started_at, "%-d %b %Y"),
            lasted: lasted(run.started_at, end),
            holds: held.get(&Some(run.id)).copied().unwrap_or(0),
        };
        let rows =
            open.iter().map(|run| row(run, env::now())).chain(finished.iter().map(|run| row(run, run.updated_at)));
        Ok(Self {
            project: super::project_name(world).into(),
            graph: Graph::of(&all, status),
            slices_done: all.iter().filter(|slice| slice.done).count(),
            problems: slices::problems(&all).iter().map(Prose::from).collect(),
            runs: rows.take(RUNS).collect(),
            runs_done: finished.iter().filter(|run| run.state == State::Done).count(),
            all_runs: open.len() + finished.len(),
            holds: Tally::of(causes),
            findings: Tally::of(kinds),
            rules: Tally::of(rules),
            not_done: of_kind(EntryKind::NotDone)?.len(),
        })
    }
}

fn state(run: &Run) -> Badge {
    if run.parked && run.state != State::Abandoned { Badge::quiet("parked") } else { badge(run.state) }
}

/// The slices of the first plan that is not finished, or else of the last.
fn slices_of(world: &World) -> Result<Vec<Slice>> {
    let mut plans = world.look(|engine| engine.plans())?;
    let open = plans.iter().position(|plan| plan.slices.iter().any(|slice| !slice.done));
    Ok(open.map(|at| plans.remove(at)).or(plans.pop()).map(|plan| plan.slices).unwrap_or_default())
}
