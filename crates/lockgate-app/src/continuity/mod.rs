//! Checkpoints, handovers, health and retention: the part that reads and writes.

pub mod compose;
pub mod episodes;
pub mod health;
pub mod locate;
pub mod notes;
mod progress;
pub mod retention;
mod scratch;
pub mod setup;
mod sweep;
