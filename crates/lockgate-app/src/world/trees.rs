//! The worktree's snapshots, each taken and compared once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use lockgate_core::id::TreeId;
use tempfile::TempDir;

use super::{Scope, World};
use lockgate_system::git::{Changes, Snapshot, Trees};

#[derive(Default)]
pub(super) struct Known {
    /// Where snapshots go while there is no store.
    scratch: OnceCell<TempDir>,
    now: RefCell<Option<Rc<Snapshot>>>,
    /// By the id of the earlier snapshot.
    changes: RefCell<HashMap<TreeId, Rc<Changes>>>,
}

impl Known {
    /// After something has run that may have changed the files.
    pub(super) fn forget(&self) {
        self.now.take();
        self.changes.take();
    }
}

impl World {
    pub fn trees(&self) -> Result<Trees> {
        if self.keeps_things() {
            return Ok(Trees::new(&self.repo, self.store.trees()));
        }
        if self.trees.scratch.get().is_none() {
            _ = self.trees.scratch.set(tempfile::tempdir()?);
        }
        Ok(Trees::new(&self.repo, self.trees.scratch.get().expect("it was just set").path().into()))
    }

    /// The worktree as it is.
    pub fn snapshot(&self) -> Result<Rc<Snapshot>> {
        if let Some(now) = self.trees.now.borrow().clone() {
            return Ok(now);
        }
        if self.scope == Scope::Staged {
            return Ok(Rc::default());
        }
        // A file that goes away while it is read, as a build's may, fails one try.
        let now = Rc::new(self.trees()?.take().or_else(|_| self.trees()?.take())?);
        self.trees.now.replace(Some(Rc::clone(&now)));
        Ok(now)
    }

    /// The tree of `commit`. None is the empty tree.
    pub fn tree_of(&self, commit: Option<&str>) -> Result<TreeId> {
        self.trees()?.save(&Snapshot { commit: commit.map(String::from), ..Snapshot::default() })
    }

    /// What has changed since the snapshot `since`, less what came from upstream.
    pub fn changes(&self, since: &TreeId) -> Result<Rc<Changes>> {
        if let Some(changes) = self.trees.changes.borrow().get(since) {
            return Ok(Rc::clone(changes));
        }
        let (trees, now) = (self.trees()?, self.snapshot()?);
        let changes = Rc::new(match self.scope {
            Scope::Ledger if now.id() == *since => Changes::new(),
            Scope::Ledger => trees.own_changes(&trees.load(since)?, &now)?,
            Scope::Branch => trees.changes(&trees.load(since)?, &now)?,
            Scope::Staged => trees.staged(trees.load(since)?.commit.as_deref())?,
        });
        self.trees.changes.borrow_mut().insert(since.clone(), Rc::clone(&changes));
        Ok(changes)
    }
}
