//! What one runner's reader found, and the helpers that the readers share.

use super::Gap;

#[derive(Default)]
pub struct Tally {
    pub failed: Vec<Failure>,
    /// The passing tests that the runner lists. They show whether a failing test is the only one of its name.
    pub passed: Vec<String>,
    /// The failures that the runner's summaries count. Without a summary, the runner may have died half way.
    pub failures: Option<u64>,
    /// Skipped tests included.
    pub tests: Option<u64>,
    pub skipped: u64,
    /// Tests ran that no summary counts.
    pub ran_more: bool,
    /// The runner says that it fails only because it found no test.
    pub fails_for_no_tests: bool,
    pub gap: Option<Gap>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Failure {
    /// As the runner prints it.
    pub name: String,
    /// The crate, package, file or suite that tells it from another test of that name. It may be empty.
    pub place: String,
}

impl Tally {
    /// Why the failures named may not be all that is wrong.
    pub fn gap(&self) -> Option<Gap> {
        self.gap.or(match self.failures {
            None if !self.failed.is_empty() => Some(Gap::StoppedEarly),
            Some(failures) if failures > self.failed.len() as u64 => Some(Gap::Unnamed),
            _ => None,
        })
    }

    pub fn summary(&mut self, tests: u64, failures: u64, skipped: u64) {
        self.tests = Some(self.tests.unwrap_or(0).saturating_add(tests));
        self.failures = Some(self.failures.unwrap_or(0).saturating_add(failures));
        self.skipped = self.skipped.saturating_add(skipped);
    }

    pub fn fail(&mut self, name: &str, place: &str) {
        self.failed.push(Failure { name: name.trim().to_owned(), place: place.to_owned() });
    }

    /// Gives `place` to the failures from the index `from` on, for a runner that names it after them.
    pub fn place_from(&mut self, from: usize, place: &str) {
        self.failed.iter_mut().skip(from).for_each(|failure| place.clone_into(&mut failure.place));
    }

    pub fn stopped_early_if(&mut self, stopped: bool) {
        self.gap = self.gap.or(stopped.then_some(Gap::StoppedEarly));
    }

    /// For a runner whose failures look like any numbered list.
    pub fn only_with_summary(self) -> Self {
        if self.tests.is_some() { self } else { Self::default() }
    }
}

pub fn tokens(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty()).collect()
}

/// The sum of the numbers before `labels`: `2 failed, 1 passed`.
pub fn before(line: &str, labels: &[&str]) -> u64 {
    let counts = |pair: &[&str]| pair[0].parse().ok().filter(|_| labels.contains(&pair[1]));
    tokens(line).windows(2).filter_map(counts).fold(0, u64::saturating_add)
}

/// The sum of the numbers after `labels`: `Failed: 2, Passed: 1`.
pub fn after(line: &str, labels: &[&str]) -> u64 {
    let counts = |pair: &[&str]| pair[1].parse().ok().filter(|_| labels.contains(&pair[0]));
    tokens(line).windows(2).filter_map(counts).fold(0, u64::saturating_add)
}

/// What follows the number that `text` begins with.
pub fn past_number(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|rest| rest.len() < text.len())
}

pub fn up_to<'a>(text: &'a str, sign: &str) -> &'a str {
    text.split(sign).next().unwrap_or(text)
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
