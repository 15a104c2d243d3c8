//! Tests that live on inside others: parametrised, folded together, or declared through a project's own wrapper.

use std::collections::{HashMap, HashSet};

use super::Test;
use super::likeness::{Index, Terms, Weights, body_terms, literal_terms, words};
use super::pairing::Pairing;
use crate::file::{File, Parsed};
use crate::suite::units::Role;
use crate::syntax::{Class, Span, Token};

/// How much of what was particular to a test another must have taken over.
const TAKEN_OVER: f64 = 0.66;
/// How much makes that likely.
const REPLACED: f64 = 0.45;
/// How much does where lines of the code under test were rewritten too.
const REPLACED_WITH_ITS_CODE: f64 = 0.3;
/// A wrapper with one of these in its name does not run the test that it is given.
const OFF: &[&str] = &["skip", "disable", "ignore", "pending", "todo", "noop"];

/// A new or changed test, with its terms now and those that it had of its own.
struct Host<'a> {
    path: &'a str,
    has: Terms<'a>,
    had: Terms<'a>,
    asserts: bool,
}

pub struct Merges<'a> {
    weights: Weights<'a>,
    bodies: HashSet<u64>,
    hosts: Vec<Host<'a>>,
    index: Index<'a>,
    /// For each file, the terms that are new in its tables and helpers.
    tables: HashMap<&'a str, Terms<'a>>,
    /// The titles, by file, that are given to a call which the scan does not know.
    titles: HashSet<(&'a str, &'a str)>,
}

impl<'a> Merges<'a> {
    pub fn new(pairing: &Pairing, old: &[Test<'a>], new: &[Test<'a>], files: &[&'a File<'a>]) -> Self {
        let (mut tables, mut titles) = (HashMap::new(), HashSet::new());
        let old_bodies: HashSet<u64> = old.iter().map(|test| test.hash).collect();
        for file in files {
            let (Some(before), Some(after)) = (file.before.parsed(), file.after.parsed()) else { continue };
            let terms = |side: &'a Parsed<'a>| -> Terms {
                words(outside_tests(side, &old_bodies).into_iter().flat_map(|span| side.code.terms(span))).collect()
            };
            tables.insert(file.path, &terms(after) - &terms(before));
            let code = &after.code;
            let is_title = |at: &usize| {
                let with_block = code.is(at + 1, "do") || (code.is(at.wrapping_sub(1), "(") && code.is(at + 1, ","));
                let turns_off = |token: &Token| OFF.iter().any(|word| token.text.to_ascii_lowercase().contains(word));
                let call =
                    || code.tokens[at.saturating_sub(2)..*at].iter().filter(|it| it.line == code.tokens[*at].line);
                code.class(*at) == Some(Class::Text) && with_block && !call().any(turns_off)
            };
            let found = outside_tests(after, &HashSet::new()).into_iter().flatten().filter(is_title);
            titles.extend(found.map(|at| (file.path, code.tokens[at].text)));
        }
        let (mut hosts, mut index) = (Vec::new(), Index::default());
        for (test, before) in new.iter().zip(&pairing.predecessor) {
            let before = before.map(|index| &old[index]);
            if before.is_none_or(|before| !before.reads_like(test)) {
                let has: Terms = words(test.terms()).chain([test.unit.name]).collect();
                let own = before.filter(|before| before.unit.name == test.unit.name);
                index.add(hosts.len(), &has);
                let asserts = test.assertions().iter().any(|it| it.can_fail);
                hosts.push(Host { path: test.file.path, has, asserts, had: own.map(body_terms).unwrap_or_default() });
            }
        }
        let bodies = new.iter().map(|test| test.hash).collect();
        Self { weights: pairing.weights(old), bodies, hosts, index, tables, titles }
    }

    /// Whether a new or changed test has enough of `test` in it to be meant as its replacement.
    pub fn may_replace(&self, test: &Test<'a>, its_code_changed: bool) -> bool {
        let enough = if its_code_changed { REPLACED_WITH_ITS_CODE } else { REPLACED };
        let own = body_terms(test);
        self.index.near(&own).into_iter().map(|id| &self.hosts[id]).any(|host| {
            let gained = own.iter().copied().filter(|term| !host.had.contains(term));
            host.asserts
                && !own.is_subset(&host.had)
                && self.weights.share(gained, |term| host.has.contains(term)) >= enough
        })
    }

    /// Whether what `test` checked is still checked. One that `has_failed` must have been taken over whole.
    pub fn hold(&self, test: &Test<'a>, has_failed: bool) -> bool {
        if self.bodies.contains(&test.hash) || self.titles.contains(&(test.file.path, test.unit.name)) {
            return true;
        }
        let own = body_terms(test);
        let literals = literal_terms(test);
        let enough = if has_failed { 1.0 } else { TAKEN_OVER };
        self.index.near(&own).into_iter().map(|id| &self.hosts[id]).any(|host| {
            let in_table = |term: &str| self.tables.get(host.path).is_some_and(|table| table.contains(term));
            !own.is_subset(&host.had)
                && [&own, &literals].into_iter().all(|terms| {
                    let particular = terms.iter().copied().filter(|term| !host.had.contains(term));
                    self.weights.share(particular, |term| host.has.contains(term) || in_table(term)) >= enough
                })
        })
    }
}

/// The tables and helpers of a file. A function with one of `old_bodies` is a test that lost its standing, no helper.
fn outside_tests(side: &Parsed, old_bodies: &HashSet<u64>) -> Vec<Span> {
    side.without(|unit| match unit.role {
        Role::Function => old_bodies.contains(&side.code.hash(unit.body.clone())),
        role => role == Role::Test,
    })
}
