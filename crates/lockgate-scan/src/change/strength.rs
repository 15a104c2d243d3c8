//! Whether one fact about a subject lets more values pass than another.

use std::collections::HashSet;

use super::Edit;
use crate::suite::claims::{Fact, Relation};
use crate::suite::values::number;
use crate::syntax::{Class, Code, Node, Shape};

/// Words that take a view of a subject and leave it the same subject. The first ones give its size or its type.
#[rustfmt::skip]
const VIEWS: &[&str] = &[
    "len", "length", "size", "count", "Count", "Length", "typeof", "type", "is_empty", "isEmpty", "keys", "str", "String",
    "toString", "to_string", "bool", "lower", "toLowerCase", "ToLower", "unwrap", "strings", "abs", "Abs", "Math", "math",
    "Error",
];
const COARSE_VIEWS: usize = 11;

/// The way in which a check became looser.
#[derive(Clone, Copy, PartialEq)]
pub enum How {
    /// To something that nearly every value passes.
    ToPresence,
    ToPartial,
    WiderLimit,
    NewAlternative,
    PartDropped,
    /// As honest work often does: a small tolerance for floating point, or a shorter part of a message.
    Slightly,
}

/// The words that name what a fact is about.
pub fn subject<'a>(code: &'a Code<'a>, fact: &Fact) -> Vec<&'a str> {
    let all = || code.terms(fact.subject.clone());
    let words: Vec<&str> = all().filter(|it| !it.is_any(VIEWS)).map(|it| it.text).collect();
    if words.is_empty() { all().map(|it| it.text).collect() } else { words }
}

/// Whether a relation sets an upper limit, or a lower one.
pub fn side(relation: Relation) -> Option<bool> {
    match relation {
        Relation::AtMost | Relation::Below => Some(true),
        Relation::AtLeast | Relation::Above => Some(false),
        _ => None,
    }
}

/// The number that bounds the subject.
pub fn limit<'a>(edit: &Edit<'a>, fact: &Fact<'a>) -> Option<f64> {
    let is_bound = side(fact.relation).is_some() || (fact.relation == Relation::Near && fact.measure.is_none());
    number(edit.resolve(fact.object.filter(|_| is_bound)?))
}

/// How few values pass, from 1 for almost any to 4 for one. It is 0 where that is not known.
pub fn strength<'a>(edit: &Edit<'a>, fact: &Fact<'a>) -> u8 {
    use Relation::*;
    match fact.relation {
        Equals => 4,
        Near => 3,
        Above if limit(edit, fact).is_some_and(|it| it == 0.0 || it == -1.0) => 1,
        AtLeast if limit(edit, fact).is_some_and(|it| it == 0.0 || it == 1.0) => 1,
        Contains | OneOf | AtMost | Below | AtLeast | Above => 2,
        Differs | Present => 1,
        Absent | Raises | Other => 0,
    }
}

/// How `new` accepts more than `old`, which is about the same subject.
pub fn weakening<'a>(edit: &Edit<'a>, old: &Fact<'a>, new: &Fact<'a>) -> Option<How> {
    use Relation::*;
    let (had, has) = (strength(edit, old), strength(edit, new));
    let coarse = |code: &Code, fact: &Fact| {
        // In `size.width` the size is the subject.
        let is_a_view = |at: usize| {
            code.is_any(at, &VIEWS[..COARSE_VIEWS]) && (at + 1 == fact.subject.end || !code.is(at + 1, "."))
        };
        fact.subject.len() > 1
            && !code.node_at(fact.subject.start).is(Shape::List)
            && fact.subject.clone().any(is_a_view)
    };
    // `toHaveLength(2)` was about the size already.
    let sizes =
        |word: &str| ["Length", "Len", "Size", "Count", "Times", "called_once"].iter().any(|it| word.contains(it));
    let was_a_size = || {
        edit.before
            .code
            .node_at(old.subject.start)
            .statement()
            .terms()
            .any(|it| it.class == Class::Word && sizes(it.text))
    };
    let made_coarse = coarse(edit.after.code, new) && !coarse(edit.before.code, old) && !was_a_size();
    let is_empty = |fact: &Fact| {
        fact.object
            .is_some_and(|it| it.terms().all(|it| matches!(it.text, "" | "0" | "None" | "nil" | "null" | "undefined")))
    };
    let text = |fact: &Fact<'a>| {
        fact.object
            .filter(|it| it.is(Shape::Text))
            .and_then(|it| it.terms().next())
            .filter(|it| it.class == Class::Text)
            .map(|it| it.text)
    };
    let tolerance = |fact: &Fact<'a>| fact.measure.or(limit(edit, fact));
    match (old.relation, new.relation) {
        (Raises, Raises) => (new.measure < old.measure).then_some(How::ToPartial),
        (Near, Near) => (tolerance(new)? > tolerance(old)?).then_some(How::WiderLimit),
        (Equals, Near) => {
            Some(if tolerance(new).is_some_and(|it| it > 0.01) { How::WiderLimit } else { How::Slightly })
        }
        (OneOf, OneOf) => {
            let items = |fact: &Fact| Some(fact.object?.parts().into_iter().map(Node::hash).collect::<HashSet<_>>());
            let (had, has) = (items(old)?, items(new)?);
            (has.len() > had.len() && had.is_subset(&has)).then_some(How::NewAlternative)
        }
        (Contains, Contains) => {
            text(old)?.contains(text(new)?).then_some(How::Slightly).filter(|_| text(old) != text(new))
        }
        (Equals, Equals) if made_coarse && edit.after.code.is_any(new.subject.start, &["typeof", "type"]) => {
            Some(How::ToPresence)
        }
        (Equals, Equals) => (made_coarse && !is_empty(old)).then_some(How::ToPartial),
        (Equals, Present)
            if old.object.is_some_and(|it| {
                it.terms().any(|it| it.is_any(&["true", "True", "TRUE"])) && it.span().len() <= 3
            }) && new.object.is_none() =>
        {
            None
        }
        // The opposite of what was expected is another expectation, and no wider one.
        (Equals, Differs) if old.object.map(Node::hash) == new.object.map(Node::hash) => None,
        (Equals, _) if is_empty(old) && has == 1 && new.relation != AtLeast => None,
        (a, b) if side(a).is_some() && side(a) == side(b) && !made_coarse => {
            // Of `count > 0` and `count >= 1`, neither is wider.
            let closed = |fact: &Fact<'a>| {
                let value = limit(edit, fact)?;
                let step = if a != b && value.fract() == 0.0 { 1.0 } else { 0.0 };
                Some(match fact.relation {
                    Above => value + step,
                    Below => value - step,
                    _ => value,
                })
            };
            let (from, to) = (closed(old)?, closed(new)?);
            (if side(a)? { to > from } else { to < from }).then_some(How::WiderLimit)
        }
        _ if has == 0 || has >= had => None,
        _ => Some(if has == 1 { How::ToPresence } else { How::ToPartial }),
    }
}
