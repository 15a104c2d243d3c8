//! Reads the tests out of one file's syntax tree: where they are, what skips them, and what they assert.

pub mod assertions;
pub mod cannot_fail;
pub mod claims;
mod matchers;
pub mod skips;
pub mod units;
pub mod values;
