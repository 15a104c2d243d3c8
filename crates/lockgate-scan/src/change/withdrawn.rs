//! Behaviour that a change seems to have taken out of both the product and its tests, though no name of it is wholly gone.

use std::collections::{HashMap, HashSet};

use super::Test;
use super::likeness::words;
use super::pairing::plain;
use super::removed_code::{product, subject};
use crate::file::File;
use crate::syntax::Span;
use lockgate_core::project::path;

/// How many words a source file must be shorter by to have lost a behaviour.
const SHRUNK: usize = 10;

pub struct Withdrawn<'a> {
    /// The words that lost at least half their uses in the product, and which no changed test says any more.
    words: HashSet<&'a str>,
    /// The plain names of the source files that shrank.
    files: HashSet<String>,
}

impl<'a> Withdrawn<'a> {
    /// A function that was only `renamed` is no less there.
    pub fn new(files: &'a [File<'a>], renamed: &HashSet<&str>) -> Self {
        let mut uses: HashMap<&str, [usize; 2]> = HashMap::new();
        let mut sizes: HashMap<String, [usize; 2]> = HashMap::new();
        for file in files.iter().filter(|file| !file.is_test_support()) {
            let size = sizes.entry(plain(path::stem(file.path))).or_default();
            for (side, parsed) in [&file.before, &file.after].iter().filter_map(|side| side.parsed()).enumerate() {
                let tokens = product(parsed).into_iter().flat_map(|span| parsed.code.terms(span));
                for word in words(tokens) {
                    uses.entry(word).or_default()[side] += 1;
                    size[side] += 1;
                }
            }
        }
        uses.retain(|word, [had, has]| *had >= 2 * *has && word.len() > 3 && !renamed.contains(word));
        for file in files.iter().filter(|file| file.may_hold_tests()) {
            let Some(parsed) = file.after.parsed() else { continue };
            for word in parsed.tests().flat_map(|test| words(parsed.code.terms(test.whole.clone()))) {
                uses.remove(word);
            }
        }
        sizes.retain(|_, [had, has]| *had >= *has + SHRUNK);
        Self { words: uses.into_keys().collect(), files: sizes.into_keys().collect() }
    }

    /// Whether `span` of `test` may have been about it. That does not explain the loss of a whole file of tests.
    pub fn is_in(&self, test: &Test, span: Span) -> bool {
        test.file.after.exists
            && (self.files.contains(&subject(test))
                || words(test.code.terms(span)).any(|word| self.words.contains(word)))
    }
}
