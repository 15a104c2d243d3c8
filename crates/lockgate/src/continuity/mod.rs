//! Checkpoints, handovers, health and retention: the part that reads and writes.

pub mod compose;
pub mod episodes;
pub mod health;
pub mod locate;
pub mod notes;
pub mod retention;
pub mod setup;
mod sight;
mod sweep;
