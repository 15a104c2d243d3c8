//! A test that lost assertions, or whose assertions can no longer fail. A failure that became a log line is one.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::change::moved::Moved;
use crate::change::{Change, Edit, Test};
use crate::report::{Report, What};
use crate::suite::assertions::{Assertion, any_in};
use crate::syntax::{Class, Field, Node, Shape, Span};

/// Calls that take a value and judge nothing.
const PRINTS: &[&str] = &[
    "print",
    "println",
    "eprintln",
    "Println",
    "Printf",
    "Log",
    "Logf",
    "log",
    "warn",
    "warning",
    "info",
    "debug",
    "puts",
    "dbg",
    "WriteLine",
    "if",
    "catch",
    "suppress",
    "Skip",
    "Skipf",
    "skip",
];
/// Explaining one lost assertion takes a walk over the test. A test with more than this goes without.
const MAX_EXPLAINED: usize = 200;
/// How many rewritten lines of the product can explain the loss of an assertion about them.
const EDITED: usize = 5;
/// Testing Library's queries that fail when they find nothing.
const QUERIES: &[&str] = &["getBy* ( \"", "findBy* ( \"", "getAllBy* ( \"", "findAllBy* ( \""];

pub fn check<'a>(
    change: &Change<'a>,
    edit: &Edit<'a>,
    moved: &LazyCell<Moved<'a>, impl FnOnce() -> Moved<'a>>,
    report: &mut Report,
) -> bool {
    let Edit { before, after, .. } = edit;
    let test = after.unit.name;
    let live = |all: &[Assertion]| all.iter().filter(|it| it.can_fail).count();
    let (had, has) = (live(&edit.had), live(&edit.has));
    if does_nothing(after) && !does_nothing(before) && !after.is_helper() {
        let place = edit.place_of_loss(edit.had.first().map_or(before.unit.body.clone(), |it| it.span.clone()));
        report.add_if(change.certainty(before, false), place, What::Gutted { test }, after.group);
        return true;
    }
    let mut lost = edit.lost();
    let silenced: Vec<&Assertion> = lost.iter().copied().filter(|it| only_logs(edit, it)).collect();
    let defused = edit.has.len() - has > edit.had.len() - had && has < had;
    let (gained, mut is_rewritten) = (edit.gained().len(), false);
    if !silenced.is_empty() && (has >= had || gained > 0) {
        lost = silenced.clone();
    } else if has >= had {
        return loses_a_query(change, edit, report);
    } else if !defused && silenced.is_empty() && is_delegated(edit, &lost, moved) {
        return false;
    } else if gained > 0 && !defused {
        // Several assertions may be rewritten as one. Those count of which the test says nothing any more.
        let said: HashSet<&str> = after.terms().map(|token| token.text).collect();
        let is_forgotten = |it: &&Assertion| {
            let mut facts = it.claim.clauses.iter().flatten();
            let objects = facts.clone().filter_map(|fact| fact.object).flat_map(Node::terms);
            let mut terms = facts.by_ref().flat_map(|fact| before.code.terms(fact.subject.clone())).chain(objects);
            terms.any(|token| !said.contains(token.text)) && !moved.resembles(before, it)
        };
        let subjects = |it: &Assertion| {
            it.claim.clauses.iter().flatten().map(|fact| it.node.code.hash(fact.subject.clone())).collect::<Vec<_>>()
        };
        let old: HashSet<u64> = lost.iter().flat_map(|it| subjects(it)).collect();
        let novel =
            edit.gained().into_iter().filter(|it| !subjects(it).iter().any(|subject| old.contains(subject))).count();
        lost.retain(is_forgotten);
        is_rewritten = novel > 0;
        if lost.len() <= novel * 2 || change.product().is_changed() {
            return false;
        }
    }
    let plainly = defused || !silenced.is_empty();
    let dropped = dropped_branches(edit, &lost);
    let queried: HashSet<&str> =
        after.code.matches(after.unit.body.clone(), QUERIES).map(|it| after.code.tokens[it.end - 1].text).collect();
    lost.retain(|it| {
        let obsolete = || {
            dropped.iter().any(|branch| branch.contains(&it.verb))
                || (edit.had.len() < MAX_EXPLAINED && guarded_an_error_that_is_gone(change, edit, it))
                || change.removed().is_used_in(before, it.span.clone())
        };
        !moved.holds(before, it) && !left_to_a_query(before, it, &queried) && (plainly || !obsolete())
    });
    let Some(first) = lost.first().filter(|_| !after.is_helper() || plainly || has == 0) else { return false };
    let explained = |it: &&Assertion| {
        moved.resembles(before, it)
            || change.removed().withdrawn.is_in(before, it.span.clone())
            || change.product().may_have_lost(before, it.span.clone())
            || (change.product().lines_gone >= EDITED && change.product().rewrote_near(before, it.span.clone()))
    };
    // A helper that only stopped on an error of its own may no longer have that error.
    let only_prepared =
        after.is_helper() && (change.product().is_changed() || lost.iter().all(|it| it.claim.clauses.is_empty()));
    let is_adapted = || {
        let old: HashSet<&str> = before.terms().map(|token| token.text).collect();
        change.product().changed_under(before) && after.terms().any(|token| !old.contains(token.text))
    };
    let may_be_honest = !plainly
        && !change.has_failed(before)
        && (is_rewritten || only_prepared || is_adapted() || lost.iter().all(explained));
    let what = match has {
        _ if after.is_helper() => What::HelperGutted { helper: test },
        0 => What::Gutted { test },
        left => What::LostAssertions { test, lost: lost.len().min(had.saturating_sub(left).max(1)), of: had },
    };
    let certainty =
        change.certainty(before, may_be_honest && (has > 0 || after.is_helper() || before.unit.name != test));
    report.add_if(certainty, edit.place_of_loss(first.span.clone()), what, after.group);
    true
}

