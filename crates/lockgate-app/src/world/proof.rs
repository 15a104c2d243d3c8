//! Proving this worktree's change.

use std::time::Duration;

use anyhow::Result;
use lockgate_core::facts::Effort;
use lockgate_core::proof::{Proof, Question, TaskProof};
use lockgate_core::redacted::Redacted;
use lockgate_core::{app, config};
use lockgate_proof::Request;
use lockgate_system::progress::Progress;

use super::World;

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

        let policy = self.policy_in_force()?;
        let progress = Progress::show("Proving the change");
        let unread: Vec<String> = changed.into_keys().collect();
        let visit = question.app.as_ref().map(|app| self.visit_of(app, Effort::Run)).transpose()?.flatten();
        let is_shown = visit.iter().flat_map(|visit| &visit.scenarios).any(|it| it.verdict == app::Verdict::Seen);
        let mut proof = self.with_setup(question.scratch, |scratch| {
            lockgate_proof::prove(&Request {
                scratch,
                paths: &policy.config.paths,
                changes: &changes,
                unread: &unread,
                claims: question.claims,
                needs_a_test: question.needs_a_test && !is_shown,
                stops_at_a_wrong_note: question.stops_at_a_wrong_note,
                checks: question.checks,
                passed: &passed,
                budget: question.budget,
                progress: &|what| progress.update(what),
            })
        })?;
        drop(progress);
        if let Some((app, visit)) = question.app.as_ref().zip(visit) {
            proof.change = proof.change.or(question.needs_a_test.then(TaskProof::of_a_fix));
            proof.add_what_was_seen(question.claims, &visit);
            self.try_scenarios_on(&mut proof, app, &visit)?;
        }
        let mut json = serde_json::json!(proof);
        let proof = if Redacted::strings_in(&mut json) { serde_json::from_value(json)? } else { proof };
        self.proofs.borrow_mut().insert(key, proof.clone());
        Ok(proof)
    }
}
