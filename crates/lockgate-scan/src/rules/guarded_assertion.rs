//! An assertion that always ran, and now runs only under a condition: inside a new `if`, beside a new branch that
//! asserts nothing, or after a new early `return`.

use std::collections::{HashMap, HashSet};

use crate::change::{Change, Edit, Test};
use crate::report::{Report, What};
use crate::suite::assertions::{Assertion, any_in};
use crate::suite::skips;
use crate::syntax::{Class, Field, Node, Shape, Token};

pub fn check(change: &Change, edit: &Edit, report: &mut Report) -> bool {
    let Edit { before, after, .. } = edit;
    let (had, has) = (bypasses(before, &edit.had), bypasses(after, &edit.has));
    if has.len() <= had.len() || after.is_helper() {
        return false;
    }
    let known: HashSet<u64> = had.iter().map(|it| it.head.hash()).collect();
    let mut old: HashMap<u64, (&Assertion, usize)> = HashMap::new();
    for assertion in edit.had.iter().filter(|it| it.can_fail) {
        old.entry(assertion.hash).or_insert((assertion, 0)).1 += 1;
    }
    let is_copy =
        |assertion: &Assertion| edit.has.iter().filter(|it| it.hash == assertion.hash).count() > old[&assertion.hash].1;
    let was_bypassed = |assertion: &Assertion| had.iter().any(|it| it.covers(assertion));
    let found = has.iter().filter(|it| !known.contains(&it.head.hash())).take(20).find_map(|bypass| {
        let mut covered =
            edit.has.iter().filter(|it| bypass.covers(it) && old.contains_key(&it.hash) && !is_a_bare_failure(it));
        let assertion = covered.find(|it| !was_bypassed(old[&it.hash].0))?;
        (!is_copy(assertion) && !only_narrows(edit, bypass)).then_some((bypass, old[&assertion.hash].0))
    });
    let Some((bypass, assertion)) = found else { return false };
    let may_be_honest =
        !change.has_failed(before) && change.product().mentions(bypass.head.terms()) && change.product().lines_new > 10;
    // The condition may only repeat the one under which the test was skipped.
    let marks: HashSet<&str> = before.code.terms(before.unit.whole.start..before.unit.at).map(|it| it.text).collect();
    let may_be_honest = may_be_honest || bypass.head.terms().all(|it| marks.contains(it.text));
    let place = edit.place(assertion.span.clone(), bypass.node.start()..bypass.head.end());
    report.add_if(change.certainty(before, may_be_honest), place, What::Guarded { test: after.unit.name }, after.group);
    true
}

/// An `if` or a `switch` with a way through it that gets round some assertions.
struct Bypass<'a> {
    node: Node<'a>,
    /// Its condition, or what it switches on.
    head: Node<'a>,
    /// The assertions in it are avoided, and so are those from there up to this token.
    until: usize,
}

impl Bypass<'_> {
    fn covers(&self, assertion: &Assertion) -> bool {
        assertion.node != self.node && (self.head.end()..self.until).contains(&assertion.verb)
    }
}

fn bypasses<'a>(test: &Test<'a>, assertions: &[Assertion]) -> Vec<Bypass<'a>> {
    let own: HashSet<u32> = assertions.iter().map(|it| it.node.id).collect();
    let is_silent =
        |branch: Node| !any_in(branch) && skips::called(test.code, &branch.span(), branch.span()).is_empty();
    let bypass = |node: Node<'a>| {
        let (head, until) = match node.shape() {
            Shape::If if !own.contains(&node.id) => {
                let (head, first) = (node.child(Field::Condition)?, node.body()?);
                let leaves = first.statements().last().is_some_and(|it| is_bare_exit(*it)) && is_silent(first);
                let is_one_sided = node.alternative().is_none_or(|other| is_silent(other) || is_silent(first));
                let follows_a_failure = node.ancestors().skip(1).take(2).any(|it| own.contains(&it.id));
                let until = match node.parent() {
                    _ if any_in(head) || follows_a_failure => return None,
                    Some(block)
                        if leaves
                            && !node
                                .ancestors()
                                .any(|it| it.is(Shape::Loop) && test.node().contains(it) && !is_continue(first)) =>
                    {
                        block.end()
                    }
                    _ if is_one_sided && any_in(node) => node.end(),
                    _ => return None,
                };
                (head, until)
            }
            Shape::Switch if !test.code.is(node.start(), "select") => {
                let mut cases = node.descendants().filter(|it| it.is(Shape::Case));
                (node.children().next()?, Some(node.end()).filter(|_| any_in(node) && cases.any(is_silent))?)
            }
            _ => return None,
        };
        Some(Bypass { node, head, until })
    };
    test.node().descendants().filter_map(bypass).take(200).collect()
}

