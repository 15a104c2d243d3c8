//! The scripts that a command stands for: a package's, and the recipes of make and just.

pub mod recipes;
mod steps;

pub use self::steps::{Step, steps};
