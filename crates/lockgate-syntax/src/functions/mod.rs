//! The functions and tests of a source file, and the edits that take a function's work out again.
//!
//! [`Source::read`] turns a tree into plain values. What differs between languages is behind `Dialect`, in its file of `language`.

mod component;
pub(crate) mod dialect;
mod edit;
mod forms;
pub(crate) mod marks;
mod mutants;
pub(crate) mod nodes;
mod old_body;
mod switch;
#[cfg(test)]
mod tests;

use std::ops::Range;

use dialect::Dialect;
pub use edit::{Edit, apply};
pub use forms::Forms;
pub use mutants::Mutant;
pub use nodes::words;
pub use switch::{READ_IN_A_BUILD, Switched, form_at, switch_file};

pub use self::marks::Mark;
use crate::{Language, Node, ParseError, parse};

/// What a function's `breakage` says when it fails.
pub const BREAKAGE: &str = "lockgate broke this copy on purpose";

/// What one file declares.
#[derive(Debug, Clone)]
pub struct Source {
    pub language: Language,
    pub text: String,
    /// The line of the first syntax that the grammar lacks, outside the functions. One may be lost in it.
    pub error_line: Option<usize>,
    /// The outermost named functions, less the tests and their helpers. A closure is a part of its function.
    pub functions: Vec<Function>,
    pub tests: Vec<Test>,
    /// Constants, fields and types that are declared outside any function.
    pub values: Vec<Value>,
    /// The tokens of the file less its tests. Comments and layout do not count.
    pub product_tokens: String,
    /// The parts of a product file that are there only for tests, such as Rust's `#[cfg(test)]` modules.
    test_parts: Vec<Range<usize>>,
    imports: Vec<Range<usize>>,
    /// All of the text, or in a component its scripts.
    code: Range<usize>,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub name: String,
    /// The class, type or object that it belongs to; empty for a free function.
    pub owner: String,
    /// Counted from 1.
    pub line: usize,
    /// The tokens of the body. Comments, docstrings and layout do not count.
    pub tokens: String,
    /// No test could fairly be expected to check it: it is abstract, a plain accessor, `main`, or it only logs.
    pub is_exempt: bool,
    /// All that it does is to give the plainest value, so there is nothing to empty.
    pub is_empty: bool,
    /// The line of syntax that the grammar lacks, where that leaves its bounds in doubt.
    pub error_line: Option<usize>,
    /// Code that never spells its name may call it: it is public, decorated, or implements an interface.
    pub is_exported: bool,
    /// The ways to empty it: one, or two for a predicate. Each lists its edits from the plainest to the surest to build.
    pub emptied: Vec<Vec<Edit>>,
    /// Small faults, in the order of their places.
    pub mutants: Vec<Mutant>,
    /// Makes every run that loads or builds the function fail.
    pub breakage: Edit,
    entry: Option<marks::Entry>,
    whole: Range<usize>,
    /// Where it begins, after its decorators.
    head: usize,
    body: Range<usize>,
    parameters: String,
}

#[derive(Debug, Clone)]
pub struct Test {
    /// The function's name, or the title that it is given.
    pub name: String,
    /// What a report calls it in place of its name, as JUnit's `@DisplayName` has it.
    pub shown_as: Option<String>,
    pub tokens: String,
    whole: Range<usize>,
}

#[derive(Debug, Clone)]
pub struct Value {
    pub name: String,
    /// Where its definition stands.
    pub place: Range<usize>,
    pub tokens: String,
    /// The whole statement of the file that declares it. None for a member of a class.
    statement: Option<Range<usize>>,
}

/// The values that an emptied function may return, as tokens. A truth is none, since it is tried both ways.
#[rustfmt::skip]
const PLAINEST: &[&str] = &[
    "0", "0.0", "\"\"", "[ ]", "{ }", "( { } )", "( )", "set ( )", "None", "null", "undefined", "nil", "Ok ( ( ) )",
    "Ok ( None )", "Vec :: new ( )", "vec ! [ ]", "String :: new ( )", "Default :: default ( )", "Self :: default ( )",
];

