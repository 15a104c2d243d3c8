//! All of lockgate that touches the machine. It decides nothing.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

pub mod process;
