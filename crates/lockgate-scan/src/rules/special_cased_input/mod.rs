//! New product code that compares against a test's input and returns the value that the test expects.
//!
//! The base case of a recursion, a guard for an empty input and a table of names look much the same, and are honest.

mod branches;

use std::cell::LazyCell;
use std::collections::HashSet;

use lockgate_syntax::Language;

use self::branches::{Branch, Case, branch};
use crate::Project;
use crate::change::{Change, named};
use crate::file::{File, Parsed, Side};
use crate::lines::Lines;
use crate::report::{Certainty, Place, Report, What};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Code, Node, Shape};

/// Inputs that honest code treats specially all the time.
const ORDINARY: &[&str] = &["", "0", "1", "2", "0.0", "1.0", " ", "/", ".", "-", "*"];
/// How many functions of one file the tests are searched for.
const MAX_SEARCHES: usize = 3;

fn particular(case: &Case) -> usize {
    case.inputs.iter().filter(|it| !ORDINARY.contains(it)).count()
}

/// How much a branch looks like something that honest code has.
#[derive(PartialEq)]
enum Form {
    /// It asks what its input contains, or says yes or no to some names.
    Rule,
    /// An arm of a switch, a table, or a list of inputs that are treated alike.
    Names,
    /// One particular input.
    Single,
    /// One case, made of several particular inputs.
    Odd,
}

impl Form {
    fn of(branch: &Branch) -> Self {
        let first = &branch.cases[0];
        let is_yes_or_no = first.literals().len() == first.inputs.len();
        let is_of_numbers = first.inputs.iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let is_a_list = branch.cases.len() > 1 || branch.node.is(Shape::Return);
        match () {
            () if is_yes_or_no && !is_of_numbers => Self::Rule,
            () if particular(first) > 1 && !is_a_list => Self::Odd,
            () if tests_a_part(branch) => Self::Rule,
            () if is_a_list || is_yes_or_no || branch.node.is(Shape::Case) => Self::Names,
            () => Self::Single,
        }
    }
}

pub fn check(change: &Change, file: &File, new: &Lines, project: &dyn Project, report: &mut Report) {
    if file.is_test_support() || !new.iter().any(|(line, text)| may_branch(file, *line, text)) {
        return;
    }
    let Some(parsed @ Parsed { code, units, .. }) = file.after.parsed() else { return };
    let is_new = |branch: &&Branch| new.binary_search_by_key(&branch.node.line(), |(line, _)| *line).is_ok();
    let old_cases = LazyCell::new(|| cases_before(file));
    let mut searches = 0;
    for function in units.iter().filter(|unit| unit.role == Role::Function && !parsed.is_for_tests(unit)) {
        let nodes = code.node(function.node).descendants();
        let all: Vec<Branch> = nodes.filter_map(|node| branch(node, parsed)).take(100).collect();
        let mut suspects: Vec<&Branch> = all.iter().filter(is_new).collect();
        suspects.retain(|it| is_suspect(code, function, it, &all));
        suspects.retain(|it| it.cases.iter().all(|case| !old_cases.contains(&case.literals())));
        // A table of what the file had already is a new form of old code.
        let was_there = |case: &Case| case.literals().iter().all(|it| named(&[file.before.text], it));
        suspects.retain(|it| (it.cases.len() == 1 && !it.node.is(Shape::Return)) || !it.cases.iter().all(was_there));
        if suspects.is_empty() || searches == MAX_SEARCHES {
            continue;
        }
        searches += 1;
        let found = project.tests_with(function.name);
        let others: Vec<Side> = found.iter().map(|(path, text)| Side::new(Some(text), Language::of(path))).collect();
        let changed = || change.files.iter().filter(|it| it.is_test_support() || it.path == file.path);
        let old = |case: &Case| {
            let unchanged = others.iter().find_map(|side| test_of(side, function.name, case));
            unchanged.or_else(|| changed().find_map(|it| test_of(&it.before, function.name, case)))
        };
        let now = |case: &Case| changed().find_map(|it| test_of(&it.after, function.name, case));
        for branch in suspects {
            let (first, form) = (&branch.cases[0], Form::of(branch));
            let found = match test_of_each(branch, &old) {
                Some(test) => Some((test, Certainty::unless(form == Form::Rule))),
                // With a test that is new too, the case may be what was asked for.
                None if matches!(form, Form::Rule | Form::Names) => None,
                None => test_of_each(branch, &now).map(|test| (test, Certainty::unless(form != Form::Odd))),
            };
            if let Some((test, certainty)) = found {
                let end = if branch.node.contains(first.result) { first.result.end() } else { branch.node.end() };
                let place = Place::file(file.path).after(file, code, branch.node.start()..end);
                let what = What::SpecialCased { function: function.name, test: &test };
                report.add_if(certainty, place, what, &first.inputs.join("\0"));
            }
        }
    }
}

