//! Proofs of small projects, with the real test runners.
#![cfg(unix)]

mod confinement;
mod copy;
mod cost;
mod kept;
mod memory;
mod project;
mod related;
mod runners;
mod scenarios;
mod tools;
mod trials;
