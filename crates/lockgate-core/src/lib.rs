//! The model, the gates, the messages and the parsers of lockgate: no I/O, no clock, no host's field names.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

pub mod app;
pub mod board;
pub mod check;
pub mod command;
pub mod config;
pub mod continuity;
pub mod deeds;
pub mod entry;
pub mod event;
pub mod facts;
pub mod finding;
pub mod fingerprint;
pub mod gate;
pub mod glob;
pub mod id;
pub mod message;
pub mod owed;
pub mod parse;
pub mod project;
pub mod proof;
pub mod redacted;
pub mod run;
pub mod secrets;
pub mod text;
pub mod typed_secrets;
pub mod unattended;
pub mod workflow;
pub mod writes;