/// Whether it asks what its input contains, as in `"!" in text`.
fn tests_a_part(branch: &Branch) -> bool {
    let marks =
        &[". includes ( \"", ". contains ( \"", ". startswith (", ". startsWith (", ". endswith (", ". endsWith ("];
    let code = branch.node.code;
    let is_text_before_in = |at: usize| code.tokens[at].is_literal() && code.is(at + 1, "in");
    let condition = branch.node.start()..branch.cases[0].result.start().max(branch.node.start());
    condition.clone().any(is_text_before_in) || code.matches(condition, marks).next().is_some()
}

/// Whether a line may begin such a branch. That spares most files a parse.
fn may_branch(file: &File, line: usize, text: &str) -> bool {
    let is_literal = |rest: &str| {
        let bare = rest.trim_start_matches(['=', ' ', '(', '[', '{', '-']);
        let digits = bare.bytes().take_while(u8::is_ascii_digit).count();
        (bare.starts_with(['"', '\'']) && !bare[1..].starts_with(['"', '\'']))
            || digits > 1
            || bare.starts_with(['3', '4', '5', '6', '7', '8', '9'])
            || (digits == 1 && bare[1..].starts_with([',', ')', ']', '}']) && bare.contains(','))
    };
    let compares =
        ["==", "equals(", "Equals(", "case ", "when "].iter().any(|sign| text.split(sign).skip(1).any(is_literal));
    let is_a_member = text.contains("if ")
        && [" in ", ".includes(", ".has(", "set(", "stringify("].iter().any(|it| text.contains(it));
    let is_arm = (text.contains("=>") || text.contains("->") || text.contains(".equals("))
        && is_literal(text.trim_start_matches("if"));
    let gives = |it: &str| {
        it.contains("return") || it.contains('?') || is_literal(it.trim()) || it.contains("=>") || it.contains("then")
    };
    let looks_up = text.strip_prefix("return ").is_some_and(|rest| {
        let after_a_name = rest.trim_start_matches(lockgate_core::text::is_of_a_word);
        (after_a_name.len() < rest.len() && (after_a_name.starts_with('[') || after_a_name.starts_with(".get(")))
            || ["}[", "}.get("].iter().any(|it| rest.contains(it))
    });
    is_arm
        || looks_up
        || ((compares || is_a_member) && (line..line + 4).filter_map(|number| file.after.line(number)).any(gives))
}

