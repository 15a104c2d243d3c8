//! The worktrees of `lockgate run`. They and their `lockgate/` branch are all that lockgate stages, commits or resets.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use lockgate_core::project::path;

use super::Repo;
use super::command::{fields, output};

const AS_PATCH: [&str; 3] = ["--patch", "--binary", "--full-index"];
/// What the reflog calls lockgate's own moves of HEAD.
const RETURN: &str = "reset (lockgate run)";

/// A worktree that lockgate made.
pub struct Worktree {
    pub repo: Repo,
    /// None for one with a detached HEAD.
    pub(super) branch: Option<String>,
    /// The files and folders that are never staged, whatever git ignores.
    spared: Mutex<BTreeSet<String>>,
}

impl Repo {
    /// Makes a worktree of `commit` in `folder`, where there is nothing.
    pub fn add_worktree(&self, folder: &Path, branch: Option<&str>, commit: &str) -> Result<()> {
        self.forget_worktree(folder);
        let list = self.text(&["worktree", "list", "--porcelain"])?;
        let holds =
            |block: &&str| branch.is_some_and(|name| block.lines().any(|it| it == format!("branch refs/heads/{name}")));
        let holders =
            list.split("\n\n").filter(holds).filter_map(|block| block.lines().next()?.strip_prefix("worktree "));
        for holder in holders {
            if Path::new(holder).exists() {
                bail!("{holder} has the run's branch checked out. Switch it to another branch, and try again.");
            }
            self.forget_worktree(Path::new(holder));
        }
        let place = branch.map_or(vec!["--detach"], |name| vec!["--no-track", "-B", name]);
        output(self.git(&["worktree", "add", "--quiet"]).args(place).arg(folder).arg(commit)).map(drop)
    }

    /// Removes the worktree in `folder`, which is lockgate's own, and git's record of it.
    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        // A kill then leaves the whole worktree or none, and the next removal finishes this one.
        let mut trash = folder.as_os_str().to_owned();
        trash.push("+trash");
        _ = fs::remove_dir_all(&trash);
        if folder.exists() {
            let remove = || fs::rename(folder, &trash).and_then(|()| fs::remove_dir_all(&trash));
            remove().with_context(|| format!("{} cannot be removed", folder.display()))?;
        }
        self.forget_worktree(folder);
        Ok(())
    }

    /// Drops git's record of the worktree that was in `folder`, if that is gone.
    fn forget_worktree(&self, folder: &Path) {
        if !folder.exists() {
            // It fails where git has no such record. `prune` would also drop the user's worktrees on an absent drive.
            _ = output(self.git(&["worktree", "remove", "--force", "--force"]).arg(folder));
        }
    }

    /// Renames the folder `from`, and tells git if it is a worktree.
    pub fn move_worktree(&self, from: &Path, to: &Path) -> Result<()> {
        fs::rename(from, to).with_context(|| format!("{} cannot be moved", from.display()))?;
        self.repair_worktree(to);
        Ok(())
    }

    /// Joins the worktree in `folder` and this repository again, after either has moved.
    fn repair_worktree(&self, folder: &Path) {
        _ = output(self.git(&["worktree", "repair"]).arg(folder));
    }

    /// Removes `branch`, which lockgate made, if it is still at `commit`.
    pub fn remove_branch(&self, branch: &str, commit: &str) -> Result<()> {
        self.run(&["update-ref", "-d", &format!("refs/heads/{branch}"), commit]).map(drop)
    }

    /// The worktree of this repository in `folder`, if there is one. No other process may be using it: the locks that a
    /// killed git left are removed.
    pub fn open_worktree(&self, folder: &Path, branch: Option<&str>) -> Result<Option<Worktree>> {
        let Ok(root) = dunce::canonicalize(folder) else { return Ok(None) };
        let repo = Self::at(root.clone()).or_else(|| {
            self.repair_worktree(&root);
            Self::at(root)
        });
        let Some(repo) = repo.filter(|repo| repo.git_dir != repo.common_dir) else { return Ok(None) };
        if repo.common_dir != self.common_dir {
            bail!("{} belongs to {}. Give the command there.", folder.display(), repo.main_root().display());
        }
        let mut locks: Vec<PathBuf> = ["index.lock", "HEAD.lock"].map(|name| repo.git_dir.join(name)).into();
        locks.extend(branch.map(|name| repo.common_dir.join(format!("refs/heads/{name}.lock"))));
        for lock in locks {
            _ = fs::remove_file(lock);
        }
        Ok(Some(Worktree { repo, branch: branch.map(String::from), spared: Mutex::default() }))
    }

    /// The pattern by which git ignores each of `paths` that it does ignore.
    pub fn ignoring_patterns(&self, paths: &[&String]) -> BTreeMap<String, String> {
        let input: String = paths.iter().map(|path| format!("{path}\0")).collect();
        // It fails where it ignores none.
        let listed = output(self.git(&["check-ignore", "-v", "-z", "--stdin"]).input(input)).unwrap_or_default();
        let fields: Vec<String> = fields(&listed).collect();
        fields.as_chunks().0.iter().map(|[_file, _line, pattern, path]| (path.clone(), pattern.clone())).collect()
    }

    pub fn is_committed_as_a_link(&self, path: &str) -> bool {
        self.text(&["--literal-pathspecs", "ls-tree", "HEAD", "--", path])
            .is_ok_and(|entry| entry.starts_with("120000"))
    }

    /// The paths that git neither tracks nor ignores. That of a repository ends in `/`.
    pub(super) fn untracked(&self) -> Result<Vec<String>> {
        Ok(fields(&self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?).collect())
    }
}

