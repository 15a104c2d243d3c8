//! The worktree's content at one moment: a commit, and the files that differ from it.

use std::collections::BTreeMap;

use lockgate_core::config::Check;
use lockgate_core::fingerprint::Encode;
use lockgate_core::id::{Fingerprint, TreeId};
use lockgate_core::project::path;
use serde::{Deserialize, Serialize};

/// A file's content, as git names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blob {
    pub mode: String,
    pub id: String,
}

/// A file before and after. A side that is None does not exist.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

/// This is a stored format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// None before the first commit.
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// The digest of the last line of the worktree's reflog.
    pub mark: String,
    /// When it was first taken, in seconds by git's clock.
    pub at: i64,
    /// Each file that differs from the commit, with those inside submodules and the ignored ones that are watched.
    pub dirty: BTreeMap<String, Pair>,
}

impl Blob {
    pub(super) fn new(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then(|| Self { mode: mode.into(), id: id.into() })
    }

    pub(super) fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    /// Whether it stands for a submodule or another repository, by its commit.
    pub(super) fn is_repository(&self) -> bool {
        self.mode == "160000"
    }
}

impl Encode for Pair {
    fn encode(&self) -> String {
        let side = |blob: &Option<Blob>| blob.clone().map(|Blob { mode, id }| (mode, id));
        (side(&self.before), side(&self.after)).encode()
    }
}

impl Snapshot {
    pub fn id(&self) -> TreeId {
        Fingerprint::of(&(&self.commit, &self.branch, &self.mark, &self.dirty)).tree()
    }

    /// Whether a change that `check` makes to the file at `path` is one to the project, and not its own output.
    pub fn must_not_rewrite(&self, check: &Check, path: &str) -> bool {
        let is_committed = self.dirty.get(path).is_none_or(|pair| pair.before.is_some());
        check.judges(path) && !path::is_output(path) && (is_committed || path::is_source(path))
    }

    /// The paths that differ from the commit, as git would list them.
    pub fn uncommitted(&self) -> impl Iterator<Item = &String> {
        self.dirty
            .iter()
            .filter(|(_, pair)| pair.after.as_ref().is_none_or(|blob| blob.mode != super::ignored::MODE))
            .map(|(path, _)| path)
    }

    /// The same moment, with nothing uncommitted.
    pub fn committed(&self) -> Self {
        Self { dirty: BTreeMap::new(), ..self.clone() }
    }
}
