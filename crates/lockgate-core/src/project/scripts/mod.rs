//! The scripts that a command stands for: a package's, a workspace's, tox's, and the recipes of make and just.

pub mod recipes;
mod steps;
mod tox;
mod workspaces;

pub use self::steps::{Step, steps};

/// The worktree, by paths relative to it.
pub trait Files {
    fn read(&self, file: &str) -> Option<String>;
    /// The names of the folders in `folder`.
    fn folders_in(&self, folder: &str) -> Vec<String>;
    fn whole_path(&self, path: &str) -> String;
}
