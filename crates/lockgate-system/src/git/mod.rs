//! The repository. git is called as a program, in `command` alone, and never writes to the user's index or refs.
//! Only `commit` makes a commit, in a worktree of `lockgate run`.

mod base;
mod change;
mod command;
mod commit;
mod extras;
mod history;
mod ignored;
mod left;
mod nested;
mod reflog;
mod search;
mod snapshot;
mod submodules;
mod take;
mod trees;
mod upstream;
mod worktree;

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use lockgate_core::config::FOLDER;
use lockgate_core::facts::Head;
use lockgate_core::id::WorktreeId;

pub use self::change::Changes;
pub use self::command::commit_new_repository;
use self::command::fields;
pub(crate) use self::command::{folders_with_env_files, programs_folder};
pub use self::commit::MADE_BY_A_RUN;
pub use self::extras::{Extra, ExtraKind, has_file_written_since};
pub use self::ignored::Watched;
pub use self::snapshot::{Pair, Snapshot};
pub use self::trees::Trees;
pub use self::worktree::Worktree;

/// The oldest git that works: `rev-parse` learnt `--end-of-options` in it.
pub const OLDEST: crate::version::Version = crate::version::Version(2, 30, 0);

#[derive(Debug, Clone)]
pub struct Repo {
    /// The worktree.
    pub root: PathBuf,
    /// What only this worktree has, such as its index.
    pub git_dir: PathBuf,
    /// What all worktrees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The worktree that `folder` is in. It is found with no process, since every hook asks.
    pub fn around(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|folder| folder.join(".git").exists())?;
        Self::at(dunce::canonicalize(root).ok()?)
    }

    fn at(root: PathBuf) -> Option<Self> {
        let dot_git = root.join(".git");
        let Ok(link) = fs::read_to_string(&dot_git) else {
            return dot_git.join("HEAD").exists().then(|| Self { root, git_dir: dot_git.clone(), common_dir: dot_git });
        };
        let git_dir = root.join(link.strip_prefix("gitdir:")?.trim());
        let common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        Some(Self { common_dir: dunce::canonicalize(git_dir.join(common.trim())).ok()?, root, git_dir })
    }

    /// The worktree as the ledger names it.
    pub fn worktree(&self) -> WorktreeId {
        self.root.to_string_lossy().into_owned().into()
    }

    /// The file at `path`, which is relative to the worktree.
    pub fn file(&self, path: &str) -> PathBuf {
        self.root.join(crate::platform::name_path(path))
    }

    /// The worktree that the others were made from.
    pub fn main_root(&self) -> PathBuf {
        let main = self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"));
        main.unwrap_or(&self.root).into()
    }

    pub fn head(&self) -> Head {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        let branch = match head.trim_end().strip_prefix("ref: refs/heads/") {
            // The refs are in a reftable.
            Some(".invalid") => self.text(&["symbolic-ref", "--short", "HEAD"]).ok(),
            branch => branch.map(String::from),
        };
        let busy = ["MERGE_HEAD", "rebase-merge", "rebase-apply"].iter().any(|name| self.git_dir.join(name).exists());
        Head { branch, busy }
    }

    /// The id of the commit that `name` stands for, if there is one.
    pub fn commit(&self, name: &str) -> Option<String> {
        let name = Some(name).filter(|name| !name.starts_with('-'))?;
        self.text(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).ok()
    }

    /// `path`, absolute or from `cwd`, as a path in this worktree. Links are followed as far as the path exists.
    pub fn relative(&self, cwd: &Path, path: impl AsRef<Path>) -> Option<String> {
        let path = cwd.join(path);
        let (mut real, rest) =
            path.ancestors().find_map(|part| Some((dunce::canonicalize(part).ok()?, path.strip_prefix(part).ok()?)))?;
        for part in rest.components() {
            match part {
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
        }
        self.by_own_folder(vec![self.inside(&real)?]).pop()
    }

    fn inside(&self, path: &Path) -> Option<String> {
        let parts: Vec<_> = path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    /// The folder of this worktree that lockgate's own folder is a link to, if it is one.
    pub fn linked_own_folder(&self) -> Option<String> {
        let link = Some(self.root.join(FOLDER)).filter(|path| path.is_symlink())?;
        self.inside(&dunce::canonicalize(link).ok()?).filter(|folder| !folder.is_empty())
    }

    /// `paths`, with each document that lies behind that link named through it. Code that lies there stays code.
    pub fn by_own_folder(&self, paths: Vec<String>) -> Vec<String> {
        let Some(folder) = self.linked_own_folder() else { return paths };
        let through_link = |path: &str| {
            let rest = path.strip_prefix(&folder)?.strip_prefix('/')?;
            let is_document = rest.ends_with(".md") || rest.contains("/review.md.") || rest.starts_with("workflows/");
            is_document.then(|| format!("{FOLDER}/{rest}"))
        };
        paths.into_iter().map(|path| through_link(&path).unwrap_or(path)).collect()
    }

    /// The files that git tracks or would track.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(fields(&self.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?).collect())
    }
}
