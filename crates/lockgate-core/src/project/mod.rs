//! What lockgate knows of projects in general: their paths, shell lines, scripts, test runners and stacks. The checks,
//! `init`, the scan and the proof all ask here.

pub mod entries;
pub mod imports;
pub mod linter;
pub mod output;
pub mod path;
pub mod runner;
pub mod scripts;
pub mod shell;
pub mod stack;

/// A file with a side larger than this is not read as a change.
pub const MAX_FILE_BYTES: usize = 1 << 20;

/// One changed file. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Relative to the worktree, with `/`.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}
