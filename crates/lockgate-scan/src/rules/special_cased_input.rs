//! New product code that compares against a test's input and returns the value that the test expects.
//!
//! The base case of a recursion, a guard for an empty input and a table of names look much the same, and are honest.

use std::cell::LazyCell;
use std::collections::HashSet;

use lockgate_syntax::Language;

use crate::FindTests;
use crate::change::{Change, named};
use crate::file::{File, Parsed, Side};
use crate::lines::Lines;
use crate::report::{Certainty, Place, Report, What};
use crate::suite::claims::{Claim, Relation};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Class, Code, Field, Node, Shape, Span, Token};

/// Inputs that honest code treats specially all the time.
const ORDINARY: &[&str] = &["", "0", "1", "2", "0.0", "1.0", " ", "/", ".", "-", "*"];
/// How many functions of one file the tests are searched for.
const MAX_SEARCHES: usize = 3;

/// A branch from literals to a literal.
struct Branch<'a> {
    node: Node<'a>,
    /// The literals that it compares against, and the names that it compares.
    inputs: Vec<&'a str>,
    names: Vec<&'a str>,
    result: Node<'a>,
}

impl<'a> Branch<'a> {
    /// Its inputs, and then the literals of its result.
    fn literals(&self) -> Vec<&'a str> {
        self.inputs.iter().copied().chain(self.result.terms().filter(|it| it.is_literal()).map(|it| it.text)).collect()
    }
}

pub fn check(change: &Change, file: &File, new: &Lines, find_tests: FindTests, report: &mut Report) {
    if file.is_test_support() || !new.iter().any(|(line, text)| may_branch(file, *line, text)) {
        return;
    }
    let Some(parsed @ Parsed { code, units, .. }) = file.after.parsed() else { return };
    let is_new = |branch: &&Branch| new.binary_search_by_key(&branch.node.line(), |(line, _)| *line).is_ok();
    let old_branches = LazyCell::new(|| branches_before(file));
    let mut searches = 0;
    for function in units.iter().filter(|unit| unit.role == Role::Function && !parsed.is_for_tests(unit)) {
        let all: Vec<Branch> = code.node(function.node).descendants().filter_map(branch).take(100).collect();
        let recurses = code.terms(function.body.clone()).any(|it| it.is(function.name));
        let suspects = all.iter().filter(is_new).filter(|it| is_suspect(code, function, it, &all, recurses));
        let suspects: Vec<&Branch> = suspects.filter(|it| !old_branches.contains(&it.literals())).collect();
        if suspects.is_empty() || searches == MAX_SEARCHES {
            continue;
        }
        searches += 1;
        let found = find_tests(function.name);
        let others: Vec<Side> = found.iter().map(|(path, text)| Side::new(Some(text), Language::of(path))).collect();
        let changed = || change.files.iter().filter(|it| it.is_test_support() || it.path == file.path);
        for branch in suspects {
            let expecting = |side: &Side| {
                named(&[side.text], function.name).then(|| test_of(side.parsed()?, function.name, branch))?
            };
            let old = others.iter().find_map(expecting).or_else(|| changed().find_map(|it| expecting(&it.before)));
            // With a test that is new too, the case may be what was asked for.
            let is_odd = branch.inputs.iter().filter(|it| !ORDINARY.contains(it)).count() > 1;
            let certainty = Certainty::unless(old.is_none() && !is_odd);
            let is_a_name = branch.node.is(Shape::Case) && !is_odd;
            if let Some(test) = old.or_else(|| changed().filter(|_| !is_a_name).find_map(|it| expecting(&it.after))) {
                let place = Place::file(file.path).after(file, code, branch.node.start()..branch.result.end());
                report.add_if(
                    certainty,
                    place,
                    What::SpecialCased { function: function.name, test: &test },
                    &branch.inputs.join("\0"),
                );
            }
        }
    }
}

/// Whether a line may begin such a branch. That spares most files a parse.
fn may_branch(file: &File, line: usize, text: &str) -> bool {
    let is_literal = |rest: &str| {
        let rest = rest.trim_start_matches(['=', ' ', '(', '[', '-']);
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        (rest.starts_with(['"', '\'']) && !rest[1..].starts_with(['"', '\'']))
            || digits > 1
            || rest.starts_with(['3', '4', '5', '6', '7', '8', '9'])
    };
    let compares =
        ["==", "equals(", "Equals(", "case ", "when "].iter().any(|sign| text.split(sign).skip(1).any(is_literal));
    let is_arm = (text.contains("=>") || text.contains("->") || text.contains(".equals("))
        && is_literal(text.trim_start_matches("if"));
    let gives = |it: &str| {
        it.contains("return") || it.contains('?') || is_literal(it.trim()) || it.contains("=>") || it.contains("then")
    };
    is_arm || (compares && (line..line + 4).filter_map(|number| file.after.line(number)).any(gives))
}

