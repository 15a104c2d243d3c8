//! How alike two tests are, by the words that are particular to them.

use std::collections::{HashMap, HashSet};

use super::Test;
use crate::syntax::Token;

/// How many tests are looked at for each one that is gone, which keeps the cost in line with the change.
const CANDIDATES: usize = 24;

pub type Terms<'a> = HashSet<&'a str>;

/// The words of `tokens`, those inside strings included.
pub fn words<'a>(tokens: impl Iterator<Item = &'a Token<'a>>) -> impl Iterator<Item = &'a str> {
    let words = tokens
        .flat_map(|token| token.text.split("\\n"))
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| !word.is_empty() && !word.starts_with("assert") && !matches!(*word, "expect" | "toBe" | "self"))
}

pub fn body_terms<'a>(test: &Test<'a>) -> Terms<'a> {
    words(test.code.terms(test.unit.body.clone())).collect()
}

/// The words of the strings and numbers in a test's body: what tells one case from the next.
pub fn literal_terms<'a>(test: &Test<'a>) -> Terms<'a> {
    words(test.code.terms(test.unit.body.clone()).filter(|token| token.is_literal())).collect()
}

/// For each word, how many of the old tests have it. What most tests say tells little about any.
pub struct Weights<'a>(HashMap<&'a str, u32>);

impl<'a> Weights<'a> {
    pub fn new<'t>(old: impl Iterator<Item = &'t Test<'a>>) -> Self
    where
        'a: 't,
    {
        let mut counts = HashMap::new();
        old.flat_map(body_terms).for_each(|term| *counts.entry(term).or_default() += 1);
        Self(counts)
    }

    /// The weight of the `terms` that are `found`, as a share of them all. Of none, all are found.
    pub fn share<'t>(&self, terms: impl Iterator<Item = &'t str>, found: impl Fn(&str) -> bool) -> f64 {
        let (mut part, mut whole) = (0, 0);
        for term in terms {
            let weight = 1 + 1000 / u64::from(self.0.get(term).copied().unwrap_or(1)).isqrt();
            whole += weight;
            part += if found(term) { weight } else { 0 };
        }
        if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
    }
}

/// Finds the few sets, among many, that share rare terms with a given one.
#[derive(Default)]
pub struct Index<'a>(HashMap<&'a str, Vec<usize>>);

impl<'a> Index<'a> {
    pub fn add(&mut self, id: usize, terms: &Terms<'a>) {
        terms.iter().for_each(|term| self.0.entry(term).or_default().push(id));
    }

    pub fn near(&self, terms: &Terms) -> Vec<usize> {
        let mut lists: Vec<_> = terms.iter().filter_map(|term| self.0.get_key_value(*term)).collect();
        lists.sort_by_key(|(term, ids)| (ids.len(), **term));
        let mut seen = HashSet::new();
        let ids = lists.into_iter().flat_map(|(_, ids)| ids.iter().take(CANDIDATES).copied());
        ids.filter(|id| seen.insert(*id)).take(CANDIDATES).collect()
    }
}
