//! Runs of the tests that earlier proofs made on the very same files, so that mending a note starts no runner.
//!
//! Verdicts are always worked out anew from the runs. So with or without this file they are the same.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use lockgate_scratch::{Outside, Scratch};
use serde::{Deserialize, Serialize};

use crate::lab::Memory;
use crate::suite::Ran;

/// A run may have read what lockgate cannot see, such as the date. So none is used for longer than this.
const LIFE: Duration = Duration::from_hours(1);
/// No more runs are kept once they have this many tests between them.
const TESTS: usize = 200_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Cache {
    /// How long each whole suite took, by its command.
    pub suite_millis: BTreeMap<String, u64>,
    kept: Option<Kept>,
    pub memory: Memory,
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Of the copy that they ran in.
    fingerprint: u64,
    /// Of what the toolchains said of themselves.
    toolchains: String,
    outside: Outside,
    since: SystemTime,
    runs: BTreeMap<u64, Ran>,
}

impl Cache {
    pub fn load(scratch: &Path) -> Self {
        let file = scratch.join("runs.json");
        let stored = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        Self { file, ..stored.unwrap_or_default() }
    }

    /// Forgets the runs, unless they were made lately in a copy with this `fingerprint`, by these `toolchains`.
    pub fn keep_only(&mut self, fingerprint: u64, toolchains: String) {
        let stands = |kept: &Kept| {
            kept.since.elapsed().is_ok_and(|age| age < LIFE)
                && kept.toolchains == toolchains
                && kept.outside.is_unchanged()
        };
        let mut kept = self.kept.take().filter(stands).unwrap_or_else(|| {
            self.memory = Memory::default();
            Kept {
                fingerprint,
                toolchains,
                outside: Outside::default(),
                since: SystemTime::now(),
                runs: BTreeMap::new(),
            }
        });
        if std::mem::replace(&mut kept.fingerprint, fingerprint) != fingerprint {
            kept.runs.clear();
        }
        self.kept = Some(kept);
    }

    pub fn get(&self, key: u64) -> Option<Ran> {
        self.kept.as_ref()?.runs.get(&key).cloned()
    }

    pub fn set(&mut self, key: u64, ran: &Ran) {
        if let Some(kept) = &mut self.kept
            && kept.runs.values().map(|run| run.report.tests.len() + run.journal.tests.len()).sum::<usize>() < TESTS
        {
            kept.runs.insert(key, ran.clone());
        }
    }

    /// Stores the runs that were made in `copy`.
    pub fn save(mut self, copy: &Scratch) -> std::io::Result<()> {
        match (&mut self.kept, copy.outside()) {
            (Some(kept), Some(outside)) => kept.outside.extend(outside),
            _ => self.kept = None,
        }
        let mut new = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
        new.write_all(&serde_json::to_vec(&self)?)?;
        new.persist(&self.file).map(drop).map_err(Into::into)
    }
}