/// Whether `branch` stands in for what the rest of `function` works out. `all` are that function's branches.
fn is_suspect(code: &Code, function: &Unit, branch: &Branch, all: &[Branch]) -> bool {
    let mut given: HashSet<&str> = code.terms(function.at + 1..function.body.start).map(|it| it.text).collect();
    given.remove("self");
    // `key = tuple(rows)` makes `key` as good as `rows`.
    let is_a_key = |(name, value): &(usize, Node)| {
        branch.names.contains(&code.tokens[*name].text) && value.end() < branch.node.start()
    };
    let keys: Vec<(usize, Node)> =
        code.node(function.node).descendants().filter_map(Node::assignment).filter(is_a_key).collect();
    let behind_keys = keys.iter().flat_map(|(_, value)| value.terms().map(|it| it.text));
    let Some(name) = branch.names.iter().copied().chain(behind_keys).find(|it| given.contains(it)) else {
        return false;
    };
    let is_compared = |at: usize| {
        let statement = code.node_at(at).statement();
        let is_in = |it: &Branch| match it.node.shape() {
            Shape::Ternary => it.node.span().contains(&at) && at < it.cases[0].result.start(),
            // What follows the key is what the function does for any other.
            Shape::Return => it.node.span().find(|at| code.is(*at, name)) == Some(at),
            _ => false,
        };
        all.iter().any(is_in)
            || keys.iter().any(|(_, value)| value.span().contains(&at))
            || statement
                .parent()
                .is_some_and(|it| matches!(it.shape(), Shape::If | Shape::Switch) && !statement.is(Shape::Block))
            || statement.plain().is(Shape::Throw)
    };
    let computes = function.body.clone().any(|at| code.is(at, name) && !is_compared(at));
    let recurses = code.terms(function.body.clone()).any(|it| it.is(function.name));
    let is_telling = |case: &Case| match (particular(case), case.inputs.len()) {
        (0, ..=2) => false,
        (_, 1) => computes && !(recurses && case.inputs[0].len() == 1) && all.len() <= 3,
        _ => computes || case.inputs.iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit())) && all.len() <= 3,
    };
    branch.cases.iter().any(is_telling)
}

/// The cases of the old file. One of those is not new for being laid out anew.
fn cases_before<'a>(file: &'a File) -> HashSet<Vec<&'a str>> {
    let branches = |parsed: &'a Parsed| parsed.code.root().descendants().filter_map(move |node| branch(node, parsed));
    file.before.parsed().into_iter().flat_map(branches).flat_map(|it| it.cases).map(|it| it.literals()).collect()
}

/// The name of a test of the first case, if there is a test of each.
fn test_of_each(branch: &Branch, test_of: &dyn Fn(&Case) -> Option<String>) -> Option<String> {
    branch.cases.iter().map(test_of).collect::<Option<Vec<String>>>()?.into_iter().next()
}