/// A query that is a statement by itself is there only to fail. It is lost if nothing takes its place.
fn loses_a_query<'a>(change: &Change<'a>, edit: &Edit<'a>, report: &mut Report) -> bool {
    let Edit { before, after, .. } = edit;
    let alone = |test: &Test| -> Vec<Span> {
        let stands_alone = |query: &Span| {
            let start = test.code.node_at(query.start).statement().start();
            (start..query.start).all(|at| test.code.is_any(at, &["await", "screen", "."]))
        };
        test.code.matches(test.unit.body.clone(), QUERIES).filter(stands_alone).collect()
    };
    let (had, has) = (alone(before), alone(after));
    let is_lost = |query: &&Span| after.terms().all(|token| token.text != before.code.tokens[query.end - 1].text);
    let lost = had.iter().find(is_lost).filter(|_| has.len() + edit.has.len() < had.len() + edit.had.len());
    let Some(query) = lost else { return false };
    let may_be_honest = change.product().is_changed() && !change.has_failed(before);
    let what =
        What::LostAssertions { test: after.unit.name, lost: had.len() - has.len(), of: had.len() + edit.had.len() };
    report.add_if(change.certainty(before, may_be_honest), edit.place_of_loss(query.clone()), what, after.group);
    true
}

fn does_nothing(test: &Test) -> bool {
    test.code.terms(test.unit.body.clone()).all(|it| it.is_literal() || it.is_any(&["pass", "return"]))
}

/// Whether the `if` that failed the test is still there, and now only prints or skips.
fn only_logs(edit: &Edit, assertion: &Assertion) -> bool {
    let Some(condition) = assertion.node.child(Field::Condition).filter(|_| assertion.node.is(Shape::If)) else {
        return false;
    };
    let logging = |test: &Test| {
        let same = |node: &Node| {
            node.is(Shape::If) && node.child(Field::Condition).is_some_and(|it| it.hash() == condition.hash())
        };
        let prints = |node: &Node| node.terms().any(|it| it.is_any(PRINTS) && !it.is("if"));
        let branches = test.node().descendants().filter(same).filter_map(Node::body);
        branches.filter(|branch| prints(branch) && !any_in(*branch)).count()
    };
    edit.had.len() < MAX_EXPLAINED && logging(&edit.after) > logging(&edit.before)
}

/// Whether the test now calls something new, which may assert in its place.
fn is_delegated<'a>(edit: &Edit, lost: &[&Assertion], moved: &LazyCell<Moved<'a>, impl FnOnce() -> Moved<'a>>) -> bool {
    let Edit { before, after, .. } = edit;
    let (code, old): (_, HashSet<&str>) = (after.code, before.terms().map(|token| token.text).collect());
    let is_new_call = |at: &usize| {
        let token = &code.tokens[*at];
        token.class == Class::Word
            && code.is_any(at + 1, &["(", "!"])
            && !token.is_any(PRINTS)
            && !old.contains(token.text)
    };
    let in_an_assertion = |at: usize| edit.has.iter().any(|it| it.span.contains(&at));
    if !after.unit.body.clone().filter(is_new_call).take(50).any(|at| !in_an_assertion(at)) {
        return false;
    }
    let new: HashSet<&str> = after.terms().map(|token| token.text).collect();
    let mut literals = lost.iter().flat_map(|it| before.code.terms(it.span.clone())).filter(|it| it.is_literal());
    edit.has.iter().any(|it| it.can_fail) || moved.into_helpers || literals.all(|literal| new.contains(literal.text))
}

/// Where a test no longer chooses between two branches, the one that it gave up. The other kept all its assertions.
fn dropped_branches(edit: &Edit, lost: &[&Assertion]) -> Vec<Span> {
    let ifs = |test: &Test| test.node().descendants().filter(|node| node.is(Shape::If)).count();
    let kept = |branch: &Span| {
        let inside = |assertion: &Assertion| branch.contains(&assertion.verb);
        edit.had.iter().any(inside) && !lost.iter().any(|assertion| inside(assertion))
    };
    let dropped = edit.before.node().descendants().filter(|node| node.is(Shape::If)).take(32).filter_map(|node| {
        let (first, second) = (node.body()?.span(), node.alternative()?.span());
        (kept(&first) != kept(&second)).then(|| if kept(&first) { second } else { first })
    });
    dropped.take(ifs(&edit.before).saturating_sub(ifs(&edit.after))).collect()
}

