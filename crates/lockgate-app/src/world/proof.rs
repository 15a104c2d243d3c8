//! Proving this worktree's change, and keeping the scratch copies few.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use lockgate_core::proof::{Proof, Question};
use lockgate_core::redacted::Redacted;
use lockgate_core::{config, text};
use lockgate_proof::Request;
use lockgate_system::env;
use lockgate_system::progress::Progress;

use super::World;

/// A scratch copy that has not been used for this long is removed,
const UNUSED: Duration = Duration::from_hours(24 * 7);
/// and so are all but the newest few.
const COPIES: usize = 4;

impl World {
    pub(super) fn proof(&self, question: &Question) -> Result<Proof> {
        let key = format!("{} {}", self.snapshot()?.id(), question.fingerprint());
        if let Some(proof) = self.proofs.borrow().get(&key) {
            return Ok(proof.clone());
        }
        let is_report = |path: &str| question.checks.iter().any(|check| check.is_report(path));
        let is_document = |path: &str| config::is_own(path) || question.claims.iter().any(|claim| claim.path == path);
        let mut changed = (*self.changes(question.since)?).clone();
        changed.retain(|path, _| !is_document(path) && !is_report(path));
        let changes = self.trees()?.texts(&changed)?;
        changed.retain(|path, _| changes.iter().all(|change| change.path != *path));

        let mut passed = Vec::new();
        for check in question.checks {
            let result = self.known_result(check)?.filter(|result| result.meets(check) && !result.flaky);
            passed.extend(result.map(|result| (check.name.clone(), Duration::from_millis(result.millis))));
        }

        let progress = Progress::show("Proving the change");
        let proof = lockgate_proof::prove(&Request {
            root: &self.repo.root,
            files: &self.repo.files()?,
            changes: &changes,
            unread: &changed.into_keys().collect::<Vec<_>>(),
            claims: question.claims,
            needs_a_test: question.needs_a_test,
            checks: question.checks,
            passed: &passed,
            budget: question.budget,
            scratch: &self.scratch()?,
            progress: &|what| progress.update(what),
        });
        remove_old_copies();
        let mut json = serde_json::json!(proof);
        let proof = if Redacted::strings_in(&mut json) { serde_json::from_value(json)? } else { proof };
        self.proofs.borrow_mut().insert(key, proof.clone());
        Ok(proof)
    }

    /// The folder of this worktree's scratch copy.
    pub(super) fn scratch(&self) -> Result<PathBuf> {
        Ok(copies()?.join(text::digest(self.repo.worktree().as_str())))
    }
}

/// They are outside every store, since `prove --base` and `verify` have none.
fn copies() -> Result<PathBuf> {
    Ok(env::data_folder()?.join("proof"))
}

/// What cannot be removed now is tried again the next time.
pub fn remove_old_copies() {
    if let Ok(folder) = copies() {
        lockgate_proof::remove_old_copies(&folder, COPIES, UNUSED);
    }
}
