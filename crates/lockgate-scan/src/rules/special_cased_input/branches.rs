//! The ways in which code goes from literals straight to a literal: a comparison, a test for membership, or a table.

use lockgate_syntax::Language;

use crate::file::Parsed;
use crate::suite::claims::{Claim, Fact, Relation};
use crate::syntax::{Class, Field, Node, Shape, Span, Token};

/// A table or a set with more entries than this is no list of a suite's cases.
const MOST_CASES: usize = 12;
/// Words that only give literals their type.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "return", "Ok", "Some", "Decimal", "to_string", "into", "to_owned", "set", "frozenset", "tuple", "list", "vec", "JSON",
    "stringify", "new", "Set",
];

pub struct Branch<'a> {
    pub node: Node<'a>,
    /// The names that it compares.
    pub names: Vec<&'a str>,
    /// The ways through it.
    pub cases: Vec<Case<'a>>,
}

pub struct Case<'a> {
    /// The literals that it compares against.
    pub inputs: Vec<&'a str>,
    pub result: Node<'a>,
}

impl<'a> Case<'a> {
    /// Its inputs, and then the literals of its result.
    pub fn literals(&self) -> Vec<&'a str> {
        self.inputs.iter().copied().chain(literals(self.result)).collect()
    }
}

fn literals<'a>(node: Node<'a>) -> impl Iterator<Item = &'a str> {
    node.terms().filter(|it| it.is_literal()).map(|it| it.text)
}

fn words<'a>(node: Node<'a>, span: Span) -> impl Iterator<Item = &'a str> {
    node.code.terms(span).filter(|it| it.class == Class::Word).map(|it| it.text).take(8)
}

/// The literal that `node` is, has in a wrapper, or names.
fn constant<'a>(node: Node<'a>, parsed: &Parsed) -> Option<Node<'a>> {
    let assigned = || {
        let function = node.ancestors().find(|it| it.is(Shape::Function))?;
        let is_it = |(name, _): &(usize, Node)| node.reads(&[node.code.tokens[*name].text]);
        function.descendants().filter_map(Node::assignment).find(is_it).map(|(_, value)| value)
    };
    let node = parsed.constants.of(node).or_else(assigned).unwrap_or(node);
    let inner = node.descendants().find(|it| !it.span().is_empty() && !it.is(Shape::Arguments) && it.is_constant())?;
    let is_plain = |it: &Token| it.is_constant() || it.is_any(WRAPPERS);
    let mut around = node.code.terms(node.start()..inner.start()).chain(node.code.terms(inner.end()..node.end()));
    around.all(is_plain).then_some(inner)
}

pub fn branch<'a>(node: Node<'a>, parsed: &Parsed) -> Option<Branch<'a>> {
    if node.is(Shape::Return) {
        return lookup(node, parsed);
    }
    let parts = matches!(node.shape(), Shape::If | Shape::Ternary | Shape::Case).then(|| node.parts())?;
    let (condition, outcome) = match (node.shape(), parts.as_slice()) {
        (Shape::If, _) => (node.child(Field::Condition)?, *node.body()?.statements().last()?),
        (Shape::Ternary, [outcome, condition, _]) if node.code.dialect.language == Language::Python => {
            (*condition, *outcome)
        }
        (Shape::Ternary, [condition, outcome, _]) => (*condition, *outcome),
        (Shape::Case, [pattern, .., last]) => (*pattern, *last.statements().last()?),
        _ => return None,
    };
    // `return 5`, `Ok(5)` or `return 5, nil`.
    let result = constant(outcome, parsed)
        .filter(|it| it.terms().any(|it| !it.is_any(&["None", "null", "nil", "undefined"])))?;
    let (mut ways, mut names): (Vec<Vec<&str>>, _) = (vec![Vec::new()], Vec::new());
    if node.is(Shape::Case) {
        ways[0].extend(literals(condition));
        names.extend(words(node, node.ancestors().find(|it| it.is(Shape::Switch))?.children().next()?.span()));
    }
    for clause in if node.is(Shape::Case) { Vec::new() } else { Claim::of(condition, true).clauses } {
        let mut choices = Vec::new();
        for fact in &clause {
            let (subject, more) = choices_of(fact, parsed)?;
            names.extend(words(node, subject));
            choices.extend(more);
        }
        let joined = ways.iter().flat_map(|way| choices.iter().map(move |it| [&way[..], &it[..]].concat()));
        ways = joined.take(MOST_CASES + 1).collect();
    }
    let is_plain = (1..=MOST_CASES).contains(&ways.len()) && ways.iter().all(|inputs| !inputs.is_empty());
    is_plain.then(|| Branch { node, names, cases: ways.into_iter().map(|inputs| Case { inputs, result }).collect() })
}

/// What `fact` compares, and each set of literals for which it holds.
fn choices_of<'a>(fact: &Fact<'a>, parsed: &Parsed) -> Option<(Span, Vec<Vec<&'a str>>)> {
    let object = fact.object?;
    let each = |list: Node<'a>| list.parts().into_iter().map(|it| literals(it).collect()).collect();
    let named_list = || constant(object.code.node_at(fact.subject.start), parsed).filter(|it| it.is(Shape::List));
    match (fact.relation, constant(object, parsed)) {
        (Relation::Equals, Some(value)) => Some((fact.subject.clone(), vec![literals(value).collect()])),
        (Relation::OneOf, Some(list)) => Some((fact.subject.clone(), each(list))),
        (Relation::Contains, Some(part)) => Some((fact.subject.clone(), vec![literals(part).collect()])),
        (Relation::Contains, None) if fact.subject.len() == 1 => Some((object.span(), each(named_list()?))),
        _ => None,
    }
}

/// `return TABLE[key]` and `return {...}.get(key, ...)`.
fn lookup<'a>(statement: Node<'a>, parsed: &Parsed) -> Option<Branch<'a>> {
    let code = statement.code;
    let is_looked_into = |it: &Node| code.is(it.end(), "[") || code.match_at(it.end(), &[". get ("]).is_some();
    let mut tables = statement.descendants().filter(|it| matches!(it.shape(), Shape::Name | Shape::List));
    let used = tables.find(is_looked_into)?;
    let entries = constant(used, parsed)?.parts();
    let case = |pair: &Node<'a>| match pair.parts()[..] {
        [key, result] if pair.is(Shape::Pair) => Some(Case { inputs: key.terms().map(|it| it.text).collect(), result }),
        _ => None,
    };
    let cases: Vec<Case> = entries.iter().map(case).collect::<Option<_>>()?;
    let names = words(statement, used.end()..statement.end()).collect();
    (1..=MOST_CASES).contains(&cases.len()).then_some(Branch { node: statement, names, cases })
}
