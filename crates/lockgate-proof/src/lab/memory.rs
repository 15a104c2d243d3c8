//! What each test has shown when it was examined, for as long as nothing that it ran is edited.
//!
//! A test that has been through all that a plan has for it is not run again: not by the survey that follows the focus,
//! and not by the next proof. Its attempts join the new journal, and are judged as if they had just been made.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use lockgate_core::project::runner::driver::{Pick, Test};
use lockgate_core::project::runner::trials::{Attempt, Examined, Plan};
use serde::{Deserialize, Serialize};

use super::Examination;

/// Digests of all that a test can have read.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The body of each changed function, by its mark.
    pub bodies: Vec<u64>,
    pub test_files: BTreeMap<String, u64>,
    pub rest: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    basis: Basis,
    /// By the suite and the id of each.
    tests: BTreeMap<String, Known>,
    /// Every test of these is known.
    asked: BTreeSet<Pick>,
    /// Once all the tests have been known, the files that were edited since.
    edited: Option<BTreeSet<String>>,
    loaded: BTreeSet<usize>,
    /// The marks that were passed outside any attempt, while the focus ran and while any test did.
    outside_the_focus: BTreeSet<usize>,
    outside: BTreeSet<usize>,
    /// The digests of forms.
    unfit: BTreeSet<u64>,
    /// For each suite, its longest examination.
    pub longest: Vec<Duration>,
}

#[derive(Serialize, Deserialize)]
struct Known {
    /// What the journal calls it.
    key: String,
    test: Test,
    /// There are none once it has to run again.
    attempts: Vec<Past>,
    /// It failed with no fault, so what it runs is not known.
    has_failed: bool,
    is_vouched: bool,
    has_run_alone: bool,
}

#[derive(Serialize, Deserialize)]
struct Past {
    /// The mark and the digest of each form that was on, if it met any. Their numbers are those of one plan.
    on: Vec<(usize, u64)>,
    rest: Attempt,
}

impl Memory {
    /// Forgets what does not hold on today's `basis`. A test file that `is_shared` may bear on any test.
    ///
    /// An edit can also fail a test that never entered it, as through a cache. So unless the checks `have_passed` since,
    /// only the tests that have nothing to do with the change are kept.
    pub fn update(&mut self, basis: Basis, have_passed: bool, is_shared: impl Fn(&str) -> bool) {
        let was = &self.basis;
        let is_edited = |mark: &usize| was.bodies.get(*mark) != basis.bodies.get(*mark);
        let all = was.test_files.keys().chain(basis.test_files.keys());
        let edited: BTreeSet<&String> = all.filter(|it| was.test_files.get(*it) != basis.test_files.get(*it)).collect();
        if was.rest != basis.rest || self.outside.iter().any(is_edited) || edited.iter().any(|it| is_shared(it)) {
            *self = Self::default();
        } else if *was != basis {
            self.tests.retain(|_, known| !edited.contains(&known.test.file));
            let is_in_doubt = !have_passed && was.bodies != basis.bodies;
            for known in self.tests.values_mut() {
                let may_be_edited = !edited.is_empty() && !basis.test_files.contains_key(&known.test.file);
                let mut entered = known.attempts.iter().flat_map(|it| &it.rest.entered);
                let has_run_it = entered.any(|mark| is_in_doubt || is_edited(mark));
                if known.has_failed || may_be_edited || has_run_it || is_in_doubt && known.is_vouched {
                    (known.attempts, known.is_vouched, known.has_run_alone) = (Vec::new(), false, false);
                }
            }
            self.asked.retain(|pick| !edited.contains(&pick.file));
            if let Some(since) = &mut self.edited {
                since.extend(edited.into_iter().cloned());
                since.retain(|file| basis.test_files.contains_key(file));
            }
        }
        self.basis = basis;
    }

    /// The part of an examination that needs no run: that of the tests in the files of `picks` for which `plan` has
    /// nothing new. A test that is no `witness` answers no question.
    pub fn recall(&self, plan: Plan, picks: Option<&[Pick]>, witness: impl Fn(&Test) -> bool) -> Examination {
        let numbers: HashMap<u64, usize> = plan.forms.iter().map(|form| form.digest).zip(0..).collect();
        let files: Option<HashSet<&String>> = picks.map(|picks| picks.iter().map(|pick| &pick.file).collect());
        let is_asked = |known: &&Known| files.as_ref().is_none_or(|files| files.contains(&known.test.file));
        let known = self.tests.values().filter(is_asked).filter(|known| known.is_vouched || !plan.vouches);
        let tests = known.filter_map(|known| Some((known.key.clone(), known.examined(&numbers)?))).collect();

        let mut found = Examination::of(plan);
        found.journal.tests = tests;
        found.journal.loaded.clone_from(&self.loaded);
        found.journal.outside.clone_from(if found.plan.vouches { &self.outside_the_focus } else { &self.outside });
        found.journal.unfit = self.unfit.iter().filter_map(|digest| numbers.get(digest).copied()).collect();
        found.journal.spent = (0..found.plan.forms.len()).filter(|form| found.is_spent(*form)).collect();
        // A test that runs again may not notice again, and then others have more to try.
        loop {
            found.noticed.clear();
            found.note_what_is_noticed(&witness);
            let open = found.open_forms();
            let tests = found.journal.tests.iter();
            let due: Vec<String> =
                tests.filter(|(_, it)| found.has_more_for(it, &open)).map(|it| it.0.clone()).collect();
            if due.is_empty() {
                return found;
            }
            due.iter().for_each(|key| _ = found.journal.tests.remove(key));
        }
    }