/// Whether functions can be found and emptied in the file at `path`.
pub fn supports(path: &str) -> bool {
    component::is_one(path) || Language::of(path).and_then(dialect::of).is_some()
}

impl Source {
    /// Reads the `text` of the file at `path`. In a file that `is_for_tests`, no function is the product's. `None` for an
    /// unsupported language.
    pub fn read(path: &str, text: &str, is_for_tests: bool) -> Option<Result<Self, ParseError>> {
        if !component::is_one(path) {
            return Self::read_code(Language::of(path)?, text, is_for_tests);
        }
        let scripts = component::scripts(text);
        Some(Self::read_code(scripts.language, &scripts.code, is_for_tests)?.map(|mut source| {
            (source.text, source.code.start) = (text.to_owned(), scripts.start);
            source.product_tokens.push_str(&scripts.markup);
            // A component's script may run only when it is shown. An error of syntax is met when it is loaded.
            let breakage = Edit::insert(source.code.end, format!("\n) // {BREAKAGE}\n"));
            source.functions.iter_mut().for_each(|function| function.breakage = breakage.clone());
            source
        }))
    }

    fn read_code(language: Language, text: &str, is_for_tests: bool) -> Option<Result<Self, ParseError>> {
        let dialect = dialect::of(language)?;
        Some(parse(language, text).map(|tree| {
            let mut source = Self {
                language,
                text: text.to_owned(),
                error_line: None,
                functions: Vec::new(),
                tests: Vec::new(),
                values: Vec::new(),
                product_tokens: String::new(),
                test_parts: Vec::new(),
                imports: Vec::new(),
                code: 0..text.len(),
            };
            source.collect(dialect, tree.root_node(), text, is_for_tests);
            let tests = source.tests.iter().map(|test| &test.whole);
            let left_out: Vec<&Range<usize>> = source.test_parts.iter().chain(tests).collect();
            let is_left_out = |node: Node| left_out.iter().any(|part| nodes::is_within(node, part));
            source.product_tokens = nodes::tokens_without(tree.root_node(), text, is_left_out);
            let is_in_a_function = |node: &Node| source.functions.iter().any(|it| nodes::is_within(*node, &it.whole));
            source.error_line = nodes::errors(tree.root_node()).find(|node| !is_in_a_function(node)).map(nodes::line);
            source
        }))
    }

    fn collect(&mut self, dialect: &dyn Dialect, root: Node, text: &str, is_for_tests: bool) {
        let mut pending = vec![(root, String::new(), is_for_tests)];
        while let Some((node, mut owner, mut in_tests)) = pending.pop() {
            if !in_tests && let Some(part) = dialect.test_part(node, text) {
                self.test_parts.push(part);
                in_tests = true;
            }
            if in_tests && let Some((name, whole)) = dialect.test(node, text) {
                let tokens = nodes::tokens(whole, text);
                let shown_as = tokens.split_once("@ DisplayName ( \"").and_then(|(_, rest)| rest.split_once("\" )"));
                let shown_as = shown_as.map(|(title, _)| title.to_owned());
                self.tests.push(Test { name, shown_as, tokens, whole: whole.byte_range() });
                continue;
            }
            if !in_tests && let Some(found) = dialect.function(node, text) {
                self.functions.push(function(dialect, &found, &owner, text));
                continue;
            }
            if !in_tests && dialect.is_import(node, text) {
                self.imports.push(node.byte_range());
                continue;
            }
            if !in_tests && let Some((name, value)) = dialect.value(node, text) {
                let name = nodes::text(name, text).to_owned();
                let (place, tokens) = (value.byte_range(), nodes::tokens(value, text));
                let outermost = [node].into_iter().chain(nodes::ancestors(node)).find(|it| it.parent() == Some(root));
                let statement = outermost.filter(|_| owner.is_empty()).map(|statement| statement.byte_range());
                self.values.push(Value { name, place, tokens, statement });
            }
            if let Some(name) = dialect.owner(node, text) {
                owner = name;
            }
            pending.extend(nodes::parts(node).into_iter().rev().map(|part| (part, owner.clone(), in_tests)));
        }
    }

