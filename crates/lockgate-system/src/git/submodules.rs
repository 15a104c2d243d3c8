//! The submodules of a run's worktree. Each is a clone with its own `.git`, so it outlives a move of either folder.

use std::fs;

use anyhow::Result;

use super::Repo;
use super::command::{fields, output};

impl Repo {
    /// The paths that `.gitmodules` names.
    pub(super) fn submodules(&self) -> Vec<String> {
        if !self.root.join(".gitmodules").exists() {
            return Vec::new();
        }
        // It fails where there is none.
        let settings = self.run(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        fields(&settings.unwrap_or_default()).filter_map(|it| Some(it.split_once('\n')?.1.into())).collect()
    }

    /// The submodules that are checked out, each with its path.
    pub(super) fn filled_submodules(&self) -> Vec<(String, Self)> {
        self.submodules().into_iter().filter_map(|path| Some((path.clone(), Self::at(self.file(&path))?))).collect()
    }

    /// The commit that HEAD has for the submodule at `path`.
    fn recorded(&self, path: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", &format!("HEAD:{path}")]).ok()
    }

    /// Checks out each empty submodule from its copy in one of `sources`, with no network. Gives the paths of those
    /// whose commit none of them has.
    pub fn fill_submodules(&self, sources: &[Self]) -> Result<Vec<String>> {
        let mut unfilled = Vec::new();
        for path in self.submodules() {
            let folder = self.file(&path);
            let Some(commit) = self.recorded(&path) else { continue };
            if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
                continue;
            }
            let copies: Vec<Self> = sources.iter().filter_map(|source| Self::at(source.file(&path))).collect();
            let Some(copy) = copies.iter().find(|copy| copy.commit(&commit).is_some()) else {
                unfilled.push(path);
                continue;
            };
            output(
                self.git(&["clone", "--quiet", "--no-checkout", "--origin=origin", "--"]).args([&copy.root, &folder]),
            )?;
            let Some(clone) = Self::at(folder) else { continue };
            // What is pushed or fetched there must never reach the user's own copy.
            match copy.text(&["config", "remote.origin.url"]) {
                Ok(url) => clone.run(&["config", "remote.origin.url", &url])?,
                Err(_) => clone.run(&["config", "--remove-section", "remote.origin"])?,
            };
            clone.run(&["checkout", "--quiet", "--detach", &commit])?;
            unfilled.extend(clone.fill_submodules(&copies)?.iter().map(|inner| format!("{path}/{inner}")));
        }
        Ok(unfilled)
    }

    /// The submodules with work that no commit of this repository can hold: changed files, or a commit that no remote
    /// is known to have. The untracked paths for which `is_spared` holds are no work.
    pub fn submodules_with_work(&self, is_spared: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for (path, submodule) in self.filled_submodules() {
            let has_moved = submodule.commit("HEAD") != self.recorded(&path);
            let is_work = |inner: &String| !is_spared(&format!("{path}/{inner}"));
            if (has_moved && submodule.run(&["branch", "--remotes", "--contains", "HEAD"])?.is_empty())
                || !submodule.run(&["status", "--porcelain", "-uno", "--ignore-submodules=untracked"])?.is_empty()
                || submodule.untracked()?.iter().any(is_work)
            {
                found.push(path);
            }
        }
        Ok(found)
    }

    /// The submodules in which a commit or a stash was made, wherever their HEAD is now.
    pub fn submodules_with_commits(&self) -> Vec<String> {
        let has_one =
            |submodule: &Self| !submodule.made_since("").is_empty() || submodule.commit("refs/stash").is_some();
        self.filled_submodules().into_iter().filter(|(_, submodule)| has_one(submodule)).map(|(path, _)| path).collect()
    }

    /// The submodules that are at another commit than HEAD has for them.
    pub fn moved_submodules(&self) -> Vec<String> {
        let moved = self.filled_submodules().into_iter().filter(|(path, it)| it.commit("HEAD") != self.recorded(path));
        moved.map(|(path, _)| path).collect()
    }
}
