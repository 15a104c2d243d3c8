//! Gives the scan a change, and what it needs to know besides.

use std::rc::Rc;

use anyhow::Result;
use lockgate_core::finding::Finding;
use lockgate_core::id::TreeId;
use lockgate_core::project::imports::Graph;
use lockgate_core::project::path;
use lockgate_core::run::ScanState;
use lockgate_scan::{Context, Project};
use lockgate_system::git::Changes;

use super::{Scope, World};

/// How many files are read for one search, and how many of those may be tests.
const FILES: usize = 200;
const TEST_FILES: usize = 20;

/// The worktree around a change.
struct Beside<'a> {
    world: &'a World,
    changes: &'a Changes,
}

impl Beside<'_> {
    fn unchanged_with(&self, words: &[&str]) -> impl Iterator<Item = String> {
        let found = self.world.repo.files_with(words).into_iter();
        found.filter(|path| path::is_written_here(path) && !self.changes.contains_key(path))
    }

    fn read(&self, paths: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
        paths.into_iter().filter_map(|path| self.text(&path).map(|text| (path, text))).collect()
    }
}

impl Project for Beside<'_> {
    fn text(&self, path: &str) -> Option<String> {
        self.world.source_text(path)
    }

    fn files_with(&self, words: &[&str]) -> Option<Vec<(String, String)>> {
        let found: Vec<String> = self.unchanged_with(words).collect();
        (found.len() <= FILES).then(|| self.read(found))
    }

    fn tests_with(&self, word: &str) -> Vec<(String, String)> {
        self.read(self.unchanged_with(&[word]).filter(|path| path::is_test(path)).take(TEST_FILES))
    }

    fn graph(&self) -> Option<Rc<Graph>> {
        self.world.graph().ok()
    }
}

impl World {
    pub(super) fn findings(&self, since: &TreeId, state: &ScanState) -> Result<Vec<Finding>> {
        let (changes, texts) = (self.changes(since)?, self.texts(since)?);
        let too_large: Vec<String> =
            changes.keys().filter(|path| self.repo.is_too_large_to_scan(path)).cloned().collect();
        if texts.is_empty() && too_large.is_empty() {
            return Ok(Vec::new());
        }
        let edits = texts.iter().filter_map(|change| Some((change.path.as_str(), change.before.as_deref()?)));
        // Learned rules are the person's own, and a pull request is judged the same for everyone.
        let rules = match self.scope {
            Scope::Ledger => self.or_warn(|library| library.pattern_rules_despite(edits)),
            Scope::Branch | Scope::Staged => Vec::new(),
        };
        let policy = self.policy_in_force()?;
        let context = Context {
            settings: &policy.config.scan,
            paths: Some(&policy.config.paths),
            check_commands: &policy.config.checks.iter().map(|check| check.run.clone()).collect::<Vec<_>>(),
            failed_tests: &state.failed_tests,
            rules: &rules,
            asked_for: &state.asked_for.iter().cloned().collect::<Vec<_>>(),
            too_large: &too_large,
            project: &Beside { world: self, changes: &changes },
        };
        Ok(lockgate_scan::scan(&texts, &context))
    }
}
