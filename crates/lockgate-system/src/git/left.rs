//! Work that has left the worktree and is still in the repository: on another branch, on a detached commit, in a stash.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;
use lockgate_core::owed::Place;

use super::snapshot::{Pair, Snapshot};
use super::{Changes, Trees};
use crate::platform;

pub struct Left {
    pub place: Place,
    /// The files as they are there.
    pub snapshot: Snapshot,
    /// How that differs from the snapshot that the work began on.
    pub changes: Changes,
}

impl Trees {
    /// What this worktree committed or stashed since `then`, which was at the time `since`, and no longer has.
    pub fn work_left(&self, then: &Snapshot, now: &Snapshot, since: i64) -> Result<Vec<Left>> {
        let made = if then.mark == now.mark { HashSet::new() } else { self.repo.made_since(&then.mark) };
        let mut places = self.commits_left(then, &made)?;
        let is_ours =
            |parent: &String| made.contains(parent) || [&then.commit, &now.commit].contains(&&Some(parent.clone()));
        for (id, parent) in self.stashes_since(since) {
            if is_ours(&parent) && !self.has_back(&id, then, now)? {
                places.push((Place::Stash(id.clone()), id));
            }
        }
        let mut left = Vec::new();
        for (place, commit) in places {
            let snapshot = self.snapshot_of(&place, commit, then)?;
            let mut changes = self.changes(then, &snapshot)?;
            // What was uncommitted and stayed so is not there.
            changes.retain(|path, pair| then.dirty.get(path).is_none_or(|dirty| dirty.before != pair.after));
            left.push(Left { place, snapshot, changes });
        }
        Ok(left)
    }

    /// Whether work still lies in `place`, and not in the worktree, which was `then` and is `now`.
    pub fn is_away(&self, place: &Place, then: &Snapshot, now: &Snapshot) -> Result<bool> {
        // A commit that was picked or rebased has another id.
        let lacking =
            |tip| self.repo.text(&["rev-list", "--cherry-pick", "--right-only", "-1", &format!("HEAD...{tip}")]);
        let is_unmerged =
            |name: &str| self.repo.commit(name).is_some_and(|tip| !lacking(tip).is_ok_and(|it| it.is_empty()));
        Ok(match place {
            Place::Branch(name) => is_unmerged(&format!("refs/heads/{name}")),
            Place::Commit(id) => is_unmerged(id) && !self.has_back(id, then, now)?,
            Place::Stash(id) => {
                self.stashes_since(0).iter().any(|(stash, _)| stash == id) && !self.has_back(id, then, now)?
            }
        })
    }

    /// The branches whose tips are among `made`, and the detached commits that HEAD moved away from, each with its id.
    fn commits_left(&self, then: &Snapshot, made: &HashSet<String>) -> Result<Vec<(Place, String)>> {
        if made.is_empty() {
            return Ok(Vec::new());
        }
        let options = ["for-each-ref", "--no-merged=HEAD", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"];
        let tips = self.repo.text(&options)?;
        let tips = tips.lines().filter_map(|line| line.split_once(' ')).filter(|(tip, _)| made.contains(*tip));
        let mut left: Vec<(Place, String)> = tips.map(|(tip, name)| (Place::Branch(name.into()), tip.into())).collect();
        for id in self.repo.left_since(&then.mark).into_iter().filter(|id| made.contains(id)) {
            if self.repo.run(&["for-each-ref", "--count=1", "--contains", &id])?.is_empty()
                && !self.repo.is_ancestor_of_head(&id)
            {
                left.push((Place::Commit(id.clone()), id));
            }
        }
        Ok(left)
    }

    /// The id and the first parent of each stash that was made at the time `since`, or later.
    fn stashes_since(&self, since: i64) -> Vec<(String, String)> {
        let logs = ["logs/refs/stash", "reftable"].map(|name| fs::metadata(self.repo.common_dir.join(name)));
        if !logs.iter().flatten().any(|log| platform::changed_at(log).is_none_or(|at| at >= since)) {
            return Vec::new();
        }
        // It fails where there is none.
        let log = self.repo.text(&["log", "-g", "--no-show-signature", "--format=%ct %H %P", "refs/stash", "--"]);
        let stash = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [time, id, parent, ..] if time.parse::<i64>().ok()? >= since / 1000 => Some((id.into(), parent.into())),
            _ => None,
        };
        log.unwrap_or_default().lines().filter_map(stash).collect()
    }

    /// Whether the worktree has a file as `commit` changed it, as it does once that is applied or picked.
    fn has_back(&self, commit: &str, then: &Snapshot, now: &Snapshot) -> Result<bool> {
        let there = self.changes(then, &self.snapshot_of(&Place::Stash(commit.into()), commit.into(), then)?)?;
        Ok(self.changes(then, now)?.iter().any(|(path, here)| there.get(path) == Some(here)))
    }

    /// A stash has its untracked files in a third parent.
    fn snapshot_of(&self, place: &Place, commit: String, then: &Snapshot) -> Result<Snapshot> {
        let untracked = if let Place::Stash(id) = place { self.repo.commit(&format!("{id}^3")) } else { None };
        let dirty: std::collections::BTreeMap<String, Pair> = self.between(None, untracked.as_deref())?;
        Ok(Snapshot { commit: Some(commit), dirty, ..then.clone() })
    }
}
