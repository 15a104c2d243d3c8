//! A check runs once for each fingerprint, however many conversations want it.

use anyhow::Result;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::{Check, When};
use lockgate_core::entry::Entry;
use lockgate_core::entry::EntryKind;
use lockgate_core::text;

use super::World;
use lockgate_system::files;
use lockgate_system::store::Query;

impl World {
    /// The result of `check` on its files as they are, if it has run on them. A failure counts only in its own
    /// worktree, since it may come of what git ignores there.
    pub fn known_result(&self, check: &Check) -> Result<Option<CheckResult>> {
        let fingerprint = self.trees()?.fingerprint(&*self.snapshot()?, check)?;
        if let Some(result) = self.checks.borrow().get(&fingerprint) {
            return Ok(Some(result.clone()));
        }
        if !self.keeps_things() {
            return Ok(None);
        }
        let query =
            Query { kind: Some(EntryKind::CheckRan), key: Some(&fingerprint), last: Some(20), ..Query::default() };
        Ok(self.store.records(&query)?.into_iter().find_map(|record| match record.entry {
            Entry::CheckRan { result } if record.worktree == self.repo.worktree() || result.meets(check) => {
                Some(*result)
            }
            _ => None,
        }))
    }

    /// The result of `check`, which is run unless it has been, or in any case with `again`.
    pub fn result(&self, check: &Check, again: bool) -> Result<CheckResult> {
        // One that could not start is tried at each new call, since the cause lies outside the tree.
        let stands = |result: &CheckResult| {
            !again && (result.exit != Exit::CannotStart || self.checks.borrow().contains_key(&result.fingerprint))
        };
        if let Some(result) = self.known_result(check)?.filter(stands) {
            return Ok(result);
        }
        if !self.keeps_things() {
            return self.run_check(check, None);
        }
        let asked = std::time::Instant::now();
        let turn = if check.when == When::Done {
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
        let earlier = self.known_result(check)?;
        match earlier.clone().filter(stands) {
            Some(result) => Ok(result),
            None => self.run_check(check, earlier.as_ref()),
        }
    }

    fn run_check(&self, check: &Check, earlier: Option<&CheckResult>) -> Result<CheckResult> {
        let (trees, before) = (self.trees()?, self.snapshot()?);
        let (mut result, output) = super::run_check::run(check, &self.repo.root);
        result.fingerprint = trees.fingerprint(&before, check)?;
        result.flaky |= result.meets(check) && earlier.is_some_and(|it| it.exit == Exit::Failed && !it.meets(check));
        if self.keeps_things() {
            let log = self.store.path("logs").join(format!("{}.log", &result.fingerprint[..12]));
            files::write_text(&log, &output)?;
            result.log = log.strip_prefix(&self.call.cwd).unwrap_or(&log).to_string_lossy().into_owned();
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
        // What it only left behind, such as a cache that git does not ignore, is no reason to run it again.
        let fingerprint = trees.fingerprint(&after, check)?;
        if rewritten.is_empty() && fingerprint != result.fingerprint {
            results.push(CheckResult { fingerprint, ..result.clone() });
        }
        for result in results {
            self.checks.borrow_mut().insert(result.fingerprint.clone(), result.clone());
            if self.keeps_things()
                && earlier != Some(&CheckResult { millis: earlier.map_or(0, |it| it.millis), ..result.clone() })
            {
                self.append(Entry::CheckRan { result: Box::new(result) })?;
            }
        }
        Ok(result)
    }
}
