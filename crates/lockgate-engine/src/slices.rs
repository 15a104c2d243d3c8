//! The slices of a project's plans: how far they are, and which is next.

use std::collections::BTreeMap;

use lockgate_core::facts::{Error, Result};
use lockgate_core::gate::{FileProblem, documents};
use lockgate_core::glob;
use lockgate_core::message::command;
use lockgate_core::parse::slices::{self, Slice};
use lockgate_core::run::Run;
use serde::Serialize;

use crate::{Engine, Request, Said};

/// The workflow whose `slices` pattern serves any that has none.
const SLICE: &str = "slice";

/// The slices of one plan. Their dependencies are among themselves.
pub struct Plan {
    /// The name of its folder. The first plan has none.
    pub name: Option<String>,
    pub slices: Vec<Slice>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SliceProgress {
    pub done: usize,
    pub total: usize,
    /// The slice that `lockgate next` would begin.
    pub next: Option<String>,
}

/// A later plan has its files one folder down: `docs/NAME/plan/` beside `docs/plan/`.
fn later_plans(pattern: &str) -> Option<String> {
    pattern.split_once('/').filter(|_| !pattern.contains("**")).map(|(top, rest)| format!("{top}/*/{rest}"))
}

impl Engine<'_> {
    fn slice_pattern(&self, workflow: &str) -> Result<String> {
        let pattern = match self.facts.workflow(workflow)?.slices {
            None => self.facts.workflow(SLICE)?.slices,
            own => own,
        };
        pattern.ok_or_else(|| Error::Invalid(command::has_no_slices(workflow)))
    }

    pub(crate) fn is_slice(&self, path: &str, workflow: &str) -> bool {
        let has_it =
            |pattern: String| glob::any(&later_plans(&pattern).into_iter().chain([pattern]).collect::<Vec<_>>(), path);
        self.slice_pattern(workflow).is_ok_and(has_it)
    }

    /// The plans that have slices, the first one first.
    pub fn plans(&self) -> Result<Vec<Plan>> {
        self.plans_of(&self.slice_pattern(SLICE)?)
    }

    fn plans_of(&self, pattern: &str) -> Result<Vec<Plan>> {
        let mut plans = BTreeMap::from([(None, documents::slices(pattern, self.facts)?)]);
        for slice in later_plans(pattern).map_or(Ok(Vec::new()), |later| documents::slices(&later, self.facts))? {
            plans.entry(slice.path.split('/').nth(1).map(String::from)).or_default().push(slice);
        }
        Ok(plans
            .into_iter()
            .map(|(name, slices)| Plan { name, slices })
            .filter(|plan| !plan.slices.is_empty())
            .collect())
    }

    /// The first unfinished slice whose dependencies are done and that is in no run, and the name for its run.
    fn ready_slice<'p>(&self, plans: &'p [Plan]) -> Option<(&'p Slice, String)> {
        let is_free = |slice: &&Slice| self.board.runs.iter().all(|run| run.start.source.as_ref() != Some(&slice.path));
        plans.iter().find_map(|plan| {
            let slice = slices::ready(&plan.slices).into_iter().find(is_free)?;
            Some((slice, Self::name_from(&format!("{} {}", plan.name.as_deref().unwrap_or_default(), slice.name))))
        })
    }

    /// How far the project is through its slices, if it has any.
    pub fn slice_progress(&self) -> Result<Option<SliceProgress>> {
        let plans = self.plans()?;
        let all = || plans.iter().flat_map(|plan| &plan.slices);
        Ok((!plans.is_empty()).then(|| SliceProgress {
            done: all().filter(|slice| slice.done).count(),
            total: all().count(),
            next: self.ready_slice(&plans).map(|(_, name)| name),
        }))
    }

    /// Starts the first unfinished slice whose dependencies are done.
    pub fn next(&mut self, workflow: &str, skip: &[String]) -> Result<Said> {
        let pattern = self.slice_pattern(workflow)?;
        let builds_a_slice = |run: &&Run| run.start.is_slice || run.workflow().slices.is_some();
        if let Some(open) = self.here().filter(builds_a_slice).find(|run| !run.parked && !self.is_resting(run)) {
            return Err(Error::Unmet(command::slice_still_open(open)));
        }
        let plans = self.plans_of(&pattern)?;
        let Some((slice, name)) = self.ready_slice(&plans) else {
            let all = || plans.iter().flat_map(|plan| &plan.slices);
            let problems: Vec<String> = plans.iter().flat_map(|plan| slices::problems(&plan.slices)).collect();
            return match all().filter(|slice| !slice.done).count() {
                _ if plans.is_empty() => Err(Error::Invalid(command::no_slices(&pattern))),
                0 => Ok(command::all_slices_done(all().count()).into()),
                _ if !problems.is_empty() => {
                    Err(Error::Invalid(format!("{pattern} {}", FileProblem::BrokenPlan(problems))))
                }
                left => Err(Error::Unmet(command::no_slice_ready(left))),
            };
        };
        let name = if self.is_done(&name)? { self.free_name(&name)? } else { name };
        let source = Some(slice.path.clone());
        self.start(&Request { name, workflow: workflow.into(), source, skip: skip.into(), ..Request::default() })
    }
}
