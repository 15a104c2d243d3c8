//! Running a part of a slow check: the test files that are nearest to a change.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The first run has at most one file in this many, within these bounds. Those that changed or failed come besides.
const SHARE: usize = 10;
const FIRST_FILES: std::ops::RangeInclusive<usize> = 3..=40;
/// Farther tests are run for as long as all of it is likely to take no more than this part of the budget.
const FARTHER: u32 = 3;

/// The test files that a change can reach.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Related {
    /// The nearest first.
    pub files: Vec<String>,
    /// How many of them changed, or last failed.
    pub touched: usize,
    /// How many of them are touched, are nearest by import, or name what changed.
    pub near: usize,
    /// How many test files the check has.
    pub of: usize,
}

/// Some of a check's test files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub files: Vec<String>,
    /// How many the check has.
    pub of: usize,
}

impl Related {
    /// What to run after `done` files have passed in the time `spent`.
    pub fn next(&self, done: usize, spent: Duration, budget: Duration) -> Option<Part> {
        let count = match done {
            0 => self.near.min(self.touched + (self.of / SHARE).clamp(*FIRST_FILES.start(), *FIRST_FILES.end())),
            _ => ((budget / FARTHER).saturating_sub(spent).div_duration_f64(spent) * done as f64) as usize,
        };
        let files: Vec<String> = self.files.iter().skip(done).take(count).cloned().collect();
        // Starting the runner again is much of the cost, so that is done only for all the rest, or for as many again.
        let is_worth_a_start = done + files.len() == self.files.len() || files.len() >= done;
        (!files.is_empty() && is_worth_a_start).then_some(Part { files, of: self.of })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_come_first_and_the_rest_as_time_allows() {
        let related = Related { files: (0..50).map(|at| at.to_string()).collect(), touched: 2, near: 30, of: 200 };
        let next = |done, seconds| related.next(done, Duration::from_secs(seconds), Duration::from_secs(18));
        let sizes = [next(0, 0), next(22, 4), next(22, 1), next(40, 4), next(50, 1)];
        assert_eq!(sizes.map(|part| part.map_or(0, |part| part.files.len())), [22, 0, 28, 10, 0]);
    }
}
