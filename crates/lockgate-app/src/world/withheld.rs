//! A check that fails where the host keeps the environment from it.

use std::collections::BTreeMap;

use anyhow::Result;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::Check;
use lockgate_core::facts::Facts;

use super::World;

impl World {
    /// Such a failure counts only if the last commit passes without those variables. Otherwise the check could not
    /// really run: that holds nothing, the person is told, and a call that has the variables runs it again.
    pub(super) fn doubt_failure(&self, check: &Check, result: &mut CheckResult) -> Result<()> {
        if matches!(result.exit, Exit::Failed | Exit::TimedOut)
            && !result.meets(check)
            && let Some(why) = self.call.host.and_then(|host| host.withholds_environment())
            && !self.last_commit_passes(check)?
        {
            result.exit = Exit::CannotStart;
            result.reading.excerpt.insert_str(0, &format!("{why}\n"));
        }
        Ok(())
    }

    /// No recorded result is used, since it may come from a call that had the variables.
    fn last_commit_passes(&self, check: &Check) -> Result<bool> {
        let changes = self.changes(&self.committed()?)?;
        let mut overlay: BTreeMap<_, _> = changes.keys().map(|path| (path.clone(), None)).collect();
        let sides = self.trees()?.sides(changes.iter().filter(|(_, pair)| pair.before.is_some()))?;
        overlay.extend(sides.into_iter().map(|it| (it.path.clone(), it.before)));
        Ok(!overlay.is_empty() && self.run_in_copy(check, &overlay)?.is_some_and(|result| result.meets(check)))
    }
}
