//! Finds the corners that were cut in a change. No I/O: the caller brings both sides of each file.
//!
//! `syntax` gives every language's tree one form, `suite` reads tests from it, `change` works out which test became
//! which, and `checks` reads scripts and settings. Each file in `rules` finds one kind of shortcut with those.

mod change;
mod checks;
#[cfg(test)]
mod examples;
mod file;
mod lines;
mod place;
mod project;
mod report;
mod rules;
mod suite;
mod syntax;

use std::collections::HashSet;

use lockgate_core::config::Paths;
use lockgate_core::finding::{Finding, PatternRule, ScanSettings};
use lockgate_core::project::path;
pub use lockgate_core::project::{FileChange, MAX_FILE_BYTES};

use file::{File, Parsed};
pub use project::Project;
use report::Report;

/// What the scan needs to know besides the change.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a ScanSettings,
    /// With none, a file's path alone tells whether it is a test.
    pub paths: Option<&'a Paths>,
    /// The commands of the trusted checks. The scripts that they name are watched.
    pub check_commands: &'a [String],
    /// Names or lines from the check that has just failed.
    pub failed_tests: &'a [String],
    pub rules: &'a [PatternRule],
    /// The digests of the names of the tests and test files that the person asked to have removed or weakened.
    pub asked_for: &'a [String],
    /// The changed files that were left out for their size.
    pub too_large: &'a [String],
    pub project: &'a dyn Project,
}

impl<'a> Context<'a> {
    /// A context that knows nothing but the settings.
    pub fn new(settings: &'a ScanSettings) -> Self {
        Self {
            settings,
            paths: None,
            check_commands: &[],
            failed_tests: &[],
            rules: &[],
            asked_for: &[],
            too_large: &[],
            project: &(),
        }
    }
}

/// The findings in `changes`: those that hold first, then by place. What the settings turn off is left out.
pub fn scan(changes: &[FileChange], context: &Context) -> Vec<Finding> {
    let files: Vec<File> = changes.iter().filter_map(|change| File::new(change, context.paths)).collect();
    let mut report = Report::new(context.settings);
    rules::check(changes, &files, context, &mut report);
    report.finish()
}

/// Whether a test was added or changed. In a language that the scan does not know, the path decides.
pub fn touches_a_test(changes: &[FileChange]) -> bool {
    let files = changes.iter().filter_map(|change| File::new(change, None));
    files.filter(|file| file.after.exists && !path::is_setup(file.path)).any(|file| {
        if file.language.is_none() {
            let mut words = path::name(file.path).split(['.', '_', '-']);
            let named = path::is_source(file.path) && words.any(|word| matches!(word, "test" | "tests" | "spec"));
            return (named || file.is_test_support()) && !path::is_prose(file.path);
        }
        if !file.is_test_support() && !file.may_hold_tests() {
            return false;
        }
        let (Some(before), Some(after)) = (file.before.parsed(), file.after.parsed()) else { return true };
        if file.is_test_support() {
            // A new row in a table of cases stands outside any test.
            let all = |side: &Parsed| side.code.hash(side.code.all());
            return all(before) != all(after);
        }
        let old: HashSet<u64> = before.tests().map(|test| before.code.hash(test.whole.clone())).collect();
        after.tests().any(|test| !old.contains(&after.code.hash(test.whole.clone())))
    })
}
