//! Seeing from a run's journal that a fault has hung it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lockgate_core::project::runner::trials::{JOURNAL, open_attempts};

/// An attempt may take this many times as long as its test did before, and `SLACK` more. The runners of JavaScript end
/// a test that only waits after five seconds.
const PATIENCE: u32 = 3;
const SLACK: Duration = Duration::from_secs(7);
/// The same for a test that has not run yet. If it was only slow, its faults are tried in the plain way.
const FIRST_ATTEMPT: Duration = Duration::from_secs(10);

pub struct Watch {
    journal: PathBuf,
    /// How long it may be silent with no fault on.
    limit: Duration,
    length: u64,
    grown: Instant,
    /// Of the attempts that are open at this length.
    patience: Option<Duration>,
}

impl Watch {
    pub fn of(reports: &Path, limit: Duration) -> Self {
        Self { journal: reports.join(JOURNAL), limit, length: 0, grown: Instant::now(), patience: None }
    }

    pub fn has_stalled(&mut self) -> bool {
        let length = self.journal.metadata().map_or(0, |it| it.len());
        if length != self.length {
            (self.length, self.grown, self.patience) = (length, Instant::now(), None);
        }
        let patience = || {
            let open = open_attempts(&std::fs::read_to_string(&self.journal).unwrap_or_default());
            let longest = open.into_iter().map(|took| took.unwrap_or(FIRST_ATTEMPT)).max();
            longest.map_or(self.limit, |took| took * PATIENCE + SLACK)
        };
        self.grown.elapsed() > SLACK.min(self.limit)
            && self.grown.elapsed() > *self.patience.get_or_insert_with(patience)
    }
}
