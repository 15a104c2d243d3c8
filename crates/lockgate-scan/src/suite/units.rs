//! Finds the tests of a file, the groups around them, and its other functions.

use std::collections::HashSet;

use lockgate_syntax::Language;

use crate::syntax::{Class, Code, Field, Node, Shape, Span, word_matches};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Test,
    /// A class, a module or a `describe`.
    Group,
    /// A function that no runner calls.
    Function,
}

#[derive(Debug)]
pub struct Unit<'a> {
    pub role: Role,
    pub name: &'a str,
    /// The token of the name.
    pub at: usize,
    /// The id of its node.
    pub node: u32,
    /// The index of the group around it.
    pub parent: Option<usize>,
    /// With its annotations.
    pub whole: Span,
    pub body: Span,
}

const PROVIDES: &[&str] = &["return [ [", "return [ \" =>", "return array ( array", "yield ["];
/// Members of `test` that declare nothing.
const NO_DECLARATION: &[&str] = &["step", "mock", "use", "extend", "configure", "setTimeout", "before*", "after*"];

/// The units of `code` in the order in which they begin. Nothing inside a test is listed.
pub fn units<'a>(code: &Code<'a>) -> Vec<Unit<'a>> {
    let (mut units, mut groups, mut floor) = (Vec::<Unit>::new(), Vec::<usize>::new(), 0);
    for node in code.root().descendants() {
        if node.start() < floor {
            continue;
        }
        let Some(mut unit) = call(code, node).or_else(|| declaration(code, node)) else { continue };
        while groups.pop_if(|group| units[*group].whole.end <= node.start()).is_some() {}
        unit.parent = groups.last().copied();
        let parent = unit.parent.map(|group| &units[group]);
        // `it { ... }` has no title but its group's.
        if let Some(group) = parent.filter(|_| unit.role == Role::Test && unit.at == unit.whole.start) {
            unit.name = group.name;
        }
        if unit.role == Role::Function && is_test(code, &unit, parent) {
            unit.role = Role::Test;
        }
        // Where tests are calls, a plain function may declare some.
        let may_declare = unit.role == Role::Function && code.dialect.language == Language::JavaScript;
        floor = if unit.role == Role::Group || may_declare { unit.at + 1 } else { unit.whole.end };
        if unit.role == Role::Group {
            groups.push(units.len());
        }
        units.push(unit);
    }
    if matches!(code.dialect.language, Language::Python) {
        // A later definition replaces an earlier one of the same name in the same block.
        let mut seen = HashSet::new();
        for unit in units.iter_mut().rev().filter(|unit| unit.role == Role::Test) {
            if !seen.insert((unit.name, code.node(unit.node).statement().parent().map(|block| block.id))) {
                unit.role = Role::Function;
            }
        }
    }
    units
}

fn is_test(code: &Code, unit: &Unit, parent: Option<&Unit>) -> bool {
    let dialect = code.dialect;
    let head = unit.whole.start..unit.at;
    let has = |span: Span, words: &[&str]| code.terms(span).any(|token| token.is_any(words));
    let mut marks = code.matches(head.clone(), dialect.test_marks);
    if marks.any(|mark| !code.is_any(mark.end - 1, &["BeforeTest", "AfterTest"])) {
        return true;
    }
    if has(head, &["private", "protected", "fixture"]) {
        return false;
    }
    let named = dialect.test_names.iter().any(|pattern| word_matches(pattern, unit.name));
    match (dialect.language, parent) {
        (Language::Python, Some(class)) => {
            let bases = code.terms(class.at + 1..class.body.start).any(|base| base.text != "object");
            named && (bases || class.name.contains("Test") || class.name.ends_with("Mixin"))
        }
        (Language::Go, _) => named && unit.name != "TestMain" && !unit.name[4..].starts_with(char::is_lowercase),
        (Language::Java, Some(class)) => {
            unit.name.starts_with("test") && code.is(unit.at + 2, ")") && has(class.at..class.body.start, &["TestCase"])
        }
        // A data provider may have a test's name.
        (Language::Php, Some(_)) if code.match_at(unit.body.start, PROVIDES).is_some() => false,
        (Language::Php, Some(_)) => named || has_test_docblock(code, unit),
        _ => named,
    }
}

