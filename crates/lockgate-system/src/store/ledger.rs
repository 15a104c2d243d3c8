//! The ledger: every entry, in SQLite.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::id::{ConversationId, RunId, WorktreeId};
use rusqlite::config::DbConfig;
use rusqlite::types::Value;
use rusqlite::{Connection, Transaction, TransactionBehavior, params, params_from_iter};

use crate::files;

/// Each takes the schema from its index to the next version. Add to the list, and never change what is in it.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE entries (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL,
        worktree TEXT NOT NULL,
        session TEXT,
        run INTEGER,
        kind TEXT NOT NULL,
        key TEXT NOT NULL,
        entry TEXT NOT NULL
    );
    CREATE INDEX by_kind ON entries (kind, key);
    CREATE INDEX by_run ON entries (run) WHERE run IS NOT NULL;
    CREATE TABLE ledger (id TEXT NOT NULL);
    INSERT INTO ledger VALUES (lower(hex(randomblob(8))));
"];

/// Every process reads the whole write-ahead log when it opens the ledger, so the log is kept short.
const WAL_LIMIT: u64 = 256 << 10;

pub struct Ledger {
    pub(super) connection: Connection,
    path: PathBuf,
    /// Without a write-ahead log, a reader keeps every writer waiting.
    has_log: bool,
}

/// Which entries to read. The default is all of them, oldest first.
#[derive(Debug, Clone, Copy, Default)]
pub struct Query<'a> {
    pub kind: Option<EntryKind>,
    /// With `kind`: a check's fingerprint, a trusted file's path, or the branch of an episode, a checkpoint or a
    /// handover. It is empty for a detached HEAD, and for all other kinds.
    pub key: Option<&'a str>,
    pub run: Option<RunId>,
    pub worktree: Option<&'a WorktreeId>,
    pub conversation: Option<&'a ConversationId>,
    /// Only those after this number.
    pub after: i64,
    /// Only so many, newest first.
    pub last: Option<u32>,
}

impl Ledger {
    /// Unless it `may_be_new`, an empty ledger is one that has lost its entries.
    pub(super) fn open(path: &Path, may_be_new: bool) -> Result<Self> {
        Self::open_on(path, may_be_new, path.parent().is_some_and(crate::platform::is_on_network))
    }

    /// A write-ahead log needs memory that all its users share, so a ledger on a network goes without. It then stays so,
    /// since a machine that sees the same file as local must not go back.
    fn open_on(path: &Path, may_be_new: bool, is_on_network: bool) -> Result<Self> {
        let open = || {
            if is_on_network {
                // It fails while another process has the log open, and the next one tries again.
                _ = leave_log(path);
            }
            let connection = Connection::open(path)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection.execute_batch("PRAGMA synchronous = NORMAL")?;
            let version = version(&connection)?;
            ensure!(may_be_new || version > 0, "it is missing or empty; `lockgate recover` begins a new one");
            if version != MIGRATIONS.len() {
                let _lock = files::private::lock(&path.with_file_name("locks").join("schema"))?;
                migrate(&connection, if is_on_network { "DELETE" } else { "WAL" })?;
            }
            let has_log = has_log(path);
            if !has_log {
                // With a rollback journal, nothing less outlasts a power cut.
                connection.execute_batch("PRAGMA synchronous = FULL")?;
            }
            anyhow::Ok(Self { connection, path: path.into(), has_log })
        };
        open().with_context(|| format!("the ledger {} cannot be opened", path.display()))
    }

    /// Its random id, and the number of its last entry.
    pub(super) fn position(&self) -> Result<(String, i64)> {
        let sql = "SELECT id, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'entries'), 0) FROM ledger";
        Ok(self.connection.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?)
    }

    /// Adds all of `records` or none. Only entries that leave the board as it is may be added this way from outside
    /// the store.
    pub fn append(&self, records: &[Record]) -> Result<()> {
        let append = || {
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            let sql = "INSERT INTO entries (at, worktree, session, run, kind, key, entry) VALUES (?, ?, ?, ?, ?, ?, ?)";
            for Record { at, worktree, conversation, run, entry } in records {
                let json = serde_json::to_value(entry)?;
                let (at, kind) = (at.as_millisecond(), json["kind"].as_str());
                transaction.execute(
                    sql,
                    params![
                        at,
                        worktree.as_str(),
                        conversation.as_deref(),
                        run.map(|run| run.0),
                        kind,
                        key(entry),
                        json.to_string()
                    ],
                )?;
            }
            anyhow::Ok(transaction.commit()?)
        };
        append().with_context(|| format!("the ledger {} cannot be written", self.path.display()))?;
        if fs::metadata(self.path.with_extension("db-wal")).is_ok_and(|log| log.len() > WAL_LIMIT) {
            // The entries are safe either way, and the next writer tries again.
            self.connection.busy_timeout(Duration::ZERO)?;
            _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            self.connection.busy_timeout(Duration::from_secs(30))?;
        }
        Ok(())
    }

