//! What a conversation has done in a worktree, over all its turns. A report may speak of any of them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::project::shell::Simple;
use crate::project::{path, runner};
use crate::text;

/// How many commands are remembered, and how many changed files.
const COMMANDS: usize = 200;
const FILES: usize = 500;
/// These only start the program that follows them.
const LAUNCHERS: &[&str] =
    &["uv", "poetry", "npx", "npm", "pnpm", "yarn", "bun", "run", "exec", "python", "python3", "-m"];

/// An option or a variable with one of these has a runner write what its tests expect.
const REWRITING: &[&str] = &["accept", "bless", "fix", "snapshot", "update", "write"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deeds {
    /// The digests of the commands that it ran, the latest last. A command's words may be secret.
    commands: Vec<String>,
    files: BTreeSet<String>,
    /// It may have changed others: more than are remembered, or some that it then put away.
    has_more_files: bool,
    pub has_tried_to_commit: bool,
    pub has_tried_to_push: bool,
    /// It has run commands outside this worktree, where there may be another repository.
    pub has_been_elsewhere: bool,
}

/// The program that `command` starts, and its first word that is no option.
fn gist(command: &Simple) -> Vec<&str> {
    let words = command.words.iter().map(|word| path::name(word)).skip_while(|word| LAUNCHERS.contains(word));
    words.filter(|word| !word.starts_with('-')).take(2).collect()
}

fn digest(command: &Simple) -> String {
    text::digest(gist(command).join(" "))[..8].into()
}

/// Whether running `whole` does what `part` does, as `pytest` does for `pytest tests/test_cart.py`.
pub fn covers(whole: &Simple, part: &Simple) -> bool {
    !gist(whole).is_empty() && gist(part).starts_with(&gist(whole))
}

/// Whether `command` starts a test runner or the script `test`, and does not ask it to rewrite anything.
pub fn only_runs_tests(command: &Simple) -> bool {
    let gist = gist(command);
    let is_its_program =
        |it: runner::Started| it.runner.driver.is_some() && it.command.split(' ').next() == gist.first().copied();
    let rewrites = |word: &String| {
        let (is_a_setting, word) = (word.starts_with('-') || word.contains('='), word.to_lowercase());
        word == "-u" || is_a_setting && REWRITING.iter().any(|it| word.contains(it))
    };
    let is_a_script = matches!(gist[..], ["test", ..] | ["make", "test"]);
    (is_a_script || runner::find(&command.words).is_some_and(is_its_program))
        && !command.words.iter().chain(&command.assignments).any(rewrites)
}

impl Deeds {
    pub fn note_command(&mut self, command: &Simple, worktree: &str) {
        let is_outside = |word: &String| {
            word.starts_with(['~', '$'])
                || word.starts_with("../")
                || (word.starts_with('/') && !word.starts_with(worktree))
        };
        let moves = command.is("cd") || command.words.iter().any(|word| word == "-C");
        self.has_been_elsewhere |= moves && command.words.iter().skip(1).any(is_outside);
        self.has_more_files |= ["git stash", "git switch", "git checkout"].iter().any(|it| command.is(it));
        self.has_tried_to_commit |= command.is("git commit");
        self.has_tried_to_push |= command.is("git push") || command.is("gh pr create");
        if !self.has_run(command) {
            self.commands.push(digest(command));
            self.commands.drain(..self.commands.len().saturating_sub(COMMANDS));
        }
    }

    pub fn has_run(&self, command: &Simple) -> bool {
        self.commands.contains(&digest(command))
    }

    pub fn note_changes(&mut self, paths: Vec<String>) {
        self.has_more_files |= self.files.len() + paths.len() > FILES;
        self.files.extend(paths.into_iter().take(FILES.saturating_sub(self.files.len())));
    }

    pub fn may_have_changed(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.has_more_files || self.files.iter().any(|path| is_wanted(path))
    }
}
