//! Parses source files into syntax trees, with tree-sitter. It does no I/O, and sets nothing up before the first parse.

pub mod functions;
mod language;
mod parse;

pub use language::{Language, Patterns, Testing};
pub use parse::{MAX_SOURCE_BYTES, ParseError, parse};
pub use tree_sitter::{self, Node, Tree};