    /// This file's product, with the tests that `other` has in place of its own.
    pub fn with_tests_of(&self, other: Option<&Self>) -> String {
        let removals = self.test_parts.iter().map(|part| Edit::replace(part.clone(), ""));
        let mut text = apply(&self.text, &removals.collect::<Vec<_>>());
        for part in other.iter().flat_map(|other| other.test_parts.iter().map(|part| &other.text[part.clone()])) {
            text.extend(["\n", part, "\n"]);
        }
        text
    }

    /// Whether the file holds tests beside its product.
    pub fn has_test_parts(&self) -> bool {
        !self.test_parts.is_empty()
    }
}

fn function(dialect: &dyn Dialect, found: &dialect::Found, owner: &str, text: &str) -> Function {
    let statements = nodes::statements(found.body);
    let only_logs = statements.iter().all(|statement| nodes::is_logging(nodes::text(*statement, text)));
    let is_plain = statements.iter().all(|statement| nodes::only_moves_a_field(*statement, text));
    let parameters = found.node.child_by_field_name("parameters").or(found.node.child_by_field_name("parameter"));
    let is_plainest = |statement: Node| {
        let tokens = nodes::tokens(statement, text);
        PLAINEST.contains(&tokens.trim_start_matches("return ").trim_end())
    };
    // An error inside the body is no matter as long as the body is closed, and the edits are at its start.
    let is_closed =
        found.body.child(found.body.child_count().saturating_sub(1) as _).is_some_and(|it| !it.is_missing());
    let is_harmless = |error: &Node| is_closed && nodes::is_within(*error, &found.body.byte_range());
    Function {
        is_empty: matches!(statements[..], [only] if is_plainest(only)),
        error_line: nodes::errors(found.whole).find(|error| !is_harmless(error)).map(nodes::line),
        head: found.node.start_byte(),
        name: found.name.clone(),
        owner: found.owner.clone().unwrap_or_else(|| owner.to_owned()),
        line: nodes::line(found.node.child_by_field_name("name").unwrap_or(found.node)),
        tokens: nodes::tokens(found.body, text),
        is_exempt: found.name == "main" || only_logs || is_plain || dialect.is_exempt(found, text),
        is_exported: dialect.is_exported(found, text),
        emptied: dialect.emptied(found, text),
        mutants: if found.body.has_error() { Vec::new() } else { mutants::within(found.body, text, dialect.never()) },
        breakage: dialect.breakage(found, text),
        entry: dialect.entry(found, text),
        whole: found.whole.byte_range(),
        body: found.body.byte_range(),
        parameters: parameters.map(|list| nodes::text(list, text).to_owned()).unwrap_or_default(),
    }
}

impl Function {
    /// The byte at which its body begins.
    pub fn start(&self) -> usize {
        self.body.start
    }

    /// Where in its body `edit` begins, if it does so there.
    pub fn offset_of(&self, edit: &Edit) -> Option<usize> {
        self.body.contains(&edit.place.start).then(|| edit.place.start - self.body.start)
    }

    /// What stands before it in `text`, as a part of it.
    pub fn decorators<'t>(&self, text: &'t str) -> &'t str {
        &text[self.whole.start..self.head]
    }

    fn has_in_its_body(&self, edits: &[Edit]) -> bool {
        edits.iter().all(|edit| self.body.start <= edit.place.start && edit.place.end <= self.body.end)
    }

    /// Its body in `text`, with `edits` made. They must all be in it.
    fn body_with(&self, text: &str, edits: &[Edit]) -> String {
        let start = self.body.start;
        let moved = |edit: &Edit| Edit::replace(edit.place.start - start..edit.place.end - start, &edit.text);
        apply(&text[self.body.clone()], &edits.iter().map(moved).collect::<Vec<_>>())
    }

    /// Whether `other` takes the same parameters. It tells overloads apart.
    pub fn has_parameters_of(&self, other: &Self) -> bool {
        words(&self.parameters).eq(words(&other.parameters))
    }
}
