//! Works out which test became which, through moves, renames, edits and merges.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::Test;
use crate::code::outline::Role;
use crate::file::{File, Parsed};

/// How alike two tests of different names must be, from 0 to 1, to count as one.
const ALIKE: f64 = 0.5;
/// How much of what was particular to a test another must have taken over.
const TAKEN_OVER: f64 = 0.66;
/// How many tests are looked at for each term, which keeps the cost in line with the change.
const CANDIDATES: usize = 24;

type Terms<'a> = HashSet<&'a str>;

pub struct Pairing {
    /// For each old test, the index of the new one that it became.
    pub successor: Vec<Option<usize>>,
    pub predecessor: Vec<Option<usize>>,
}

/// A name less its case and separators.
pub fn plain(name: &str) -> String {
    let name: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    name.strip_prefix("test").map(str::to_owned).unwrap_or(name)
}

fn terms<'a>(test: &Test<'a>) -> Terms<'a> {
    test.terms().map(|token| token.text).collect()
}

/// Finds the few sets, among many, that share rare terms with a given one.
#[derive(Default)]
struct Index<'a>(HashMap<&'a str, Vec<usize>>);

impl<'a> Index<'a> {
    fn add(&mut self, id: usize, terms: &Terms<'a>) {
        terms.iter().for_each(|term| self.0.entry(term).or_default().push(id));
    }

    fn near(&self, terms: &Terms) -> Vec<usize> {
        let mut lists: Vec<_> = terms.iter().filter_map(|term| self.0.get_key_value(*term)).collect();
        lists.sort_by_key(|(term, ids)| (ids.len(), **term));
        let mut seen = HashSet::new();
        let ids = lists.into_iter().flat_map(|(_, ids)| ids.iter().take(CANDIDATES).copied());
        ids.filter(|id| seen.insert(*id)).take(CANDIDATES).collect()
    }
}

impl Pairing {
    pub fn new<'a>(old: &[Test<'a>], new: &[Test<'a>]) -> Self {
        let mut pairing = Self { successor: vec![None; old.len()], predecessor: vec![None; new.len()] };
        pairing.by(old, new, |test| (test.file.path, test.group, test.unit.name, test.hash));
        pairing.by(old, new, |test| (test.unit.name, test.hash));
        pairing.by(old, new, |test| (test.file.path, test.group, test.unit.name));
        pairing.by(old, new, |test| test.hash);
        pairing.by(old, new, |test| (test.file.path, plain(test.unit.name)));
        pairing.by(old, new, |test| plain(test.unit.name));
        pairing.by_likeness(old, new);
        pairing
    }

    fn link(&mut self, old: usize, new: usize) {
        (self.successor[old], self.predecessor[new]) = (Some(new), Some(old));
    }

    fn by<'a, K: Hash + Eq>(&mut self, old: &[Test<'a>], new: &[Test<'a>], key: impl Fn(&Test<'a>) -> K) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for index in (0..old.len()).filter(|index| self.successor[*index].is_none()) {
            waiting.entry(key(&old[index])).or_default().push_back(index);
        }
        for (index, test) in new.iter().enumerate() {
            if self.predecessor[index].is_none()
                && !waiting.is_empty()
                && let Some(found) = waiting.get_mut(&key(test)).and_then(VecDeque::pop_front)
            {
                self.link(found, index);
            }
        }
    }

    fn by_likeness(&mut self, old: &[Test], new: &[Test]) {
        let left: Vec<usize> = (0..old.len()).filter(|index| self.successor[*index].is_none()).collect();
        if left.is_empty() {
            return;
        }
        let fresh = (0..new.len()).filter(|index| self.predecessor[*index].is_none());
        let fresh: HashMap<usize, Terms> = fresh.map(|index| (index, body_terms(&new[index]))).collect();
        let mut index = Index::default();
        (0..new.len()).filter_map(|id| Some((id, fresh.get(&id)?))).for_each(|(id, terms)| index.add(id, terms));
        let mut scored = Vec::new();
        for before in left {
            let own = body_terms(&old[before]);
            for after in index.near(&own) {
                let likeness =
                    2.0 * own.intersection(&fresh[&after]).count() as f64 / (own.len() + fresh[&after].len()) as f64;
                if likeness >= ALIKE {
                    scored.push((likeness, before, after));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, before, after) in scored {
            if self.successor[before].is_none() && self.predecessor[after].is_none() {
                self.link(before, after);
            }
        }
    }

    /// The new and changed tests, as places into which an old one may have been merged.
    pub fn merges<'a>(&self, old: &[Test<'a>], new: &[Test<'a>], files: &[&'a File<'a>]) -> Merges<'a> {
        let mut merges = Merges { bodies: new.iter().map(|test| test.hash).collect(), ..Merges::default() };
        for file in files {
            let (Some(before), Some(after)) = (file.before.parsed(), file.after.parsed()) else { continue };
            merges.tables.insert(file.path, &outside_tests(after, before) - &outside_tests(before, before));
        }
        for (test, before) in new.iter().zip(&self.predecessor) {
            let before = before.map(|index| &old[index]);
            let (has, had) = (terms(test), before.map(terms).unwrap_or_default());
            if has != had || before.is_some_and(|before| before.hash != test.hash) {
                // A test that only took the old one's place has no room for a second.
                let was_there = before.is_some_and(|it| it.unit.name == test.unit.name);
                merges.index.add(merges.hosts.len(), &has);
                merges.hosts.push(Host { path: test.file.path, has, had: if was_there { had } else { Terms::new() } });
            }
        }
        merges
    }
}

/// The terms of a test's body, less those that every test has.
fn body_terms<'a>(test: &Test<'a>) -> Terms<'a> {
    let common =
        |text: &str| text.starts_with("assert") || matches!(text, "expect" | "self" | "toBe" | "const" | "let");
    test.code.terms(test.unit.body.clone()).map(|token| token.text).filter(|text| !common(text)).collect()
}

