//! Works out which test became which, through moves, renames and edits.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::Test;
use super::likeness::{Index, Terms, Weights, body_terms, literal_terms};
use super::named;

/// How much of an old test must be in a new one of another name, from 0 to 1, for the two to count as one.
const ALIKE: f64 = 0.66;
/// The same for a new test that stands where the old one stood, which is how a rewrite looks. A test that
/// has just failed gets no such benefit of the doubt.
const ALIKE_IN_PLACE: f64 = 0.2;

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

impl Pairing {
    pub fn new<'a>(old: &[Test<'a>], new: &[Test<'a>], failed: &[String]) -> Self {
        let mut pairing = Self { successor: vec![None; old.len()], predecessor: vec![None; new.len()] };
        pairing.by(old, new, |test| (test.file.path, test.group, test.unit.name, test.hash));
        pairing.by(old, new, |test| (test.unit.name, test.hash));
        pairing.by(old, new, |test| (test.file.path, test.group, test.unit.name));
        pairing.by(old, new, |test| test.hash);
        pairing.by(old, new, |test| (test.file.path, plain(test.unit.name)));
        pairing.by(old, new, |test| plain(test.unit.name));
        pairing.by_likeness(old, new, failed);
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

    /// Weights from the files that lost a test.
    pub fn weights<'a>(&self, old: &[Test<'a>]) -> Weights<'a> {
        let left = old.iter().zip(&self.successor).filter(|(_, successor)| successor.is_none());
        let paths: HashSet<&str> = left.map(|(test, _)| test.file.path).collect();
        Weights::new(old.iter().filter(|test| paths.contains(test.file.path)))
    }

    fn by_likeness<'a>(&mut self, old: &[Test<'a>], new: &[Test<'a>], failed: &[String]) {
        if !self.successor.contains(&None) || !self.predecessor.contains(&None) {
            return;
        }
        let weights = self.weights(old);
        let mut index = Index::default();
        let mut fresh: HashMap<usize, (Place, Terms)> = HashMap::new();
        for (id, place) in unpaired(new, |id| self.predecessor[id]) {
            let terms = body_terms(&new[id]);
            index.add(id, &terms);
            fresh.insert(id, (place, terms));
        }
        let mut scored = Vec::new();
        for (before, place) in unpaired(old, |id| self.successor[id].map(|_| id)) {
            let (own, literals) = (body_terms(&old[before]), literal_terms(&old[before]));
            let has_failed = named(failed, old[before].unit.name);
            for after in index.near(&own) {
                let (new_place, terms) = &fresh[&after];
                let share = |of: &Terms| weights.share(of.iter().copied(), |term| terms.contains(term));
                let likeness = share(&own);
                let rewritten = !has_failed && place == *new_place && likeness >= ALIKE_IN_PLACE;
                if rewritten || likeness.min(share(&literals)) >= ALIKE {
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
}

/// A file's name, and the last old test before the place that is on both sides.
type Place<'a> = (&'a str, Option<usize>);

/// The tests for which `old_index` knows no old test, each with its place.
fn unpaired<'a>(tests: &[Test<'a>], old_index: impl Fn(usize) -> Option<usize>) -> Vec<(usize, Place<'a>)> {
    let (mut found, mut last) = (Vec::new(), None);
    for (id, test) in tests.iter().enumerate() {
        if id > 0 && tests[id - 1].file.path != test.file.path {
            last = None;
        }
        match old_index(id) {
            None => found.push((id, (lockgate_core::project::path::stem(test.file.path), last))),
            paired => last = paired,
        }
    }
    found
}
