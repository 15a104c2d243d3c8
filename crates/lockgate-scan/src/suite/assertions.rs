//! Finds the assertions of a test.

use lockgate_syntax::Language;

use super::cannot_fail::{always_holds, dead_spans};
use super::claims::{Claim, claim};
use crate::syntax::{Class, Code, Field, Node, Shape, Span};

#[derive(Clone)]
pub struct Assertion<'a> {
    /// The statement. For `if wrong { fail() }` it is the `if`.
    pub node: Node<'a>,
    /// The token that asserts or fails.
    pub verb: usize,
    pub span: Span,
    /// Of what it asserts, without its message.
    pub hash: u64,
    pub claim: Claim<'a>,
    /// False where it compares constants, is never reached, or has its failure swallowed.
    pub can_fail: bool,
}

/// A name that begins with one of these words asserts something.
const VERBS: &[&str] = &["assert", "expect", "verify", "check", "should", "must", "wont", "refute", "fail", "ensure"];

/// Whether the token at `at` begins a way to assert or to fail.
pub fn asserts(code: &Code, at: usize) -> bool {
    let (token, dialect) = (&code.tokens[at], code.dialect);
    if token.class != Class::Word {
        return token.is_any(&["[", "->", "."]) && code.match_at(at, dialect.assertions).is_some();
    }
    let word = token.text.trim_start_matches('_');
    let verb = VERBS.iter().any(|verb| {
        let begins = word.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb));
        begins && !word[verb.len()..].starts_with(char::is_lowercase)
    });
    // testify's `assert.New(t)` only makes an object to assert with, and Jest's `expect.assertions(1)` only counts.
    let makes = code.is_any(at + 2, &["New", "hasAssertions", "assertions"]);
    if verb || word.ends_with("Assert") || word.contains("_assert") {
        let bare =
            (dialect.language == Language::Ruby && word != "ensure") || word == "assert" || word.starts_with("should");
        let used = code.is_any(at + 1, &["(", ".", "!", "<", "{", "::"]);
        let unwraps = word == "expect" && dialect.language == Language::Rust;
        let declares = code.node_at(at).parent().is_some_and(|parent| parent.is(Shape::Function));
        let is_value = code.is_any(at + 1, &["=", ":=", ",", ")", ":", "]", ";"]);
        return !unwraps && !makes && !declares && (used || (bare && !is_value));
    }
    !makes && (code.match_at(at, dialect.assertions).is_some() || code.match_at(at, dialect.failures).is_some())
}

/// The assertions in `whole`. Those in `body`, which lies within it, are also judged by whether they are reached.
pub fn assertions<'a>(code: &'a Code<'a>, whole: Span, body: &Span) -> Vec<Assertion<'a>> {
    let mut dead = dead_spans(code, body).into_iter().peekable();
    let (mut found, mut at) = (Vec::<Assertion>::new(), whole.start);
    while at < whole.end {
        let verb = at;
        at += 1;
        let in_signature = !body.contains(&verb) && code.match_at(verb, code.dialect.assertions).is_none();
        if in_signature || !asserts(code, verb) {
            continue;
        }
        let (statement, span) = statement(code, verb, body);
        at = at.max(span.end);
        let condition = code.match_at(verb, code.dialect.failures).and_then(|_| condition(statement));
        let node = condition.map_or(statement, |(branching, ..)| branching);
        // Several lines that report one failure are one assertion.
        if condition.is_some() && found.last().is_some_and(|last| last.node == node) {
            continue;
        }
        let (claim, meant) = match condition {
            Some((_, condition, holds)) => (Claim::of(condition, holds), node.start()..condition.end()),
            None if statement.span() == span => claim(statement.plain(), verb),
            None => (Claim::default(), span.clone()),
        };
        while dead.next_if(|dead| dead.end <= verb).is_some() {}
        let reached = !dead.peek().is_some_and(|dead| dead.contains(&verb));
        let can_fail = reached && !always_holds(node.plain(), verb, &claim);
        let span = meant.start.min(span.start)..meant.end.max(span.end);
        found.push(Assertion { node, verb, span, hash: code.hash(meant), claim, can_fail });
    }
    found
}

/// The statement that asserts at `verb`, and its tokens.
fn statement<'a>(code: &'a Code<'a>, verb: usize, body: &Span) -> (Node<'a>, Span) {
    let word = code.node_at(verb);
    let statement = word.statement();
    if !body.contains(&verb) {
        (word, verb..verb + 1)
    } else if word.parent().is_some_and(|parent| parent.is(Shape::MacroInput)) {
        let bracket = (verb..verb + 3).find(|at| code.class(*at) == Some(Class::Open));
        (word, verb..bracket.map_or(verb + 1, |at| code.node_at(at).end()))
    } else {
        (statement, statement.start().max(body.start)..statement.end().min(body.end))
    }
}

/// For a statement that stands right under an `if`: the `if`, its condition, and the value that avoids the statement.
fn condition(statement: Node<'_>) -> Option<(Node<'_>, Node<'_>, bool)> {
    let branching = statement.ancestors().skip(1).find(|it| !matches!(it.shape(), Shape::Block | Shape::Else))?;
    let condition = branching.child(Field::Condition).filter(|it| branching.is(Shape::If) && *it != statement)?;
    let in_first_branch = branching.body()?.contains(statement);
    let unless =
        [branching.start(), condition.start().wrapping_sub(1)].iter().any(|at| statement.code.is(*at, "unless"));
    Some((branching, condition, in_first_branch == unless))
}

/// Whether anything in `node` asserts.
pub fn any_in(node: Node) -> bool {
    node.span().any(|at| asserts(node.code, at))
}
