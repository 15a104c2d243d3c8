//! One function at a time: a new one emptied, or a changed one given its old body.

use std::collections::HashSet;

use lockgate_core::proof::{FunctionProof, Verdict};
use lockgate_syntax::functions::{Edit, words};

use super::Session;
use super::probe::{Fault, Probe};
use crate::change::Changed;
use crate::lab::Trial;

/// New functions that call each other more deeply than this are emptied together even so.
const LAYERS: usize = 4;

/// The probes of one function. A new predicate has two, and it is enough that a test notices one.
pub struct Tried<'a> {
    pub of: Changed<'a>,
    probes: Vec<Probe<'a>>,
    /// The scenario of the app that notices it, in the place of a test.
    stand_in: Option<&'a str>,
}

impl<'a> Tried<'a> {
    pub fn all(changed: &[Changed<'a>]) -> Vec<Self> {
        let tried = |of: Changed<'a>| {
            let how = if of.was.is_some() { "with its old body" } else { "emptied" };
            let probe = |(turn, forms)| {
                let fault = if of.was.is_some() { Fault::OldBody } else { Fault::Emptied(turn) };
                let mut probe = Probe::new(of, fault, forms, format!("Trying `{}` {how}", of.function.name));
                probe.answer =
                    of.function.error_line.map(|line| Err(format!("{} does not parse at line {line}", of.path)));
                probe
            };
            Self { of, probes: removals(of).into_iter().enumerate().map(probe).collect(), stand_in: None }
        };
        changed.iter().copied().filter(Changed::needs_proof).map(tried).collect()
    }

    /// Whether a test may yet be found that notices it.
    pub fn is_open(&self) -> bool {
        self.noticed_by().is_none() && self.probes.iter().any(|probe| probe.answer.is_none())
    }

    pub fn noticed_by(&self) -> Option<&[lockgate_core::project::runner::driver::Test]> {
        self.probes.iter().find_map(|probe| match &probe.answer {
            Some(Ok(Trial::Noticed(tests))) => Some(&tests[..]),
            _ => None,
        })
    }
}

/// The ways to take the work of `changed` out. Each lists its forms, from the nearest to the surest to build.
pub fn removals(changed: Changed) -> Vec<Vec<Vec<Edit>>> {
    let emptied = changed.function.emptied.iter().map(|forms| forms.iter().map(|edit| vec![edit.clone()]).collect());
    match changed.was {
        None => emptied.collect(),
        Some((old, was)) => {
            let old_bodies = changed.source.with_old_body(changed.function, old, was);
            vec![old_bodies.into_iter().chain(emptied.take(1).flatten()).collect()]
        }
    }
}

/// An emptied function calls no other. So each open new one goes into a later layer than those that lead to it.
pub fn put_in_layers(all: &mut [Tried]) {
    let hides = |tried: &Tried| tried.of.was.is_none() && tried.is_open();
    let names: Vec<HashSet<&str>> = all.iter().map(|tried| words(&tried.of.function.tokens).collect()).collect();
    let callers_of = |at: usize| {
        Vec::from_iter((0..all.len()).filter(|it| *it != at && names[*it].contains(&*all[at].of.function.name)))
    };
    let callers: Vec<Vec<usize>> = (0..all.len()).map(callers_of).collect();
    let mut layers = vec![0; all.len()];
    for _ in 1..2 * LAYERS {
        let layer = |callers: &Vec<usize>| {
            callers.iter().map(|it| layers[*it] + usize::from(hides(&all[*it]))).max().unwrap_or(0).min(LAYERS - 1)
        };
        layers = callers.iter().map(layer).collect();
    }
    for (tried, layer) in all.iter_mut().zip(layers).filter(|(tried, _)| tried.of.was.is_none()) {
        tried.probes.iter_mut().for_each(|probe| probe.layer = layer);
    }
}

pub fn open_probes<'p, 'a>(all: &'p mut [Tried<'a>]) -> impl Iterator<Item = &'p mut Probe<'a>> {
    all.iter_mut().filter(|tried| tried.is_open()).flat_map(|tried| &mut tried.probes).filter(|it| it.answer.is_none())
}

impl<'a> Session<'a> {
    pub(super) fn try_functions_on_the_focus(&mut self, all: &mut [Tried<'a>]) {
        // The removal of a lone function is the hollow scenario, in which the tasks need the outcome of every test.
        let stop_at_first = self.changed.len() > 1 || self.request.claims.is_empty();
        for turn in [0, 1] {
            let mut open: Vec<&mut Tried> = all.iter_mut().filter(|tried| tried.is_open()).collect();
            open.sort_by_key(|tried| tried.of.was.is_some());
            let probes = open.into_iter().filter_map(|tried| tried.probes.get_mut(turn));
            self.try_on_likely_tests(probes.collect(), stop_at_first);
        }
        all.iter().for_each(|tried| self.note_the_fit(tried));
    }

    /// Ends the search for a test of each function that a scenario notices. That may spare a run of the whole suite.
    pub(super) fn let_scenarios_stand_in(&self, all: &mut [Tried<'a>]) {
        for tried in all.iter_mut().filter(|tried| tried.noticed_by().is_none()) {
            if let Some((_, name)) = self.request.stand_ins.iter().find(|(it, _)| *it == tried.of.into()) {
                (tried.stand_in, tried.probes) = (Some(name.as_str()), Vec::new());
            }
        }
    }

    pub(super) fn try_functions_on_all_tests(&mut self, all: &mut [Tried<'a>]) {
        // New and changed functions are never tried together: an old body does not call the helper that was cut out of it.
        for (is_new, turn) in [(true, 0), (true, 1), (false, 0)] {
            for layer in 0..LAYERS {
                let open = all.iter_mut().filter(|it| it.of.was.is_none() == is_new && it.noticed_by().is_none());
                let probes = open.filter_map(|tried| tried.probes.get_mut(turn));
                self.try_on_all_tests(probes.filter(|probe| probe.layer == layer).collect());
            }
        }
        all.iter().for_each(|tried| self.note_the_fit(tried));
    }

    fn note_the_fit(&mut self, tried: &Tried<'a>) {
        let place = tried.of.place();
        match tried.probes.first().filter(|probe| !matches!(probe.answer, Some(Ok(Trial::Unfit(_))))) {
            Some(probe) => self.fits.insert(place, probe.fit),
            None => self.fits.remove(&place),
        };
    }

    pub(super) fn function_proof(&self, tried: &Tried) -> FunctionProof {
        let (function, tests) = (tried.of.function, tried.noticed_by());
        let reason = tried.probes.iter().filter(|_| tests.is_none()).find_map(|probe| match &probe.answer {
            Some(Ok(Trial::Unfit(why))) => Some(format!("the tests do not build or load without it ({why})")),
            Some(Err(why)) => Some(why.clone()),
            _ => None,
        });
        let is_new = tried.of.was.is_none();
        FunctionProof {
            name: function.name.clone(),
            owner: function.owner.clone(),
            path: tried.of.path.to_owned(),
            line: function.line,
            new: is_new,
            verdict: match (tests.is_some() || tried.stand_in.is_some(), &reason) {
                (true, _) => Verdict::Proved,
                (false, Some(_)) => Verdict::Unknown,
                (false, None) => Verdict::Unproved,
            },
            tests: tests
                .into_iter()
                .flatten()
                .take(3)
                .map(|test| &*test.id)
                .chain(tried.stand_in)
                .map(String::from)
                .collect(),
            only_tests_use: is_new
                && tests.is_some()
                && !function.is_exported
                && !self.sources.product_refers_to(&function.name),
            reason,
        }
    }
}
