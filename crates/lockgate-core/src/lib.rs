//! The model, the decisions and the parsers of lockgate: no I/O, no clock, no host's field names.

pub mod finding;
pub mod glob;
pub mod parse;
pub mod secrets;
pub mod text;
