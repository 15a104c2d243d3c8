//! Proving this worktree's change.

use std::time::Duration;

use anyhow::Result;
use lockgate_core::facts::Effort;
use lockgate_core::project::path::{self, Role};
use lockgate_core::project::{FileChange, entries};
use lockgate_core::proof::{Proof, Question, TaskProof, Verdict};
use lockgate_core::redacted::Redacted;
use lockgate_core::{app, config};
use lockgate_proof::Request;
use lockgate_system::progress::Progress;

use super::World;

#[derive(Clone, Copy)]
enum Ran {
    Tests,
    /// A scenario was seen working.
    AppToo,
}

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
        let stand_ins = question.app.as_ref().map(|app| self.stand_ins(app)).transpose()?.unwrap_or_default();
        let mut proof = self.with_setup(question.scratch, |scratch| {
            lockgate_proof::prove(&Request {
                scratch,
                paths: &policy.config.paths,
                changes: &changes,
                unread: &unread,
                claims: question.claims,
                needs_a_test: question.needs_a_test && !is_shown,
                stops_at_a_wrong_note: question.stops_at_a_wrong_note,
                stand_ins: &stand_ins,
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
        proof.not_run = self.not_run(&proof, &changes, if is_shown { Ran::AppToo } else { Ran::Tests })?;
        let mut json = serde_json::json!(proof);
        let proof = if Redacted::strings_in(&mut json) { serde_json::from_value(json)? } else { proof };
        self.proofs.borrow_mut().insert(key, proof.clone());
        Ok(proof)
    }

    /// The changed source in which nothing noticed a function, and to which nothing that ran leads.
    fn not_run(&self, proof: &Proof, changes: &[FileChange], ran: Ran) -> Result<Vec<String>> {
        /// The languages whose imports are read.
        const READ: &[&str] = &["cjs", "js", "jsx", "mjs", "py", "svelte", "ts", "tsx", "vue"];
        let policy = self.policy_in_force()?;
        let may_have_run =
            |path: &str| proof.functions.iter().any(|it| it.path == path && it.verdict != Verdict::Unproved);
        let mut paths: Vec<&str> = changes.iter().filter(|it| it.after.is_some()).map(|it| it.path.as_str()).collect();
        paths.retain(|it| {
            READ.contains(&path::extension(it)) && policy.config.paths.role(it) == Role::Code && !may_have_run(it)
        });
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let graph = self.graph()?;
        let is_old = |file: &str| changes.iter().all(|it| it.path != file || it.before.is_some());
        // Django's tests load all that its settings name. An app may load all but a new file that nothing uses.
        let has_run = |file: &str| match ran {
            _ if path::is_test(file) || path::name(file) == "manage.py" => true,
            _ if file.contains("setup") && graph.users_of(file).any(path::sets_a_runner_up) => true,
            Ran::Tests => false,
            Ran::AppToo => {
                is_old(file)
                    || graph.users_of(file).next().is_some()
                    || entries::is_an_entry(file, &self.package_of(file))
            }
        };
        let is_loaded_by_name = |file: &str| file.ends_with(".py") && entries::is_an_entry(file, "");
        paths.retain(|path| !graph.leading_to([*path]).into_keys().any(|it| has_run(it) || is_loaded_by_name(it)));
        Ok(paths.into_iter().map(String::from).collect())
    }

    fn package_of(&self, file: &str) -> String {
        let mut above = path::upwards(path::folder(file));
        above.find_map(|folder| self.source_text(&path::join(folder, "package.json"))).unwrap_or_default()
    }
}
