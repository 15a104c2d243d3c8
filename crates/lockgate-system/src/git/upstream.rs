//! Telling the work in hand from what a pull, a merge, a rebase or a change of branch brought in.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;
use lockgate_core::text;

use super::snapshot::{Blob, Pair, Snapshot};
use super::{Changes, Repo, Trees};
use crate::files;

const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

/// How many files that both sides changed are merged. Past that, one counts as changed here unless
/// it is as upstream has it.
const MERGES: usize = 50;

impl Trees {
    /// As [`Trees::changes`], as if what came from upstream had been there all along. `turn` is the snapshot that
    /// the agent's turn began with.
    pub fn own_changes(&self, then: &Snapshot, now: &Snapshot, turn: Option<&Snapshot>) -> Result<Changes> {
        let mut changes = self.changes(then, now)?;
        let (Some(from), Some(to)) = (&then.commit, &now.commit) else { return Ok(changes) };
        // With no reflog, what this worktree committed cannot be told from what came in.
        if from == to || now.mark == text::digest("") {
            return Ok(changes);
        }
        let mut merges = 0;
        for (base, tip) in self.repo.arrivals(then, from, now, to, turn)? {
            for (path, upstream) in self.between(Some(&base), Some(&tip))? {
                // A file that is as it was is no change here, whatever happened to it on the way.
                let Some(pair) = changes.get_mut(&path) else { continue };
                if pair.before == upstream.before {
                    pair.before = upstream.after;
                } else if merges < MERGES
                    && let Some(merged) = self.merge(&pair.before, &upstream)?
                {
                    (pair.before, merges) = (Some(merged), merges + 1);
                } else if pair.after == upstream.after {
                    pair.before = upstream.after;
                }
            }
        }
        changes.retain(|_, pair| pair.before != pair.after);
        Ok(changes)
    }

    /// `ours` with upstream's change made to it. Upstream wins a conflict.
    fn merge(&self, ours: &Option<Blob>, upstream: &Pair) -> Result<Option<Blob>> {
        let (Some(ours), Some(base), Some(theirs)) = (ours, &upstream.before, &upstream.after) else { return Ok(None) };
        let contents = self.contents([ours, base, theirs].map(|blob| blob.id.clone()).into(), Vec::new())?;
        let (folder, mut paths) = (files::private::temporary_folder()?, Vec::new());
        for (index, blob) in [ours, base, theirs].into_iter().enumerate() {
            let Some(content) = contents.get(&blob.id).filter(|_| blob.is_file()) else { return Ok(None) };
            paths.push(folder.path().join(index.to_string()).to_string_lossy().into_owned());
            fs::write(&paths[index], content)?;
        }
        // It refuses binary files.
        let Ok(merged) = self.repo.run(&["merge-file", "-p", "--theirs", &paths[0], &paths[1], &paths[2]]) else {
            return Ok(None);
        };
        Ok(Blob::new(&ours.mode, &self.keep(&merged)?))
    }
}

impl Trees {
    /// The files that `branch` has changed since `then`, and that HEAD still has as they were.
    pub fn work_lacking(&self, branch: &str, then: &Snapshot) -> Result<Vec<String>> {
        let (tip, head) = (self.repo.commit(&format!("refs/heads/{branch}")), self.repo.commit("HEAD"));
        if tip.as_ref().is_none_or(|tip| self.repo.is_ancestor_of_head(tip)) {
            return Ok(Vec::new());
        }
        let lacking = self.between(head.as_deref(), tip.as_deref())?;
        let mut work = self.between(then.commit.as_deref(), tip.as_deref())?;
        work.retain(|path, pair| lacking.get(path) == Some(pair));
        Ok(work.into_keys().collect())
    }
}

impl Repo {
    /// Each stretch of others' commits that came in, oldest first, as the commits before and after it.
    ///
    /// A commit is another's if this worktree did not make it since `then`, and it is older than `then` or is on a
    /// remote or a trunk. So is one that was made here on a trunk, before the `turn`.
    fn arrivals(
        &self,
        then: &Snapshot,
        from: &str,
        now: &Snapshot,
        to: &str,
        turn: Option<&Snapshot>,
    ) -> Result<Vec<(String, String)>> {
        let range = format!("{from}..{to}");
        let log = self.text(&["rev-list", "--topo-order", "--reverse", "--timestamp", "--parents", &range])?;
        let commits: Vec<Vec<&str>> = log.lines().map(|line| line.split(' ').collect()).collect();
        let mut own = self.made_since(&then.mark);
        let is_another_trunk = |name: &str| {
            TRUNKS.contains(&name) && [&then.branch, &now.branch].iter().all(|it| it.as_deref() != Some(name))
        };
        let of_the_turn = turn.map(|turn| self.made_since(&turn.mark)).unwrap_or_default();
        for (id, branch) in self.commits_since(&then.mark) {
            if branch.is_some_and(|name| is_another_trunk(&name)) && !of_the_turn.contains(&id) {
                own.remove(&id);
            }
        }
        if commits.iter().any(|commit| !own.contains(commit[1])) {
            let trunks = TRUNKS
                .iter()
                .filter(|trunk| now.branch.as_deref() != Some(trunk))
                .map(|trunk| format!("refs/heads/{trunk}"));
            let trunks: Vec<String> = trunks.collect();
            let mut arguments = vec!["rev-list", "--ignore-missing", "--timestamp", &range, "--not", "--remotes"];
            arguments.extend(trunks.iter().map(String::as_str));
            let local = self.text(&arguments)?;
            let is_new = |time: &str| time.parse().is_ok_and(|time: i64| time >= then.at);
            own.extend(
                local
                    .lines()
                    .filter_map(|line| line.split_once(' '))
                    .filter(|(time, _)| is_new(time))
                    .map(|(_, id)| id.into()),
            );
        }
        let parents = commits.iter().filter(|commit| own.contains(commit[1])).flat_map(|commit| &commit[2..]);
        let built_on: HashSet<&str> = parents.copied().chain([to]).collect();
        let (mut known, mut arrivals) = (vec![from], Vec::new());
        // Leaving for a branch that lacks the old commits undoes nothing.
        if then.branch != now.branch
            && let Ok(fork) = self.text(&["merge-base", from, to])
        {
            arrivals.push((from.to_owned(), fork));
        }
        for id in commits.iter().map(|commit| commit[1]).filter(|id| own.contains(*id) || built_on.contains(id)) {
            if !own.contains(id) {
                let recent = &known[known.len().saturating_sub(100)..];
                arrivals.extend(
                    self.text(&[&["merge-base", id, from], recent].concat()).ok().map(|base| (base, id.into())),
                );
            }
            known.push(id);
        }
        Ok(arrivals)
    }
}
