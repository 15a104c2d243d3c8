//! The worktree's snapshots, each taken and compared once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use lockgate_core::facts::Head;
use lockgate_core::id::TreeId;
use lockgate_core::project::FileChange;
use lockgate_system::git::{Pair, Watched};

use super::{Scope, World};
use lockgate_system::git::{Changes, Snapshot, Trees};

#[derive(Default)]
pub(super) struct Known {
    /// Where snapshots go while nothing is kept.
    in_memory: OnceCell<Trees>,
    now: RefCell<Option<Rc<Snapshot>>>,
    head: RefCell<Option<Head>>,
    /// By the id of the earlier snapshot: all that has changed, and that less what came from upstream.
    changes: RefCell<HashMap<TreeId, [Rc<Changes>; 2]>>,
    texts: RefCell<HashMap<TreeId, Rc<Vec<FileChange>>>>,
}

impl Known {
    /// After something has run that may have changed the files.
    pub(super) fn forget(&self) {
        self.now.take();
        self.head.take();
        self.changes.take();
        self.texts.take();
    }
}

impl World {
    pub fn trees(&self) -> Result<Trees> {
        if self.keeps_things() && !self.call.by_hook && !self.store.takes_trees() {
            // A host's sandbox may keep the store read-only, and `status` must answer there too.
            return Ok(self.trees.in_memory.get_or_init(|| Trees::read_only(&self.repo, self.store.trees())).clone());
        }
        if self.keeps_things() {
            return Ok(Trees::new(&self.repo, self.store.trees()));
        }
        Ok(self.trees.in_memory.get_or_init(|| Trees::in_memory(&self.repo)).clone())
    }

    pub(super) fn known_head(&self) -> Head {
        self.trees.head.borrow_mut().get_or_insert_with(|| self.repo.head()).clone()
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
        let policy = self.policy_in_force()?;
        let watched = Watched { checks: &policy.config.checks };
        let now = Rc::new(self.trees()?.take(&watched).or_else(|_| self.trees()?.take(&watched))?);
        self.trees.now.replace(Some(Rc::clone(&now)));
        Ok(now)
    }

    /// The tree of `commit`. None is the empty tree.
    pub fn tree_of(&self, commit: Option<&str>) -> Result<TreeId> {
        self.trees()?.save(&Snapshot { commit: commit.map(String::from), ..Snapshot::default() })
    }

    /// What has changed since the snapshot `since`, less what came from upstream.
    pub fn changes(&self, since: &TreeId) -> Result<Rc<Changes>> {
        self.compare(since).map(|[_, own]| own)
    }

    /// Both sides of those of [`Self::changes`] that are text.
    pub(crate) fn texts(&self, since: &TreeId) -> Result<Rc<Vec<FileChange>>> {
        if let Some(texts) = self.trees.texts.borrow().get(since) {
            return Ok(Rc::clone(texts));
        }
        let texts = Rc::new(self.trees()?.texts(&*self.changes(since)?)?);
        self.trees.texts.borrow_mut().insert(since.clone(), Rc::clone(&texts));
        Ok(texts)
    }

    /// All that differs from the snapshot `since`.
    pub(super) fn all_changes(&self, since: &TreeId) -> Result<Rc<Changes>> {
        self.compare(since).map(|[all, _]| all)
    }

    fn compare(&self, since: &TreeId) -> Result<[Rc<Changes>; 2]> {
        if let Some(changes) = self.trees.changes.borrow().get(since) {
            return Ok(changes.clone());
        }
        let (trees, now) = (self.trees()?, self.snapshot()?);
        let both = |changes: Changes| {
            let changes = Rc::new(changes);
            [Rc::clone(&changes), changes]
        };
        let compare = || {
            let then = trees.load(since)?;
            anyhow::Ok(match self.scope {
                Scope::Staged => both(trees.staged(then.commit.as_deref())?),
                Scope::Ledger if then.commit != now.commit => {
                    let turn = self.call.conversation.as_ref().map(|id| self.store.turn(&self.repo.worktree(), id));
                    let turn = turn.and_then(|turn| trees.load(&turn.baseline?).ok());
                    [trees.changes(&then, &now)?, trees.own_changes(&then, &now, turn.as_ref())?].map(Rc::new)
                }
                Scope::Ledger | Scope::Branch => both(trees.changes(&then, &now)?),
            })
        };
        let changes = match self.scope == Scope::Ledger && now.id() == *since {
            true => both(Changes::new()),
            false => match compare() {
                Err(_) if trees.is_lost(since) => both(self.all_files(&now)?),
                changes => changes?,
            },
        };
        self.trees.changes.borrow_mut().insert(since.clone(), changes.clone());
        Ok(changes)
    }

    /// The change since a tree that is lost: any file may differ, and the scan can read only what is uncommitted.
    fn all_files(&self, now: &Snapshot) -> Result<Changes> {
        let warning = "a snapshot is lost, as after a rewritten history, so all checks run and the scan sees only what is uncommitted. /lockgate:recover fixes that.".to_owned();
        if !self.warnings.borrow().contains(&warning) {
            self.warnings.borrow_mut().push(warning);
        }
        let mut changes: Changes = self.repo.files()?.into_iter().map(|path| (path, Pair::default())).collect();
        changes.extend(now.dirty.clone());
        Ok(changes)
    }
}
