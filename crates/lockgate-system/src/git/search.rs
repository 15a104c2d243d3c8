//! What the scan needs to know of files that it is not given.

use lockgate_core::project::MAX_FILE_BYTES;

use super::Repo;
use super::command::fields;

impl Repo {
    /// The text files that have one of `words`, as a whole word.
    pub fn files_with(&self, words: &[&str]) -> Vec<String> {
        let mut search = vec!["grep", "--untracked", "-IlzwF"];
        search.extend(words.iter().flat_map(|word| ["-e", word]));
        // git fails where it finds nothing.
        fields(&self.run(&search).unwrap_or_default()).collect()
    }

    pub fn is_too_large_to_scan(&self, path: &str) -> bool {
        self.root.join(path).metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES as u64)
    }
}
