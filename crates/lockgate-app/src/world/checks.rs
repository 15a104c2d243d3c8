//! A check runs once for each fingerprint, however many conversations want it.

use anyhow::Result;
use lockgate_core::check::{CheckResult, Exit, Related};
use lockgate_core::config::{Check, When};
use lockgate_core::entry::Entry;
use lockgate_core::entry::EntryKind;
use lockgate_core::id::TreeId;
use lockgate_core::project::path;
use lockgate_core::text;
use lockgate_proof::related;
use lockgate_system::env;
use lockgate_system::git::Snapshot;
use lockgate_system::platform::with_slashes;

use super::World;
use lockgate_system::files;
use lockgate_system::store::Query;

impl World {
    /// The result of `check` on its files as they are, if it has run on them here, however long ago.
    pub fn known_result(&self, check: &Check) -> Result<Option<CheckResult>> {
        Ok(self.dated_result(check)?.map(|(result, _)| result))
    }

    /// The same, with whether it is recent enough to stand.
    fn dated_result(&self, check: &Check) -> Result<Option<(CheckResult, bool)>> {
        self.recorded_result(&self.trees()?.fingerprint(&*self.snapshot()?, check)?)
    }

    /// A result counts only in its own worktree, since it may come of what git ignores there.
    pub(super) fn recorded_result(&self, fingerprint: &str) -> Result<Option<(CheckResult, bool)>> {
        if let Some(result) = self.checks.borrow().get(fingerprint) {
            return Ok(Some((result.clone(), true)));
        }
        if !self.keeps_things() {
            return Ok(None);
        }
        let worktree = self.repo.worktree();
        let query = Query {
            kind: Some(EntryKind::CheckRan),
            key: Some(fingerprint),
            worktree: Some(&worktree),
            last: Some(1),
            ..Query::default()
        };
        Ok(self.store.records(&query)?.into_iter().find_map(|record| match record.entry {
            Entry::CheckRan { result } => Some((*result, CheckResult::still_stands(record.at, env::now()))),
            _ => None,
        }))
    }

    pub(super) fn related_tests(&self, check: &Check, since: &TreeId, failed: &[String]) -> Result<Related> {
        let key = format!("{} {since} {} {failed:?}", self.snapshot()?.id(), check.name);
        if let Some(related) = self.related.borrow().get(&key) {
            return Ok(related.clone());
        }
        let (policy, files) = (self.policy_in_force()?, self.repo.files()?);
        let project = related::Project { root: &self.repo.root, files: &files, paths: &policy.config.paths };
        let found = related::tests(check, &project, &self.trees()?.texts(&*self.all_changes(since)?)?, failed);
        self.related.borrow_mut().insert(key, found.clone());
        Ok(found)
    }

    fn recent_result(&self, check: &Check) -> Result<Option<CheckResult>> {
        Ok(self.dated_result(check)?.filter(|(_, is_recent)| *is_recent).map(|(result, _)| result))
    }

    /// The result of `check`, which is run unless it has been, or in any case with `again`.
    pub fn result(&self, check: &Check, again: bool) -> Result<CheckResult> {
        // One that could not start is tried at each new call, since the cause lies outside the tree.
        let stands = |result: &CheckResult| {
            !again && (result.exit != Exit::CannotStart || self.checks.borrow().contains_key(&result.fingerprint))
        };
        if let Some(result) = self.recent_result(check)?.filter(stands) {
            return Ok(result);
        }
        if !self.keeps_things() {
            return self.run_check(check, None);
        }
        let asked = std::time::Instant::now();
        let turn = if check.when == When::Done && check.part.is_none() {
            "slow".into()
        } else {
            text::digest(format!("{}{}", self.repo.worktree(), check.name))
        };
        let fingerprint = self.trees()?.fingerprint(&*self.snapshot()?, check)?;
        // Two hex digits keep the locks few, and a wait for an unrelated check rare.
        let _locks = [format!("check-{}", &fingerprint[..2]), format!("queue-{turn}")]
            .map(|name| files::private::lock(&self.store.path("locks").join(name)))
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        if asked.elapsed().as_millis() > 100 {
            self.trees.forget();
        }
        let earlier = self.recent_result(check)?;
        match earlier.clone().filter(stands) {
            Some(result) => Ok(result),
            None => self.run_check(check, earlier.as_ref()),
        }
    }

    fn run_check(&self, check: &Check, earlier: Option<&CheckResult>) -> Result<CheckResult> {
        let (trees, before) = (self.trees()?, self.snapshot()?);
        let files = if check.part.is_some() { self.repo.files()? } else { Vec::new() };
        let line = super::run_check::line_of(check, &self.repo.root, &files);
        let (mut result, output) = match check.copy {
            true => self.run_apart(check, &files)?,
            false => super::run_check::run(check, &line, &self.repo.root, &before.uncommitted().collect::<Vec<_>>()),
        };
        // A later call that has the variables must run it again.
        let lacks_variables =
            !result.meets(check) && self.call.host.is_some_and(|it| it.withholds_environment().is_some());
        result.fingerprint = trees.fingerprint(&before, check)?;
        result.flaky |= result.meets(check) && earlier.is_some_and(|it| it.exit == Exit::Failed && !it.meets(check));
        if self.keeps_things() {
            let log = self.store.path("logs").join(format!("{}.log", &result.fingerprint[..12]));
            files::write_text(&log, &output)?;
            result.log = with_slashes(log.strip_prefix(&self.call.cwd).unwrap_or(&log));
        } else {
            self.outputs.borrow_mut().insert(check.name.clone(), output);
        }

        self.trees.forget();
        let after = self.snapshot()?;
        let rewritten = trees.rewritten(check, &before, &after)?;
        if result.meets(check) && !rewritten.is_empty() {
            result.exit = Exit::ChangedFiles(rewritten.clone());
        }
        let mut results = vec![result.clone()];
        let fingerprint = trees.fingerprint(&after, check)?;
        if rewritten.is_empty()
            && fingerprint != result.fingerprint
            && self.are_its_leftovers(check, &before, &after)?
        {
            results.push(CheckResult { fingerprint, ..result.clone() });
        }
        for result in results {
            self.checks.borrow_mut().insert(result.fingerprint.clone(), result.clone());
            if self.keeps_things()
                && !lacks_variables
                && earlier != Some(&CheckResult { millis: earlier.map_or(0, |it| it.millis), ..result.clone() })
            {
                self.append(Entry::CheckRan { result: Box::new(result) })?;
            }
        }
        Ok(result)
    }

    /// Whether all that appeared while `check` ran is its own output, and so no reason to run it again. A file that
    /// someone saved meanwhile appears once, and a check's output each time.
    fn are_its_leftovers(&self, check: &Check, before: &Snapshot, after: &Snapshot) -> Result<bool> {
        let trees = self.trees()?;
        let name = trees.cache_name(&format!("leftovers-{}", text::digest(&check.name)));
        let earlier: Vec<String> = trees.cached(&name).unwrap_or_default();
        let appeared: Vec<String> =
            trees.changes(before, after)?.into_keys().filter(|path| check.judges(path)).collect();
        let is_known = |path: &String| {
            !path::is_source(path) && earlier.iter().any(|old| without_digits(old) == without_digits(path))
        };
        let all_known = appeared.iter().all(|path| path::is_output(path) || is_known(path));
        trees.cache(&name, &appeared.iter().take(200).collect::<Vec<_>>()).map(|()| all_known)
    }
}

/// A check may put the time or a number in the name of what it writes.
fn without_digits(path: &str) -> String {
    path.replace(|c: char| c.is_ascii_digit(), "")
}
