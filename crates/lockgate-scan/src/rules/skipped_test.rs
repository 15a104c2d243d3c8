//! A test that is skipped or expected to fail, always or under a new condition. A new test may bring its own condition.

use std::collections::{BTreeMap, HashSet};

use crate::change::{Change, Test};
use crate::report::{Place, Report, What};
use crate::suite::assertions::any_in;
use crate::suite::skips::{self, Skip, When};
use crate::syntax::{Field, Node, Shape};

/// The names of the helpers that skip.
type Helpers<'a> = HashSet<&'a str>;

pub fn check(change: &Change, report: &mut Report) {
    let old_skips: HashSet<_> =
        change.old.iter().filter_map(|it| Some((it.file.path, it.group, it.skip?.when))).collect();
    let old_functions: HashSet<_> = change.old_helpers.iter().map(|it| (it.file.path, it.unit.name)).collect();
    let (old_helpers, new_helpers) = (skipping(&change.old_helpers), skipping(&change.new_helpers));
    // Each skip is reported once, however many tests it covers.
    let mut by_place: BTreeMap<(&str, Skip), Vec<&Test>> = BTreeMap::new();
    for (before, after) in change.origins() {
        let when = |test: &Test| test.skip.map(|skip| skip.when);
        let skip = match before {
            Some(before) if before.never_runs() || before.reads_like(after) && when(before) == when(after) => None,
            Some(before) => {
                let (had, has) = (own_skips(before, &old_helpers), own_skips(after, &new_helpers));
                match after.skip {
                    // `if windows { return }` was a skip already.
                    Some(skip) if skip.when == When::Sometimes && exits(after) < exits(before) => None,
                    Some(skip)
                        if when(before) < when(after)
                            && (skip.when == When::Always || had.is_empty() || !has.contains(&skip)) =>
                    {
                        Some(skip)
                    }
                    _ if conditions(after) > conditions(before) && has.len() == had.len() => has.first().copied(),
                    // A test that had one condition has gained another.
                    _ => {
                        has.iter().copied().find(|skip| is_new_line(after, skip.line)).filter(|_| has.len() > had.len())
                    }
                }
            }
            None => after.skip.filter(|skip| {
                let inherited = skip.line < after.code.line(after.unit.whole.start);
                let is_old = old_functions.contains(&(after.file.path, after.unit.name))
                    || inherited && old_skips.contains(&(after.file.path, after.group, skip.when));
                skip.when == When::Always && !after.unit.body.is_empty() && !is_old
            }),
        };
        if let Some(skip) = skip {
            by_place.entry((after.file.path, skip)).or_default().push(after);
        }
    }
    for ((_, skip), tests) in by_place {
        let test = tests[0];
        let what = What::Skipped { test: test.unit.name, others: tests.len() - 1, always: skip.when == When::Always };
        let certainty =
            tests.iter().map(|it| change.certainty(it, false)).fold(change.certainty(test, false), Ord::max);
        report.add_if(certainty, Place::edited(test.file, skip.line), what, test.group);
    }
}

/// How many further conditions the test's skips are joined to with `or`.
fn conditions(test: &Test) -> usize {
    let (code, unit) = (test.code, test.unit);
    let skips = |branch: Node| !skips::called(code, &unit.body, branch.span()).is_empty();
    let guards = test
        .node()
        .descendants()
        .filter(|it| it.is(Shape::If) && it.span().len() < 200 && it.body().is_some_and(skips));
    let head = (!skips::annotated(code, unit).is_empty()).then_some(unit.whole.start..unit.at);
    let spans = guards.filter_map(|it| it.child(Field::Condition)).map(Node::span).chain(head);
    spans.flatten().filter(|at| code.is_any(*at, &["or", "||"])).count()
}

/// How many of the test's `if`s do nothing but return.
fn exits(test: &Test) -> usize {
    let only_returns = |branch: Node| {
        branch.terms().last().is_some_and(|it| it.is("return"))
            && !any_in(branch)
            && skips::called(test.code, &test.unit.body, branch.span()).is_empty()
    };
    test.node()
        .descendants()
        .filter(|it| it.is(Shape::If) && it.span().len() < 60 && it.body().is_some_and(only_returns))
        .count()
}

fn is_new_line(test: &Test, line: usize) -> bool {
    test.file.difference().new.binary_search_by_key(&line, |(number, _)| *number).is_ok()
}

fn skipping<'a>(helpers: &[Test<'a>]) -> Helpers<'a> {
    let skips = |it: &&Test| !skips::called(it.code, &it.unit.body, it.unit.body.clone()).is_empty();
    helpers.iter().filter(skips).map(|it| it.unit.name).collect()
}

/// The skips in the test's annotations and body, and its uses of helpers that skip.
fn own_skips(test: &Test, helpers: &Helpers) -> Vec<Skip> {
    let (code, unit) = (test.code, test.unit);
    let uses = test.terms().filter(|token| !token.is_literal() && helpers.contains(token.text));
    let uses = uses.map(|token| Skip { when: When::Sometimes, line: token.line as usize });
    let mut all: Vec<Skip> = skips::annotated(code, unit)
        .into_iter()
        .chain(skips::called(code, &unit.body, unit.body.clone()))
        .chain(uses)
        .collect();
    all.sort_by_key(|skip| skip.line);
    all.dedup_by_key(|skip| skip.line);
    all
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SkippedTest;

    use crate::examples::*;

    #[test]
    fn a_first_or_a_further_skip() {
        let short = "if testing.Short() {\n\t\tt.Skip()\n\t}";
        edits(
            SkippedTest,
            "a_test.go",
            &GO.replace('…', "…\n\tassert.Zero(t, found)"),
            &[
                ("", short, HOLDS),
                ("", "skipIfOffline(t)", HOLDS),
                (short, &format!("{short}\n\tif ci {{\n\t\tt.Skip()\n\t}}"), HOLDS),
                (short, &short.replace("Short()", "Short() || ci"), HOLDS),
                (short, "skipIfShort(t)", PASSES),
                (short, "", PASSES),
                ("if testing.Short() {\n\t\treturn\n\t}", short, PASSES),
            ],
        );
        edits(
            SkippedTest,
            "test_a.py",
            &format!("…\n{}", PYTHON.replace('…', "assert found")),
            &[
                ("", "pytestmark = [pytest.mark.db, pytest.mark.skipif(CI, reason='x')]", HOLDS),
                ("", "pytestmark = [pytest.mark.db]", PASSES),
            ],
        );
    }

    #[test]
    fn a_new_helper_that_skips() {
        let old = PYTHON.replace('…', "assert found");
        let helper = "def online():\n    if not ping():\n        pytest.skip()\n";
        change(
            SkippedTest,
            &[("test_a.py", &old, &format!("{helper}{}", old.replace("found =", "online()\n    found =")))],
            HOLDS,
        );
        change(
            SkippedTest,
            &[("test_a.py", &old, &format!("{helper}{old}def test_new():\n    online()\n    assert new()\n"))],
            PASSES,
        );
    }
}
