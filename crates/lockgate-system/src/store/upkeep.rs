//! What only `doctor`, `recover` and retention do to a ledger: examine it, set it aside, and drop from it.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::{Query, Store};

const LEDGER: &str = "ledger.db";

impl Store {
    /// How the ledger of a store that exists is damaged, if it is. One that is only out of reach, as for want of a
    /// permission or of a later version, is an error.
    pub fn damage(&self) -> Result<Option<String>> {
        let path = self.path(LEDGER);
        if !path.try_exists()? || fs::metadata(&path)?.len() == 0 {
            return Ok(Some("it is missing or empty".into()));
        }
        let examine = || {
            if crate::platform::is_on_network(&self.folder) {
                // A reader can neither leave the write-ahead log nor undo what a killed writer began.
                self.ledger()?;
            }
            let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
            if verdict != "ok" {
                return Ok(Some(verdict));
            }
            self.ledger()?.position()?;
            self.ledger()?.each(&Query::default(), |_, _| {}).map(|()| None)
        };
        let is_damage = |error: &anyhow::Error| match error.downcast_ref::<rusqlite::Error>() {
            Some(error) => error.sqlite_error_code().is_none_or(|code| {
                matches!(code, ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown)
            }),
            None => error.is::<serde_json::Error>(),
        };
        match examine() {
            Err(error) if is_damage(&error) => Ok(Some(error.root_cause().to_string())),
            other => other.with_context(|| format!("{} cannot be examined", path.display())),
        }
    }

    /// Why the store cannot be written, if it cannot.
    pub fn unwritable(&self) -> Option<String> {
        let files = [LEDGER, super::receipts::FILE, "trees.lock", "locks/board"].map(|name| self.path(name));
        let folders =
            ["", "trees", "trees/snapshots", "trees/cache", "turns", "logs", "locks"].map(|name| self.path(name));
        let files = files
            .iter()
            .filter(|path| path.exists())
            .map(|path| (path, File::options().append(true).open(path).map(drop)));
        let folders =
            folders.iter().filter(|path| path.exists()).map(|path| (path, tempfile::tempfile_in(path).map(drop)));
        folders
            .chain(files)
            .find_map(|(path, tried)| Some(format!("{} cannot be written: {}", path.display(), tried.err()?)))
    }

    /// Lets the owner write to all of the store again. It cannot help with what another user owns.
    pub fn make_writable(&self) {
        for entry in walkdir::WalkDir::new(&self.folder).into_iter().flatten() {
            _ = crate::platform::change_mode(entry.path(), if entry.file_type().is_dir() { 0o700 } else { 0o600 }, 0);
        }
    }

    /// Moves the ledger, and the board that was made from it, into a new folder, and begins an empty ledger. Gives that
    /// folder.
    pub fn set_aside(mut self, now: Timestamp) -> Result<PathBuf> {
        self.ledger.take();
        let _lock = self.lock()?;
        let folder = (1..).map(|number| self.path(&format!("damaged-{}-{number}", now.strftime("%F"))));
        let folder = { folder }.find(|folder| !folder.exists()).expect("some number is free");
        fs::create_dir(&folder).with_context(|| format!("{} cannot be made", folder.display()))?;
        for name in ["board.json", "board.old.json", "ledger.db-wal", "ledger.db-shm", "ledger.db-journal", LEDGER] {
            if self.path(name).exists() {
                crate::files::rename(&self.path(name), &folder.join(name))
                    .with_context(|| format!("{name} cannot be moved"))?;
            }
        }
        self.create().map(|()| folder)
    }

    /// Drops the entries with these numbers, all or none, and gives their room back.
    pub fn drop_entries(&self, numbers: impl IntoIterator<Item = i64>) -> Result<()> {
        let connection = &self.ledger()?.connection;
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
        for number in numbers {
            transaction.prepare_cached("DELETE FROM entries WHERE seq = ?")?.execute([number])?;
        }
        transaction.commit()?;
        // It frees one page at each step.
        connection.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.try_for_each(|step| step)?;
        Ok(())
    }

    /// A lock that keeps all others from the trees, unless a process is using them now.
    pub fn trees_alone(&self) -> Result<Option<File>> {
        let lock = self.trees_lock()?;
        Ok(lock.try_lock().is_ok().then_some(lock))
    }
}
