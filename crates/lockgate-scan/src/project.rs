//! What the scan may ask about the files that a change leaves alone. It asks only once it suspects something.

use std::rc::Rc;

use lockgate_core::project::imports::Graph;

pub trait Project {
    /// The text that the file at `path` has now.
    fn text(&self, _path: &str) -> Option<String> {
        None
    }

    /// The path and the text of unchanged files that have one of `words`. None if there are too many to read.
    fn files_with(&self, _words: &[&str]) -> Option<Vec<(String, String)>> {
        Some(Vec::new())
    }

    /// The same for test files and one word, of which there are only the first few.
    fn tests_with(&self, _word: &str) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Of all its files as they are now.
    fn graph(&self) -> Option<Rc<Graph>> {
        None
    }
}

/// A project of which nothing is known.
impl Project for () {}
