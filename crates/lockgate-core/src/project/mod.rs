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

impl FileChange {
    /// The lines that only one side has, without their indentation.
    pub(crate) fn changed_lines(&self) -> Vec<&str> {
        lines(&self.before).symmetric_difference(&lines(&self.after)).copied().collect()
    }
}

/// Those of one side of a change, without their indentation.
pub(crate) fn lines(text: &Option<String>) -> std::collections::HashSet<&str> {
    text.iter().flat_map(|text| text.lines()).map(str::trim).collect()
}
