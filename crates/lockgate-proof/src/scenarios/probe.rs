//! One question of the kind "does any test notice this edit?", and the cheapest way to its answer.
//!
//! This is the plain way, with one start of the runner for each edit. A probe is first tried on the few tests that the
//! change touches, or that have noticed another. Those that survive are then tried together on the tests that are left,
//! so that one run answers for all of them.

use lockgate_syntax::functions::{Edit, apply};

use super::Session;
use super::reach::Code;
use crate::Overlay;
use crate::change::Changed;
use crate::lab::{Answer, Trial, picks};
use lockgate_core::project::runner::driver::Test;

/// Of the tests that notice in one run of the whole suite, this many are kept to try later probes on.
const KEPT_WITNESSES: usize = 20;

/// In the order in which they are tried together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    OldBody,
    /// A new function gives its first plain value, or a predicate its second.
    Emptied(usize),
    Mutant,
}

pub struct Probe<'a> {
    pub of: Changed<'a>,
    pub fault: Fault,
    /// Ways to make the same edit, of which the first that can be built is used.
    pub forms: Vec<Vec<Edit>>,
    /// The first form that is not known to be unfit.
    pub fit: usize,
    /// None while no test has noticed, and not all have been tried.
    pub answer: Option<Answer<Trial>>,
    /// The tests of the focus that may yet notice it. None if any may.
    pub among_the_focus: Option<Vec<Test>>,
    /// The same of the whole suite.
    pub left: Option<Vec<Test>>,
    pub is_surveyed: bool,
    /// It is tried together only with those of its own layer, which cannot keep a test from getting to it.
    pub layer: usize,
    /// What is shown while it is tried.
    pub label: String,
}

impl<'a> Probe<'a> {
    pub fn new(of: Changed<'a>, fault: Fault, forms: Vec<Vec<Edit>>, label: String) -> Self {
        Self {
            of,
            fault,
            forms,
            fit: 0,
            answer: None,
            among_the_focus: None,
            left: None,
            is_surveyed: false,
            layer: 0,
            label,
        }
    }

    pub fn edits(&self) -> (Changed<'a>, &[Edit]) {
        (self.of, &self.forms[self.fit])
    }
}

#[derive(Clone, Copy)]
enum Tests<'t> {
    Some(&'t [Test]),
    AllThatAreLeft,
}

/// The files with all these edits made.
pub fn overlay<'e>(edits: impl IntoIterator<Item = (Changed<'e>, &'e [Edit])>) -> Overlay {
    let mut by_file = std::collections::BTreeMap::<&str, (&str, Vec<Edit>)>::new();
    for (function, edits) in edits {
        by_file.entry(function.path).or_insert((&function.source.text, Vec::new())).1.extend_from_slice(edits);
    }
    by_file.into_iter().map(|(path, (text, edits))| (path.to_owned(), Some(apply(text, &edits).into_bytes()))).collect()
}

impl<'a> Session<'a> {
    /// Answers each of `probes` if one of the focus or of the witnesses so far notices it.
    pub(super) fn try_on_likely_tests(&mut self, mut probes: Vec<&mut Probe<'a>>, stop_at_first: bool) {
        probes.retain(|probe| probe.answer.is_none() && probe.left.is_none());
        for probe in probes.extract_if(.., |probe| probe.among_the_focus.is_some()).collect::<Vec<_>>() {
            if let Some(tests) = probe.among_the_focus.clone().filter(|tests| !tests.is_empty()) {
                self.try_alone(probe, Tests::Some(&tests), stop_at_first);
            }
        }
        if probes.is_empty() {
            return;
        }
        match self.focus().map(|focus| [focus, self.witnesses.clone()].concat()) {
            Ok(tests) if tests.is_empty() => {}
            Ok(tests) => self.try_each(probes, &tests, stop_at_first),
            Err(why) => probes.iter_mut().for_each(|probe| probe.answer = Some(Err(why.clone()))),
        }
    }

    /// Answers every one of `probes` that is still open. None of them may hide another from the tests.
    pub(super) fn try_on_all_tests(&mut self, probes: Vec<&mut Probe<'a>>) {
        let (narrowed, others) = probes.into_iter().partition(|probe| probe.left.is_some());
        [narrowed, others].into_iter().for_each(|probes| self.try_together(probes));
    }

