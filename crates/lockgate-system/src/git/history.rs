//! Questions about commits.

use anyhow::{Context, Result, bail};
use lockgate_core::text;

use super::Repo;

/// The newest commit of some files.
pub struct LastCommit {
    /// In seconds since 1970.
    pub time: i64,
    /// Its day and its short id.
    pub label: String,
}

impl Repo {
    /// The commit that `name` stands for, and the last that it shares with HEAD.
    pub fn fork_point(&self, name: &str) -> Result<(String, String)> {
        const DEEPEN: &str = "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`.";
        // An error here, such as git's own distrust of the folder, is not to be taken for an unknown name.
        let is_shallow = self.text(&["rev-parse", "--is-shallow-repository"])? == "true";
        let Some(base) = self.commit(name) else {
            if self.commit(&format!("origin/{name}")).is_some() {
                bail!("There is no local `{name}`. Use `--base origin/{name}`.");
            }
            let branch = name.strip_prefix("origin/").unwrap_or(name);
            let is_branch = self.run(&["check-ref-format", &format!("refs/heads/{branch}")]).is_ok();
            let fetch = shlex::try_quote(&format!("{branch}:refs/remotes/origin/{branch}"))?.into_owned();
            let fix = match is_branch && branch != "HEAD" {
                true => format!(" If it is a branch, run `git fetch origin {fetch}` and use `--base origin/{branch}`."),
                false => String::new(),
            };
            let shallow = if is_shallow { format!(" This clone is shallow. {DEEPEN}") } else { String::new() };
            bail!("The base `{name}` is no commit in this repository.{fix}{shallow}");
        };
        self.commit("HEAD")
            .context("This branch has no commit yet, so it has no base. Use --staged, or commit first.")?;
        match self.text(&["merge-base", &base, "HEAD"]) {
            Ok(fork) => Ok((base, fork)),
            Err(_) if is_shallow => bail!("This clone is too shallow to show where HEAD left `{name}`. {DEEPEN}"),
            Err(_) => bail!("HEAD and `{name}` share no history. Give --base the branch that this change goes into."),
        }
    }

    /// The text of `path` in `commit`, if it is there.
    pub fn file_at(&self, commit: &str, path: &str) -> Result<Option<String>> {
        if self.run(&["--literal-pathspecs", "ls-tree", commit, "--", path])?.is_empty() {
            return Ok(None);
        }
        Ok(Some(text::decode(&self.run(&["cat-file", "blob", &format!("{commit}:{path}")])?)))
    }

    /// The files of `commit` beneath `folder`, which is `.` for all.
    pub fn files_at(&self, commit: &str, folder: &str) -> Result<Vec<String>> {
        let listed = self.run(&["--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", commit, "--", folder])?;
        Ok(super::fields(&listed).collect())
    }

    /// The commits after `since`, up to HEAD, that changed `path`, oldest first.
    pub fn commits_of(&self, path: &str, since: &str) -> Result<Vec<String>> {
        let commits =
            self.text(&["--literal-pathspecs", "rev-list", "--reverse", &format!("{since}..HEAD"), "--", path])?;
        Ok(commits.lines().map(String::from).collect())
    }

    /// The newest commit under HEAD that a remote has. None if no remote has any.
    pub fn pushed_commit(&self) -> Option<String> {
        let unpushed = self.text(&["rev-list", "--boundary", "HEAD", "--not", "--remotes"]).ok()?;
        if unpushed.is_empty() {
            self.commit("HEAD")
        } else {
            unpushed.lines().find_map(|line| line.strip_prefix('-')).map(String::from)
        }
    }

    /// Whether a remote is fetched whole, so that a push to it moves a branch here.
    pub fn follows_all_branches(&self) -> bool {
        self.text(&["config", "--get-regexp", r"^remote\..*\.fetch$"]).is_ok_and(|all| all.contains("refs/heads/*"))
    }

    pub fn is_ancestor_of_head(&self, commit: &str) -> bool {
        !commit.starts_with('-') && self.run(&["merge-base", "--is-ancestor", commit, "HEAD"]).is_ok()
    }

    pub fn last_commit_of(&self, path: &str) -> Option<LastCommit> {
        let log = self
            .text(&[
                "--literal-pathspecs",
                "log",
                "-1",
                "--no-show-signature",
                "--date=short",
                "--format=%ct %cd, %h",
                "--",
                path,
            ])
            .ok()?;
        let (time, label) = log.split_once(' ')?;
        Some(LastCommit { time: time.parse().ok()?, label: label.into() })
    }
}
