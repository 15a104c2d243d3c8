//! What the ledger keeps of a run that `lockgate run` drives, and what that adds up to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::entry::{Entry, Record};
use crate::run::{Run, RunKind};

/// What a million tokens count for against the cost limit, in dollars, where the host reports no cost.
pub const ASSUMED_PER_MILLION: f64 = 10.0;
/// What a conversation counts for where the host reports nothing: this much, and a fifth of it for each minute.
const ASSUMED_PER_CONVERSATION: f64 = 0.5;

/// What stands for a task's id where the conversation was the critic's.
pub const CRITIC: &str = "critic";

/// The branch of the unattended run called `name`.
pub fn branch(name: &str) -> String {
    format!("lockgate/{name}")
}

pub fn is_unattended(run: &Run) -> bool {
    run.kind() == RunKind::Unattended
}

/// The proof notes of the tasks that have passed, by each task's id.
pub type Notes = BTreeMap<String, String>;

/// One thing that happened. `task` is a task's id. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum Happened {
    /// The command began on `commit`. `notes` are those of an earlier run on the same branch.
    Opened {
        host: String,
        commit: String,
        notes: Notes,
    },
    /// The tasks that the person's list has open: id and text.
    Listed {
        tasks: Vec<(String, String)>,
    },
    /// A round of fixes is needed. `asked` is what the agent is to do.
    Fixing {
        task: String,
        text: String,
        asked: String,
    },
    /// Work on it began on `commit`, in the worktree of this number. The run's own is 0.
    Began {
        task: String,
        place: usize,
        commit: String,
    },
    /// A conversation ended. One that the host's limit or login cut short is no try.
    Conversed {
        task: String,
        usage: Usage,
        millis: u64,
        is_try: bool,
    },
    /// `feedback` is for the next try.
    Failed {
        task: String,
        why: String,
        feedback: String,
    },
    /// `left` is what later tasks are told of it.
    Passed {
        task: String,
        commit: String,
        proof: String,
        left: String,
        notes: Notes,
    },
    /// Its work was taken out of the worktree, and kept in this file of the store.
    PatchKept {
        task: String,
        patch: Option<String>,
    },
    SetAside {
        task: String,
    },
    /// The command ended by itself, so the next has new tries and a new cost limit.
    Stopped,
}