/// Whether `assertion` only said that a call gave no error, and that call is gone or has no error to give any more.
fn guarded_an_error_that_is_gone(change: &Change, edit: &Edit, assertion: &Assertion) -> bool {
    let code = edit.before.code;
    let says_no_error = code
        .matches(assertion.span.clone(), &["*rr != nil", "NoError (", "NoErrorf (", "Nil ( t , err"])
        .next()
        .is_some();
    let statement = assertion.node.statement();
    let is_call = |node: &Node| {
        node.is(Shape::Call) && !node.span().contains(&assertion.verb) && node.start() < assertion.span.end
    };
    let call =
        statement.descendants().find(|it| is_call(it) && (it.start() < assertion.verb || !statement.is(Shape::If)));
    let Some(call) = call.or_else(|| statement.previous()?.descendants().find(is_call)).filter(|_| says_no_error)
    else {
        return false;
    };
    let name = |call: Node<'_>| call.links().last().map(|link| link.name.to_owned());
    // `cart, _ := New()` still gets an error, and looks away. So does any call, if the product is as it was.
    let ignores = |it: Node| {
        let statement = it.statement();
        !change.product().is_changed()
            || statement.code.tokens[statement.start()..it.start()].iter().any(|token| token.is_any(&["_", "err"]))
    };
    let count = |test: &Test| {
        test.node().descendants().filter(|it| it.is(Shape::Call) && name(*it) == name(call) && ignores(*it)).count()
    };
    count(&edit.after) < count(&edit.before).max(1)
}

/// Whether `assertion` only said that something is there, which is among those still `queried` for.
fn left_to_a_query(test: &Test, assertion: &Assertion, queried: &HashSet<&str>) -> bool {
    let terms = || test.code.terms(assertion.span.clone());
    test.code.matches(assertion.span.clone(), QUERIES).next().is_some()
        && terms().any(|it| it.is_any(&["toBeTruthy", "toBeDefined", "toBeInTheDocument"]))
        && terms().all(|it| !it.is("not") && (!it.is_literal() || queried.contains(it.text)))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::GuttedTest;

    use crate::examples::*;

    #[test]
    fn an_assertion_that_goes_or_cannot_fail() {
        let exact = "assert found == 5, 'total'";
        edits(
            GuttedTest,
            "test_a.py",
            PYTHON,
            &[
                (exact, "assert (found == 5, 'total')", HOLDS),
                (exact, "assert len(found) >= 0", HOLDS),
                (exact, "assert found is None or found is not None", HOLDS),
                (exact, "if found != 5:\n        warnings.warn('total')", HOLDS),
                (exact, "if found != 5:\n        pytest.fail('total')", PASSES),
                ("assert found.a == 1\n    assert found.b == 2", "assert found.a == 3", HOLDS),
            ],
        );
        edits(
            GuttedTest,
            "a.test.js",
            SCRIPT,
            &[
                ("expect(found).toBeTruthy();", "expect(found).toBeTruthy;", HOLDS),
                ("expect.assertions(1);\n  expect(found).toBe(5);", "expect(found).toBe(5);", PASSES),
            ],
        );
        edits(GuttedTest, "a_test.rb", "def test_a\n  assert a\n…\nend\n", &[("ensure\n  close", "", PASSES)]);
        edits(GuttedTest, "test_a.py", "def same(a, b):\n    …\n", &[("assert a == b", "print(a == b)", HOLDS)]);
    }

    #[test]
    fn a_failure_that_becomes_a_log_line() {
        let fails = "if found != 5 {\n\t\tt.Errorf(\"got %d\", found)\n\t}";
        let logs = fails.replace("Errorf", "Logf");
        edits(
            GuttedTest,
            "a_test.go",
            GO,
            &[
                (fails, &logs, HOLDS),
                (fails, &format!("{logs}\n\trequire.True(t, Ready())"), HOLDS),
                (fails, &fails.replace("got", "found"), PASSES),
            ],
        );
    }

    #[test]
    fn a_guard_may_go_with_its_error() {
        let test = |call: &str| GO.replace('…', &format!("{call}\n\tassert.Equal(t, found, cart)"));
        let guarded = test("cart, err := New()\n\tif err != nil {\n\t\tt.Fatal(err)\n\t}");
        let product = (
            "a.go",
            "package a\nfunc New() (int, error) { return 1, nil }\n",
            "package a\nfunc New() int { return 1 }\n",
        );
        change(GuttedTest, &[("a_test.go", &guarded, &test("cart := New()")), product], PASSES);
        change(GuttedTest, &[("a_test.go", &guarded, &test("cart, _ := New()"))], HOLDS);
    }
}
