//! PHP. Only the scan reads it.

use super::{Language, Testing};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::Php,
    test_files: &["*Test", "*Cest"],
    test_names: &["test*"],
    test_marks: &["#[ Test", "Attributes \\ Test"],
    test_calls: &["^ it", "^ test"],
    group_calls: &["^ describe"],
    skip_marks: &["-> skip ( )", "-> skip ( \"", "-> skip ( true", "-> todo ("],
    conditional_marks: &["-> skip*", "#[ Requires*"],
    skip_calls: &["markTestSkipped", "markTestIncomplete"],
    focus_marks: &["-> only ("],
    assertions: &["-> expects (", "-> throws ("],
    failures: &["$this -> fail (", "self :: fail ("],
    debug: &["^ var_dump (", "^ dd (", "^ xdebug_break ("],
    ..Testing::PLAIN
};
