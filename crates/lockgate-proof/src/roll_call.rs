//! Which tests a check runs, where its own output does not say.

use std::io;

use lockgate_core::config::Check;
use lockgate_core::project::runner::driver::{Outcome, Pick, Test};
use lockgate_scratch::Scratch;

use crate::suite::{Project, Suite, Wanted};

/// Runs the tests of `check` on what `copy` shows, which has these `files`. None unless all of them loaded and ended.
pub fn roll_call(check: &Check, files: &[String], copy: &mut Scratch) -> io::Result<Option<Vec<(Test, Outcome)>>> {
    let picks = check.part.as_ref().map(|part| part.files.iter().map(|file| Pick::file(file)).collect());
    let (project, wanted) = (Project { files, changed: Vec::new() }, Wanted { picks, ..Wanted::default() });
    let mut tests = Vec::new();
    for suite in Suite::all_of(check, &copy.root.clone()) {
        let ran = suite.run(copy, &project, &wanted, check.timeout.unsigned_abs())?;
        let has_only_failed = ran.succeeded == Some(false) && ran.report.tests.is_empty();
        if ran.succeeded.is_none() || has_only_failed || ran.report.is_unloadable || ran.report.is_cut_short {
            return Ok(None);
        }
        tests.extend(ran.report.tests);
    }
    Ok(Some(tests))
}