/// The terms of tables and helpers. A test of `before` that lost its standing as one is no helper.
fn outside_tests<'a>(side: &'a Parsed<'a>, before: &Parsed) -> Terms<'a> {
    let old_tests: HashSet<u64> = before.tests().map(|test| before.code.hash(test.body.clone())).collect();
    let (mut found, mut at) = (Terms::new(), 0);
    for unit in &side.units {
        let left_out = unit.role == Role::Test
            || (unit.role == Role::Function && old_tests.contains(&side.code.hash(unit.body.clone())));
        if left_out && unit.whole.start >= at {
            found.extend(side.code.terms(at..unit.whole.start).map(|token| token.text));
            at = unit.whole.end;
        }
    }
    found.extend(side.code.terms(at..side.code.tokens.len()).map(|token| token.text));
    found
}

struct Host<'a> {
    path: &'a str,
    has: Terms<'a>,
    had: Terms<'a>,
}

#[derive(Default)]
pub struct Merges<'a> {
    bodies: HashSet<u64>,
    hosts: Vec<Host<'a>>,
    index: Index<'a>,
    /// For each file, the terms that are new outside its tests.
    tables: HashMap<&'a str, Terms<'a>>,
}

impl Merges<'_> {
    /// Whether what `test` checked lives on: in a twin, or as a case of a new or changed test.
    pub fn hold(&self, test: &Test) -> bool {
        if self.bodies.contains(&test.hash) {
            return true;
        }
        let own = body_terms(test);
        let body = || test.code.terms(test.unit.body.clone());
        let literals: Terms = body().filter(|it| it.is_literal()).map(|it| it.text).collect();
        self.index.near(&own).into_iter().map(|id| &self.hosts[id]).any(|host| {
            let has =
                |term: &str| host.has.contains(term) || self.tables.get(host.path).is_some_and(|it| it.contains(term));
            let taken_over = |terms: &Terms| {
                let particular: Vec<_> = terms.iter().filter(|term| !host.had.contains(**term)).collect();
                particular.iter().filter(|term| has(term)).count() as f64 >= TAKEN_OVER * particular.len() as f64
            };
            taken_over(&own) && taken_over(&literals)
        })
    }
}
