//! The worktree's snapshots, each taken and compared once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use tempfile::TempDir;

use super::World;
use crate::git::{Changes, Snapshot, Trees};

#[derive(Default)]
pub(super) struct Known {
    /// Where snapshots go while there is no store.
    scratch: OnceCell<TempDir>,
    now: RefCell<Option<Rc<Snapshot>>>,
    /// By the id of the earlier snapshot.
    changes: RefCell<HashMap<String, Rc<Changes>>>,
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
        if self.store.exists() {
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
        // A file that goes away while it is read, as a build's may, fails one try.
        let now = Rc::new(self.trees()?.take().or_else(|_| self.trees()?.take())?);
        self.trees.now.replace(Some(Rc::clone(&now)));
        Ok(now)
    }

    /// What has changed since the snapshot `since`, less what came from upstream.
    pub(super) fn changes(&self, since: &str) -> Result<Rc<Changes>> {
        if let Some(changes) = self.trees.changes.borrow().get(since) {
            return Ok(Rc::clone(changes));
        }
        let (trees, now) = (self.trees()?, self.snapshot()?);
        let changes =
            Rc::new(if now.id() == since { Changes::new() } else { trees.own_changes(&trees.load(since)?, &now)? });
        self.trees.changes.borrow_mut().insert(since.into(), Rc::clone(&changes));
        Ok(changes)
    }
}
