//! What lockgate keeps for a repository, in `<git common dir>/lockgate/`.

mod board;
mod ledger;
pub mod receipts;
mod upkeep;

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::ledger::{Ledger, Query};

/// In the folder that git shares between worktrees.
pub(crate) const FOLDER: &str = "lockgate";

pub struct Store {
    folder: PathBuf,
    /// The folder has been seen.
    is_there: Cell<bool>,
    ledger: OnceCell<Ledger>,
    /// Held from the first use of the trees.
    trees: OnceCell<File>,
}

impl Store {
    pub fn of(common_dir: &Path) -> Self {
        Self {
            folder: common_dir.join(FOLDER),
            is_there: Cell::new(false),
            ledger: OnceCell::new(),
            trees: OnceCell::new(),
        }
    }

    /// A repository has no store until it uses lockgate.
    pub fn exists(&self) -> bool {
        self.is_there.set(self.is_there.get() || self.folder.is_dir());
        self.is_there.get()
    }

    pub fn create(&self) -> Result<()> {
        crate::files::private::make_folder(&self.folder)?;
        let ledger = Ledger::open(&self.path("ledger.db"), true)?;
        _ = self.ledger.set(ledger);
        Ok(())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The folder of the snapshots. Nothing is swept from it until this store is dropped, since a decision in the making
    /// may yet refer to any of them.
    pub fn trees(&self) -> PathBuf {
        // A store that cannot be written is not swept either.
        if self.trees.get().is_none()
            && let Ok(lock) = self.trees_lock().and_then(|lock| lock.lock_shared().map(|()| lock))
        {
            _ = self.trees.set(lock);
        }
        self.path("trees")
    }

    /// Whether a snapshot can be added.
    pub fn takes_trees(&self) -> bool {
        self.trees.get().is_some() || self.trees_lock().is_ok()
    }

    fn trees_lock(&self) -> std::io::Result<File> {
        File::options().create(true).append(true).read(true).open(self.path("trees.lock"))
    }

    /// The ledger of a store that exists.
    pub fn ledger(&self) -> Result<&Ledger> {
        if let Some(ledger) = self.ledger.get() {
            return Ok(ledger);
        }
        // It has copies of private files. One that another user owns stays as it is, and `doctor` says so.
        _ = crate::platform::change_mode(&self.folder, 0, 0o077);
        let is_new = ["board.json", "board.old.json"].iter().all(|name| !self.path(name).exists());
        let ledger = Ledger::open(&self.path("ledger.db"), is_new)?;
        Ok(self.ledger.get_or_init(|| ledger))
    }

    /// The entries that `query` asks for; none where there is no store.
    pub fn records(&self, query: &Query) -> Result<Vec<lockgate_core::entry::Record>> {
        let mut records = Vec::new();
        if self.exists() {
            self.ledger()?.each(query, |_, record| records.push(record))?;
        }
        Ok(records)
    }
}
