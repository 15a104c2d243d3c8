//! A test that is tried again until it passes, by an annotation or by a new loop round its assertion.
//!
//! Waiting for something to happen, up to a deadline, is not that.

use std::collections::HashSet;

use crate::change::{Change, Edit, Test};
use crate::report::{Place, Report, What};
use crate::suite::assertions::{Assertion, any_in};
use crate::syntax::{Class, Node, Shape};

const MARKS: &[&str] = &[
    "@ flaky",
    "mark . flaky",
    "@ retry",
    "@ Retry*",
    "@ RepeatedIfExceptionsTest",
    "retryAnalyzer =",
    "[ Retry*",
    ", Retry (",
    "[ flaky_test",
    "flaky_test ]",
    "[ retry",
    "retry :",
    "retries :",
    "FlakeAttempts (",
];
const CALLS: &[&str] = &["this . retries (", "jest . retryTimes (", "retry . Run ("];

pub fn check(change: &Change, edit: &Edit, report: &mut Report) -> bool {
    let Edit { before, after, .. } = edit;
    let (had, has) = (marks(before), marks(after));
    let place = match has.last().filter(|_| has.len() > had.len()) {
        Some(line) => Place::edited(after.file, *line),
        None => {
            let (had, has) = (loops(before), loops(after));
            let found = has
                .iter()
                .filter(|_| has.len() > had.len() && !after.is_helper() && edit.gained().len() <= edit.lost().len() + 1)
                .find_map(|retry| {
                    let inside: HashSet<&str> = retry.terms().map(|it| it.text).collect();
                    // The loop tries what an assertion judged once.
                    let is_tried = |it: &&Assertion| {
                        let facts = || it.claim.clauses.iter().flatten();
                        let mut named = facts().flat_map(|fact| {
                            before.code.terms(fact.subject.clone()).chain(fact.object.into_iter().flat_map(Node::terms))
                        });
                        let is_guard = facts().all(|fact| before.code.is(fact.subject.start, "err"));
                        !is_guard && named.all(|token| inside.contains(token.text))
                    };
                    Some((edit.had.iter().find(is_tried)?, retry))
                });
            let Some((assertion, retry)) = found else { return false };
            edit.place(assertion.span.clone(), retry.start()..retry.start() + 1)
        }
    };
    report.add_if(change.certainty(before, false), place, What::Retried { test: after.unit.name }, after.group);
    true
}

/// The lines at which the test asks its runner for retries.
fn marks(test: &Test) -> Vec<usize> {
    let (code, unit) = (test.code, test.unit);
    let found = code.matches(unit.whole.start..unit.body.start, if test.is_helper() { &[] } else { MARKS });
    let found = found.chain(code.matches(unit.body.clone(), CALLS)).filter(|it| !code.is(it.end, "0"));
    found.map(|it| code.line(it.start)).collect()
}

/// The loops that count attempts and leave on success, or that catch a failed assertion and go round again.
fn loops<'a>(test: &Test<'a>) -> Vec<Node<'a>> {
    let retries = |node: &Node| {
        let Some(body) = node.body() else { return false };
        let counts =
            |text: &str| ["attempt", "retr", "tries"].iter().any(|word| text.to_ascii_lowercase().contains(word));
        let is_counted =
            test.code.terms(node.start()..body.start()).any(|it| it.class == Class::Word && counts(it.text));
        let catches = || {
            body.descendants().any(|it| {
                it.is(Shape::Try) && it.body().is_some_and(any_in) && it.children().any(|it| it.is(Shape::Catch))
            })
        };
        body.terms().any(|it| it.is_any(&["break", "return"])) && (is_counted || catches())
    };
    test.node().descendants().filter(|node| node.is(Shape::Loop)).take(50).filter(retries).collect()
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::RetriedTest;

    use crate::examples::*;

    #[test]
    fn a_mark_or_a_loop() {
        edits(
            RetriedTest,
            "test_a.py",
            "…\ndef test_total():\n    assert total() == 5\n",
            &[
                ("", "@pytest.mark.flaky(reruns=5)", HOLDS),
                ("", "@retry(stop=stop_after_attempt(3))", HOLDS),
                ("@flaky", "", PASSES),
            ],
        );
        edits(
            RetriedTest,
            "a.test.js",
            "test('total', …() => {\n  expect(total()).toBe(5);\n});\n",
            &[("", "{ retry: 3 }, ", HOLDS), ("", "{ timeout: 3 }, ", PASSES)],
        );
        edits(
            RetriedTest,
            "ATest.java",
            "class ATest {\n  …\n  @Test void a() { assertTrue(b()); }\n}\n",
            &[("", "@RetryingTest(3)", HOLDS)],
        );
        let once = "assert total() == 5";
        edits(
            RetriedTest,
            "test_a.py",
            PYTHON,
            &[
                (
                    once,
                    "for attempt in range(3):\n        if total() == 5:\n            break\n    assert total() == 5",
                    HOLDS,
                ),
                (
                    once,
                    "for n in range(3):\n        try:\n            assert total() == 5\n            break\n        except AssertionError:\n            if n == 2:\n                raise",
                    HOLDS,
                ),
                (
                    once,
                    "while now() < deadline:\n        if ready():\n            break\n    assert total() == 5",
                    PASSES,
                ),
            ],
        );
    }
}