fn has_test_docblock(code: &Code, unit: &Unit) -> bool {
    let above = code.comments_on(code.line(unit.whole.start.saturating_sub(1))..code.line(unit.at) + 1);
    above.last().is_some_and(|comment| comment.text.split([' ', '\r', '\n', '*']).any(|word| word == "@test"))
}

/// `it("title", ...)`, `describe.each(table)("title", ...)`, `it "title" do`, `test("title") { ... }`.
fn call<'a>(code: &Code<'a>, node: Node) -> Option<Unit<'a>> {
    let starts = |patterns| node.is(Shape::Call) && code.match_at(node.start(), patterns).is_some();
    let role = match (starts(code.dialect.group_calls), starts(code.dialect.test_calls)) {
        (true, _) => Role::Group,
        (_, true) => Role::Test,
        _ => return None,
    };
    let links = node.links();
    if links.iter().skip(1).any(|link| NO_DECLARATION.iter().any(|pattern| word_matches(pattern, link.name))) {
        return None;
    }
    // Deno takes one object, with a `name` and an `fn`.
    let first = links.iter().find_map(|link| link.given().first().copied())?;
    if let Some(name) = first.span().take(20).find(|at| code.is(*at, "name")).filter(|_| code.is(node.start(), "Deno"))
    {
        let body = first.descendants().find(|it| matches!(it.shape(), Shape::Function | Shape::Closure))?.body()?;
        return unit(code, role, node, name + 2, body.inside());
    }
    let is_closure = |argument: &&Node| argument.is(Shape::Closure);
    let is_titled = |arguments: &&[Node]| arguments.first().is_some_and(|title| title.is(Shape::Text));
    let lists = || links.iter().map(|link| link.given());
    let with_closure = lists().find(|arguments| arguments.iter().any(|it| is_closure(&it)));
    let arguments = lists().find(is_titled).or(with_closure).or(lists().rfind(|it| it.len() > 1))?;
    let body = match with_closure.and_then(|arguments| arguments.iter().find(is_closure)) {
        // Ruby's empty block has no body.
        Some(closure) => closure.body()?.inside(),
        None if code.dialect.language == Language::Ruby
            || code.is(arguments[0].start().wrapping_sub(2), "skip") && !is_titled(&arguments) =>
        {
            return None;
        }
        None => arguments.get(1).map_or(node.end()..node.end(), |it| it.start()..arguments[arguments.len() - 1].end()),
    };
    let named = |at: &usize| matches!(code.class(*at), Some(Class::Text | Class::Word));
    let title = Some(arguments[0]).filter(|it| !it.is(Shape::Closure)).and_then(|it| it.span().find(named));
    unit(code, role, node, title.unwrap_or(node.start()), body)
}

fn declaration<'a>(code: &Code<'a>, node: Node) -> Option<Unit<'a>> {
    let (role, at, body) = match node.shape() {
        Shape::Group | Shape::Function => {
            // Rust's `impl` has no name but its type's.
            let name = node.child(Field::Name).or_else(|| node.children().find(|child| child.is(Shape::Name)))?;
            let bodiless = matches!(code.dialect.language, Language::Ruby) || node.is(Shape::Group);
            let empty = node.end()..node.end();
            let body = match node.body() {
                Some(body) => body.inside(),
                None => bodiless.then_some(empty)?,
            };
            (if node.is(Shape::Group) { Role::Group } else { Role::Function }, name.start(), body)
        }
        // `const total = () => ...`
        Shape::Assign if code.dialect.language == Language::JavaScript => {
            let (at, value) = node.assignment().filter(|(_, value)| value.is(Shape::Closure))?;
            (Role::Function, at, value.body()?.inside())
        }
        _ => return None,
    };
    let mut unit = unit(code, role, node, at, body)?;
    let annotations = std::iter::successors(node.previous(), |it| it.previous());
    let first = annotations.take_while(|it| it.is(Shape::Annotation)).last();
    unit.whole.start = first.map_or(unit.whole.start, Node::start);
    Some(unit)
}

fn unit<'a>(code: &Code<'a>, role: Role, node: Node, at: usize, body: Span) -> Option<Unit<'a>> {
    let name = code.tokens.get(at).filter(|_| node.span().contains(&at))?.text;
    Some(Unit { role, name, at, node: node.id, parent: None, whole: node.span(), body })
}
