//! The end of a host's transcript, which has one JSON value a line.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

/// How much of it is read.
const TAIL: u64 = 4 << 20;

/// Empty if the file cannot be read.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn of(transcript: &Path) -> Self {
        let read = || {
            let (mut file, mut tail) = (File::open(transcript)?, Vec::new());
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL)))?;
            file.read_to_end(&mut tail).map(|_| tail)
        };
        Self(read().unwrap_or_default())
    }

    /// The lines that `is_wanted` picks by their bytes, newest first. Only those are parsed.
    pub fn lines(&self, is_wanted: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = Value> {
        let lines = self.0.rsplit(|byte| *byte == b'\n').filter(move |line| is_wanted(line));
        lines.filter_map(|line| serde_json::from_slice(line).ok())
    }
}

/// What `read` makes of the newest line that it makes anything of.
pub fn newest<T>(transcript: &Path, read: impl Fn(Value) -> Option<T>) -> Option<T> {
    Tail::of(transcript).lines(|_| true).find_map(read)
}
