//! What this worktree's HEAD has done, by its reflog.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};

use lockgate_core::text;

use super::Repo;

/// One line of the reflog: where HEAD went, and why.
struct Move {
    id: String,
    message: String,
}

/// What HEAD left and what it went to, if `message` is that of a checkout.
fn switch(message: &str) -> Option<(&str, &str)> {
    message.strip_prefix("checkout: moving from ")?.split_once(" to ")
}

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
        self.commits_since(mark).into_iter().map(|(id, _)| id).collect()
    }

    /// The same in order, each with what HEAD last switched to before it. A move that git does not explain, as one of jj's,
    /// is taken to have made its commit.
    pub(super) fn commits_since(&self, mark: &str) -> Vec<(String, Option<String>)> {
        const MOVES: [&str; 9] =
            ["checkout", "reset", "merge", "pull", "rebase", "clone", "Branch", "branch", "initial"];
        const REMAKES: [&str; 7] = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"];
        let mut branch = None;
        let mut commits = Vec::new();
        for Move { id, message } in self.moves_since(mark) {
            let (action, rest) = message.split_once(':').unwrap_or((&message, ""));
            if let Some((_, to)) = switch(&message) {
                branch = Some(to.to_owned());
            } else if !MOVES.iter().any(|word| action.starts_with(word))
                || REMAKES.iter().any(|word| action.ends_with(word))
                || rest.starts_with(" Merge made")
            {
                commits.push((id, branch.clone()));
            }
        }
        commits
    }

    /// The branches and detached commits that HEAD has switched away from, after the line with the digest `mark`.
    pub(super) fn left_since(&self, mark: &str) -> Vec<String> {
        self.moves_since(mark).iter().filter_map(|it| Some(switch(&it.message)?.0.to_owned())).collect()
    }

    /// Oldest first. The line that made the worktree is no move.
    fn moves_since(&self, mark: &str) -> Vec<Move> {
        let reflog = self.reflog();
        let read = |line: &str| {
            let (ids, message) = line.split_once('\t').unwrap_or((line, ""));
            let is_the_first = ids.split(' ').next()?.bytes().all(|digit| digit == b'0') || reflog.starts_with(line);
            (!is_the_first || !message.is_empty())
                .then_some(Move { id: ids.split(' ').nth(1)?.into(), message: message.into() })
        };
        let mut moves: Vec<Move> =
            reflog.lines().rev().take_while(|line| text::digest(line) != mark).filter_map(read).collect();
        moves.reverse();
        moves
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
