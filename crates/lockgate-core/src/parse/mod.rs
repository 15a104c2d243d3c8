//! Readers for the files and messages that people, agents and test runners write.
//!
//! Each takes text that [`crate::text::decode`] made, never panics, and costs no more than a multiple of its input.

use serde::{Deserialize, Serialize};

pub mod agent;
pub mod as_saved;
pub mod asked;
pub mod assent;
pub mod document;
pub mod escapes;
pub mod junit;
pub mod markdown;
pub mod outline;
pub mod request;
pub mod review_file;
pub mod slices;
pub mod statements;
pub mod tasks;
pub mod verdict;
mod words;

/// Something wrong in a file. The caller knows the file's name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong, and the fix.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Problem {}

/// Calls `check` on seeded texts made of a format's own `pieces`, white space and stray characters.
#[cfg(test)]
pub(crate) fn for_any_text(pieces: &'static [&'static str], check: impl Fn(&str)) {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    let piece = prop_oneof![
        12 => prop::sample::select(pieces).prop_map(str::to_owned),
        5 => prop::sample::select(&["\n", "\n", " ", " ", "\t", "\r\n", "é", "\u{a0}", "İ"][..]).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    let cases = Config::default().cases.max(1000);
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(piece, 0..30), |parts| {
        check(&parts.concat());
        Ok(())
    });
    outcome.unwrap();
}
