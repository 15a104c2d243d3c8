//! Whether tests notice a scenario: they pass on the unchanged copy, and in the scenario they run and fail.

use std::collections::BTreeSet;

use super::{Answer, Health, Lab};
use crate::copy::Overlay;
use crate::runners::{Outcome, Pick, Test};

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
    /// Tries `overlay` on `tests`, which are steady, or else on all the tests.
    pub fn try_on(&mut self, overlay: &Overlay, tests: Option<&[Test]>) -> Answer<Trial> {
        let picks = tests.map(picks);
        let mut run = self.run(overlay, picks.as_deref(), tests.is_some())?;
        let is_steady = |lab: &Self, test: &Test| lab.health(test) == Health::Steady;
        let has_other_files = tests.is_some_and(|tests| tests.iter().any(|test| test.file != tests[0].file));
        let may_have_stopped = run.failed().next().is_some() || (run.unloadable.is_some() && has_other_files);
        if tests.is_some() && may_have_stopped && !run.failed().any(|test| is_steady(self, test)) {
            // The runner has stopped at a file that does not load, or at a test that proves nothing.
            run = self.run(overlay, picks.as_deref(), false)?;
        }
        if tests.is_none() || !run.failed().any(|test| is_steady(self, test)) {
            let untried = run.failed().filter(|test| self.health(test) == Health::Untried).take(WITNESSES);
            let untried = self::picks(&untried.cloned().collect::<Vec<_>>());
            if !untried.is_empty() {
                self.vouch(&untried)?;
            }
        }
        let witnesses: Vec<Test> = run.failed().filter(|test| is_steady(self, test)).take(WITNESSES).cloned().collect();
        if !witnesses.is_empty() {
            return Ok(Trial::Noticed(witnesses));
        }
        if run.is_cut_short {
            return self.judge_a_hang(overlay, tests);
        }
        // A test that fails here and that the unchanged copy does not have is a runner's report of a file.
        let stray = run.failed().find(|test| self.health(test) == Health::Untried);
        if let Some(why) = run.unloadable.clone().or(stray.map(|test| format!("{} does not load", test.id))) {
            return Ok(Trial::Unfit(why));
        }
        match run.failed().find(|test| tests.is_none() && self.health(test) == Health::Failing) {
            Some(test) => Err(format!("the unchanged copy fails {}", test.id)),
            None => Ok(Trial::Survived),
        }
    }

    /// Running out of time is noticing, if the unchanged copy ends in good time.
    fn judge_a_hang(&mut self, overlay: &Overlay, tests: Option<&[Test]>) -> Answer<Trial> {
        if let Some(tests) = tests {
            return Ok(Trial::Noticed(tests.iter().take(usize::from(picks(tests).len() == 1)).cloned().collect()));
        }
        let assumed = self.suite_millis.clone();
        if self.run_all_unchanged()?.is_cut_short {
            return Err("a test takes its process down in the unchanged copy".into());
        }
        if assumed.iter().any(|(suite, millis)| self.suite_millis[suite] > millis * 2) {
            // The deadline came from an earlier proof, and the suite has grown since.
            self.runs.remove(&(overlay.clone(), None, false));
            return self.try_on(overlay, None);
        }
        Ok(Trial::Noticed(Vec::new()))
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

    /// Whether the tests fail, or do not load, with `broken`. It shows that the copy is what they run.
    pub fn fails_with(&mut self, broken: &Overlay, first: &[Test]) -> Answer<bool> {
        if !first.is_empty() && !matches!(self.try_on(broken, Some(first))?, Trial::Survived) {
            return Ok(true);
        }
        Ok(!matches!(self.try_on(broken, None)?, Trial::Survived))
    }
}

pub fn picks(tests: &[Test]) -> Vec<Pick> {
    tests.iter().map(Test::pick).collect::<BTreeSet<_>>().into_iter().collect()
}