    fn try_together(&mut self, mut probes: Vec<&mut Probe<'a>>) {
        loop {
            probes.retain(|probe| probe.answer.is_none());
            let left: Option<Vec<Vec<Test>>> = probes.iter().map(|probe| probe.left.clone()).collect();
            let left = left.map(|left| left.concat());
            let is_one = match probes.len() {
                0 => return,
                count => count == 1,
            };
            self.say("Running the other tests on what the changed ones did not notice");
            let together = overlay(probes.iter().map(|probe| probe.edits()));
            match self.lab.try_on(&together, left.as_deref(), is_one) {
                Ok(Trial::Survived) => probes.iter_mut().for_each(|probe| self.survive(probe)),
                Ok(Trial::Noticed(tests)) if !tests.is_empty() => {
                    self.try_each(probes.iter_mut().map(|probe| &mut **probe).collect(), &tests, true);
                    self.witnesses.extend(tests.into_iter().take(KEPT_WITNESSES));
                }
                Ok(Trial::Unfit(_)) if !is_one => {
                    let second_half = probes.split_off(probes.len() / 2);
                    return [probes, second_half].into_iter().for_each(|half| self.try_together(half));
                }
                Ok(Trial::Unfit(_)) if probes[0].fit + 1 < probes[0].forms.len() => {
                    probes[0].fit += 1;
                    continue;
                }
                Ok(_) => {}
                Err(why) => probes.iter_mut().for_each(|probe| probe.answer = Some(Err(why.clone()))),
            }
            if probes.iter().all(|probe| probe.answer.is_none()) {
                // A test may fail only after others have run, whatever the scenario. The unchanged copy shows which.
                let unchanged = self.lab.run(&Overlay::new(), left.as_deref().map(picks).as_deref(), false);
                for probe in &mut probes {
                    match &unchanged {
                        Ok(_) => self.try_alone(probe, Tests::AllThatAreLeft, true),
                        Err(why) => probe.answer = Some(Err(why.clone())),
                    }
                }
            }
        }
    }

    /// Leaves open those of `probes` that survive `tests`.
    fn try_each(&mut self, probes: Vec<&mut Probe<'a>>, tests: &[Test], stop_at_first: bool) {
        for probe in probes {
            self.try_alone(probe, Tests::Some(tests), stop_at_first);
        }
    }

    /// Leaves `probe` open if it survives only some of the tests.
    fn try_alone(&mut self, probe: &mut Probe<'a>, which: Tests, stop_at_first: bool) {
        let left = probe.left.clone();
        let tests = if let Tests::Some(tests) = which { Some(tests) } else { left.as_deref() };
        loop {
            self.say(&probe.label);
            match self.try_for(Code::Function(probe.of), &overlay([probe.edits()]), tests, stop_at_first) {
                Ok(Trial::Unfit(_)) if probe.fit + 1 < probe.forms.len() => probe.fit += 1,
                Ok(Trial::Survived) if matches!(which, Tests::Some(_)) => return,
                Ok(Trial::Survived) => return self.survive(probe),
                Ok(Trial::Noticed(tests)) => return self.notice(probe, tests),
                Ok(Trial::Unfit(why)) => return probe.answer = Some(self.unfit(why)),
                Err(why) => return probe.answer = Some(Err(why)),
            }
        }
    }

    /// Where no test has ever passed, it may not be the scenario that keeps them from loading.
    fn unfit(&mut self, why: String) -> Answer<Trial> {
        if self.lab.passing_tests().is_empty()
            && let Some(why) = &self.lab.run_all_unchanged()?.unloadable
        {
            return Err(format!("the unchanged copy does not build or load ({why})"));
        }
        Ok(Trial::Unfit(why))
    }

    pub(super) fn notice(&mut self, probe: &mut Probe<'a>, tests: Vec<Test>) {
        self.seen_to_run.insert(probe.of.place());
        probe.answer = Some(Ok(Trial::Noticed(tests)));
    }

    pub(super) fn survive(&mut self, probe: &mut Probe<'a>) {
        let shown = self.rule_out_failing_tests(probe.of).and_then(|()| self.show_that_the_copy_runs(probe.of));
        probe.answer = Some(shown.map(|()| Trial::Survived));
    }
}
