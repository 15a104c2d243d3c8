//! Gives the scan a change, and what it needs to know besides.

use anyhow::Result;
use lockgate_core::finding::Finding;
use lockgate_core::id::TreeId;
use lockgate_core::run::ScanState;
use lockgate_scan::Context;

use super::{Scope, World};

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
            find_tests: &|function| self.repo.unchanged_tests_with(function, &changes),
        };
        Ok(lockgate_scan::scan(&texts, &context))
    }
}