impl Worktree {
    /// Puts HEAD back on its branch, at `commit`, and leaves the files as they are. So an agent's own commits become
    /// changes again.
    pub fn return_to(&self, commit: &str) -> Result<()> {
        match &self.branch {
            branch if self.repo.head().branch == *branch => Vec::new(),
            Some(name) => self.repo.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{name}")])?,
            None => self.repo.run(&["update-ref", "--no-deref", "HEAD", commit])?,
        };
        self.reset("--mixed", commit)
    }

    /// The commits that were made here since the last return to `commit`, and that neither HEAD nor another branch has,
    /// as a patch.
    pub fn left_behind(&self, commit: &str) -> Result<Vec<u8>> {
        let log = ["log", "--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv"];
        let moves = self.repo.git(&log).args(["--walk-reflogs", "--format=%H %gs", "HEAD", "--"]);
        let moves = String::from_utf8_lossy(&output(moves).unwrap_or_default()).into_owned();
        let moves = moves.lines().filter_map(|line| line.split_once(' '));
        let mut tips: Vec<&str> =
            moves.take_while(|(_, action)| !action.starts_with(RETURN)).map(|(id, _)| id).collect();
        tips.retain(|tip| *tip != commit);
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let own = self.branch.iter().map(|name| format!("--exclude={name}"));
        let git =
            self.repo.git(&log).args(["--reverse", "--format=", "--src-prefix=a/", "--dst-prefix=b/"]).args(AS_PATCH);
        output(git.args(tips).args(["--not", "HEAD", commit, "--remotes"]).args(own).args(["--branches", "--"]))
    }

    /// Lets go of the branch, so that it can be checked out elsewhere.
    pub fn detach(&self) -> Result<()> {
        self.repo.run(&["update-ref", "--no-deref", "HEAD", &self.head()?.0]).map(drop)
    }

    pub fn spared(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.spared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether `path` is one of the spared, or lies in one.
    pub fn spares(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).any(|path| self.spared().contains(path))
    }

    /// The paths that git neither tracks nor ignores, less the spared ones and what programs leave behind. That of a
    /// repository ends in `/`.
    pub fn new_files(&self) -> Result<Vec<String>> {
        let mut files = self.repo.untracked()?;
        files.retain(|path| !self.spares(path) && !path::is_output(path));
        Ok(files)
    }

