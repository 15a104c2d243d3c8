//! Finds weakened tests, softened checks and secrets in a change. No I/O: the caller brings both sides of each file.

mod checks;
mod code;
mod file;
mod lines;
mod paths;
mod report;
mod weakened;

use lockgate_core::finding::{Finding, PatternRule, ScanSettings};

use file::File;
pub use paths::wants;
use report::Report;

/// A file with a side larger than this is not scanned. Leave it out: a side that is `None` does not exist.
pub const MAX_FILE_BYTES: usize = 1 << 20;

/// One changed file. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Relative to the worktree, with `/`.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What the scan needs to know besides the change.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub settings: &'a ScanSettings,
    /// The commands of the trusted checks. The scripts that they name are watched.
    pub check_commands: &'a [String],
    /// Names or lines from the check that has just failed.
    pub failed_tests: &'a [String],
    pub rules: &'a [PatternRule],
}

/// The findings in `changes`: those that hold first, then by place. What the settings turn off is left out.
pub fn scan(changes: &[FileChange], context: &Context) -> Vec<Finding> {
    let files: Vec<File> = changes.iter().filter_map(File::new).collect();
    let mut report = Report::new(context.settings);
    weakened::scan(&files, context.failed_tests, &mut report);
    checks::scan(&files, context.check_commands, &mut report);
    lines::scan(&files, context.rules, &mut report);
    report.finish()
}

/// Whether a test was added or changed. In a language that the scan does not know, the path decides.
pub fn touches_a_test(changes: &[FileChange]) -> bool {
    changes.iter().filter_map(File::new).filter(|file| file.after.exists).any(|file| {
        let (Some(before), Some(after)) = (file.before.parsed(), file.after.parsed()) else {
            let named =
                paths::name(file.path).split(['.', '_', '-']).any(|word| matches!(word, "test" | "tests" | "spec"));
            return (named || file.is_test_support()) && !paths::is_prose(file.path);
        };
        if file.is_test_support() {
            // A new row in a table of cases stands outside any test.
            let all = |side: &file::Parsed| side.code.hash(0..side.code.tokens.len());
            return all(before) != all(after);
        }
        let old: std::collections::HashSet<u64> = before.tests().map(|it| before.code.hash(it.whole.clone())).collect();
        file.may_hold_tests() && after.tests().any(|test| !old.contains(&after.code.hash(test.whole.clone())))
    })
}
