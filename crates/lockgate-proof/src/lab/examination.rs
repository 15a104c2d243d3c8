//! Many faults in one start of the runner, and what its journal shows of each.
//!
//! A test runs again and again in one process there, so one attempt may change how the next goes. A failure counts only
//! if the test has passed with no fault afterwards. Whatever the journal leaves in doubt is tried in the plain way.

use std::collections::{BTreeMap, BTreeSet};

use lockgate_core::project::runner::driver::{Outcome, Pick, Test};
use lockgate_core::project::runner::trials::{Attempt, Examined, Journal, Plan};

use super::{Answer, Health, Lab};
use crate::Overlay;
use crate::suite::{Suite, Wanted};

/// How often the runner is started again after a fault has hung it or taken it down.
const RESTARTS: usize = 20;

pub struct Examination {
    plan: Plan,
    pub journal: Journal,
    /// For each form that a test has noticed, that test.
    pub noticed: BTreeMap<usize, Test>,
    /// The tests that failed with no fault, or were not seen to their end. What they run is not known.
    pub unsound: Vec<Test>,
    /// Every test that was asked for has been loaded, and has had its turn.
    pub is_complete: bool,
}

impl Lab<'_> {
    /// Whether every suite that may test the file at `path` can run a test again.
    pub fn can_examine(&self, path: &str) -> bool {
        let mut suites = self.suites.iter().filter(|suite| suite.may_test(path)).peekable();
        suites.peek().is_some() && suites.all(Suite::repeats)
    }

    /// Follows `plan` on `picks`, or on all the tests. `overlay` has its forms.
    pub fn examine(&mut self, overlay: &Overlay, plan: Plan, picks: Option<&[Pick]>) -> Answer<Examination> {
        let mut found = Examination {
            plan: plan.clone(),
            journal: Journal::default(),
            noticed: BTreeMap::new(),
            unsound: Vec::new(),
            is_complete: false,
        };
        let mut rest = plan;
        let mut others = BTreeMap::new();
        for start in 0..=RESTARTS {
            let wanted = Wanted { picks: picks.map(<[Pick]>::to_vec), plan: Some(rest.clone()), ..Wanted::default() };
            let run = match self.ask(overlay, wanted) {
                Err(why) if start == 0 => return Err(why),
                Err(_) => break,
                Ok(run) => run,
            };
            others.extend(run.tests.iter().cloned());
            found.journal.extend(run.journal.clone());
            for examined in run.journal.tests.values().filter(|it| self.health(&it.test) != Health::Unreliable) {
                found
                    .noticed
                    .extend(found.forms_noticed_by(examined).into_iter().map(|it| (it, examined.test.clone())));
            }
            let is_open = |it: &Examined| it.attempts.last().is_some_and(|last| last.outcome.is_none());
            let is_cut = run.has_hung || run.journal.tests.values().any(is_open);
            found.is_complete = !is_cut && run.unloadable.is_none() && !run.is_cut_short;
            let before = rest.clone();
            for (key, examined) in &run.journal.tests {
                let last = examined.attempts.last().filter(|_| is_open(examined) && !run.is_out_of_time);
                found.journal.unfit.extend(last.iter().flat_map(|last| &last.on));
                if examined.is_finished || last.is_some_and(|last| last.on.is_empty()) {
                    rest.finished.push(key.clone());
                }
            }
            let answered: BTreeSet<usize> = found.noticed.keys().map(|form| rest.forms[*form].question).collect();
            for group in &mut rest.groups {
                group.retain(|it| !found.journal.unfit.contains(it) && !answered.contains(&rest.forms[*it].question));
            }
            rest.hollow.retain(|form| !found.journal.unfit.contains(form));
            if !is_cut || rest == before {
                break;
            }
        }
        // The runner's own report has the tests that ran before any changed file was loaded.
        found.journal.tests.values().for_each(|examined| _ = others.remove(&examined.test));
        let plain = others.into_iter().map(|(test, outcome)| Examined {
            test,
            attempts: vec![Attempt { outcome: Some(outcome), ..Attempt::default() }],
            is_finished: true,
        });
        found.journal.tests.extend(plain.map(|it| (format!("{} {}", it.test.suite, it.test.id), it)));
        for examined in found.journal.tests.values() {
            let outcomes: Vec<Outcome> = found.unchanged(examined).filter_map(|attempt| attempt.outcome).collect();
            if !examined.is_finished || outcomes.first() == Some(&Outcome::Failed) {
                found.unsound.push(examined.test.clone());
            }
            // A test that fails here may only mind the forms, or running twice.
            let record = self.records.entry(examined.test.clone()).or_default();
            if outcomes.iter().all(|outcome| *outcome == Outcome::Passed) {
                record.passes += outcomes.len();
                record.passes_alone |= picks.is_some() && !outcomes.is_empty();
            }
        }
        Ok(found)
    }
}

impl Examination {
    /// The forms that were on in `attempt`, and whose functions it entered.
    fn met(&self, attempt: &Attempt) -> Vec<usize> {
        attempt.on.iter().copied().filter(|form| attempt.entered.contains(&self.plan.forms[*form].mark)).collect()
    }

    /// The attempts that met no fault.
    fn unchanged<'e>(&self, examined: &'e Examined) -> impl Iterator<Item = &'e Attempt> {
        examined.attempts.iter().filter(|attempt| attempt.outcome.is_some() && self.met(attempt).is_empty())
    }

    /// What each attempt that failed had met, if the test is seen to pass without: twice, and once after it.
    fn failures(&self, examined: &Examined) -> Vec<Vec<usize>> {
        let has_passed = |attempt: &Attempt| attempt.outcome == Some(Outcome::Passed);
        if self.unchanged(examined).count() < 2 || !self.unchanged(examined).all(has_passed) {
            return Vec::new();
        }
        let last = examined.attempts.iter().rposition(|it| has_passed(it) && self.met(it).is_empty()).unwrap_or(0);
        examined.attempts[..last]
            .iter()
            .filter(|it| it.outcome == Some(Outcome::Failed))
            .map(|it| self.met(it))
            .collect()
    }

    fn forms_noticed_by(&self, examined: &Examined) -> Vec<usize> {
        let alone = self.failures(examined).into_iter().filter(|met| met.len() == 1);
        alone.flatten().filter(|form| !self.journal.unfit.contains(form)).collect()
    }

    /// The tests that fail with some of `forms`, alone or together.
    pub fn noticing(&self, forms: &[usize]) -> impl Iterator<Item = &Test> {
        let notices = |it: &&Examined| self.failures(it).iter().flatten().any(|form| forms.contains(form));
        self.journal.tests.values().filter(notices).map(|examined| &examined.test)
    }

    /// The tests that entered the function with this `mark`, less those that have passed with `form` in its place.
    pub fn reaching(&self, mark: usize, form: Option<usize>) -> Vec<Test> {
        let form = form.filter(|form| !self.journal.unfit.contains(form));
        let has_passed_with_it = |examined: &Examined| {
            let with_it = |it: &Attempt| form.is_some_and(|form| self.met(it).contains(&form));
            examined.attempts.iter().any(|it| it.outcome == Some(Outcome::Passed) && with_it(it))
        };
        let enters = |examined: &&Examined| examined.attempts.iter().any(|attempt| attempt.entered.contains(&mark));
        self.journal
            .tests
            .values()
            .filter(enters)
            .filter(|it| !has_passed_with_it(it))
            .map(|it| it.test.clone())
            .collect()
    }
}
