//! All of lockgate that touches the machine. It decides nothing.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

pub mod debug_log;
pub mod env;
pub mod files;
pub mod git;
pub mod platform;
pub mod process;
pub mod progress;
pub mod python;
pub mod store;
pub mod version;
