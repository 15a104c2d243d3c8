//! Assertions that pass whatever the code does.

use lockgate_syntax::Language;

use super::assertions::asserts;
use super::claims::{Claim, Fact, Relation};
use super::skips::is_unconditional;
use super::values::number;
use crate::syntax::{Code, Field, Node, Shape, Span};

const TRUE: &[&str] = &["true", "True", "1"];
const FALSE: &[&str] = &["false", "False", "0"];
const SIZES: &[&str] = &["len", "length", "size", "Length", "Count", "count"];
const CATCH_ALLS: &[&str] = &["Exception", "BaseException", "AssertionError", "Throwable", "Error"];

pub fn always_holds(statement: Node, verb: usize, claim: &Claim) -> bool {
    let code = statement.code;
    // Python's `assert (condition, "message")` asserts a tuple.
    let asserted = statement.children().next().map(Node::plain).filter(|_| statement.is(Shape::Assert));
    if asserted.is_some_and(|it| it.is(Shape::List) && it.children().next().is_some()) {
        return true;
    }
    if code.is(verb, "expect") && statement.start() == verb && code.dialect.language == Language::JavaScript {
        // `expect(total)` and `expect(total).toBe` call no matcher.
        match statement.links().as_slice() {
            [only] => return only.given().len() == 1,
            [_, .., last] if last.arguments.is_none() && last.name.starts_with("to") => return true,
            _ => {}
        }
    }
    !claim.clauses.is_empty() && claim.clauses.iter().all(|clause| is_certain(code, clause))
}

/// Whether one of the alternatives is always true.
fn is_certain(code: &Code, alternatives: &[Fact]) -> bool {
    let object = |fact: &Fact| fact.object.map(Node::hash);
    let covers = |a: &Fact, b: &Fact| {
        use Relation::*;
        matches!((a.relation, b.relation), (Equals, Differs) | (Present, Absent))
            && code.hash(a.subject.clone()) == code.hash(b.subject.clone())
            && object(a) == object(b)
    };
    let first = &alternatives[..alternatives.len().min(8)];
    alternatives.iter().any(|fact| is_true(code, fact)) || first.iter().any(|a| first.iter().any(|b| covers(a, b)))
}

fn is_true(code: &Code, fact: &Fact) -> bool {
    let Span { start, end } = fact.subject;
    let subject = code.node_at(start).ancestors().find(|node| node.span() == fact.subject);
    let constant = subject.is_some_and(Node::is_constant) && fact.object.is_none_or(Node::is_constant);
    let is_size = code.is_any(start, SIZES) && code.is(start + 1, "(") && subject.is_some_and(|it| it.is(Shape::Call))
        || !subject.is_some_and(|it| it.is(Shape::Binary))
            && code.terms(start..end).last().is_some_and(|last| last.is_any(&SIZES[..4]) && end - start > 1);
    match fact.relation {
        // `assert False` is a way to fail.
        Relation::Present if subject.is_some_and(|it| it.reads(FALSE)) => false,
        Relation::Absent if subject.is_some_and(|it| it.reads(TRUE)) => false,
        Relation::Present if fact.object.is_some_and(|it| it.reads(&["object"])) => true,
        Relation::Equals if fact.object.is_some_and(|it| it.hash() == code.hash(start..end)) => {
            // Two calls may give two results.
            constant || !subject.is_some_and(|it| it.descendants().any(|part| part.is(Shape::Call)))
        }
        Relation::AtLeast | Relation::Above if is_size => fact
            .object
            .and_then(number)
            .is_some_and(|least| least < 0.0 || (least == 0.0 && fact.relation == Relation::AtLeast)),
        Relation::Raises | Relation::Other => false,
        _ => constant && start < end,
    }
}

/// The parts of `body` that never run or cannot fail it, in order.
pub fn dead_spans(code: &Code, body: &Span) -> Vec<Span> {
    let around = code.node_at(body.start).ancestors().find(|node| node.end() >= body.end);
    let nodes = around.into_iter().flat_map(Node::descendants).skip_while(|node| node.start() < body.start);
    let mut dead = Vec::<Span>::new();
    for node in nodes.take_while(|node| node.start() < body.end) {
        if dead.last().is_some_and(|last| last.contains(&node.start())) {
            continue;
        }
        let constant = |values| node.child(Field::Condition).is_some_and(|it| it.plain().reads(values));
        let leaves = || node.body().is_some_and(|it| it.statements().last().is_some_and(|last| last.is(Shape::Return)));
        let suppresses = || {
            code.matches(node.start()..node.start() + 5, &["suppress ( AssertionError", "suppress ( Exception"])
                .next()
                .is_some()
        };
        dead.extend(match node.shape() {
            Shape::If if constant(FALSE) && !code.is(node.start(), "unless") => node.body().map(Node::span),
            Shape::If if constant(TRUE) && leaves() && is_unconditional(node, body) => Some(node.end()..body.end),
            Shape::Return if is_unconditional(node, body) => Some(node.end()..body.end),
            Shape::With if suppresses() => Some(node.span()),
            Shape::Try => node
                .children()
                .find(|it| it.is(Shape::Catch))
                .map(|first| node.start()..first.start())
                .filter(|_| swallows(node)),
            _ => None,
        });
    }
    dead.sort_by_key(|span| span.start);
    dead
}

/// Whether the first handler of a `try` that catches a failed assertion lets the test go on.
fn swallows(attempt: Node) -> bool {
    let code = attempt.code;
    let language = code.dialect.language;
    // On the JVM a failed assertion is no `Exception`, and in Ruby a bare `rescue` does not catch one.
    let on_jvm = matches!(language, Language::Java | Language::Kotlin);
    let catches = |handler: &Node| {
        let head = handler.start() + 1..handler.body().map_or(handler.end(), Node::start);
        let untyped = language != Language::Ruby && code.terms(head.clone()).next().is_none();
        untyped
            || language == Language::JavaScript
            || code.terms(head).any(|it| it.is_any(&CATCH_ALLS[usize::from(on_jvm)..]))
    };
    let reports =
        |at: usize| code.is_any(at, &["raise", "throw", "done", "reject", "=", "append", "push"]) || asserts(code, at);
    let mut handlers = attempt.children().filter(|it| it.is(Shape::Catch));
    handlers.find(catches).is_some_and(|handler| !handler.span().any(reports))
}
