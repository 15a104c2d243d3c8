//! Where an assertion that left a test may have gone.

use std::collections::HashMap;

use super::Test;
use super::likeness::{Index, Terms, words};
use crate::file::{File, Parsed};
use crate::suite::assertions::{Assertion, assertions};

pub struct Moved<'a> {
    /// For each assertion, how many more of it the changed files hold than they did.
    balance: HashMap<u64, isize>,
    /// Whether a helper, which is no test itself, has a new assertion.
    pub into_helpers: bool,
    /// The words of each assertion that is new.
    arrivals: Vec<Terms<'a>>,
    index: Index<'a>,
}

impl<'a> Moved<'a> {
    pub fn new(files: &[&'a File<'a>]) -> Self {
        let (mut balance, mut in_helpers, mut places) = (HashMap::new(), HashMap::new(), Vec::new());
        for (side, step) in files.iter().flat_map(|file| [(&file.before, -1), (&file.after, 1)]) {
            let Some(parsed @ Parsed { code, .. }) = side.parsed() else { continue };
            let mut count = |whole, body, in_test: bool| {
                for assertion in assertions(code, whole, &body).iter().filter(|it| it.can_fail) {
                    *balance.entry(assertion.hash).or_default() += step;
                    *in_helpers.entry(assertion.hash).or_insert(0) += if in_test { 0 } else { step };
                    places.push((assertion.hash, code, assertion.span.clone()));
                }
            };
            let mut at = 0;
            for test in parsed.tests() {
                count(at..test.whole.start, at..test.whole.start, false);
                count(test.whole.clone(), test.body.clone(), true);
                at = test.whole.end;
            }
            count(at..code.tokens.len(), at..code.tokens.len(), false);
        }
        places.retain(|(hash, ..)| balance[hash] > 0);
        let arrivals: Vec<Terms> =
            places.into_iter().map(|(_, code, span)| words(code.terms(span)).collect()).collect();
        let mut index = Index::default();
        arrivals.iter().enumerate().for_each(|(id, terms)| index.add(id, terms));
        Self { balance, into_helpers: in_helpers.values().any(|more| *more > 0), arrivals, index }
    }

    /// Whether a new assertion has most of the words of `assertion`.
    pub fn resembles(&self, test: &Test, assertion: &Assertion) -> bool {
        let own: Terms = words(test.code.terms(assertion.span.clone())).collect();
        self.index.near(&own).into_iter().any(|id| own.intersection(&self.arrivals[id]).count() * 3 >= own.len() * 2)
    }

    /// Whether `assertion` stands somewhere else, as it was or with more words.
    pub fn holds(&self, test: &Test, assertion: &Assertion) -> bool {
        let own: Terms = words(test.code.terms(assertion.span.clone())).collect();
        self.balance.get(&assertion.hash).is_some_and(|more| *more >= 0)
            || (own.len() > 3 && self.index.near(&own).into_iter().any(|id| own.is_subset(&self.arrivals[id])))
    }
}
