//! One test, or one helper of tests, on one side of a change.

use crate::file::{File, Parsed, Side};
use crate::suite::assertions::{Assertion, assertions};
use crate::suite::skips::{self, Skip, When};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Code, Node, Token};

#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub file: &'a File<'a>,
    pub parsed: &'a Parsed<'a>,
    pub code: &'a Code<'a>,
    pub unit: &'a Unit<'a>,
    /// The name of the group around it.
    pub group: &'a str,
    /// A hash of the body.
    pub hash: u64,
    /// The strongest skip that applies to it.
    pub skip: Option<Skip>,
}

impl<'a> Test<'a> {
    /// The tests and helpers on one side of `file`.
    pub fn all(file: &'a File<'a>, side: &'a Side<'a>) -> Vec<Self> {
        let Some(parsed @ Parsed { code, units, .. }) = side.parsed() else { return Vec::new() };
        let is_support = file.is_test_support();
        let wanted = |unit: &Unit<'a>| unit.role != Role::Group && (is_support || parsed.is_for_tests(unit));
        let found = units.iter().zip(skips::skips(code, units)).filter(|(unit, _)| wanted(unit));
        let test = |(unit, skip): (&'a Unit<'a>, _)| {
            let group = unit.parent.map_or("", |group| units[group].name);
            Self { file, parsed, code, unit, group, hash: code.hash(unit.body.clone()), skip }
        };
        found.map(test).collect()
    }

    pub fn line(&self) -> usize {
        self.code.line(self.unit.at)
    }

    pub fn node(&self) -> Node<'a> {
        self.code.node(self.unit.node)
    }

    pub fn is_helper(&self) -> bool {
        self.unit.role == Role::Function
    }

    pub fn never_runs(&self) -> bool {
        self.skip.is_some_and(|skip| skip.when == When::Always)
    }

    pub fn assertions(&self) -> Vec<Assertion<'a>> {
        assertions(self.code, self.unit.whole.clone(), &self.unit.body)
    }

    /// Whether the two differ at most in name and layout.
    pub fn reads_like(&self, other: &Test) -> bool {
        self.hash == other.hash && self.terms().map(|it| it.text).eq(other.terms().map(|it| it.text))
    }

    /// Its words and literals, with those of its annotations and without its name.
    pub fn terms(&self) -> impl Iterator<Item = &'a Token<'a>> + use<'a> {
        let Unit { whole, at, .. } = self.unit;
        self.code.terms(whole.start..*at).chain(self.code.terms(at + 1..whole.end))
    }
}
