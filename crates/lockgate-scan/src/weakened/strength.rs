//! Whether a test that is still there has lost assertions.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::Test;
use super::likeness::{Index, Terms, words};
use super::removed_code::RemovedCode;
use crate::code::assertions::{Assertion, assertions};
use crate::code::{Class, Span};
use crate::file::{File, Parsed};
use crate::report::{Report, What};

/// Calls that take a value and judge nothing.
const PRINTS: &[&str] = &[
    "print",
    "println",
    "Println",
    "Printf",
    "Log",
    "Logf",
    "log",
    "puts",
    "dbg",
    "WriteLine",
    "if",
    "catch",
    "suppress",
];

/// Testing Library's queries that fail when they find nothing.
const QUERIES: &[&str] = &["getBy* ( \"", "findBy* ( \"", "getAllBy* ( \"", "findAllBy* ( \""];

/// Where assertions may have gone.
pub struct Moved<'a> {
    /// For each assertion, how many more of it the changed files hold than they did.
    balance: HashMap<u64, isize>,
    /// Whether a helper, which is no test itself, has a new assertion.
    into_helpers: bool,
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

    /// Whether `assertion` stands somewhere else, as it was or with more words.
    fn holds(&self, test: &Test, assertion: &Assertion) -> bool {
        let own: Terms = words(test.code.terms(assertion.span.clone())).collect();
        self.balance.get(&assertion.hash).is_some_and(|more| *more >= 0)
            || (own.len() > 3 && self.index.near(&own).into_iter().any(|id| own.is_subset(&self.arrivals[id])))
    }
}

fn live(test: &Test) -> Vec<Assertion> {
    let mut all = assertions(test.code, test.unit.whole.clone(), &test.unit.body);
    all.retain(|assertion| assertion.can_fail);
    all
}

/// The assertions of `these` that `those` lack.
pub fn missing<'a>(these: &'a [Assertion], those: &[Assertion]) -> Vec<&'a Assertion> {
    let kept: HashSet<u64> = those.iter().map(|assertion| assertion.hash).collect();
    these.iter().filter(|assertion| !kept.contains(&assertion.hash)).collect()
}

/// The names that `test` calls outside its assertions.
fn calls<'a>(test: &Test<'a>) -> HashSet<&'a str> {
    let code = test.code;
    let mut asserting = assertions(code, test.unit.body.clone(), &test.unit.body).into_iter().peekable();
    let called = test.unit.body.clone().filter(|at| {
        while asserting.next_if(|it| it.span.end <= *at).is_some() {}
        let is_call =
            code.class(*at) == Some(Class::Word) && code.is_any(at + 1, &["(", "!"]) && !code.is_any(*at, PRINTS);
        is_call && !asserting.peek().is_some_and(|it| it.span.contains(at))
    });
    called.map(|at| code.tokens[at].text).collect()
}

/// Where a test no longer chooses between two branches, the one that it gave up. The other kept all its assertions.
fn dropped_branches(before: &Test, after: &Test, had: &[Assertion], has: &[Assertion]) -> Vec<Span> {
    let ifs = |test: &Test| test.unit.body.clone().filter(|at| test.code.is(*at, "if")).collect::<Vec<_>>();
    let (code, limit, old) = (before.code, before.unit.body.end, ifs(before));
    let lost = missing(had, has);
    let kept = |branch: &Span| {
        let inside = |assertion: &Assertion| branch.contains(&assertion.span.start);
        had.iter().any(inside) && !lost.iter().any(|assertion| inside(assertion))
    };
    let dropped = old.iter().take(32).filter_map(|at| {
        let middle = Some(code.block_end(*at, limit)).filter(|end| *end < limit && code.is(*end, "else"))?;
        let (first, second) = (*at..middle, middle..code.block_end(middle, limit));
        (kept(&first) != kept(&second)).then(|| if kept(&first) { second } else { first })
    });
    dropped.take(old.len().saturating_sub(ifs(after).len())).collect()
}

/// Whether `assertion` only said that something is there, which is among those still `queried` for.
fn left_to_a_query(test: &Test, assertion: &Assertion, queried: &HashSet<&str>) -> bool {
    let terms = || test.code.terms(assertion.span.clone());
    test.code.matches(assertion.span.clone(), QUERIES).next().is_some()
        && terms().any(|it| it.is_any(&["toBeTruthy", "toBeDefined", "toBeInTheDocument"]))
        && terms().all(|it| !it.is("not") && (!it.is_literal() || queried.contains(it.text)))
}

/// Reports what `after` lost, and says whether it lost anything.
pub fn compare<'a>(
    before: &Test,
    after: &Test,
    has_failed: bool,
    moved: &LazyCell<Moved<'a>, impl FnOnce() -> Moved<'a>>,
    removed: &LazyCell<RemovedCode<'a>, impl FnOnce() -> RemovedCode<'a>>,
    report: &mut Report,
) -> bool {
    let (test, path) = (after.unit.name, after.file.path);
    let (had, has) = (live(before), live(after));
    let old_terms: HashSet<&str> = before.terms().map(|token| token.text).collect();
    let does_nothing = |test: &Test| {
        test.code.terms(test.unit.body.clone()).all(|it| it.is_literal() || it.is_any(&["pass", "return"]))
    };
    if does_nothing(after) && !does_nothing(before) {
        report.add(path, after.line(), What::Gutted { test }, after.group);
        return true;
    }
    if has.len() >= had.len() {
        return false;
    }
    let mut lost = missing(&had, &has);
    let rewritten = !missing(&has, &had).is_empty();
    let all = |test: &Test| assertions(test.code, test.unit.whole.clone(), &test.unit.body).len();
    let defused = all(after) - has.len() > all(before) - had.len();
    if lost.is_empty() || (rewritten && !defused) {
        return false;
    }
    if !defused && calls(after).iter().any(|name| !old_terms.contains(name)) {
        let new_terms: HashSet<&str> = after.terms().map(|token| token.text).collect();
        let mut literals = lost.iter().flat_map(|it| before.code.terms(it.span.clone())).filter(|it| it.is_literal());
        if !has.is_empty() || moved.into_helpers || literals.all(|literal| new_terms.contains(literal.text)) {
            return false;
        }
    }
    let dropped = dropped_branches(before, after, &had, &has);
    let queries = after.code.matches(after.unit.body.clone(), QUERIES);
    let queried: HashSet<&str> = queries.map(|found| after.code.tokens[found.end - 1].text).collect();
    lost.retain(|it| {
        let obsolete = || {
            dropped.iter().any(|branch| branch.contains(&it.span.start)) || removed.is_used_in(before, it.span.clone())
        };
        !moved.holds(before, it) && !left_to_a_query(before, it, &queried) && (defused || !obsolete())
    });
    if lost.is_empty() {
        return false;
    }
    let withdrawn = !has_failed && !defused && lost.iter().all(|it| removed.withdrawn.is_in(before, it.span.clone()));
    let what = match has.len() {
        0 => What::Gutted { test },
        left => What::LostAssertions { test, lost: lost.len().min(had.len() - left), of: had.len(), withdrawn },
    };
    report.add(path, after.line(), what, after.group);
    true
}
