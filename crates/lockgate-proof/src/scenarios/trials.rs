//! Probes that are tried in one start of the runner: first on the tests that the change touches, then on all that may
//! reach it. Each leaves the tests that must still be tried on it in the plain way, which are mostly none.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use lockgate_core::project::runner::driver::{Pick, Test};
use lockgate_core::project::runner::trials::{Form, Plan};
use lockgate_syntax::functions::Forms;

use super::Session;
use super::probe::{Fault, Probe};
use crate::Overlay;
use crate::change::Changed;
use crate::lab::{Examination, Health, picks};

/// A mutant only nudges, so it is tried on this many tests at most.
const TESTS_FOR_A_MUTANT: usize = 30;
/// Where more tests than this fail with no fault, the forms themselves are the likely cause.
const UNSOUND: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Most faults are noticed here, so each is tried alone.
    Focus,
    /// Few are noticed here, so they are tried together.
    Survey,
}

impl<'a> Session<'a> {
    /// Tries `probes` on the tests that the change touches or its notes name.
    pub(super) fn examine_the_focus(&mut self, mut probes: Vec<&mut Probe<'a>>) {
        let picks = self.focus_picks();
        if picks.is_empty() {
            return;
        }
        self.say("Trying each fault on the changed tests");
        let Some((found, numbers)) = self.examine(&mut probes, Some(&picks), Pass::Focus) else { return };
        let is_a_removal = |(probe, _): &(&&mut Probe, &Option<usize>)| probe.fault != Fault::Mutant;
        let removals: Vec<usize> = probes.iter().zip(&numbers).filter(is_a_removal).filter_map(|(_, it)| *it).collect();
        self.noticing.extend(found.noticing(&removals).cloned());
        for (probe, number) in probes.iter_mut().zip(numbers) {
            probe.among_the_focus = self.tests_left(&found, probe.of, number);
        }
        if found.journal.outside.is_empty() && self.marks.len() == self.changed.len() {
            let is_idle = |(test, marks): &(&Test, &HashSet<usize>)| marks.is_empty() && !found.unsound.contains(test);
            self.idle = self.entered.iter().filter(is_idle).map(|(test, _)| test.clone()).collect();
        }
        let are_all_examined = self.change.tests().iter().all(|(path, _)| self.lab.can_examine(path));
        if found.is_complete && are_all_examined {
            self.examined_focus = Some(found.journal.tests.into_values().map(|examined| examined.test).collect());
        }
    }

    /// Tries those of `probes` that are open on every test that may reach them.
    pub(super) fn survey(&mut self, mut probes: Vec<&mut Probe<'a>>) {
        probes.retain(|probe| probe.answer.is_none() && !probe.is_surveyed && self.mark_of(probe.of).is_some());
        probes.iter_mut().for_each(|probe| probe.is_surveyed = true);
        if probes.is_empty() {
            return;
        }
        let picks = self.tests_that_may_reach(&probes);
        if picks.as_ref().is_some_and(Vec::is_empty) {
            return probes.into_iter().for_each(|probe| self.survive(probe));
        }
        self.say("Seeing which tests run the change, and trying on them what is left");
        let Some((found, numbers)) = self.examine(&mut probes, picks.as_deref(), Pass::Survey) else { return };
        for (probe, number) in probes.into_iter().zip(numbers).filter(|(probe, _)| probe.answer.is_none()) {
            // What a test's first attempt has done may let it pass the next. So no hold rests on such a pass.
            let believed = number.filter(|_| !matches!(probe.fault, Fault::Emptied(_)));
            probe.left = self.tests_left(&found, probe.of, believed);
            if number.is_some_and(|number| found.journal.spent.contains(&number)) {
                probe.answer = Some(Err(format!("it was tried on only {TESTS_FOR_A_MUTANT} of the tests that run it")));
            } else if probe.left.as_ref().is_some_and(Vec::is_empty) {
                self.survive(probe);
            }
        }
    }

    /// The tests that may yet notice a fault in `function`, where that was this `form`. None if any may.
    fn tests_left(&mut self, found: &Examination, function: Changed, form: Option<usize>) -> Option<Vec<Test>> {
        let mark = self.mark_of(function).filter(|mark| found.is_complete && !found.journal.outside.contains(mark))?;
        let untried = found.unsound.iter().filter(|test| self.lab.health(test) == Health::Untried);
        let untried = picks(&untried.cloned().collect::<Vec<_>>());
        if untried.len() > UNSOUND || (!untried.is_empty() && self.lab.vouch(&untried).is_err()) {
            return None;
        }
        let all: BTreeSet<Test> = found.reaching(mark, form).into_iter().chain(found.unsound.clone()).collect();
        Some(all.into_iter().filter(|test| matches!(self.lab.health(test), Health::Steady | Health::Untried)).collect())
    }

