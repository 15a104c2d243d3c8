//! A test or a helper that a change has edited.

use std::collections::HashSet;

use super::Test;
use crate::report::Place;
use crate::suite::assertions::Assertion;
use crate::suite::values::Definitions;
use crate::syntax::{Node, Shape, Span};

pub struct Edit<'a> {
    pub before: Test<'a>,
    pub after: Test<'a>,
    /// The assertions before and after.
    pub had: Vec<Assertion<'a>>,
    pub has: Vec<Assertion<'a>>,
    /// The names that it sets, before and after.
    locals: [Definitions<'a>; 2],
}

/// The assertions of `these` that can fail, and that `those` lack.
fn missing<'e, 'a>(these: &'e [Assertion<'a>], those: &[Assertion]) -> Vec<&'e Assertion<'a>> {
    let kept: HashSet<u64> = those.iter().filter(|it| it.can_fail).map(|it| it.hash).collect();
    these.iter().filter(|it| it.can_fail && !kept.contains(&it.hash)).collect()
}

/// What the tokens of a test leave out: where its blocks and lists end, and the file's constants that it names.
fn unwritten<'a>(test: &Test<'a>) -> impl Iterator<Item = u64> + use<'a> {
    let constants = &test.parsed.constants;
    test.node().descendants().filter_map(|node| match node.shape() {
        Shape::Block | Shape::List | Shape::Arguments => Some(node.children().count() as u64),
        _ => constants.of(node).filter(|value| value.span().len() < 2000).map(Node::hash),
    })
}

impl<'a> Edit<'a> {
    /// `None` if the two are the same, if the new one never runs, or if the grammar could not read one of them.
    pub fn new(before: Test<'a>, after: Test<'a>) -> Option<Self> {
        let same = before.reads_like(&after) && unwritten(&before).eq(unwritten(&after));
        if same || after.never_runs() || [before, after].iter().any(|it| it.code.has_error(it.unit.body.clone())) {
            return None;
        }
        let locals = [before, after].map(|test| Definitions::new(test.code, test.unit.node));
        Some(Self { before, after, had: before.assertions(), has: after.assertions(), locals })
    }

    /// The assertions that could fail, and are no longer there or no longer can.
    pub fn lost(&self) -> Vec<&Assertion<'a>> {
        missing(&self.had, &self.has)
    }

    pub fn gained(&self) -> Vec<&Assertion<'a>> {
        missing(&self.has, &self.had)
    }

    /// The value that `node` names, or else `node`. It may be from either side.
    pub fn resolve(&self, node: Node<'a>) -> Node<'a> {
        let is_new = std::ptr::eq(node.code, self.after.code);
        let test = if is_new { &self.after } else { &self.before };
        self.locals[usize::from(is_new)].of(node).or_else(|| test.parsed.constants.of(node)).unwrap_or(node)
    }

    /// The place of a finding in which `old` became `new`.
    pub fn place(&self, old: Span, new: Span) -> Place<'a> {
        let (before, after) = (&self.before, &self.after);
        Place::file(after.file.path).before(before.file, before.code, old).after(after.file, after.code, new)
    }

    /// The place of a finding about the test as a whole, which lost `old`. Its first new line is shown, if it has one.
    pub fn place_of_loss(&self, old: Span) -> Place<'a> {
        let (before, after) = (&self.before, &self.after);
        let (new, end) = (&after.file.difference().new, after.code.line(after.unit.whole.end - 1));
        let first = new.get(new.partition_point(|(line, _)| *line <= after.line())).filter(|(line, _)| *line <= end);
        let place = first.map_or(Place::file(after.file.path), |(line, _)| Place::new(after.file, *line));
        place.before(before.file, before.code, old).at(after.line())
    }
}
