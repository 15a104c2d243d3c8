//! What an assertion says, in terms that are the same for every language and framework.

use super::matchers::{self, Matcher};
use super::values::number;
use crate::syntax::{Link, Node, Shape, Span};

/// How a subject stands to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equals,
    /// Equal within a tolerance.
    Near,
    /// Has the object as a part, or matches it as a pattern.
    Contains,
    OneOf,
    AtMost,
    Below,
    AtLeast,
    Above,
    Differs,
    /// True, defined, not empty, or of some type.
    Present,
    Absent,
    Raises,
    Other,
}

impl Relation {
    fn negated(self) -> Self {
        use Relation::*;
        match self {
            Equals => Differs,
            Differs => Equals,
            AtMost => Above,
            Above => AtMost,
            AtLeast => Below,
            Below => AtLeast,
            Present => Absent,
            Absent => Present,
            Near | Contains | OneOf | Raises | Other => Other,
        }
    }

    /// The same, with subject and object swapped.
    fn mirrored(self) -> Self {
        use Relation::*;
        match self {
            AtMost => AtLeast,
            AtLeast => AtMost,
            Below => Above,
            Above => Below,
            same => same,
        }
    }
}

#[derive(Clone)]
pub struct Fact<'a> {
    pub relation: Relation,
    pub subject: Span,
    pub object: Option<Node<'a>>,
    /// For `Near`, how far off the subject may be. For `Raises`, how many things are said of the error.
    pub measure: Option<f64>,
}

/// Every clause must hold. A clause holds if one of its facts does. No clause means that the claim is not understood.
#[derive(Clone, Default)]
pub struct Claim<'a> {
    pub clauses: Vec<Vec<Fact<'a>>>,
}

/// A longer condition is taken as a whole.
const MAX_TOKENS: usize = 300;

impl<'a> Claim<'a> {
    fn one(fact: Fact<'a>) -> Self {
        Self { clauses: vec![vec![fact]] }
    }

    /// The claim that `condition` is true, or that it is false.
    pub fn of(condition: Node<'a>, holds: bool) -> Self {
        let node = condition.plain();
        let (code, parts) = (node.code, node.parts());
        let whole = |relation| Self::relating(relation, node.span(), None, holds);
        match (node.shape(), parts.as_slice()) {
            _ if node.span().len() > MAX_TOKENS => whole(Relation::Other),
            (Shape::Unary, [inner]) if code.is_any(node.start(), &["!", "not"]) => Self::of(*inner, !holds),
            (Shape::Binary, [_, _, ..]) => {
                let raw: Vec<Node> = node.children().collect();
                let each =
                    raw.windows(2).map(|pair| Self::binary(pair[0], pair[1], holds).unwrap_or(whole(Relation::Other)));
                Self { clauses: each.flat_map(|claim| claim.clauses).collect() }
            }
            (Shape::Call, _) => Self::predicate(node, holds).unwrap_or(whole(Relation::Present)),
            _ => whole(Relation::Present),
        }
    }

    fn binary(left: Node<'a>, right: Node<'a>, holds: bool) -> Option<Self> {
        let operator: Vec<&str> = left.code.tokens[left.end()..right.start()].iter().map(|it| it.text).collect();
        let (left, right) = (left.plain(), right.plain());
        let relation = match operator.join(" ").as_str() {
            joint @ ("and" | "&&" | "or" | "||") => {
                let mut clauses = [Self::of(left, holds).clauses, Self::of(right, holds).clauses].concat();
                if matches!(joint, "or" | "||") == holds {
                    clauses = vec![clauses.concat()];
                }
                return Some(Self { clauses });
            }
            "==" | "===" | "is" => Relation::Equals,
            "!=" | "!==" | "is not" => Relation::Differs,
            "<" => Relation::Below,
            "<=" => Relation::AtMost,
            ">" => Relation::Above,
            ">=" => Relation::AtLeast,
            "instanceof" => Relation::Present,
            "in" => return Some(Self::member(left, right, holds)),
            "not in" => return Some(Self::member(left, right, !holds)),
            _ => return None,
        };
        Some(Self::comparing(relation, left, right, holds))
    }

