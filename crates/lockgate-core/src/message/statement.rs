//! The words for where an agent's report and the facts part.

use super::{PREFIX, names};
use crate::parse::statements::Statement;
use crate::text::line;

pub const FIX_NEEDS_A_TEST: &str = "lockgate: the user reported a bug, and no test was added or changed. Write one that fails \
    without the fix, or tell the user why none can. This is asked only once.";
pub const FIX_HAS_NO_TEST: &str = "lockgate: the fix has no test.";

/// What was said, and the fact against it.
pub fn contradiction(statement: &Statement) -> String {
    match statement {
        Statement::Committed => "the work is committed, and its latest changes are not".into(),
        Statement::Commit(id) => format!("there is a commit {}, and this repository has none", line(id, 40)),
        Statement::Pushed => "the work is pushed, and no remote's branch is known to have all of it".into(),
        Statement::ChangedFile(path) => format!("`{}` was changed, and it was not", line(path, 100)),
        Statement::AddedTest => "a test was added, and no test has changed".into(),
        Statement::AllTestsPass => "all tests pass, and some fail".into(),
    }
}

pub fn for_the_person(statement: &Statement) -> String {
    format!("{PREFIX}the agent said that {}.", contradiction(statement))
}

pub fn not_verified(items: &[String]) -> String {
    format!(
        "The plan says to verify this, and lockgate did not see it done:\n{}",
        super::lines(items.iter().map(|it| line(it, 160)), 700)
    )
}

pub fn not_run(paths: &[String]) -> String {
    format!("No test or scenario is known to run {}.", names(paths, 300))
}
