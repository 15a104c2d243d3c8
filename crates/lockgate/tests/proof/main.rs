//! Proofs of small projects, with the real test runners.
#![cfg(unix)]

mod copy;
mod cost;
mod project;
mod runners;
mod scenarios;
mod tools;
