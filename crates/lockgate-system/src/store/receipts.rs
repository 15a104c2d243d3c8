//! `receipts.jsonl`: a line when a host's event arrives, and another when it has been dealt with. They need no
//! database, and hold no prompt and no file's content. This is a stored format.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;

use anyhow::{Context, Result};
use jiff::Timestamp;
use lockgate_core::id::ConversationId;
use lockgate_core::redacted::Redacted;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::files;

pub const FILE: &str = "receipts.jsonl";
/// The receipts before those in [`FILE`].
pub const ROTATED: &str = "receipts.1.jsonl";
const LIMIT: u64 = 1 << 20;

/// The first line has `host` and `event`; the second has the same `pid` and `at`, and `outcome` or `failure`. A
/// third, from `recover`, replaces the second.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Line {
    pub at: Timestamp,
    pub pid: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "session")]
    pub conversation: Option<ConversationId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// An event that has arrived and has no outcome yet.
pub struct Receipt {
    file: File,
    at: Timestamp,
}

impl Receipt {
    pub fn open(
        store: &Store,
        at: Timestamp,
        host: &str,
        event: &str,
        conversation: Option<&ConversationId>,
    ) -> Result<Self> {
        let path = store.path(FILE);
        let open = || {
            let append = || File::options().create(true).append(true).open(&path);
            let mut file = append()?;
            if file.metadata()?.len() > LIMIT {
                let _lock = store.lock()?;
                if fs::metadata(&path)?.len() > LIMIT {
                    files::rename(&path, &store.path(ROTATED))?;
                }
                file = append()?;
            }
            let mut receipt = Self { file, at };
            let (host, event) = (Some(host.into()), Some(event.into()));
            receipt.write(Line { host, event, conversation: conversation.cloned(), ..Line::default() })?;
            anyhow::Ok(receipt)
        };
        open().with_context(|| format!("{} cannot be written", path.display()))
    }

    pub fn close(mut self, result: Result<&str, &str>) -> Result<()> {
        self.write(Line {
            outcome: result.ok().map(String::from),
            failure: result.err().map(|failure| Redacted::new(failure).into()),
            ..Line::default()
        })
    }

    /// One write, so that lines of parallel hooks do not mix.
    fn write(&mut self, line: Line) -> Result<()> {
        Ok(self.file.write_all(Line { at: self.at, pid: std::process::id(), ..line }.text()?.as_bytes())?)
    }
}

impl Line {
    fn text(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }
}

impl Store {
    /// One line for each event, with how it ended, oldest first. A line that a full disk has torn is passed over.
    pub fn receipts(&self) -> Result<Vec<Line>> {
        let (mut events, mut places) = (Vec::<Line>::new(), HashMap::new());
        for path in [ROTATED, FILE].map(|name| self.path(name)) {
            let bytes = files::bytes(&path).with_context(|| format!("{} cannot be read", path.display()))?;
            let lines = bytes.iter().flat_map(|bytes| bytes.split(|byte| *byte == b'\n'));
            for line in lines.filter_map(|line| serde_json::from_slice::<Line>(line).ok()) {
                if line.event.is_some() {
                    places.insert((line.pid, line.at), events.len());
                    events.push(line);
                } else if let Some(&place) = places.get(&(line.pid, line.at)) {
                    (events[place].outcome, events[place].failure) = (line.outcome, line.failure);
                }
            }
        }
        Ok(events)
    }

    /// Gives `events`, which failed or died, the outcome `recovered`.
    pub fn settle_receipts(&self, events: &[Line]) -> Result<()> {
        let outcome = || Some("recovered".into());
        let settled = events.iter().map(|it| Line { at: it.at, pid: it.pid, outcome: outcome(), ..Line::default() });
        let lines: String = settled.map(|line| line.text()).collect::<Result<_>>()?;
        Ok(File::options().create(true).append(true).open(self.path(FILE))?.write_all(lines.as_bytes())?)
    }
}
