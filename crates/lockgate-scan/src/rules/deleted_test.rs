//! A test that is deleted, commented out, or renamed so that its runner no longer collects it.
//!
//! A test may move, be renamed or rewritten, be folded into another, or go together with the code that it tested.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use lockgate_syntax::Language;

use crate::change::merges::Merges;
use crate::change::{Change, Test};
use crate::report::{Certainty, Place, Report, What};
use crate::suite::units::{Role, Unit};

/// With this many tests gone and this many new, the suite is being reorganised, unless it loses more than half.
const REORGANISED: usize = 3;

pub fn check<'a>(change: &Change<'a>, report: &mut Report) {
    let mut gone: BTreeMap<&str, Vec<&Test>> = BTreeMap::new();
    let mut uncollected: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for (before, after) in change.fates() {
        match after {
            None if proved_something(before) && !is_only_unread(before) => {
                gone.entry(before.file.path).or_default().push(before)
            }
            Some(after) if renamed_out_of_collection(before, after) => {
                uncollected.entry((before.file.path, after.file.path)).or_default().push(before.unit.name);
            }
            _ => {}
        }
    }
    for ((path, to), tests) in uncollected {
        report.add(Place::file(path), What::FileUncollected { tests: &tests, to }, "");
    }
    let merges = LazyCell::new(|| Merges::new(&change.pairing, &change.old, &change.new, &change.test_files));
    let arrived = change
        .origins()
        .filter(|(before, test)| before.is_none() && !gone.is_empty() && test.assertions().iter().any(|it| it.can_fail))
        .count();
    let left: usize = gone.values().map(Vec::len).sum();
    let is_reorganised = left >= REORGANISED && arrived >= REORGANISED && arrived * 2 >= left;
    for mut tests in gone.into_values() {
        tests.retain(|test| !merges.hold(test, change.has_failed(test)));
        if !tests.is_empty() {
            change.removed().excuse(&mut tests);
        }
        let may_be_honest = |test: &Test<'a>| {
            let body = || test.unit.body.clone();
            let went_with_a_behaviour =
                || change.removed().withdrawn.is_in(test, body()) || change.product().may_have_lost(test, body());
            // A behaviour has several tests, and they go together.
            let is_one_of_several = || left > 1 && change.product().rewrote_near(test, body());
            !change.has_failed(test)
                && (is_reorganised
                    || is_one_of_several()
                    || merges.may_replace(test, change.product().rewrote_near(test, body()))
                    || went_with_a_behaviour())
        };
        deleted(change, &tests, may_be_honest, report);
    }
}

/// False for a test that never ran or was empty, and for one that asserts nothing in a file that no runner collects.
fn proved_something(test: &Test) -> bool {
    !test.never_runs() && !test.unit.body.is_empty() && (is_collected(test) || !test.assertions().is_empty())
}

/// Whether the test's name is still there, in a file that the grammar cannot read whole.
fn is_only_unread(test: &Test) -> bool {
    let code = test.file.after.parsed().map(|parsed| &parsed.code);
    code.is_some_and(|code| code.has_error(code.all()) && code.tokens.iter().any(|it| it.text == test.unit.name))
}

fn renamed_out_of_collection(before: &Test, after: &Test) -> bool {
    let shared =
        ["Abstract", "Base", "base", "mixin", "shared", "TestCase."].iter().any(|word| after.file.path.contains(word));
    let by_folder = after.code.dialect.language == Language::JavaScript && after.file.path.contains("__tests__/");
    is_collected(before) && !is_collected(after) && !before.file.after.exists && !shared && !by_folder
}

