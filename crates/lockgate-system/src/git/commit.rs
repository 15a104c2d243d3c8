//! Committing in a run's worktree, with the project's hooks and signing, and telling the run's commits from a person's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use lockgate_core::text;

use super::command::{fields, output};
use super::{Repo, Worktree};
use crate::process::Program;
use crate::{files, python};

/// A project's hooks may run its linters and its tests.
const COMMIT_DEADLINE: Duration = Duration::from_mins(30);
/// A key that is locked may wait for its passphrase.
const SIGNING_DEADLINE: Duration = Duration::from_mins(1);

const MESSAGE_FILE: &str = "COMMIT_EDITMSG";
/// `git hook run --ignore-missing NAME -- FILE`, for git before 2.36. An alias never hides a command that git has.
const HOOK_RUN: &str =
    r#"alias.hook=!run() { it=$(git rev-parse --git-path "hooks/$3"); [ ! -x "$it" ] || "$it" "$5"; }; run"#;

/// The variable, and its value, by which the reflog shows a commit to be a run's own or its agent's.
pub const MADE_BY_A_RUN: (&str, &str) = ("GIT_REFLOG_ACTION", "commit (lockgate run)");

impl Repo {
    /// Whether git knows whose name to put on a commit.
    pub fn can_commit(&self) -> bool {
        ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| self.run(&["var", name]).is_ok())
    }

    /// What git says, if commits are to be signed and one cannot be.
    pub fn signing_fault(&self) -> Result<Option<String>> {
        if !self.text(&["config", "--type=bool", "commit.gpgsign"]).is_ok_and(|value| value == "true") {
            return Ok(None);
        }
        refusal(self.git(&["commit-tree", "-S", "-m", "A trial", "HEAD^{tree}"]), SIGNING_DEADLINE)
    }

    /// Does `work`, and then puts the repository's hooks back as they were. All worktrees share them, and an installer
    /// would point the user's at a folder that is about to go.
    pub fn keeping_hooks<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // Two at once would each take what the other's installer wrote for the user's.
        let _turn = files::private::lock(&self.common_dir.join(crate::store::FOLDER).join("hooks.lock"))?;
        let folder = self.common_dir.join("hooks");
        let read = || -> Result<BTreeMap<PathBuf, Vec<u8>>> {
            Ok(files::list(&folder)?
                .into_iter()
                .filter_map(|file| Some((file.clone(), fs::read(file).ok()?)))
                .collect())
        };
        let before = read()?;
        let result = work();
        for (file, bytes) in read()? {
            match before.get(&file) {
                None => fs::remove_file(file)?,
                Some(old) if *old != bytes => files::rewrite(&file, old)?,
                Some(_) => {}
            }
        }
        result
    }

    /// The commit of `branch`, or its parent if it is a rehearsal's, which a kill has left there.
    pub fn tip_before_rehearsal(&self, branch: &str) -> Option<String> {
        let tip = self.commit(&format!("refs/heads/{branch}"))?;
        let is_rehearsed_on = |parent: &String| {
            self.run(&["diff-tree", "--quiet", parent, &tip, "--"]).is_ok()
                && self.persons_commits(branch, parent).is_ok_and(|commits| commits.is_empty())
        };
        Some(self.commit(&format!("{tip}^")).filter(is_rehearsed_on).unwrap_or(tip))
    }

    /// The subjects of the commits that `branch` has beyond `base`, and that no run made.
    pub fn persons_commits(&self, branch: &str, base: &str) -> Result<Vec<String>> {
        let name = format!("refs/heads/{branch}");
        if self.commit(&name).is_none() {
            return Ok(Vec::new());
        }
        let log = |arguments: &[&str]| self.text(&[&["log", "--no-show-signature"], arguments, &["--"]].concat());
        let moves = log(&["--walk-reflogs", "--format=%H %gs", &name]).unwrap_or_default();
        let is_a_runs = |id: &str| moves.lines().any(|line| line.starts_with(&format!("{id} {}", MADE_BY_A_RUN.1)));
        let commits = log(&["--reverse", "--format=%H %s", &format!("{base}..{name}")])?;
        let commits = commits.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        Ok(commits.filter(|(id, _)| !is_a_runs(id)).map(|(_, subject)| subject.into()).collect())
    }
}

impl Worktree {
    /// Commits what is staged. If git refuses, gives what it printed.
    pub fn commit(&self, message: &str) -> Result<Option<String>> {
        let git = self.repo.git(&["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"]);
        self.with_hooks(|_| git.env(MADE_BY_A_RUN.0, MADE_BY_A_RUN.1).input(message))
    }

    /// Whether it was the `commit-msg` hook that refused `message`, where git printed `said`.
    pub fn was_refused_for(&self, message: &str, said: &str) -> Result<bool> {
        fs::write(self.repo.git_dir.join(MESSAGE_FILE), message)?;
        let git = self.repo.git(&["-c", HOOK_RUN, "hook", "run", "--ignore-missing", "commit-msg", "--"]);
        let alone = self.with_hooks(|git_dir| git.arg(git_dir.join(MESSAGE_FILE)))?;
        Ok(alone.is_some_and(|alone| alone.lines().last().map_or(said.is_empty(), |last| said.contains(last))))
    }

    /// Runs the call of git that `make` gives for a git folder. If it does not succeed, gives what it printed.
    ///
    /// In a checkout, git gives a hook the message's file by a relative path, and here by its whole path. commitlint's
    /// own hook does not quote it, so a git folder with a space in its path is reached through a link.
    fn with_hooks(&self, make: impl FnOnce(&Path) -> Program) -> Result<Option<String>> {
        let folder = files::private::temporary_folder()?;
        let link = folder.path().join("git");
        let has_a_space = self.repo.git_dir.to_string_lossy().contains(' ');
        let git = match has_a_space && crate::platform::link_folder(&self.repo.git_dir, &link).is_ok() && link.exists()
        {
            true => make(&link).env("GIT_DIR", &link),
            false => make(&self.repo.git_dir),
        };
        refusal(git.envs(python::variables(&self.repo.root)), COMMIT_DEADLINE)
    }

    /// Copies from `checkout` the hooks that git does not track there, as husky's are, where this worktree lacks them.
    pub fn bring_hooks(&self, checkout: &Repo) -> Result<()> {
        // It fails where no path is set.
        let Ok(folder) = self.repo.text(&["config", "--type=path", "core.hooksPath"]) else { return Ok(()) };
        if Path::new(&folder).is_absolute() {
            return Ok(());
        }
        let list = checkout.git(&["--literal-pathspecs", "ls-files", "-z", "--others", "--", &folder]);
        // It fails for a folder outside the checkout.
        for path in fields(&output(list).unwrap_or_default()) {
            let (from, to) = (checkout.file(&path), self.repo.file(&path));
            if from.is_file() && !to.exists() {
                files::replace(&to, fs::read(&from)?)?;
                fs::set_permissions(to, from.metadata()?.permissions())?;
            }
        }
        Ok(())
    }
}

/// What `git` printed, if it did not succeed.
fn refusal(git: Program, deadline: Duration) -> Result<Option<String>> {
    let ended = git.tied().run(deadline).context("git cannot be started")?;
    Ok(match ended.status {
        Some(status) if status.success() => None,
        Some(_) => Some(text::decode(&[ended.stdout, ended.stderr].concat()).trim().into()),
        None => Some(format!("It did not end in {}.", text::count(deadline.as_secs() as usize / 60, "minute"))),
    })
}
