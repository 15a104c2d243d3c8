//! The values that names and constant expressions stand for.

use std::collections::HashMap;

use crate::syntax::{Class, Code, Node, Shape};

/// How many seconds each unit of time is.
const UNITS: &[(&str, f64)] = &[
    ("Nanosecond", 1e-9),
    ("Microsecond", 1e-6),
    ("Millisecond", 1e-3),
    ("Second", 1.0),
    ("Minute", 60.0),
    ("Hour", 3600.0),
    ("from_micros", 1e-6),
    ("from_millis", 1e-3),
    ("from_secs", 1.0),
    ("from_secs_f64", 1.0),
];

/// The value of a number, a duration, or a product or quotient of those.
pub fn number(node: Node) -> Option<f64> {
    let node = node.plain();
    let (code, parts) = (node.code, node.parts());
    let unit = |name: &str| UNITS.iter().find(|(unit, _)| *unit == name).map(|(_, seconds)| *seconds);
    match (node.shape(), parts.as_slice()) {
        _ if node.span().len() > 24 => None,
        (Shape::Number, _) => {
            let digits = code.tokens.get(node.start())?.text.replace('_', "");
            let bare = digits.split(['u', 'i', 'f', 'F', 'L', 'd', 'm']).next()?;
            bare.parse().ok()
        }
        (Shape::Unary, [value]) if code.is(node.start(), "-") => Some(-number(*value)?),
        (Shape::Binary, [left, right]) if code.is(right.start().wrapping_sub(1), "*") => {
            Some(number(*left)? * number(*right)?)
        }
        (Shape::Binary, [left, right]) if code.is(right.start().wrapping_sub(1), "/") => {
            Some(number(*left)? / number(*right)?)
        }
        (Shape::Call | Shape::Other, _) => {
            let last = node.links().pop()?;
            Some(unit(last.name)? * last.given().first().map_or(Some(1.0), |count| number(*count))?)
        }
        _ => None,
    }
}

/// The names that a scope sets once, each with its value.
#[derive(Default)]
pub struct Definitions<'a>(HashMap<&'a str, Option<u32>>);

impl<'a> Definitions<'a> {
    /// Those of a test, or with the root, those that stand outside every function.
    pub fn new(code: &Code<'a>, scope: u32) -> Self {
        let (mut found, mut floor) = (HashMap::new(), 0);
        for node in code.node(scope).descendants() {
            if scope == 0 && matches!(node.shape(), Shape::Function | Shape::Closure) {
                floor = floor.max(node.end());
            } else if node.is(Shape::Assign)
                && node.start() >= floor
                && let Some((name, value)) = node.assignment()
            {
                found.entry(code.tokens[name].text).and_modify(|it| *it = None).or_insert(Some(value.id));
            }
        }
        Self(found)
    }

    /// The value of `name`, if that is a name which is set here.
    pub fn of<'n>(&self, name: Node<'n>) -> Option<Node<'n>> {
        let token = name.code.tokens.get(name.start()).filter(|it| name.is(Shape::Name) && it.class == Class::Word)?;
        Some(name.code.node((*self.0.get(token.text)?)?))
    }
}