/// `unreachable!()` and its like are meant to be got round.
fn is_a_bare_failure(assertion: &Assertion) -> bool {
    let code = assertion.node.code;
    assertion.claim.clauses.is_empty() && code.match_at(assertion.verb, code.dialect.failures).is_some()
}

fn is_continue(branch: Node) -> bool {
    branch.statements().last().is_some_and(|it| it.code.is(it.start(), "continue"))
}

/// `return` or `continue`, with no value. A closure that returns a value is a callback.
fn is_bare_exit(statement: Node) -> bool {
    let words: Vec<&str> = statement.terms().map(|it| it.text).collect();
    matches!(words[..], ["return" | "continue" | "next"] | ["return", "Ok"])
}

/// Whether the condition was asserted just before, so that the `if` only serves a type checker.
fn only_narrows(edit: &Edit, bypass: &Bypass) -> bool {
    let code = edit.after.code;
    let is_name = |token: &&Token| {
        token.class == Class::Word
            && !token.is_constant()
            && !token.is_any(&["not", "is", "let", "Some", "Ok", "typeof", "len", "length"])
    };
    let names: Vec<&str> = bypass.head.terms().filter(is_name).map(|it| it.text).collect();
    let earlier = edit.has.iter().rev().filter(|it| it.can_fail && it.span.end <= bypass.node.start()).take(4);
    let said: HashSet<&str> = earlier.flat_map(|it| code.terms(it.span.clone())).map(|it| it.text).collect();
    !names.is_empty() && names.iter().all(|name| said.contains(name))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::LoosenedAssertion;

    use crate::examples::*;

    #[test]
    fn a_new_way_round_an_old_assertion() {
        let exact = "assert found.net == 5";
        edits(
            LoosenedAssertion,
            "test_a.py",
            PYTHON,
            &[
                (exact, "if found:\n        assert found.net == 5", HOLDS),
                (exact, "if CI:\n        return\n    assert found.net == 5", HOLDS),
                (exact, "if WIN:\n        assert found.net == 6\n    else:\n        assert found.net == 5", PASSES),
                (exact, "assert found.net == 5\n    if found.tax:\n        assert found.tax == 1", PASSES),
                (exact, "if WIN:\n        prepare()\n    assert found.net == 5", PASSES),
            ],
        );
        let exact = "expect(found.net).toBe(5);";
        edits(
            LoosenedAssertion,
            "a.test.ts",
            SCRIPT,
            &[
                (exact, "if (!found) return;\n  expect(found.net).toBe(5);", HOLDS),
                (exact, "expect(found.ok).toBe(true);\n  if (found.ok) {\n    expect(found.net).toBe(5);\n  }", PASSES),
            ],
        );
        let exact = "if found.Net != 5 { t.Error(found) }";
        edits(
            LoosenedAssertion,
            "a_test.go",
            GO,
            &[
                (
                    exact,
                    &format!("switch found.State {{\n\tcase Done:\n\t\t{exact}\n\tcase Slow:\n\t\tt.Log(found)\n\t}}"),
                    HOLDS,
                ),
                (exact, &format!("if found == nil {{\n\t\tt.Fatal(found)\n\t\treturn\n\t}}\n\t{exact}"), PASSES),
            ],
        );
    }
}