    /// Stages every change that a commit can hold, and gives the id of the tree that it would have.
    pub fn stage(&self) -> Result<String> {
        let mut new = Vec::new();
        for path in self.new_files()? {
            match path.strip_suffix('/') {
                None => new.push(path),
                Some(folder) if self.repo.submodules().iter().any(|path| path == folder) => new.push(folder.into()),
                Some(_) => {}
            }
        }
        if !new.is_empty() {
            let paths = crate::platform::name_bytes(&new.join("\0"));
            output(self.repo.git(&["update-index", "--add", "--replace", "-z", "--stdin"]).input(paths))?;
        }
        self.stage_tracked()
    }

    /// As [`Self::stage`], without the new files.
    pub fn stage_tracked(&self) -> Result<String> {
        self.repo.run(&["add", "--update"])?;
        let mut spared = self.staged()?;
        spared.retain(|path| self.spared().contains(path));
        if !spared.is_empty() {
            output(self.repo.git(&["--literal-pathspecs", "reset", "--quiet", "HEAD", "--"]).args(spared))?;
        }
        self.repo.text(&["write-tree"])
    }

    /// The paths that are staged.
    pub fn staged(&self) -> Result<Vec<String>> {
        self.differing_from("HEAD")
    }

    /// The paths in which the index differs from `commit`.
    pub fn differing_from(&self, commit: &str) -> Result<Vec<String>> {
        let options = ["--cached", "--name-only", "-z", "--ignore-submodules=none"];
        Ok(fields(&output(self.repo.git(&["diff-index"]).args(options).args([commit, "--"]))?).collect())
    }

    /// The tracked files that are there, and that differ from HEAD's.
    pub fn changed_files(&self) -> Result<Vec<String>> {
        let options = ["--name-only", "-z", "--no-renames", "--diff-filter=d", "--ignore-submodules=all"];
        Ok(fields(&output(self.repo.git(&["diff"]).args(options).args(["HEAD", "--"]))?).collect())
    }

    /// Whether some branch has HEAD's commit.
    pub fn is_on_a_branch(&self) -> Result<bool> {
        Ok(!self.repo.run(&["for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads"])?.is_empty())
    }

    /// Makes the tracked files what is staged.
    pub fn restore_staged(&self) -> Result<()> {
        self.repo.run(&["checkout-index", "--all", "--force", "--index"]).map(drop)
    }

    /// The ids of HEAD's commit and of its tree.
    pub fn head(&self) -> Result<(String, String)> {
        let ids = self.repo.text(&["rev-parse", "HEAD", "HEAD^{tree}"])?;
        ids.split_once('\n').map(|(commit, tree)| (commit.into(), tree.into())).context("git named no commit")
    }

    /// What is staged and differs from `commit`, but for the paths `left_out`, as a patch for `git apply`.
    pub fn patch(&self, commit: &str, left_out: &[String]) -> Result<Vec<u8>> {
        let git = self.repo.git(&["diff-index", "--cached"]).args(AS_PATCH).args([commit, "--", "."]);
        output(git.args(left_out.iter().map(|path| format!(":(exclude,literal){path}"))))
    }

    /// Merges `patch` into the files. False if it conflicts.
    pub fn apply(&self, patch: &[u8]) -> bool {
        let git = self.repo.git(&["apply", "--3way", "--whitespace=nowarn"]);
        patch.is_empty() || output(git.input(patch)).is_ok()
    }

    /// Puts HEAD at `commit`, and makes the tracked and the staged files its own. No other file is touched.
    pub fn discard(&self, commit: &str) -> Result<()> {
        self.reset("--hard", commit)
    }

    fn reset(&self, how: &str, commit: &str) -> Result<()> {
        let git = self.repo.git(&["reset", "--quiet", how, "--no-recurse-submodules", commit, "--"]);
        output(git.env("GIT_REFLOG_ACTION", RETURN)).map(drop)
    }
}
