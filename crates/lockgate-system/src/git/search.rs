//! Finding files by what they have, or by their names.

use std::collections::BTreeSet;
use std::path::Path;

use lockgate_core::project::{MAX_FILE_BYTES, path};

use super::Repo;
use super::command::{fields, output};
use crate::process::Program;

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

/// The folders below `root` that have a `.env` file, tracked or not. A folder that git ignores whole is not looked into.
pub(crate) fn folders_with_env_files(root: &Path) -> BTreeSet<String> {
    let list = |options: &[&str]| {
        let git = Program::new("git").args(["ls-files", "-z", "--exclude-standard"]).args(options).current_dir(root);
        output(git.args(["--", ":(glob)**/.env*", ":(glob)**/*.env"]).in_this_group()).unwrap_or_default()
    };
    let listed = [list(&["--cached", "--others"]), list(&["--others", "--ignored", "--directory"])].concat();
    fields(&listed).map(|file| path::folder(&file).to_owned()).collect()
}
