//! The answers to questions about how the worktree came to be as it is.

use lockgate_core::check::CheckResult;
use lockgate_core::config::Check;
use lockgate_core::facts::{Before, Effort, Facts, History, Push, Result, Undoing};
use lockgate_core::id::ConversationId;
use lockgate_core::id::TreeId;
use lockgate_core::owed::Place;
use lockgate_core::project::output::Reading;
use lockgate_core::project::path;
use lockgate_core::writes::Writes;
use lockgate_system::git::Snapshot;
use lockgate_system::platform;

use super::World;
use super::facts::fact;

impl History for World {
    fn changed_with_upstream(&self, since: &TreeId) -> Result<Vec<String>> {
        fact(|| Ok(self.repo.by_own_folder(self.all_changes(since)?.keys().cloned().collect())))
    }

    fn changed_in_substance(&self, since: &TreeId) -> Result<Vec<String>> {
        fact(|| {
            let mut changes = (*self.changes(since)?).clone();
            let trees = self.trees()?;
            changes.retain(|path, pair| !path::is_output(path) && !trees.is_only_ignored_otherwise(path, pair));
            let edited = changes.iter().filter(|(_, pair)| {
                pair.before.as_ref().zip(pair.after.as_ref()).is_some_and(|(old, new)| old.mode == new.mode)
            });
            let lines = |side: Option<Vec<u8>>| {
                side.unwrap_or_default()
                    .split_inclusive(|byte| *byte == b'\n')
                    .map(|line| line.strip_suffix(b"\r\n").map_or(line.into(), |line| [line, b"\n"].concat()))
                    .collect::<Vec<_>>()
            };
            let sides = trees.sides(edited)?.into_iter();
            let converted: Vec<&String> =
                sides.filter_map(|it| (lines(it.before) == lines(it.after)).then_some(it.path)).collect();
            Ok(self.repo.by_own_folder(changes.keys().filter(|path| !converted.contains(path)).cloned().collect()))
        })
    }

    fn clock(&self) -> i64 {
        jiff::Timestamp::now().as_millisecond()
    }

    // A file that is gone was removed when its folder last changed, or before.
    fn written_at(&self, path: &str) -> Option<i64> {
        platform::changed_at(&self.repo.file(path).ancestors().find_map(|path| path.symlink_metadata().ok())?)
    }

    fn own_writes(&self) -> Writes {
        let turn =
            self.call.conversation.as_ref().map(|conversation| self.store.turn(&self.repo.worktree(), conversation));
        let mut writes = turn.unwrap_or_default().writes;
        writes.checked(self.began, i64::MAX);
        writes
    }

    fn other_writers(&self) -> Vec<Writes> {
        let (worktree, conversations) = (self.repo.worktree(), self.conversations.borrow());
        conversations.iter().map(|conversation| self.store.turn(&worktree, conversation).writes).collect()
    }

    fn is_in_a_turn(&self, conversation: &ConversationId) -> bool {
        self.store.turn(&self.repo.worktree(), conversation).baseline.is_some()
    }

    fn result_on(&self, check: &Check, tree: &TreeId) -> Result<Option<CheckResult>> {
        fact(|| {
            self.recorded_result(&self.trees()?.fingerprint(&self.trees()?.load(tree)?, check)?)
                .map(|it| it.map(|(result, _)| result))
        })
    }

    fn check_without(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Before> {
        fact(|| self.before(check, undoing, effort))
    }

    fn roll_call(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Option<Reading>> {
        fact(|| self.tests_without(check, undoing, effort))
    }

    fn work_left(&self, base: &TreeId, since: i64) -> Result<Vec<(Place, TreeId)>> {
        fact(|| {
            let trees = self.trees()?;
            let policy = self.policy_in_force()?;
            // Nothing is known of a tree that is lost, and all of the worktree is checked in its place.
            let mut left =
                trees.load(base).and_then(|then| trees.work_left(&then, &*self.snapshot()?, since)).unwrap_or_default();
            left.retain(|left| left.changes.keys().any(|path| policy.config.is_code(path)));
            left.into_iter().map(|left| Ok((left.place, trees.save(&left.snapshot)?))).collect()
        })
    }

    fn is_away(&self, place: &Place, base: &TreeId) -> bool {
        let ask = || {
            let trees = self.trees()?;
            trees.is_away(place, &trees.load(base).unwrap_or_default(), &*self.snapshot()?)
        };
        ask().unwrap_or(false)
    }

    fn tree_away_from_head(&self, name: &str) -> Result<Option<TreeId>> {
        let commit = self.repo.commit(name).filter(|commit| Some(commit) != self.repo.commit("HEAD").as_ref());
        fact(|| commit.map(|commit| self.tree_of(Some(&commit))).transpose())
    }

    fn lacks_work_of(&self, branch: &str, base: &TreeId) -> bool {
        let lacking = || {
            let (trees, policy) = (self.trees()?, self.policy_in_force()?);
            anyhow::Ok(trees.work_lacking(branch, &trees.load(base)?)?.iter().any(|path| policy.config.is_code(path)))
        };
        lacking().unwrap_or(false)
    }

    fn pushed(&self) -> Result<TreeId> {
        fact(|| self.tree_of(self.repo.pushed_commit().as_deref()))
    }

    fn push(&self) -> Push {
        match self.repo.pushed_commit() {
            pushed if pushed == self.repo.commit("HEAD") => Push::Done,
            _ if self.repo.follows_all_branches() => Push::Lacking,
            _ => Push::NoTrace,
        }
    }

    fn has_moved(&self, since: &TreeId) -> bool {
        let ask = || anyhow::Ok(self.trees()?.load(since)?.commit != self.snapshot()?.commit);
        ask().unwrap_or(true)
    }

    fn has_commit(&self, id: &str) -> bool {
        self.repo.commit(id).is_some()
    }

    fn first_tree(&self) -> Result<TreeId> {
        fact(|| {
            let commit = self.repo.first_commit().or_else(|| self.repo.commit("HEAD"));
            self.trees()?.save(&Snapshot { commit, mark: String::new(), ..self.snapshot()?.committed() })
        })
    }

    fn committed_part(&self, tree: &TreeId) -> Result<TreeId> {
        match fact(|| self.trees()?.load(tree)) {
            Ok(snapshot) => fact(|| self.trees()?.save(&snapshot.committed())),
            Err(_) => self.committed(),
        }
    }
}