    /// Gives `visit` each entry that `query` asks for, with its number.
    pub fn each(&self, query: &Query, mut visit: impl FnMut(i64, Record)) -> Result<()> {
        if self.has_log {
            return self.stream(query, &mut visit);
        }
        // `visit` may wait for a pager or a server.
        let mut all = Vec::new();
        let read = self.stream(query, &mut |seq, record| all.push((seq, record)));
        all.into_iter().for_each(|(seq, record)| visit(seq, record));
        read
    }

    fn stream(&self, query: &Query, visit: &mut dyn FnMut(i64, Record)) -> Result<()> {
        let text = |value: Option<&str>| value.map(|value| Value::Text(value.into()));
        let conditions = [
            ("kind =", text(query.kind.map(Into::into))),
            ("key =", text(query.key)),
            ("run =", query.run.map(|run| run.0.into())),
            ("worktree =", text(query.worktree.map(WorktreeId::as_str))),
            ("session =", text(query.conversation.map(ConversationId::as_str))),
            ("seq >", Some(query.after).filter(|after| *after > 0).map(Value::from)),
        ];
        let (tests, values): (String, Vec<Value>) =
            conditions.into_iter().filter_map(|(test, value)| Some((format!(" AND {test} ?"), value?))).unzip();
        let order = query.last.map(|count| format!("DESC LIMIT {count}")).unwrap_or_default();
        let sql =
            format!("SELECT seq, at, worktree, session, run, entry FROM entries WHERE 1{tests} ORDER BY seq {order}");
        let read = || {
            let mut statement = self.connection.prepare_cached(&sql)?;
            let mut rows = statement.query(params_from_iter(values))?;
            while let Some(row) = rows.next()? {
                let (seq, at) = (row.get(0)?, jiff::Timestamp::from_millisecond(row.get(1)?)?);
                let entry = serde_json::from_str(row.get_ref(5)?.as_str()?).with_context(|| format!("entry {seq}"))?;
                let (worktree, conversation, run): (String, Option<String>, Option<u32>) =
                    (row.get(2)?, row.get(3)?, row.get(4)?);
                visit(
                    seq,
                    Record {
                        at,
                        worktree: worktree.into(),
                        conversation: conversation.map(Into::into),
                        run: run.map(RunId),
                        entry,
                    },
                );
            }
            anyhow::Ok(())
        };
        read().with_context(|| format!("the ledger {} cannot be read", self.path.display()))
    }
}

fn key(entry: &Entry) -> &str {
    match entry {
        Entry::CheckRan { result } => &result.fingerprint,
        Entry::Trusted { path, .. } => path,
        Entry::EpisodeOpened { episode } => episode.branch.as_deref().unwrap_or_default(),
        Entry::Checkpoint { branch, .. } | Entry::Handover { branch, .. } => branch.as_deref().unwrap_or_default(),
        _ => "",
    }
}

fn version(connection: &Connection) -> Result<usize> {
    Ok(connection.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize)
}

/// Whether the ledger uses a write-ahead log. Once it has been read, the log's file is there.
fn has_log(path: &Path) -> bool {
    path.with_extension("db-wal").exists()
}

/// Moves what the write-ahead log has into the ledger, and changes to a rollback journal.
fn leave_log(path: &Path) -> rusqlite::Result<()> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    // With the whole file locked, SQLite reads the log with no shared memory.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE")
}

fn migrate(connection: &Connection, journal: &str) -> Result<()> {
    let from = version(connection)?;
    ensure!(from <= MIGRATIONS.len(), "a later version of lockgate wrote it; upgrade this one");
    if from == 0 {
        connection.execute_batch(&format!("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = {journal}"))?;
    }
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(from) {
        connection
            .execute_batch(&format!("BEGIN IMMEDIATE; {migration} PRAGMA user_version = {}; COMMIT", index + 1))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn journal(ledger: &Ledger) -> String {
        ledger.connection.query_row("PRAGMA journal_mode", [], |row| row.get(0)).unwrap()
    }

    fn add(ledger: &Ledger) {
        let entry = Entry::Paused { paused: true };
        let (at, worktree) = (jiff::Timestamp::UNIX_EPOCH, String::from("shop").into());
        ledger.append(&[Record { at, worktree, conversation: None, run: None, entry }]).unwrap();
    }

    #[test]
    fn on_a_network_it_leaves_its_log_for_good_and_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let open = |is_on_network| Ledger::open_on(&folder.path().join("ledger.db"), true, is_on_network).unwrap();
        let local = open(false);
        add(&local);
        assert!(local.has_log && journal(&local) == "wal");
        add(&open(true));
        drop(local);
        for is_on_network in [true, false] {
            let ledger = open(is_on_network);
            assert_eq!((&*journal(&ledger), ledger.has_log, ledger.position().unwrap().1), ("delete", false, 2));
        }
    }

    #[test]
    fn on_a_network_a_slow_reader_keeps_no_writer_waiting() {
        let folder = tempfile::tempdir().unwrap();
        let [reader, writer] = [(); 2].map(|()| Ledger::open_on(&folder.path().join("ledger.db"), true, true).unwrap());
        add(&writer);
        reader.each(&Query::default(), |_, _| add(&writer)).unwrap();
        assert_eq!((&*journal(&reader), reader.position().unwrap().1), ("delete", 2));
    }
}