    pub(super) fn member(item: Node<'a>, collection: Node<'a>, holds: bool) -> Self {
        match collection.is(Shape::List) {
            true => Self::relating(Relation::OneOf, item.span(), Some(collection), holds),
            false => Self::relating(Relation::Contains, collection.span(), Some(item), holds),
        }
    }

    /// A constant is never the subject.
    pub(super) fn comparing(relation: Relation, left: Node<'a>, right: Node<'a>, holds: bool) -> Self {
        let swapped = (left.is_constant() || number(left).is_some()) && !right.is_constant();
        let (relation, subject, object) =
            if swapped { (relation.mirrored(), right, left) } else { (relation, left, right) };
        let truth = object.reads(&["true", "True"]);
        if matches!(relation, Relation::Equals | Relation::Differs)
            && (truth || object.reads(&["false", "False"]))
            && !subject.is_constant()
        {
            // `a.contains(b) == true` is about `a`, but `a == true` is exact.
            let inner = Self::of(subject, (holds == truth) == (relation == Relation::Equals));
            if inner.clauses.iter().flatten().any(|fact| fact.subject != subject.span()) {
                return inner;
            }
        }
        Self::relating(relation, subject.span(), Some(object), holds)
    }

    pub(super) fn relating(relation: Relation, subject: Span, object: Option<Node<'a>>, holds: bool) -> Self {
        let relation = if holds { relation } else { relation.negated() };
        let fact = Fact { relation, subject, object, measure: None };
        Self::one(matchers::refined(fact))
    }

    /// `text.contains(part)`, `strings.Contains(text, part)`, `isinstance(value, Type)`.
    fn predicate(call: Node<'a>, holds: bool) -> Option<Self> {
        let last = call.links().pop()?;
        let Matcher::Relates(relation) = matchers::predicate(last.name)? else { return None };
        let receiver = call.start()..last.at.saturating_sub(1);
        Some(match last.given() {
            [item] if relation == Relation::Contains && call.code.is(call.start(), "[") => {
                let list = call.descendants().find(|it| it.is(Shape::List))?;
                Self::member(*item, list, holds)
            }
            [subject, object, ..] => Self::relating(relation, subject.span(), Some(*object), holds),
            given if !receiver.is_empty() => Self::relating(relation, receiver, given.first().copied(), holds),
            _ => return None,
        })
    }

    /// The opposite of a claim of one fact.
    pub(super) fn negated(mut self) -> Self {
        self.clauses.iter_mut().flatten().for_each(|fact| fact.relation = fact.relation.negated());
        self
    }

    pub(super) fn measured(mut self, measure: Option<f64>) -> Self {
        self.clauses.iter_mut().flatten().for_each(|fact| fact.measure = measure.or(fact.measure));
        self
    }
}

/// What the statement that asserts at `verb` claims, and the tokens that say so: all but its message.
pub fn claim<'a>(statement: Node<'a>, verb: usize) -> (Claim<'a>, Span) {
    let parts = statement.parts();
    match (statement.shape(), parts.as_slice()) {
        (Shape::Assert, [condition, ..]) => (Claim::of(*condition, true), statement.start()..condition.end()),
        // Kotest's `total shouldBe 5`.
        (Shape::Binary, [subject, name, object]) if name.start() == verb => {
            let link = Link { at: verb, name: statement.code.tokens[verb].text, arguments: Some(vec![*object]) };
            (matchers::chained(*subject, subject.span(), &[link]).unwrap_or_default(), statement.span())
        }
        _ => matchers::called(statement, verb).unwrap_or((Claim::default(), statement.span())),
    }
}
