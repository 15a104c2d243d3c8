//! The cost limit: what a conversation may spend, and the count of one that a kill cut off.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use lockgate_core::run::State;
use lockgate_core::unattended::{Happened, Usage};
use lockgate_system::files;

use super::{Place, Runner, halt, locked};

/// Less than this buys no answer of a model.
pub(super) const CENT: f64 = 0.01;
/// How often, in seconds, the time of a conversation is noted while its tokens stay the same.
const NOTED_EVERY: u64 = 30;

/// The dollars that are set aside for one conversation while it runs, with a note on disk of what it has used.
pub(super) struct Grant<'a> {
    pub dollars: f64,
    runner: &'a Runner<'a>,
    number: usize,
    task: &'a str,
    began: Instant,
    noted: Cell<(Usage, u64)>,
}

impl<'a> Runner<'a> {
    pub(super) fn dollars_left(&self) -> f64 {
        self.sitting.config.run.max_cost - locked(&self.journal).spent
    }

    pub(super) fn ensure_dollars(&self, left: f64) -> Result<()> {
        if left >= CENT {
            return Ok(());
        }
        let limit = self.sitting.config.run.max_cost;
        let spent = locked(&self.journal).spent;
        halt(State::Blocked, format!("the cost limit of ${limit:.2} is reached, at ${spent:.2} (--max-cost)"))
    }

    /// Conversations that run side by side share what is left.
    pub(super) fn grant(&'a self, task: &'a str, place: &Place) -> Result<Grant<'a>> {
        let mut granted = locked(&self.granted);
        let others = granted.iter().filter(|(number, _)| **number != place.number);
        let shares = others.clone().filter(|(_, dollars)| **dollars == 0.0).count() + 1;
        let dollars = (self.dollars_left() - others.map(|(_, dollars)| dollars).sum::<f64>()) / shares as f64;
        self.ensure_dollars(dollars)?;
        granted.insert(place.number, dollars);
        Ok(Grant { dollars, runner: self, number: place.number, task, began: Instant::now(), noted: Cell::default() })
    }

    /// Counts the conversations that were running when the last command was killed.
    pub(super) fn count_cut_off(&self) -> Result<()> {
        for file in files::list(&self.sitting.folder.join("spending"))? {
            if let Ok(Some(happened)) = files::read_json::<Option<Happened>>(&file) {
                self.record(happened)?;
            }
            std::fs::remove_file(file)?;
        }
        Ok(())
    }
}

impl Grant<'_> {
    pub fn note(&self, usage: Usage) {
        let elapsed = self.began.elapsed();
        let now = (usage, elapsed.as_secs() / NOTED_EVERY);
        if self.noted.replace(now) != now {
            let millis = elapsed.as_millis() as u64;
            // A full disk will stop the run at its next entry, with a better message.
            _ = files::private::write_json(
                &self.file(),
                &Happened::Conversed { task: self.task.into(), usage, millis, is_try: false },
            );
        }
    }

    fn file(&self) -> PathBuf {
        self.runner.sitting.folder.join("spending").join(self.number.to_string())
    }
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_file(self.file());
        locked(&self.runner.granted).insert(self.number, 0.0);
    }
}
