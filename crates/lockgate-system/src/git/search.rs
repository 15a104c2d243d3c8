//! What the scan needs to know of files that it is not given.

use lockgate_core::project::MAX_FILE_BYTES;
use lockgate_core::project::path::{is_test, is_written_here};
use lockgate_core::text;

use super::command::fields;
use super::{Changes, Repo};
use crate::files;

/// How many test files are read for one search.
const MAX_TEST_FILES: usize = 20;

impl Repo {
    /// The path and the text of the test files that have `word` and are not among `changes`.
    pub fn unchanged_tests_with(&self, word: &str, changes: &Changes) -> Vec<(String, String)> {
        let search = ["grep", "--untracked", "-IlzwF", "-e", word, "--", ":(icase)*test*", ":(icase)*spec*"];
        // git fails where it finds nothing.
        let found = self.run(&search).unwrap_or_default();
        let tests = fields(&found).filter(|path| is_test(path) && is_written_here(path) && !changes.contains_key(path));
        let read = |path: String| {
            let bytes = files::bytes(&self.root.join(&path)).ok()??;
            Some((path, text::decode(&bytes)))
        };
        tests.filter(|path| !self.is_too_large_to_scan(path)).take(MAX_TEST_FILES).filter_map(read).collect()
    }

    pub fn is_too_large_to_scan(&self, path: &str) -> bool {
        self.root.join(path).metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES as u64)
    }
}
