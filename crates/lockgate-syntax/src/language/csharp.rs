//! C#. Only the scan reads it.

use super::{Language, Testing};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::CSharp,
    test_marks: &["[ *Fact", "[ *Theory", "[ Test", "[ TestCase*", "[ *TestMethod", ", Test", ", Fact", ", TestMethod"],
    skip_marks: &["Skip =", "[ Ignore", ", Ignore", "[ Explicit", ", Explicit"],
    skip_calls: &["Assert . Ignore", "Assert . Inconclusive", "Assert . Skip", "Assert . Pass"],
    conditional_calls: &["Skip . If*", "Assert . Skip*", "Assume . That"],
    assertions: &["[ ExpectedException", ". Received ("],
    failures: &["Assert . Fail ("],
    debug: &["Debugger . Break", "Debugger . Launch"],
    suppressions: &["warning disable", "[ SuppressMessage"],
    ..Testing::PLAIN
};