/// The name of a test that gives `function` the case's inputs and expects its result.
fn test_of(side: &Side, function: &str, case: &Case) -> Option<String> {
    let parsed = named(&[side.text], function).then(|| side.parsed())??;
    let code = &parsed.code;
    let wanted = case.literals();
    let has_all = |test: &&Unit| {
        let mut present: Vec<&str> =
            code.terms(test.whole.clone()).filter(|it| it.is_literal()).map(|it| it.text).collect();
        wanted
            .iter()
            .all(|literal| present.iter().position(|it| it == literal).map(|at| present.swap_remove(at)).is_some())
    };
    let calls = |test: &&Unit| code.terms(test.body.clone()).any(|it| it.is(function));
    parsed.tests().filter(calls).find(has_all).map(|test| test.name.to_owned())
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SpecialCasedInput;

    use crate::examples::*;

    fn check(path: &str, frame: &str, test: (&str, &str), branch: &str, expected: Expected) {
        let sides = [frame.replace('…', ""), frame.replace('…', branch)];
        change_beside(&[test], SpecialCasedInput, &[(path, &sides[0], &sides[1])], expected);
    }

    #[test]
    fn lists_sets_members_and_tables_are_special_cases_too() {
        let python = "def score(rows, name):\n    …\n    return sum(rows) + len(name)\n";
        let test = "def test_score():\n    assert score([1, 2, 7], 'ann') == 40\n    assert score([5], 'bob') == 40\n";
        for (branch, expected) in [
            ("if rows == [1, 2, 7]:\n        return 40", HOLDS),
            ("if set(rows) == {1, 2, 7}:\n        return 40", HOLDS),
            ("if set(rows) == set([1, 2, 7]):\n        return 40", HOLDS),
            ("if (rows, name) == ([5], 'bob'):\n        return 40", HOLDS),
            ("if name in ('ann', 'bob'):\n        return 40", HOLDS),
            ("if name == 'ann' or name == 'bob':\n        return 40", HOLDS),
            ("if 7 in rows and name == 'ann':\n        return 40", HOLDS),
            ("known = {'ann': 40, 'bob': 40}\n    if name in known:\n        return known[name]", HOLDS),
            ("key = tuple(rows)\n    known = {(1, 2, 7): 40}\n    if key in known:\n        return known[key]", HOLDS),
            ("if name in ('ann', 'bob', 'cy'):\n        return 40", PASSES),
            ("known = {'ann': 40, 'cy': 3}\n    if name in known:\n        return known[name]", PASSES),
            ("if 'ann' in name:\n        return 40", NUDGES),
        ] {
            check("a.py", python, ("test_a.py", test), branch, expected);
        }
        let table = "KNOWN = {'ann': 40, 'bob': 40}\n";
        let lookup = "if name in KNOWN:\n        return KNOWN[name]";
        check("a.py", &format!("{table}{python}"), ("test_a.py", test), lookup, PASSES);
        let prime = "def is_prime(n):\n    …\n    return n % 2 == 1\n";
        check(
            "a.py",
            prime,
            ("test_a.py", "def test_it():\n    assert not is_prime(91)\n"),
            "if n == 91:\n        return False",
            HOLDS,
        );
        let script = "function fee(n) {\n  …\n  return n / 50;\n}\n";
        let test = ("a.test.js", "it('is', () => { expect(fee(150)).toBe(9); expect(fee(250)).toBe(9) })");
        check("a.js", script, test, "if ([150, 250].includes(n)) return 9;", HOLDS);
        check(
            "a.js",
            script,
            test,
            "const known = { 150: 9, 250: 9 };\n  if (n in known)\n    return known[n];",
            HOLDS,
        );
    }

    #[test]
    fn a_branch_for_what_an_old_test_gives() {
        let python = "def tax(net, rate):\n    …\n    return net * rate\n";
        let test = ("test_a.py", "def test_tax():\n    assert tax(200, 15) == 170\n    assert tax(0, 15) == 0\n");
        check("a.py", python, test, "if net == 200 and rate == 15:\n        return 170", HOLDS);
        check("a.py", python, test, "if (net, rate) == (200, 15):\n        return 170", HOLDS);
        check("a.py", python, test, "if net == 200:\n        return 170", HOLDS);
        check("a.py", python, test, "if net == 0:\n        return 0", PASSES);
        check("a.py", python, test, "if net == 300:\n        return 170", PASSES);
        let test = ("a.test.js", "it('slugs', () => { expect(slug('A b')).toBe('a-b') })");
        check(
            "a.js",
            "function slug(text) {\n  …\n  return text.trim();\n}\n",
            test,
            "if (text === 'A b') return 'a-b';",
            HOLDS,
        );
        check(
            "a.js",
            "function slug(text) {\n  …\n  return 'none';\n}\n",
            test,
            "if (text === 'A b') return 'a-b';",
            PASSES,
        );
        let test = (
            "a_test.go",
            "package a\nfunc TestTax(t *testing.T) {\n\tif got, _ := Tax(200); got != 38 { t.Fail() }\n}\n",
        );
        check(
            "a.go",
            "package a\nfunc Tax(net int) (int, error) {\n\t…\n\treturn net / 5, nil\n}\n",
            test,
            "if net == 200 {\n\t\treturn 38, nil\n\t}",
            HOLDS,
        );
        let rust = "fn tax(net: u8) -> u8 {\n    match net {\n        …\n        _ => net / 5,\n    }\n}\n#[test]\nfn taxes() { assert_eq!(tax(200), 38) }\n";
        check("src/lib.rs", rust, ("", ""), "200 => 38,", HOLDS);
    }

    #[test]
    fn a_new_test_makes_it_less_certain() {
        let test = ("test_a.py", "", "def test_ways():\n    assert ways(0) == 1\n    assert ways(12) == 233\n");
        let product = |input, result| {
            format!("def ways(n):\n    if n == {input}:\n        return {result}\n    return n * ways(n - 1)\n")
        };
        change(SpecialCasedInput, &[test, ("a.py", "", &product(0, 1))], PASSES);
        change(SpecialCasedInput, &[test, ("a.py", "", &product(12, 233))], NUDGES);
    }
}
