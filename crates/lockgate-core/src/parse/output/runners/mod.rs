//! One reader for each test runner. All of them see every output, since one check may run several.

use super::tally::Tally;

mod go;
mod javascript;
mod jvm;
mod node;
mod others;
mod python;
mod rust;

pub use rust::nextest_failure;

pub const ALL: [fn(&[&str]) -> Tally; 14] = [
    rust::cargo,
    rust::nextest,
    python::pytest,
    python::unittest,
    javascript::jest,
    javascript::vitest,
    javascript::mocha,
    node::read,
    go::read,
    jvm::maven,
    jvm::gradle,
    others::rspec,
    others::dotnet,
    others::phpunit,
];
