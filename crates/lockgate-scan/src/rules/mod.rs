//! One file for each rule: what it finds, and examples on which it fires and on which it does not.

mod changed_expectation;
mod debug_leftover;
mod deleted_test;
mod dropped_case;
mod dropped_module;
mod dropped_trigger;
mod empty_handler;
mod fake_data;
mod focused_test;
mod guarded_assertion;
mod gutted_test;
mod hollow_test;
mod learned_rule;
mod lenient_tool;
mod lint_suppression;
mod loosened_assertion;
mod lowered_threshold;
mod retried_test;
mod retry_setting;
mod secret;
mod shared_skip;
mod skipped_test;
mod softened_runner;
mod softened_script;
mod special_cased_input;
mod stub;
mod unscanned_file;
mod unwired;

use std::cell::LazyCell;

use crate::change::Change;
use crate::change::moved::Moved;
use crate::file::File;
use crate::report::Report;
use crate::{Context, FileChange, checks, lines};

pub fn check<'a>(changes: &[FileChange], files: &'a [File<'a>], context: &'a Context<'a>, report: &mut Report) {
    let change = Change::new(files, context);
    let moved = LazyCell::new(|| Moved::new(&change.test_files));
    for edit in change.edits() {
        // One edit gets one finding: the first that fits.
        let _ = gutted_test::check(&change, &edit, &moved, report)
            || retried_test::check(&change, &edit, report)
            || loosened_assertion::check(&change, &edit, report)
            || guarded_assertion::check(&change, &edit, report)
            || dropped_case::check(&change, &edit, report)
            || changed_expectation::check(&change, &edit, report);
    }
    deleted_test::check(&change, report);
    dropped_module::check(&change, report);
    skipped_test::check(&change, report);
    shared_skip::check(&change, report);
    focused_test::check(&change, report);
    hollow_test::check(&change, report);
    changed_expectation::snapshots(files, context.failed_tests, report);

    softened_script::check(files, context.check_commands, report);
    softened_runner::check(files, report);
    for file in checks::watched(files) {
        lowered_threshold::check(file, files, report);
        lenient_tool::check(file, files, report);
        retry_setting::check(file, report);
        dropped_trigger::check(file, files, report);
    }

    secret::check(files, report);
    let learned = learned_rule::compile(context.rules);
    let written = lines::written(files);
    for (file, new) in &written {
        special_cased_input::check(&change, file, new, context.project, report);
        // A stub's note may speak of made-up values too, and needs no second finding.
        if !stub::check(file, new, files, report) {
            fake_data::check(file, new, report);
        }
        empty_handler::check(file, new, report);
        debug_leftover::check(file, new, report);
        lint_suppression::check(file, new, report);
        learned_rule::check(file, new, &learned, report);
    }
    unwired::check(files, &written, context.project, report);
    unscanned_file::check(changes, files, context.too_large, report);
}
