//! The scratch copy of a worktree. All that lockgate runs outside the user's own tree goes through [`Scratch::run`].
//!
//! This crate is a part of the `lockgate` program, and is released with it.

mod confine;
mod disk;
mod environment;
pub mod helper;
mod inputs;
mod mirror;
pub mod place;
mod plan;
mod scratch;

use std::collections::BTreeMap;
use std::path::Path;

pub use confine::Refusal;
pub use inputs::Outside;
use lockgate_core::config::ScratchSettings;
pub use plan::hash;
pub use scratch::{Job, Ran, Scratch};

/// The files that a scenario replaces. None removes one.
pub type Overlay = BTreeMap<String, Option<Vec<u8>>>;

/// What is to be copied, where to, and what may be done there.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The worktree. Nothing in it is ever written.
    pub root: &'a Path,
    /// Its tracked and untracked files, less the ignored ones.
    pub files: &'a [String],
    /// The folder, outside the worktree, that keeps its copy from one use to the next.
    pub folder: &'a Path,
    pub settings: &'a ScratchSettings,
    /// A program that calls [`helper::main`] first.
    pub lockgate: &'a Path,
}

/// Why code cannot be confined on this machine, if it cannot.
pub fn why_unconfined(lockgate: &Path) -> Option<String> {
    confine::trial::run(lockgate).err()
}
