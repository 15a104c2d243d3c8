//! The use cases of lockgate, one module each. A use case gives a value, and prints nothing.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

pub mod agents;
pub mod call;
pub mod check;
pub mod continuity;
pub mod demo;
pub mod export;
pub mod handover;
pub mod hook;
pub mod import;
pub mod init;
pub mod learn;
pub mod log;
pub mod places;
pub mod prove;
pub mod recover;
pub mod report;
pub mod runs;
pub mod setup;
pub mod status;
pub mod status_line;
pub mod tasks;
pub mod trust;
pub mod try_app;
pub mod unattended;
pub mod verify;
mod versions;
pub mod workflows;
pub mod world;