    /// What is left to run of `picks`, or of all the tests, beside what is `recalled`.
    pub fn left_of(&self, picks: Option<&[Pick]>, recalled: &Examination) -> Option<Vec<Pick>> {
        let is_due = |known: &&Known| !recalled.journal.tests.contains_key(&known.key);
        let Some(picks) = picks else {
            let edited = self.edited.as_ref()?.iter().map(|file| Pick::file(file));
            let due = self.tests.values().filter(is_due).map(|known| known.test.pick());
            return Some(Vec::from_iter(edited.chain(due).collect::<BTreeSet<_>>()));
        };
        let is_left = |pick: &&Pick| {
            let is_known = self.asked.contains(pick)
                || self.asked.contains(&Pick::file(&pick.file))
                || self.edited.as_ref().is_some_and(|edited| !edited.contains(&pick.file));
            if !is_known {
                return true;
            }
            let of_its_name = |it: &&Known| it.test.file == pick.file && it.test.name == pick.name;
            // A title may be made as the test runs, and a runner may not say which file has a test.
            let may_be_it =
                |it: &&Known| it.test.file == pick.file || !self.basis.test_files.contains_key(&it.test.file);
            match self.tests.values().filter(of_its_name).collect::<Vec<_>>() {
                none if none.is_empty() => self.tests.values().filter(may_be_it).any(|it| is_due(&it)),
                own => own.iter().any(is_due),
            }
        };
        Some(picks.iter().filter(is_left).cloned().collect())
    }

    /// Whether `test` has passed with no more company than it will have in a scenario.
    pub fn has_run_alone(&self, test: &Test) -> bool {
        self.tests.get(&name_of(test)).is_some_and(|known| known.has_run_alone)
    }

    /// None for a test that has never run.
    pub fn has_failed(&self, test: &Test) -> Option<bool> {
        self.tests.get(&name_of(test)).map(|known| known.has_failed)
    }

    /// Takes in `found`, an examination of `picks` or of all the tests, in which those with the keys `fresh` have run.
    pub fn keep(&mut self, found: &Examination, picks: Option<&[Pick]>, fresh: &BTreeSet<String>) {
        let Examination { plan, journal, .. } = found;
        for (key, examined) in journal.tests.iter().filter(|(key, _)| fresh.contains(*key)) {
            let past = |attempt: &Attempt| {
                let on = attempt.on.iter().map(|form| (plan.forms[*form].mark, plan.forms[*form].digest));
                let on = if found.met(attempt).is_empty() { Vec::new() } else { on.collect() };
                Past { on, rest: Attempt { on: Vec::new(), ..attempt.clone() } }
            };
            let mut known = Known {
                key: key.clone(),
                test: examined.test.clone(),
                attempts: examined.attempts.iter().filter(|_| examined.is_finished).map(past).collect(),
                has_failed: found.has_failed_unchanged(examined),
                is_vouched: plan.vouches,
                has_run_alone: picks.is_some(),
            };
            let earlier = self.tests.remove(&name_of(&known.test));
            if let Some(earlier) = earlier.filter(|it| !it.has_failed && !known.has_failed && examined.is_finished) {
                known.attempts.splice(..0, earlier.attempts);
                known.is_vouched |= earlier.is_vouched;
                known.has_run_alone |= earlier.has_run_alone;
            }
            self.tests.insert(name_of(&known.test), known);
        }
        self.loaded.extend(&journal.loaded);
        self.outside.extend(&journal.outside);
        self.outside_the_focus.extend(journal.outside.iter().filter(|_| plan.vouches));
        self.unfit.extend(journal.unfit.iter().map(|form| plan.forms[*form].digest));
        match picks {
            _ if !found.is_complete => {}
            Some(picks) => self.asked.extend(picks.iter().cloned()),
            None => self.edited = Some(BTreeSet::new()),
        }
    }
}

impl Known {
    /// Its attempts, less those that met a form which is not among today's `numbers`. None if none is left.
    fn examined(&self, numbers: &HashMap<u64, usize>) -> Option<Examined> {
        let attempt = |past: &Past| {
            let is_of_today =
                past.on.iter().all(|(mark, form)| numbers.contains_key(form) || !past.rest.entered.contains(mark));
            let on = past.on.iter().filter_map(|(_, form)| numbers.get(form).copied()).collect();
            is_of_today.then(|| Attempt { on, ..past.rest.clone() })
        };
        let attempts: Vec<Attempt> = self.attempts.iter().filter_map(attempt).collect();
        (!attempts.is_empty()).then(|| Examined { test: self.test.clone(), attempts, is_finished: true })
    }
}

pub(super) fn name_of(test: &Test) -> String {
    format!("{} {}", test.suite, test.id)
}
