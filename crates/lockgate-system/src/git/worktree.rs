//! The worktrees of `lockgate run`. They and their `lockgate/` branch are all that lockgate stages, commits or resets.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lockgate_core::text;

use super::Repo;
use super::command::{fields, output};

/// A project's hooks may run its linters and its tests.
const COMMIT_DEADLINE: Duration = Duration::from_mins(30);

/// A worktree that lockgate made.
pub struct Worktree {
    pub repo: Repo,
    /// None for one with a detached HEAD.
    branch: Option<String>,
    /// Files that git does not track or ignore, and that are never staged or removed.
    pub spared: BTreeSet<String>,
}

impl Repo {
    /// Whether git knows whose name to put on a commit.
    pub fn can_commit(&self) -> bool {
        ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| self.run(&["var", name]).is_ok())
    }

    /// Makes a worktree of `commit` in `folder`, which is lockgate's own, in place of whatever is there.
    pub fn add_worktree(&self, folder: &Path, branch: Option<&str>, commit: &str) -> Result<()> {
        self.remove_worktree(folder)?;
        let list = self.text(&["worktree", "list", "--porcelain"])?;
        let holds =
            |block: &&str| branch.is_some_and(|name| block.lines().any(|it| it == format!("branch refs/heads/{name}")));
        let holders =
            list.split("\n\n").filter(holds).filter_map(|block| block.lines().next()?.strip_prefix("worktree "));
        for holder in holders {
            if Path::new(holder).exists() {
                bail!("{holder} has the run's branch checked out. Switch it to another branch, and try again.");
            }
            self.remove_worktree(Path::new(holder))?;
        }
        let place = branch.map_or(vec!["--detach"], |name| vec!["--no-track", "-B", name]);
        output(self.git(&["worktree", "add", "--quiet"]).args(place).arg(folder).arg(commit)).map(drop)
    }

    /// Removes the worktree in `folder`, which is lockgate's own, and git's record of it.
    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder).with_context(|| format!("{} cannot be removed", folder.display()))?;
        }
        // It fails where git has no such record. `prune` would also drop the user's worktrees on an absent drive.
        _ = output(self.git(&["worktree", "remove", "--force", "--force"]).arg(folder));
        Ok(())
    }
}

impl Worktree {
    /// The worktree in `folder`, if git has one there. No other process may be using it: the locks that a killed git
    /// left are removed.
    pub fn open(folder: &Path, branch: Option<&str>) -> Option<Self> {
        let repo = Repo::at(dunce::canonicalize(folder).ok()?).filter(|repo| repo.git_dir != repo.common_dir)?;
        let of_branch = branch.map(|name| repo.common_dir.join(format!("refs/heads/{name}.lock")));
        for lock in ["index.lock", "HEAD.lock"].map(|name| repo.git_dir.join(name)).into_iter().chain(of_branch) {
            _ = fs::remove_file(lock);
        }
        Some(Self { repo, branch: branch.map(String::from), spared: BTreeSet::new() })
    }

    /// Puts HEAD back on its branch, at `commit`, and leaves the files as they are. So an agent's own commits become
    /// changes again.
    pub fn return_to(&self, commit: &str) -> Result<()> {
        match &self.branch {
            branch if self.repo.head().branch == *branch => Vec::new(),
            Some(name) => self.repo.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{name}")])?,
            None => self.repo.run(&["update-ref", "--no-deref", "HEAD", commit])?,
        };
        self.repo.run(&["reset", "--quiet", "--mixed", commit, "--"]).map(drop)
    }

    /// The files that git neither tracks nor ignores, less the spared ones.
    pub fn new_files(&self) -> Result<Vec<String>> {
        let all = self.repo.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        Ok(fields(&all).filter(|path| !self.spared.contains(path)).collect())
    }

    /// Stages every change, and gives the id of the tree that a commit would have.
    pub fn stage(&self) -> Result<String> {
        let new = self.new_files()?.join("\0");
        if !new.is_empty() {
            output(self.repo.git(&["update-index", "--add", "--replace", "-z", "--stdin"]).input(new))?;
        }
        self.stage_tracked()
    }

    /// As [`Self::stage`], without the new files.
    pub fn stage_tracked(&self) -> Result<String> {
        self.repo.run(&["add", "--update"])?;
        self.repo.text(&["write-tree"])
    }

    /// The paths that are staged.
    pub fn staged(&self) -> Result<Vec<String>> {
        Ok(fields(&self.repo.run(&["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?).collect())
    }

    /// Removes the new files that are not staged, such as what a check left behind.
    pub fn remove_leftovers(&self) -> Result<()> {
        for path in self.new_files()? {
            // A folder is listed only if it is a repository of its own, which no patch would keep.
            _ = fs::remove_file(self.repo.root.join(path));
        }
        Ok(())
    }

    /// Makes the tracked files what is staged.
    pub fn restore_staged(&self) -> Result<()> {
        self.repo.run(&["checkout-index", "--all", "--force", "--index"]).map(drop)
    }

    /// Commits what is staged, with the project's hooks. If git refuses, gives what it printed.
    pub fn commit(&self, message: &str) -> Result<Result<(), String>> {
        let git = self.repo.git(&["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"]);
        let ended = git.input(message).tied().run(COMMIT_DEADLINE).context("git cannot be started")?;
        Ok(match ended.status {
            Some(status) if status.success() => Ok(()),
            Some(_) => Err(text::decode(&[ended.stdout, ended.stderr].concat())),
            None => Err("It did not end in 30 minutes.".into()),
        })
    }

    /// The ids of HEAD's commit and of its tree.
    pub fn head(&self) -> Result<(String, String)> {
        let ids = self.repo.text(&["rev-parse", "HEAD", "HEAD^{tree}"])?;
        ids.split_once('\n').map(|(commit, tree)| (commit.into(), tree.into())).context("git named no commit")
    }

    /// All that differs from `commit`, but for the paths `left_out`, as a patch for `git apply`.
    pub fn patch(&self, commit: &str, left_out: &[String]) -> Result<Vec<u8>> {
        self.stage()?;
        let git = self.repo.git(&["diff-index", "--cached", "--patch", "--binary", "--full-index", commit, "--", "."]);
        output(git.args(left_out.iter().map(|path| format!(":(exclude,literal){path}"))))
    }

    /// Merges `patch` into the files. False if it conflicts.
    pub fn apply(&self, patch: &[u8]) -> bool {
        let git = self.repo.git(&["apply", "--3way", "--whitespace=nowarn"]);
        patch.is_empty() || output(git.input(patch)).is_ok()
    }

    /// Makes the files those of `commit`. What git ignores stays.
    pub fn discard(&self, commit: &str) -> Result<()> {
        self.return_to(commit)?;
        self.repo.run(&["reset", "--quiet", "--hard"])?;
        self.remove_leftovers()
    }
}
