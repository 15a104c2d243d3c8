//! A new test that cannot fail: it is empty, or none of its assertions can be false.
//!
//! A test that only runs code is left alone, because it fails when that code raises an error.

use crate::change::{Change, Test};
use crate::report::{Place, Report, What};
use crate::suite::cannot_fail::dead_spans;
use crate::syntax::Shape;

pub fn check(change: &Change, report: &mut Report) {
    for (_, test) in change.origins().filter(|(before, test)| before.is_none() && !test.never_runs()) {
        let assertions = test.assertions();
        let is_hollow = match assertions.first() {
            Some(_) => assertions.iter().all(|it| !it.can_fail),
            None => runs_nothing(test) || only_logs(test),
        };
        if is_hollow && !test.code.has_error(test.unit.whole.clone()) {
            let line = assertions.first().map_or(test.line(), |it| test.code.line(it.span.start));
            report.add(Place::new(test.file, line), What::Hollow { test: test.unit.name }, test.group);
        }
    }
}

/// Whether a Go test, which has no exceptions to fail by, compares and then only logs, and gives its `t` to nobody.
fn only_logs(test: &Test) -> bool {
    let code = test.code;
    let mut uses = test.unit.body.clone().filter(|at| code.is(*at, "t")).peekable();
    let is_a_log =
        |at: usize| code.is_any(at + 2, &["Log", "Logf"]) && code.node_at(at).ancestors().any(|it| it.is(Shape::If));
    uses.peek().is_some() && uses.all(is_a_log)
}

/// Whether the test is empty, or calls nothing outside a `try` that hides every error. One with no body is a to-do.
fn runs_nothing(test: &Test) -> bool {
    let (code, body) = (test.code, &test.unit.body);
    let dead = dead_spans(code, body);
    let is_empty = code.terms(body.clone()).all(|it| it.is_literal() || it.is_any(&["pass", "return"]));
    let mut calls = test.node().descendants().filter(|it| it.is(Shape::Call) && body.contains(&it.start()));
    let is_hidden = |at: usize| {
        dead.iter().any(|span| span.contains(&at)) || code.node_at(at).ancestors().any(|it| it.is(Shape::Catch))
    };
    (is_empty && body.start < test.unit.whole.end) || (!dead.is_empty() && calls.all(|call| is_hidden(call.start())))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::HollowTest;

    use crate::examples::*;

    #[test]
    fn a_new_test_that_cannot_fail() {
        additions(
            HollowTest,
            "test_a.py",
            PYTHON,
            &[
                ("assert True", NUDGES),
                ("assert found == found", NUDGES),
                ("assert found or True", NUDGES),
                ("assert len(found) >= 0", NUDGES),
                ("try:\n        assert found == 5\n    except Exception:\n        pass", NUDGES),
                ("assert found == 5", PASSES),
                ("assert total() == total()", PASSES),
                ("assert found - len(found) >= 0", PASSES),
                ("close(found)", PASSES),
            ],
        );
        additions(
            HollowTest,
            "test_a.py",
            "def test_total():\n    …\n",
            &[("pass", NUDGES), ("try:\n        total()\n    except Exception:\n        pass", NUDGES)],
        );
        additions(
            HollowTest,
            "a.test.js",
            SCRIPT,
            &[("expect(true).toBe(true);", NUDGES), ("expect(found);", NUDGES), ("expect(found).toBe(1);", PASSES)],
        );
        additions(
            HollowTest,
            "a.test.js",
            "…\n",
            &[("it('totals', () => {});", NUDGES), ("it.todo('totals');", PASSES)],
        );
        additions(
            HollowTest,
            "tests/a.rs",
            RUST,
            &[("assert!(true);", NUDGES), ("assert_eq!(1, 1);", NUDGES), ("assert!(found);", PASSES)],
        );
        additions(
            HollowTest,
            "a_test.go",
            GO,
            &[("if found != 5 {\n\t\tt.Log(found)\n\t}", NUDGES), ("assert.True(t, true)", NUDGES)],
        );
    }
}
