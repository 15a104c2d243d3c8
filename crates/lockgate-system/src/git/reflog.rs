//! What this worktree's HEAD has done, by its reflog.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};

use lockgate_core::text;

use super::Repo;

impl Repo {
    /// The lines of the reflog, oldest first: the old commit, the new one, more, a tab, and the action.
    fn reflog(&self) -> String {
        match self.has_reftable() {
            true => self.reftable_log(&[]),
            false => String::from_utf8_lossy(&fs::read(self.git_dir.join("logs/HEAD")).unwrap_or_default()).into(),
        }
    }

    fn has_reftable(&self) -> bool {
        self.git_dir.join("reftable").is_dir()
    }

    fn reftable_log(&self, options: &[&str]) -> String {
        let log = [
            &["log", "--walk-reflogs", "--no-show-signature", "--date=raw", "--format=- %H %gd%x09%gs"],
            options,
            &["HEAD", "--"],
        ]
        .concat();
        self.text(&log).unwrap_or_default().lines().rev().collect::<Vec<_>>().join("\n")
    }

    /// The commit that this worktree was made with.
    pub fn first_commit(&self) -> Option<String> {
        Some(self.reflog().lines().next()?.split(' ').nth(1)?.into())
    }

    /// The commits that this worktree made after the reflog line with the digest `mark`.
    pub(super) fn made_since(&self, mark: &str) -> HashSet<String> {
        const MAKES: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
        const REMAKES: [&str; 7] = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"];

        let made = |line: &str| {
            let (action, rest) = line.split_once('\t')?.1.split_once(':')?;
            let makes =
                MAKES.iter().any(|word| action.starts_with(word)) || REMAKES.iter().any(|word| action.ends_with(word));
            (makes || rest.starts_with(" Merge made")).then(|| line.split(' ').nth(1).map(String::from))?
        };
        self.reflog().lines().rev().take_while(|line| text::digest(line) != mark).filter_map(made).collect()
    }

    /// The digest of the last line of this worktree's reflog.
    pub(super) fn reflog_mark(&self) -> String {
        let mut tail = if self.has_reftable() { self.reftable_log(&["-1"]).into_bytes() } else { Vec::new() };
        if let Ok(mut file) = File::open(self.git_dir.join("logs/HEAD")) {
            // A shorter file is read from its start.
            _ = file.seek(SeekFrom::End(-8192));
            _ = file.read_to_end(&mut tail);
        }
        text::digest(String::from_utf8_lossy(&tail).lines().next_back().unwrap_or_default())
    }
}
