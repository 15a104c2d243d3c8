//! The tools that judge how code is written, and not what it does.

use super::runner::{length_of, program_names};

/// Linters and type checkers.
#[rustfmt::skip]
const LINTERS: &[&str] = &[
    "biome", "cargo clippy", "eslint", "flake8", "go vet", "golangci-lint", "mypy", "phpstan", "pylint", "pyright",
    "rubocop", "ruff",
];
/// Formatters, and rarer linters. The scan does not count them as checks.
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "black", "cargo fmt", "go fmt", "gofmt", "isort", "oxlint", "prettier", "standard", "staticcheck", "tsd", "tstyche", "xo",
];
/// The options with which one passes whatever it finds.
pub const NARROWING: &[&str] = &["--exit-zero", "--issues-exit-code", "--cap-lints", "--noCheck"];

/// The linter or type checker that `words` start, and how many of them it takes.
pub fn find(words: &[String]) -> Option<(&'static str, usize)> {
    let names = program_names(words);
    LINTERS.iter().chain(&["tsc"]).find_map(|command| Some((*command, length_of(command, &names)?)))
}

/// Whether `words` only judge how code is written. `tsc` also builds, unless it is told not to.
pub fn only_judges(words: &[String]) -> bool {
    let names = program_names(words);
    LINTERS.iter().chain(OTHERS).chain(&["--noEmit"]).any(|command| length_of(command, &names).is_some())
}