    /// None for a function whose runner cannot run a test again.
    pub(super) fn mark_of(&self, function: Changed) -> Option<usize> {
        self.marks.get(&function.place()).copied()
    }

    /// Answers those of `probes` that a test notices. Also gives the number of each one's form, if it can have one.
    fn examine(
        &mut self,
        probes: &mut [&mut Probe<'a>],
        picks: Option<&[Pick]>,
        pass: Pass,
    ) -> Option<(Examination, Vec<Option<usize>>)> {
        probes.iter().find_map(|probe| self.mark_of(probe.of))?;
        self.remember().ok()?;
        let (plan, numbers) = self.plan(probes, pass);
        let (overlay, loading) = self.with_forms(probes, &numbers)?;
        let found = self.lab.examine(&overlay, plan, picks).ok()?;
        self.loaded.extend(found.journal.loaded.iter().filter_map(|mark| loading.get(*mark)));
        self.has_loaded_all |= picks.is_none() && found.is_complete;
        for examined in found.journal.tests.values() {
            let entered = examined.attempts.iter().flat_map(|attempt| &attempt.entered);
            self.entered.entry(examined.test.clone()).or_default().extend(entered);
        }
        for (probe, number) in probes.iter_mut().zip(&numbers) {
            if let Some(test) = number.and_then(|number| found.noticed.get(&number)) {
                self.notice(probe, vec![test.clone()]);
            }
        }
        Some((found, numbers))
    }

    fn plan(&self, probes: &[&mut Probe], pass: Pass) -> (Plan, Vec<Option<usize>>) {
        let mut plan = Plan { vouches: pass == Pass::Focus, ..Plan::default() };
        let has_tasks = self.request.needs_a_test || !self.request.claims.is_empty();
        let (mut groups, mut numbers) = (BTreeMap::<(Fault, usize), Vec<usize>>::new(), Vec::new());
        for probe in probes {
            let (of, edits) = probe.edits();
            let mark = self.mark_of(of).filter(|_| of.source.can_be_a_form(of.function, edits));
            numbers.push(mark.map(|_| plan.forms.len()));
            let (Some(mark), number) = (mark, plan.forms.len()) else { continue };
            let is_a_mutant = probe.fault == Fault::Mutant;
            // A function has one form at a time, and an old body does not call the helper that was cut out of it.
            let turn = if pass == Pass::Focus || is_a_mutant { number } else { probe.layer };
            groups.entry((probe.fault, turn)).or_default().push(number);
            if pass == Pass::Focus && has_tasks && matches!(probe.fault, Fault::OldBody | Fault::Emptied(0)) {
                plan.hollow.push(number);
            }
            let digest = lockgate_scratch::hash((mark, is_a_mutant, of.source.body_with(of.function, edits)));
            plan.forms.push(match is_a_mutant {
                true => Form { mark, digest, question: self.marks.len() + number, limit: TESTS_FOR_A_MUTANT },
                false => Form { mark, digest, question: mark, limit: u32::MAX as usize },
            });
        }
        plan.groups = groups.into_values().collect();
        // An attempt with no fault shows all that a test runs. A survey makes one only if a probe has no form.
        if pass == Pass::Focus || numbers.contains(&None) {
            plan.groups.insert(0, Vec::new());
        }
        (plan, numbers)
    }

    /// The changed files with a mark in each changed function and a form for each probe, and their paths by their marks.
    fn with_forms(&mut self, probes: &[&mut Probe<'a>], numbers: &[Option<usize>]) -> Option<(Overlay, Vec<&'a str>)> {
        let folder = self.lab.reports().ok()?.to_string_lossy().into_owned();
        let mut by_file = BTreeMap::<&str, (Changed, Vec<Forms>)>::new();
        for of in &self.changed {
            let Some(mark) = self.mark_of(*of) else { continue };
            let own = probes.iter().zip(numbers).filter(|(probe, _)| probe.of.place() == of.place());
            let forms = own.filter_map(|(probe, number)| Some(((*number)?, probe.edits().1))).collect();
            by_file.entry(of.path).or_insert((*of, Vec::new())).1.push(Forms { function: of.function, mark, forms });
        }
        let text = |(loading, (of, all)): (usize, &(Changed, Vec<Forms>))| {
            (of.path.to_owned(), Some(of.source.with_forms(all, loading, &folder).into_bytes()))
        };
        Some((by_file.values().enumerate().map(text).collect(), by_file.into_keys().collect()))
    }
}