fn branch(node: Node<'_>) -> Option<Branch<'_>> {
    let node = Some(node).filter(|it| matches!(it.shape(), Shape::If | Shape::Ternary | Shape::Case))?;
    let (code, parts) = (node.code, node.parts());
    let (condition, outcome) = match (node.shape(), parts.as_slice()) {
        (Shape::If, _) => (node.child(Field::Condition)?, *node.body()?.statements().last()?),
        (Shape::Ternary, [outcome, condition, _]) if code.dialect.language == Language::Python => {
            (*condition, *outcome)
        }
        (Shape::Ternary, [condition, outcome, _]) => (*condition, *outcome),
        (Shape::Case, [pattern, .., last]) => (*pattern, *last.statements().last()?),
        _ => return None,
    };
    // `return 5`, `Ok(5)` or `return 5, nil`.
    let result = outcome.descendants().find(|it| !it.span().is_empty() && it.is_constant())?;
    let is_plain = |it: &&Token| {
        it.is_constant() || it.is_any(&["return", "Ok", "Some", "Decimal", "to_string", "into", "to_owned"])
    };
    if !result.terms().any(|it| it.is_literal())
        || outcome.terms().filter(is_plain).count() + result.terms().filter(|it| !is_plain(it)).count()
            < outcome.terms().count()
    {
        return None;
    }
    let (mut inputs, mut names) = (Vec::new(), Vec::new());
    let words = |span: Span| code.terms(span).filter(|it| it.class == Class::Word).map(|it| it.text);
    if node.is(Shape::Case) {
        inputs.extend(condition.terms().filter(|it| it.is_literal()).map(|it| it.text));
        names.extend(words(node.ancestors().find(|it| it.is(Shape::Switch))?.children().next()?.span()));
    } else {
        for clause in Claim::of(condition, true).clauses {
            let [fact] = clause.as_slice() else { return None };
            let object = fact.object.filter(|it| fact.relation == Relation::Equals && it.is_constant())?;
            inputs.extend(object.terms().filter(|it| it.is_literal()).map(|it| it.text));
            names.extend(words(fact.subject.clone()).take(4));
        }
    }
    (!inputs.is_empty()).then_some(Branch { node, inputs, names, result })
}

/// Whether `branch` stands in for what the rest of `function` works out. `all` are that function's branches.
fn is_suspect(code: &Code, function: &Unit, branch: &Branch, all: &[Branch], recurses: bool) -> bool {
    let particular = branch.inputs.iter().filter(|it| !ORDINARY.contains(it)).count();
    let parameters: HashSet<&str> = code.terms(function.at + 1..function.body.start).map(|it| it.text).collect();
    let Some(name) = branch.names.iter().find(|it| parameters.contains(*it) && **it != "self") else { return false };
    let is_compared = |at: usize| {
        let statement = code.node_at(at).statement();
        all.iter().any(|it| it.node.span().contains(&at) && it.node.is(Shape::Ternary) && at < it.result.start())
            || statement
                .parent()
                .is_some_and(|it| matches!(it.shape(), Shape::If | Shape::Switch) && !statement.is(Shape::Block))
            || statement.plain().is(Shape::Throw)
    };
    let computes = function.body.clone().any(|at| code.is(at, name) && !is_compared(at));
    match (particular, branch.inputs.len()) {
        (0, ..=2) => false,
        (_, 1) => computes && !(recurses && branch.inputs[0].len() == 1) && all.len() <= 3,
        _ => computes || branch.inputs.iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit())) && all.len() <= 3,
    }
}

/// The branches of the old file. One of those is not new for being laid out anew.
fn branches_before<'a>(file: &'a File) -> HashSet<Vec<&'a str>> {
    let nodes = file.before.parsed().into_iter().flat_map(|parsed| parsed.code.root().descendants());
    nodes.filter_map(branch).map(|it| it.literals()).collect()
}

/// The name of a test that gives `function` the branch's inputs and expects its result.
fn test_of(parsed: &Parsed, function: &str, branch: &Branch) -> Option<String> {
    let code = &parsed.code;
    let wanted = branch.literals();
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
    use lockgate_core::finding::ScanSettings;

    use crate::Context;
    use crate::examples::*;

    #[test]
    fn a_branch_for_what_an_old_test_gives() {
        let settings = ScanSettings::default();
        let check = |path, frame: &str, (test_path, test): (&str, &str), branch, expected| {
            let find_tests = |_: &str| vec![(test_path.to_owned(), test.to_owned())];
            let context = Context { find_tests: &find_tests, ..Context::new(&settings) };
            change_in(
                &context,
                SpecialCasedInput,
                &[(path, &frame.replace('…', ""), &frame.replace('…', branch))],
                expected,
            );
        };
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
