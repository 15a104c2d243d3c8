//! The board and the turns as files, so that a tool call's hook need not open the ledger.
//!
//! `board.json` is only a copy of what the ledger adds up to. It is moved aside before entries are added and written
//! again after, so one that is there is never behind, wherever a writer was killed.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::Result;
use lockgate_core::board::{Board, Turn};
use lockgate_core::entry::Record;
use lockgate_core::id::{ConversationId, WorktreeId};
use lockgate_core::text;
use serde::{Deserialize, Serialize};

use super::{Query, Store};
use crate::files;

const BOARD: &str = "board.json";
const SET_ASIDE: &str = "board.old.json";

#[derive(Default, Serialize, Deserialize)]
struct Copy {
    /// The version of lockgate that wrote it. Another adds the ledger up afresh.
    version: String,
    ledger: String,
    /// The number of the last entry that it has.
    seq: i64,
    board: Board,
}

/// The bytes that a decision was made on. It is kept only while they are still the same.
pub struct Basis {
    board: Vec<u8>,
    turn: Option<(PathBuf, Vec<u8>)>,
}

impl Store {
    /// All that is open; nothing where there is no store.
    pub fn board(&self) -> Result<Board> {
        Ok(if self.exists() { self.copy(None)?.0.board } else { Board::default() })
    }

    /// The board, and the turn of `session` in `worktree`.
    pub fn load(&self, worktree: &WorktreeId, conversation: Option<&ConversationId>) -> Result<(Board, Turn, Basis)> {
        let (copy, board) = self.copy(None)?;
        let path = conversation.map(|conversation| self.turn_file(worktree, conversation));
        let turn = path.map(|path| files::in_place::read(&path).map(|bytes| (path, bytes))).transpose()?;
        let parsed = turn.as_ref().and_then(|(_, bytes)| serde_json::from_slice(bytes).ok());
        Ok((copy.board, parsed.unwrap_or_default(), Basis { board, turn }))
    }

    /// The turn of `conversation` in `worktree`, as far as it can be read.
    pub fn turn(&self, worktree: &WorktreeId, conversation: &ConversationId) -> Turn {
        serde_json::from_slice(&files::in_place::read(&self.turn_file(worktree, conversation)).unwrap_or_default())
            .unwrap_or_default()
    }

    pub fn turn_file(&self, worktree: &WorktreeId, conversation: &ConversationId) -> PathBuf {
        self.path("turns").join(text::digest(format!("{worktree} {conversation}")))
    }

    /// Adds `records`, which make the board `board`, and keeps `turn`. False if another process has changed `basis`
    /// meanwhile: then nothing is kept, and the decision must be made again.
    pub fn commit(&self, basis: &Basis, records: &[Record], board: Board, turn: &Turn) -> Result<bool> {
        let new_turn = serde_json::to_vec(turn)?;
        let is_kept = |old: &Vec<u8>| old.trim_ascii_end() == new_turn || (old.is_empty() && *turn == Turn::default());
        let changed_turn = basis.turn.as_ref().filter(|(_, old)| !is_kept(old));
        if records.is_empty() && changed_turn.is_none() {
            return Ok(true);
        }
        let _lock = self.lock()?;
        if let Some((path, old)) = changed_turn
            && files::in_place::read(path)? != *old
        {
            return Ok(false);
        }
        if !records.is_empty() {
            let ledger = self.ledger()?;
            if files::bytes(&self.path(BOARD))?.as_ref() != Some(&basis.board) || !self.drop_false_copy(&basis.board)? {
                return Ok(false);
            }
            files::rename(&self.path(BOARD), &self.path(SET_ASIDE))?;
            ledger.append(records)?;
            self.write(board)?;
        }
        if let Some((path, old)) = changed_turn {
            files::in_place::write(path, old, &new_turn)?;
        }
        Ok(true)
    }

    /// Opens the ledger, and makes sure that the board is a copy of this one.
    pub fn verify_board(&self) -> Result<()> {
        let copy = || files::bytes(&self.path(BOARD)).map(Option::unwrap_or_default);
        if self.is_true_copy(&copy()?)? {
            return Ok(());
        }
        let _lock = self.lock()?;
        self.drop_false_copy(&copy()?).map(drop)
    }

    /// The lock that every writer of the board and the turns holds, and never for long.
    pub fn lock(&self) -> Result<File> {
        files::private::lock(&self.path("locks/board"))
    }

    /// Whether `bytes` can be a copy of the ledger. After a power cut, or with a new ledger, they may not be.
    fn is_true_copy(&self, bytes: &[u8]) -> Result<bool> {
        #[derive(Deserialize)]
        struct Position {
            ledger: String,
            seq: i64,
        }
        let (id, seq) = self.ledger()?.position()?;
        Ok(serde_json::from_slice(bytes).is_ok_and(|copy: Position| copy.ledger == id && copy.seq <= seq))
    }

    /// Removes the board unless its `bytes` are a true copy, and says whether they are.
    fn drop_false_copy(&self, bytes: &[u8]) -> Result<bool> {
        let is_true = self.is_true_copy(bytes)?;
        if !is_true && !bytes.is_empty() {
            fs::remove_file(self.path(BOARD))?;
        }
        Ok(is_true)
    }

    fn copy(&self, lock: Option<File>) -> Result<(Copy, Vec<u8>)> {
        if let Some(found) = self.read(BOARD)? {
            return Ok(found);
        }
        if lock.is_none() {
            // A writer may be at it.
            return self.copy(Some(self.lock()?));
        }
        let (ledger, old) = (self.ledger()?, self.read(SET_ASIDE)?.map(|(copy, _)| copy));
        let (id, seq) = ledger.position()?;
        let Copy { mut board, seq: after, .. } =
            old.filter(|old| old.ledger == id && old.seq <= seq).unwrap_or_default();
        ledger.each(&Query { after, ..Query::default() }, |_, record| board.apply(&record))?;
        self.write(board)
    }

    fn read(&self, name: &str) -> Result<Option<(Copy, Vec<u8>)>> {
        let parse = |bytes: Vec<u8>| Some((serde_json::from_slice::<Copy>(&bytes).ok()?, bytes));
        Ok(files::bytes(&self.path(name))?
            .and_then(parse)
            .filter(|(copy, _)| copy.version == env!("CARGO_PKG_VERSION")))
    }

    fn write(&self, board: Board) -> Result<(Copy, Vec<u8>)> {
        let (ledger, seq) = self.ledger()?.position()?;
        let copy = Copy { version: env!("CARGO_PKG_VERSION").into(), ledger, seq, board };
        let bytes = serde_json::to_vec(&copy)?;
        files::replace(&self.path(BOARD), &bytes)?;
        // Renaming onto a file that exists makes some file systems flush it first.
        _ = fs::remove_file(self.path(SET_ASIDE));
        Ok((copy, bytes))
    }
}
