//! The model, the decisions and the parsers of lockgate: no I/O, no clock, no host's field names.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

pub mod board;
pub mod check;
pub mod config;
pub mod continuity;
pub mod engine;
pub mod entry;
pub mod event;
pub mod facts;
pub mod finding;
pub mod gate;
pub mod glob;
pub mod message;
pub mod parse;
pub mod proof;
pub mod run;
pub mod secrets;
pub mod text;
pub mod view;
pub mod workflow;
