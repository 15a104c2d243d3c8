//! Whether tests notice a scenario: they pass on the unchanged copy, and in the scenario they run and fail.

use std::collections::BTreeSet;

use super::{Answer, Health, Lab};
use crate::Overlay;
use lockgate_core::project::runner::driver::{Outcome, Pick, Test};

/// Of more failing tests than this, the rest are not tried on the unchanged copy.
const WITNESSES: usize = 100;

pub enum Trial {
    /// By these tests. There are none if a run hung, and it is not known in which test.
    Noticed(Vec<Test>),
    Survived,
    /// The scenario cannot be built or loaded, for this reason. That is no evidence.
    Unfit(String),
}

impl Lab<'_> {
    /// Tries `overlay` on `tests`, which are steady, or else on all the tests. With `stop_at_first`, one witness will do.
    pub fn try_on(&mut self, overlay: &Overlay, tests: Option<&[Test]>, stop_at_first: bool) -> Answer<Trial> {
        let has_known_failures = self.suites.iter().any(|suite| !suite.check.known_failures.is_empty());
        let stop_at_first = stop_at_first && self.can_stop() && (tests.is_some() || !has_known_failures);
        let run = self.run(overlay, tests.map(picks).as_deref(), stop_at_first)?;
        let is_steady = |lab: &Self, test: &Test| lab.health(test) == Health::Steady;
        if tests.is_none() || !run.failed().any(|test| is_steady(self, test)) {
            let untried = run.failed().filter(|test| self.health(test) == Health::Untried).take(WITNESSES);
            let untried = picks(&untried.cloned().collect::<Vec<_>>());
            if !untried.is_empty() {
                let was_shared = self.switchboard.is_some();
                self.vouch(&untried)?;
                if was_shared && self.switchboard.is_none() {
                    return self.try_on(overlay, tests, stop_at_first);
                }
            }
        }
        let witnesses: Vec<Test> = run.failed().filter(|test| is_steady(self, test)).take(WITNESSES).cloned().collect();
        if !witnesses.is_empty() {
            return Ok(Trial::Noticed(witnesses));
        }
        let has_other_files = tests.is_none_or(|tests| tests.iter().any(|test| test.file != tests[0].file));
        let may_go_on = run.unloadable.is_some() && has_other_files && !run.is_unbuilt;
        if stop_at_first && (may_go_on || run.failed().next().is_some()) {
            // The runner has stopped at a file that does not load, or at a test that proves nothing.
            return self.try_on(overlay, tests, false);
        }
        if run.is_cut_short {
            return self.judge_a_hang(overlay, tests, stop_at_first);
        }
        // A test that fails here and that the unchanged copy does not have is a runner's report of a file.
        let stray = run.failed().find(|test| self.health(test) == Health::Untried);
        if let Some(why) = run.unloadable.clone().or(stray.map(|test| format!("{} does not load", test.id))) {
            return Ok(Trial::Unfit(why));
        }
        Ok(Trial::Survived)
    }

    fn can_stop(&self) -> bool {
        self.suites.iter().any(|suite| suite.runner.can_stop())
    }

    /// Running out of time is noticing, if the unchanged copy ends in good time.
    fn judge_a_hang(&mut self, overlay: &Overlay, tests: Option<&[Test]>, stop_at_first: bool) -> Answer<Trial> {
        if let Some(tests) = tests {
            return Ok(Trial::Noticed(tests.iter().take(usize::from(picks(tests).len() == 1)).cloned().collect()));
        }
        let assumed = self.bench.cache.suite_millis.clone();
        if self.run_all_unchanged()?.is_cut_short {
            return Err("a test takes its process down in the unchanged copy".into());
        }
        if self
            .bench
            .cache
            .suite_millis
            .iter()
            .any(|(suite, millis)| assumed.get(suite).is_none_or(|it| *millis > it * 2))
        {
            // The deadline came from the worktree, or from an earlier proof after which the suite has grown.
            self.runs.retain(|question, _| question.overlay != *overlay);
            return self.try_on(overlay, None, stop_at_first);
        }
        Ok(Trial::Noticed(Vec::new()))
    }

    /// How `test` did when it was chosen to run with `overlay`, if that has been tried.
    pub fn known_outcome(&self, overlay: &Overlay, test: &Test) -> Option<Outcome> {
        let runs =
            self.runs.iter().filter(|(question, _)| question.wanted.picks.is_some() && question.overlay == *overlay);
        let outcomes = runs.filter_map(|(_, run)| run.as_ref().ok()?.outcome(test));
        // A runner that stops early reports the rest as skipped.
        outcomes.filter(|it| *it != Outcome::Skipped).max_by_key(|it| *it == Outcome::Failed)
    }

    /// How each of `tests` does with `overlay`. None for a test that does not get to run.
    pub fn outcomes(&mut self, overlay: &Overlay, tests: &[Test]) -> Answer<Vec<Option<Outcome>>> {
        let all = picks(tests);
        let together = self.run(overlay, Some(&all), false)?;
        // One test that hangs or panics keeps those after it from running.
        let may_have_stopped =
            together.is_cut_short || (together.failed().next().is_some() && together.unloadable.is_none());
        let outcome = |test: &Test| match together.outcome(test) {
            None if may_have_stopped => {
                let alone = self.run(overlay, Some(&[test.pick()]), false)?;
                Ok(alone.outcome(test).or(alone.is_cut_short.then_some(Outcome::Failed)))
            }
            outcome => Ok(outcome),
        };
        tests.iter().map(outcome).collect()
    }

    /// Whether the tests fail, or do not load, with `broken`. It shows that the copy is what they run. `likely` is any
    /// test that may load what is broken, and `focus` are steady ones.
    pub fn fails_with(&mut self, broken: &Overlay, likely: Option<Test>, focus: &[Test]) -> Answer<bool> {
        if let Some(test) = likely
            && self.run(broken, Some(&[test.pick()]), true)?.met_the_breakage
        {
            return Ok(true);
        }
        for tests in [Some(focus), None].into_iter().filter(|tests| *tests != Some(&[])) {
            let run = self.run(broken, tests.map(picks).as_deref(), self.can_stop())?;
            let has_failed = run.met_the_breakage || run.unloadable.is_some();
            if has_failed || !matches!(self.try_on(broken, tests, true)?, Trial::Survived) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub fn picks(tests: &[Test]) -> Vec<Pick> {
    tests.iter().map(Test::pick).collect::<BTreeSet<_>>().into_iter().collect()
}