/// What a host reported of its conversations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Tokens in and out, with the cached ones.
    pub total: u64,
    pub cached: u64,
    /// In US dollars.
    pub cost: Option<f64>,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.total = self.total.saturating_add(more.total);
        self.cached = self.cached.saturating_add(more.cached);
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|one, other| one + other);
    }

    /// What a conversation counts for against the cost limit. None is free for want of a report.
    pub fn counts_for(self, millis: u64, is_try: bool) -> f64 {
        let tokens = self.total.saturating_sub(self.cached) + self.cached / 10;
        let for_its_time = ASSUMED_PER_CONVERSATION * millis as f64 / 300_000.0;
        match self.cost {
            Some(cost) => cost,
            None if tokens > 0 => tokens as f64 * ASSUMED_PER_MILLION / 1e6,
            None if is_try => ASSUMED_PER_CONVERSATION + for_its_time,
            None => for_its_time,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Open,
    /// In the worktree of this number.
    AtWork(usize),
    Passed,
    SetAside,
    /// The person closed it, or took it off the list.
    Withdrawn,
}

/// One task, or one round of fixes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row {
    pub id: String,
    pub text: String,
    /// For a round of fixes: what the agent is to do.
    pub asked: Option<String>,
    pub standing: Standing,
    /// The commit that its work began on; once it has passed, its own.
    pub commit: String,
    /// What its work is judged against. That is `commit`, unless a person has committed in the midst of the work.
    pub base: String,
    pub proof: String,
    pub tries: u32,
    /// The failures that count against the limit of tries.
    pub failures: u32,
    pub millis: u64,
    pub usage: Usage,
    /// Of its last failure.
    pub why: String,
    pub feedback: String,
    pub patch: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Journal {
    /// The last good commit.
    pub commit: String,
    pub rows: Vec<Row>,
    pub notes: Notes,
    /// The tasks that were last listed.
    pub listed: Vec<(String, String)>,
    /// What each task that passed has left, oldest first.
    pub left: Vec<String>,
    /// The dollars that count against the cost limit.
    pub spent: f64,
    /// The critic's conversations, in sum.
    pub critic: Row,
}

impl Journal {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut journal = Self::default();
        for record in records {
            if let Entry::Unattended { happened } = &record.entry {
                journal.apply(happened);
            }
        }
        journal
    }

    pub fn row(&self, id: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.id == id)
    }

    /// The row whose work is in the run's own worktree.
    pub fn in_hand(&self) -> Option<&Row> {
        self.rows.iter().find(|row| row.standing == Standing::AtWork(0))
    }

    pub fn apply(&mut self, happened: &Happened) {
        match happened {
            Happened::Opened { commit, notes, .. } => {
                self.commit.clone_from(commit);
                self.notes.extend(notes.clone());
            }
            Happened::Listed { tasks } => self.list(tasks),
            Happened::Fixing { task, text, asked } => {
                self.rows.push(Row {
                    id: task.clone(),
                    text: text.clone(),
                    asked: Some(asked.clone()),
                    ..Row::default()
                });
            }
            Happened::Began { task, place, commit } => self.change(task, |row| {
                if row.standing != Standing::AtWork(*place) {
                    row.base.clone_from(commit);
                }
                row.standing = Standing::AtWork(*place);
                row.commit.clone_from(commit);
            }),
            Happened::Conversed { task, usage, millis, is_try } => {
                self.spent += usage.counts_for(*millis, *is_try);
                self.change(task, |row| {
                    (row.tries, row.millis) = (row.tries + u32::from(*is_try), row.millis + millis);
                    row.usage.add(*usage);
                });
            }
            Happened::Failed { task, why, feedback } => self.change(task, |row| {
                (row.failures, row.why, row.feedback) = (row.failures + 1, why.clone(), feedback.clone());
            }),
            Happened::Passed { task, commit, proof, left, notes } => {
                self.commit.clone_from(commit);
                self.notes.extend(notes.clone());
                self.left.push(left.clone());
                self.change(task, |row| {
                    (row.standing, row.commit, row.proof) = (Standing::Passed, commit.clone(), proof.clone());
                });
            }
            Happened::PatchKept { task, patch } => self.change(task, |row| {
                (row.standing, row.patch) = (Standing::Open, patch.clone().or(row.patch.take()));
            }),
            Happened::SetAside { task } => self.change(task, |row| row.standing = Standing::SetAside),
            Happened::Stopped => {
                self.spent = 0.0;
                self.rows.iter_mut().for_each(|row| row.failures = 0);
            }
        }
    }

    fn list(&mut self, tasks: &[(String, String)]) {
        for row in self.rows.iter_mut().filter(|row| row.asked.is_none()) {
            row.standing = match (row.standing, tasks.iter().any(|(id, _)| *id == row.id)) {
                (Standing::Open | Standing::SetAside, false) => Standing::Withdrawn,
                (Standing::Withdrawn, true) => Standing::Open,
                (standing, _) => standing,
            };
        }
        for (id, text) in tasks {
            if self.row(id).is_none() && !self.notes.contains_key(id) {
                self.rows.push(Row { id: id.clone(), text: text.clone(), ..Row::default() });
            }
        }
        self.listed = tasks.into();
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut Row)) {
        if id == CRITIC {
            change(&mut self.critic);
        } else if let Some(row) = self.rows.iter_mut().find(|row| row.id == id) {
            change(row);
        }
    }
}

impl Row {
    /// It was set aside, and the command has not ended by itself since.
    pub fn is_out_of_tries(&self) -> bool {
        self.standing == Standing::SetAside && self.failures > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_try_counts_against_the_cost_limit() {
        let tokens = Usage { total: 1_500_000, cached: 1_000_000, cost: None };
        assert_eq!(Usage { cost: Some(0.25), ..tokens }.counts_for(0, true), 0.25);
        assert_eq!(tokens.counts_for(0, true), 6.0);
        assert_eq!(Usage::default().counts_for(600_000, true), 1.5);
        assert_eq!(Usage::default().counts_for(600_000, false), 1.0);
    }
}
