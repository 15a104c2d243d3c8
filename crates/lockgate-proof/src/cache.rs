//! Verdicts that still stand from earlier proofs, so that a later edit proves only what it touched.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::runners::Test;

/// With more verdicts than this, only those of the last proof are kept.
const VERDICTS: usize = 2000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remembered {
    /// Which of the scenario's forms could be built.
    pub fit: usize,
    /// The test that noticed. None if none did.
    pub test: Option<Test>,
    /// A digest of what the verdict rests on: that test's source, or else all that could make a test notice.
    pub rests_on: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Cache {
    /// Verdicts stand only for the same commands and known failures, and the same version of lockgate.
    settings: String,
    verdicts: BTreeMap<String, Remembered>,
    /// How long each whole suite took, by its command.
    pub suite_millis: BTreeMap<String, u64>,
    #[serde(skip)]
    used: Vec<String>,
    #[serde(skip)]
    file: PathBuf,
}

impl Cache {
    pub fn load(scratch: &Path, settings: String) -> Self {
        let file = scratch.join("verdicts.json");
        let stored = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        let kept = stored.filter(|cache| cache.settings == settings).unwrap_or_default();
        Self { settings, file, ..kept }
    }

    pub fn get(&mut self, key: &str) -> Option<Remembered> {
        self.used.push(key.to_owned());
        self.verdicts.get(key).cloned()
    }

    pub fn set(&mut self, key: &str, verdict: Remembered) {
        self.verdicts.insert(key.to_owned(), verdict);
    }

    pub fn save(mut self) -> std::io::Result<()> {
        if self.verdicts.len() > VERDICTS {
            self.verdicts.retain(|key, _| self.used.contains(key));
        }
        let mut new = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
        new.write_all(&serde_json::to_vec(&self)?)?;
        new.persist(&self.file).map(drop).map_err(Into::into)
    }
}
