//! Ruby. Only the scan reads it.

use super::{Language, Testing};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::Ruby,
    test_files: &["*_spec", "*_test", "test_*", "spec_*"],
    test_names: &["test_*"],
    test_calls: &["^ it", "^ specify", "^ test", "^ scenario", "^ example", "^ should", "^ xit", "^ xspecify",
        "^ xscenario", "^ xexample", "^ fit", "^ skip", "^ pending"],
    group_calls: &["^ describe", "^ context", "^ feature", "^ xdescribe", "^ xcontext", "^ fdescribe", "^ fcontext",
        "RSpec . *describe", "RSpec . feature"],
    skip_marks: &["xit", "xspecify", "xscenario", "xexample", "xdescribe", "xcontext", "skip", "pending"],
    conditional_marks: &["if :", "unless :"],
    skip_calls: &["^ skip", "^ pending", "^ omit"],
    focus_marks: &["fit", "fdescribe", "fcontext", ": focus", "focus : true"],
    assertions: &["is_expected"],
    failures: &["flunk"],
    debug: &["binding . pry", "binding . irb", "binding . break", "^ byebug", "^ debugger"],
    ..Testing::PLAIN
};
