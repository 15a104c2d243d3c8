//! What a journal shows of each fault.
//!
//! A test runs again and again in one process there, so one attempt may change how the next goes. A failure counts only
//! if the test has passed with no fault afterwards. Whatever the journal leaves in doubt is tried in the plain way.

use std::collections::{BTreeMap, BTreeSet};

use lockgate_core::project::runner::driver::{Outcome, Test};
use lockgate_core::project::runner::trials::{Attempt, Examined, Journal, Plan};

pub struct Examination {
    pub(super) plan: Plan,
    pub journal: Journal,
    /// For each form that a test has noticed, that test.
    pub noticed: BTreeMap<usize, Test>,
    /// The tests that failed with no fault, or were not seen to their end. What they run is not known.
    pub unsound: Vec<Test>,
    /// Every test that was asked for has been loaded, and has had its turn.
    pub is_complete: bool,
}

impl Examination {
    pub(super) fn of(plan: Plan) -> Self {
        Self { plan, journal: Journal::default(), noticed: BTreeMap::new(), unsound: Vec::new(), is_complete: true }
    }

    /// The forms that were on in `attempt`, and whose functions it entered.
    pub(super) fn met(&self, attempt: &Attempt) -> Vec<usize> {
        attempt.on.iter().copied().filter(|form| attempt.entered.contains(&self.plan.forms[*form].mark)).collect()
    }

    /// The attempts that met no fault.
    pub(super) fn unchanged<'e>(&self, examined: &'e Examined) -> impl Iterator<Item = &'e Attempt> {
        examined.attempts.iter().filter(|attempt| attempt.outcome.is_some() && self.met(attempt).is_empty())
    }

    pub(super) fn has_failed_unchanged(&self, examined: &Examined) -> bool {
        self.unchanged(examined).any(|attempt| attempt.outcome == Some(Outcome::Failed))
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

    /// Fills `noticed` from the journal, with the tests that can be a `witness`.
    pub(super) fn note_what_is_noticed(&mut self, witness: impl Fn(&Test) -> bool) {
        for examined in self.journal.tests.values().filter(|it| witness(&it.test)) {
            let alone = self.failures(examined).into_iter().filter(|met| met.len() == 1).flatten();
            let fit = alone.filter(|form| !self.journal.unfit.contains(form));
            self.noticed.extend(fit.map(|form| (form, examined.test.clone())));
        }
    }

    /// The forms that are still to be tried.
    pub(super) fn open_forms(&self) -> BTreeSet<usize> {
        let (forms, Journal { unfit, spent, .. }) = (&self.plan.forms, &self.journal);
        let answered: BTreeSet<usize> = self.noticed.keys().map(|form| forms[*form].question).collect();
        let is_open =
            |it: &usize| !unfit.contains(it) && !spent.contains(it) && !answered.contains(&forms[*it].question);
        (0..forms.len()).filter(is_open).collect()
    }

    /// Whether the plan has an attempt for a test that `examined` lacks, while these forms are `open`.
    pub(super) fn has_more_for(&self, examined: &Examined, open: &BTreeSet<usize>) -> bool {
        if self.unchanged(examined).any(|attempt| attempt.outcome != Some(Outcome::Passed)) {
            return false;
        }
        // Only an attempt with no fault shows all that a test runs.
        let unchanged: Vec<&Attempt> = self.unchanged(examined).collect();
        let may_meet = |form: &&usize| {
            unchanged.is_empty() || unchanged.iter().any(|it| it.entered.contains(&self.plan.forms[**form].mark))
        };
        let first_group = self.plan.groups.first().map_or(&[][..], Vec::as_slice);
        let has_tried = |form: &usize| {
            examined.attempts.iter().any(|it| it.on.contains(form) && (it.is_first || !first_group.contains(form)))
        };
        let hollow = || self.plan.hollow.iter().filter(|it| !self.journal.unfit.contains(it)).filter(may_meet);
        let has_met_the_hollow = examined.attempts.iter().any(|it| hollow().all(|form| it.on.contains(form)))
            || self.failures(examined).iter().flatten().any(|form| self.plan.hollow.contains(form));
        let lacks_its_reach = unchanged.is_empty() && first_group.is_empty();
        lacks_its_reach || !open.iter().filter(may_meet).all(has_tried) || !has_met_the_hollow
    }

    /// Whether `form` has come to its limit of tests, with more that reach it.
    pub(super) fn is_spent(&self, form: usize) -> bool {
        let has_met_it = |it: &&Examined| it.attempts.iter().any(|attempt| self.met(attempt).contains(&form));
        let (mark, limit) = (self.plan.forms[form].mark, self.plan.forms[form].limit);
        self.journal.tests.len() > limit
            && self.journal.tests.values().filter(has_met_it).count() >= limit
            && !self.reaching(mark, Some(form)).is_empty()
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
