//! The files that git ignores and that belong to the tree all the same: what the agent wrote, and what a check names.

use std::collections::BTreeSet;

use anyhow::Result;
use lockgate_core::{glob, text};

use super::Trees;
use super::command::{fields, output};
use super::take::stamp_of;
use crate::{files, platform};

/// The mode of such a file in a snapshot. Its content is hashed, and never kept, scanned or shown to a critic.
pub(super) const MODE: &str = "ignored";
/// How many written paths are remembered, and how many files one pattern may bring in.
const MOST: usize = 1000;

/// What the configuration says about the tree: the checks' `paths` are in it, and the reports that they write are not.
#[derive(Default)]
pub struct Watched<'a> {
    pub checks: &'a [lockgate_core::config::Check],
}

impl Watched<'_> {
    pub(super) fn patterns(&self) -> impl Iterator<Item = &String> {
        self.checks.iter().flat_map(|check| &check.paths)
    }
}

impl Trees {
    /// Remembers that the agent is about to write `paths`, in case git ignores them.
    pub fn watch(&self, paths: &[String]) -> Result<()> {
        let name = self.cache_name("written");
        let mut written: Vec<String> = self.cached(&name).unwrap_or_default();
        let new: Vec<String> = paths
            .iter()
            .filter(|path| !written.contains(path) && !lockgate_core::config::is_own(path))
            .cloned()
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        written.extend(new);
        self.cache(&name, &&written[written.len().saturating_sub(MOST)..])
    }

    /// The watched files that are there, and that git ignores. It does not ignore one that `is_listed` in its status.
    pub(super) fn ignored(&self, watched: &Watched, is_listed: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut files: BTreeSet<String> = self.cached(&self.cache_name("written")).unwrap_or_default();
        // A pattern for a whole folder would take in its build output, so it counts only where all of that is ignored.
        let mut folders = Vec::new();
        for pattern in
            watched.patterns().filter(|pattern| !pattern.starts_with('!')).map(|it| it.trim_start_matches("./"))
        {
            let fixed: Vec<&str> = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
            let fixed = fixed.join("/").trim_end_matches('/').to_owned();
            match pattern.split('/').count()
                - pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).count()
            {
                0 if !self.repo.file(&fixed).is_dir() => drop(files.insert(fixed)),
                depth @ 1.. if !pattern.contains("**") => files.extend(self.matching(&fixed, depth, pattern)),
                _ if !fixed.is_empty() && fixed != "." => folders.push((fixed, pattern)),
                _ => {}
            }
        }
        let is_candidate = |path: &String| {
            !is_listed(path) && self.repo.file(path).exists() && !path.starts_with(['/', ':']) && !path.contains("../")
        };
        let candidates: Vec<String> = files
            .iter()
            .chain(folders.iter().map(|(folder, _)| folder))
            .filter(|path| is_candidate(path))
            .cloned()
            .collect();
        let mut ignored = self.ignored_among(&candidates)?;
        for (folder, pattern) in &folders {
            if ignored.contains(folder) {
                ignored.extend(self.matching(folder, 8, pattern));
            }
        }
        Ok(ignored.into_iter().filter(|path| self.repo.file(path).is_file()).collect())
    }

    fn matching(&self, folder: &str, depth: usize, pattern: &str) -> Vec<String> {
        let all = files::walk(&self.repo.file(folder), depth).into_iter();
        let relative =
            all.filter_map(|path| Some(path.strip_prefix(&self.repo.root).ok()?.to_str()?.replace('\\', "/")));
        relative.filter(|path| glob::matches(pattern, path)).take(MOST).collect()
    }

    /// git is asked only about paths that are new since its index or the ignore file changed.
    fn ignored_among(&self, paths: &[String]) -> Result<BTreeSet<String>> {
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        let stamp =
            text::digest(stamp_of(&self.repo.git_dir.join("index")) + &stamp_of(&self.repo.root.join(".gitignore")));
        let name = self.cache_name("ignored");
        let known = self.cached::<(String, BTreeSet<String>, BTreeSet<String>)>(&name);
        if let Some((_, _, mut ignored)) =
            known.filter(|(then, asked, _)| *then == stamp && paths.iter().all(|path| asked.contains(path)))
        {
            ignored.retain(|path| paths.contains(path));
            return Ok(ignored);
        }
        // git refuses a path inside a submodule, so each repository is asked about its own.
        let mut ignored = BTreeSet::new();
        let owners: BTreeSet<&str> = paths.iter().map(|path| self.nested_prefix(path)).collect();
        for prefix in owners {
            let own = paths
                .iter()
                .filter(|path| self.nested_prefix(path) == prefix)
                .map(|path| format!("{}\0", &path[prefix.len()..]));
            let git = self.repo.git(&["check-ignore", "-z", "--stdin"]).current_dir(self.repo.file(prefix));
            // It fails where it ignores none.
            let listed = output(git.input(platform::name_bytes(&own.collect::<String>()))).unwrap_or_default();
            ignored.extend(fields(&listed).map(|path| format!("{prefix}{path}")));
        }
        self.cache(&name, &(stamp, paths, &ignored)).map(|()| ignored)
    }
}
