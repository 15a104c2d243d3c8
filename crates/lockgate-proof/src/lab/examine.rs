//! Many faults in one start of the runner, on the tests that have not been through them yet.

use std::collections::{BTreeMap, BTreeSet};

use lockgate_core::project::runner::driver::{Outcome, Pick, Test};
use lockgate_core::project::runner::trials::{Attempt, Examined, Plan};

use super::memory::name_of;
use super::{Answer, Basis, Examination, Health, Lab};
use crate::Overlay;
use crate::suite::{Suite, Wanted};

/// How often the runner is started again after a fault has hung it or taken it down.
const RESTARTS: usize = 20;

impl Lab<'_> {
    /// Whether every suite that may test the file at `path` can run a test again.
    pub fn can_examine(&self, path: &str) -> bool {
        let mut suites = self.suites.iter().filter(|suite| suite.may_test(path)).peekable();
        suites.peek().is_some() && suites.all(Suite::repeats)
    }

    /// Keeps of earlier examinations what holds on today's `basis`.
    pub fn remember(&mut self, basis: Basis, is_shared: impl Fn(&str) -> bool) {
        let have_passed = (0..self.suites.len()).all(|suite| self.time_in_the_worktree(suite).is_some());
        let memory = &mut self.bench.cache.memory;
        memory.update(basis, have_passed, is_shared);
        self.longest.iter_mut().zip(&memory.longest).for_each(|(own, kept)| *own = *kept.max(own));
    }

    /// Follows `plan` on `picks`, or on all the tests. `overlay` has its forms.
    pub fn examine(&mut self, overlay: &Overlay, plan: Plan, picks: Option<&[Pick]>) -> Answer<Examination> {
        let memory = &self.bench.cache.memory;
        let mut found = memory.recall(plan, picks, |test| self.is_a_witness(test));
        let (left, has_recalled) = (memory.left_of(picks, &found), !found.journal.tests.is_empty());
        let mut fresh = self.follow(overlay, &mut found, left.as_deref())?;

        let memory = &self.bench.cache.memory;
        // Many a suite has old tests that fail in the copy, and those are not worth a second survey.
        let should_pass = |test: &Test| memory.has_failed(test).map_or(found.plan.vouches, |has_failed| !has_failed);
        let fails_at_once = |it: &Examined| it.attempts.first().is_some_and(|it| it.outcome == Some(Outcome::Failed));
        let fails_anew = |it: &Examined| fails_at_once(it) && found.has_failed_unchanged(it) && should_pass(&it.test);
        if has_recalled && found.journal.tests.values().any(fails_anew) {
            // It may need one of the others to run before it.
            found = Examination::of(found.plan);
            fresh = self.follow(overlay, &mut found, picks)?;
        }
        let memory = &mut self.bench.cache.memory;
        memory.keep(&found, picks, &fresh);
        memory.longest.clone_from(&self.longest);
        self.take_note_of(&mut found, &fresh);
        Ok(found)
    }

    fn is_a_witness(&self, test: &Test) -> bool {
        self.health(test) != Health::Unreliable
    }

    /// Runs those of `picks` that `found` lacks, and adds them to it. Gives their keys.
    fn follow(
        &mut self,
        overlay: &Overlay,
        found: &mut Examination,
        picks: Option<&[Pick]>,
    ) -> Answer<BTreeSet<String>> {
        let (mut fresh, mut others) = (BTreeSet::new(), BTreeMap::new());
        let (mut finished, mut tried): (Vec<String>, _) = (found.journal.tests.keys().cloned().collect(), None);
        for start in (0..=RESTARTS).take_while(|_| picks != Some(&[])) {
            let rest = found.plan.rest(&found.open_forms(), &found.journal.unfit, &finished);
            if tried.replace(rest.clone()).as_ref() == Some(&rest) {
                break;
            }
            let wanted = Wanted { picks: picks.map(<[Pick]>::to_vec), plan: Some(rest), ..Wanted::default() };
            let run = match self.ask(overlay, wanted) {
                Err(why) if start == 0 => return Err(why),
                Err(_) => break,
                Ok(run) => run,
            };
            others.extend(run.tests.iter().cloned());
            fresh.extend(run.journal.tests.keys().cloned());
            found.journal.extend(run.journal.clone());
            found.note_what_is_noticed(|test| self.is_a_witness(test));
            let is_open = |it: &Examined| it.attempts.last().is_some_and(|last| last.outcome.is_none());
            let is_cut = run.has_hung || run.journal.tests.values().any(is_open);
            found.is_complete = !is_cut && run.unloadable.is_none() && !run.is_cut_short;
            for (key, examined) in &run.journal.tests {
                let last = examined.attempts.last().filter(|_| is_open(examined) && !run.is_out_of_time);
                found.journal.unfit.extend(last.iter().flat_map(|last| &last.on));
                if examined.is_finished || last.is_some_and(|last| last.on.is_empty()) {
                    finished.push(key.clone());
                }
            }
            if !is_cut {
                break;
            }
        }
        // The runner's own report has the tests that ran before any changed file was loaded.
        found.journal.tests.values().for_each(|examined| _ = others.remove(&examined.test));
        for (test, outcome) in others {
            let (key, attempt) = (name_of(&test), Attempt { outcome: Some(outcome), ..Attempt::default() });
            fresh.insert(key.clone());
            found.journal.tests.insert(key, Examined { test, attempts: vec![attempt], is_finished: true });
        }
        Ok(fresh)
    }

    /// Adds to each test's record, and to the unsound ones of `found`. Only the `fresh` ones have just run.
    fn take_note_of(&mut self, found: &mut Examination, fresh: &BTreeSet<String>) {
        for (key, examined) in &found.journal.tests {
            let outcomes: Vec<Outcome> = found.unchanged(examined).filter_map(|attempt| attempt.outcome).collect();
            if !examined.is_finished || outcomes.first() == Some(&Outcome::Failed) {
                found.unsound.push(examined.test.clone());
            }
            // A test that fails here may only mind the forms, or running twice.
            let record = self.records.entry(examined.test.clone()).or_default();
            if outcomes.iter().all(|outcome| *outcome == Outcome::Passed) {
                let passes = outcomes.len();
                record.passes = if fresh.contains(key) { record.passes + passes } else { record.passes.max(passes) };
                record.passes_alone |= passes > 0 && self.bench.cache.memory.has_run_alone(&examined.test);
            }
        }
    }
}
