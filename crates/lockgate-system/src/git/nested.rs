//! Submodules and other repositories inside the worktree. What is changed in one counts as files of the tree.

use std::path::PathBuf;

use anyhow::Result;

use super::snapshot::{Blob, Pair, Snapshot};
use super::{Changes, Repo, Trees, Watched};

impl Trees {
    /// Another worktree of this repository is no part of this tree.
    fn nested(&self, path: &str) -> Option<Self> {
        Some(self.of(Repo::at(self.repo.file(path)).filter(|repo| repo.common_dir != self.repo.common_dir)?))
    }

    /// The commit of the repository at `path`. Its uncommitted files go into `dirty`.
    pub(super) fn take_nested(&self, path: &str, dirty: &mut Changes) -> Result<Option<Blob>> {
        let Some(nested) = self.nested(path) else { return Ok(None) };
        let Snapshot { commit, dirty: inner, .. } = nested.take(&Watched::default())?;
        dirty.extend(inner.into_iter().map(|(inner, pair)| (format!("{path}/{inner}"), pair)));
        Ok(commit.and_then(|commit| Blob::new("160000", &commit)))
    }

    /// Puts its files in the place of each nested repository that has moved to a commit which was made in it. A move to
    /// anybody else's commit stays one change.
    pub(super) fn expand_nested(&self, changes: &mut Changes) {
        let moved = |(path, Pair { before, after }): (&String, &Pair)| {
            let (from, to) = before
                .as_ref()
                .zip(after.as_ref())
                .filter(|(from, to)| from.is_repository() && to.is_repository() && from != to)?;
            let nested = self.nested(path).filter(|nested| nested.repo.made_since("").contains(&to.id))?;
            let mut inner = nested.between(Some(&from.id), Some(&to.id)).ok()?;
            nested.expand_nested(&mut inner);
            Some((path.clone(), inner))
        };
        for (path, inner) in changes.iter().filter_map(moved).collect::<Vec<_>>() {
            changes.remove(&path);
            changes.extend(inner.into_iter().map(|(inner, pair)| (format!("{path}/{inner}"), pair)));
        }
    }

    /// The part of `path`, with its last `/`, that leads to the nested repository which it is in. Empty if there is none.
    pub(super) fn nested_prefix<'p>(&self, path: &'p str) -> &'p str {
        let mut prefixes = path.rmatch_indices('/').map(|(at, _)| &path[..=at]);
        prefixes.find(|prefix| self.repo.file(prefix).join(".git").exists()).unwrap_or_default()
    }

    /// The object folders of the nested repositories that `paths` are in.
    pub(super) fn nested_objects<'p>(&self, paths: impl Iterator<Item = &'p String>) -> Vec<PathBuf> {
        let prefixes: std::collections::BTreeSet<&str> =
            paths.map(|path| self.nested_prefix(path)).filter(|it| !it.is_empty()).collect();
        prefixes.into_iter().filter_map(|prefix| Some(self.nested(prefix)?.repo.common_dir.join("objects"))).collect()
    }
}
