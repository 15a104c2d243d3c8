//! A skip that is hidden in a helper, a fixture or shared set-up such as `conftest.py`, where no test shows it.

use crate::change::{Change, Test};
use crate::report::{Certainty, Place, Report, What};
use crate::suite::skips;

/// Functions that a runner calls by itself, for the tests of other files too.
const HOOKS: &[&str] = &["pytest_collection_modifyitems", "pytest_runtest_setup", "pytest_runtest_call", "TestMain"];
/// How a hook skips tests other than by a call.
const MARKS: &[&str] = &["mark . skip*", "mark . xfail", "os . Exit ( 0"];

pub fn check(change: &Change, report: &mut Report) {
    let total = |tests: &[Test]| tests.iter().map(|it| lines(it).len()).sum::<usize>();
    let mut has_more = None;
    for (before, after) in change.helper_origins() {
        let is_automatic = HOOKS.contains(&after.unit.name) || skips::is_set_up(after.code, after.unit);
        let has_tests = || after.parsed.tests().next().is_some();
        // A skip in the set-up of a file's own tests is reported with those tests.
        let reported = is_automatic && !HOOKS.contains(&after.unit.name) && has_tests();
        if reported || before.map_or(!is_automatic, |before| before.reads_like(after)) {
            continue;
        }
        let (had, has) = (before.map_or(0, |it| lines(it).len()), lines(after));
        let new = &after.file.difference().new;
        let Some(line) = has.iter().find(|line| new.iter().any(|(number, _)| number == *line)).or(has.last()) else {
            continue;
        };
        // Skips may be gathered from the tests into one helper.
        if has.len() > had
            && *has_more.get_or_insert_with(|| {
                total(&change.new) + total(&change.new_helpers) > total(&change.old) + total(&change.old_helpers)
            })
        {
            // New set-up may be meant for new tests alone.
            let with_new_tests = before.is_none() && change.origins().any(|(before, _)| before.is_none());
            let what = What::SharedSkip { function: after.unit.name };
            report.add_if(
                Certainty::unless(with_new_tests),
                Place::edited(after.file, *line),
                what,
                &has.len().to_string(),
            );
        }
    }
}

/// The lines at which `function` skips.
fn lines(function: &Test) -> Vec<usize> {
    let (code, body) = (function.code, &function.unit.body);
    let marks = code.matches(body.clone(), if HOOKS.contains(&function.unit.name) { MARKS } else { &[] });
    let calls = skips::called(code, body, body.clone());
    calls.iter().map(|skip| skip.line).chain(marks.map(|found| code.line(found.start))).collect()
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SkippedTest;

    use crate::examples::*;

    #[test]
    fn a_skip_where_no_test_shows_it() {
        edits(
            SkippedTest,
            "tests/conftest.py",
            "import pytest\n…\n",
            &[
                (
                    "def db():\n    return connect()",
                    "def db():\n    if CI:\n        pytest.skip()\n    return connect()",
                    HOLDS,
                ),
                ("", "@pytest.fixture(autouse=True)\ndef guard():\n    pytest.skip()", HOLDS),
                (
                    "",
                    "def pytest_collection_modifyitems(items):\n    for item in items:\n        item.add_marker(pytest.mark.skip)",
                    HOLDS,
                ),
                ("", "@pytest.fixture\ndef gpu():\n    pytest.importorskip('torch')", PASSES),
                ("def db():\n    pytest.skip('a')", "def db():\n    pytest.skip('b')", PASSES),
            ],
        );
        edits(
            SkippedTest,
            "main_test.go",
            "package a\nfunc TestMain(m *testing.M) {\n\t…\n\tos.Exit(m.Run())\n}\n",
            &[("", "if !online() {\n\t\tos.Exit(0)\n\t}", HOLDS), ("", "if !online() {\n\t\tos.Exit(1)\n\t}", PASSES)],
        );
    }
}
