//! Kotlin. Only the scan reads it.

use super::{Language, Testing};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::Kotlin,
    test_calls: &["^ test", "^ it", "^ should", "^ xtest", "^ xit", "^ xshould"],
    group_calls: &["^ describe", "^ context", "^ xdescribe", "^ xcontext"],
    test_marks: &["@ *Test", "@ TestFactory", "@ TestTemplate", "@ Property", "junit . Test", "api . Test", "[ *Test", "*Test ]"],
    skip_marks: &["@ Disabled", "@ Ignore", "@ Ignored", "[ Disabled", "[ Ignore", "Disabled ]", "Ignore ]",
        "enabled = false", "xtest", "xit", "xshould", "xdescribe", "xcontext"],
    ..super::java::TESTING
};