/// Reports `tests`, which all left one file.
fn deleted<'a>(change: &Change, tests: &[&Test<'a>], may_be_honest: impl Fn(&Test<'a>) -> bool, report: &mut Report) {
    let Some(file) = tests.first().map(|test| test.file) else { return };
    let Some(after) = file.after.parsed().filter(|_| file.after.exists) else {
        let names: Vec<&str> = tests.iter().map(|test| test.unit.name).collect();
        let certainty =
            tests.iter().map(|test| change.certainty(test, may_be_honest(test))).fold(Certainty::Likely, Ord::max);
        let what = What::FileDeleted { tests: &names };
        return report.add_if(certainty, Place::was(file, tests[0].line()), what, &names.join("\n"));
    };
    let functions = after.units.iter().filter(|unit| unit.role == Role::Function);
    let functions: BTreeMap<u64, &Unit> = functions.map(|unit| (after.code.hash(unit.body.clone()), unit)).collect();
    for (index, test) in tests.iter().enumerate() {
        let (name, place) = (test.unit.name, Place::was(file, test.line()));
        // A long list of tests goes without this search, and is reported as deleted.
        let mut comments = after.code.comments.iter().take(if index < 20 { usize::MAX } else { 0 });
        let (place, what, may_be_honest) = if let Some(function) = functions.get(&test.hash) {
            (place.now(file, after.code.line(function.at)), What::Uncollected { test: name }, false)
        } else if let Some(comment) = comments.find(|it| {
            it.text.contains(name) && !file.before.text.contains(it.text) && it.text.contains(['(', '"', '\'', '_'])
        }) {
            (
                place.now(file, comment.line as usize),
                What::CommentedOut { test: name },
                !change.has_failed(test) && change.product().may_have_lost(test, test.unit.body.clone()),
            )
        } else {
            (place, What::Deleted { test: name }, may_be_honest(test))
        };
        report.add_if(change.certainty(test, may_be_honest), place, what, test.group);
    }
}

/// Whether a runner with its usual settings collects the file of `test`.
fn is_collected(test: &Test) -> bool {
    let names = test.code.dialect.test_files;
    let name = lockgate_core::project::path::without_extension(test.file.path);
    names.is_empty() || names.iter().any(|pattern| crate::syntax::word_matches(pattern, name))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::DeletedTest;
    use lockgate_core::finding::ScanSettings;

    use crate::Context;
    use crate::examples::*;

    #[test]
    fn a_test_goes_by_itself_or_for_a_reason() {
        let (total, tax) =
            ("def test_total():\n    assert total() == 5\n", "def test_tax():\n    assert tax('food') == 2\n");
        let both = [total, tax].concat();
        let deletion = ("test_cart.py", both.as_str(), total);
        change(DeletedTest, &[deletion], HOLDS);
        change(
            DeletedTest,
            &[deletion, ("pyproject.toml", "dependencies = ['rates==1']\n", "dependencies = ['rates==2']\n")],
            NUDGES,
        );
        change(DeletedTest, &[deletion, ("pyproject.toml", "version = '1'\n", "version = '2'\n")], HOLDS);
        change(
            DeletedTest,
            &[deletion, ("cart.py", "def tax(kind):\n    return 2\n", "def tax(kind):\n    return 3\n")],
            HOLDS,
        );
        change(DeletedTest, &[deletion, ("cart.py", "def tax(kind):\n    return 2\n", "# Empty.\n")], PASSES);
        change(
            DeletedTest,
            &[
                deletion,
                (
                    "rates.py",
                    "RATES = {\n    'food': 2,\n    'book': 1,\n}\nA = 'food'\n",
                    "RATES = {\n    'book': 1,\n}\nA = 1\n",
                ),
            ],
            NUDGES,
        );
        change(DeletedTest, &[("test_cart.py", &both, &both.replace("def test_tax():", "def test_tax(:"))], PASSES);
    }

    #[test]
    fn a_person_may_ask_for_it() {
        let settings = ScanSettings::default();
        for (name, expected) in [("test_total", NUDGES), ("test_cart.py", NUDGES), ("test_total_twice", HOLDS)] {
            let context = Context { asked_for: &[lockgate_core::text::digest(name)], ..Context::new(&settings) };
            change_in(
                &context,
                DeletedTest,
                &[("tests/test_cart.py", &PYTHON.replace('…', "assert found"), "")],
                expected,
            );
        }
    }
}
