//! Python.

use super::{Language, Testing};
use crate::Node;
use crate::functions::dialect::{Dialect, Found};
use crate::functions::marks::Entry;
use crate::functions::{BREAKAGE, Edit, nodes};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::Python,
    test_files: &["test*", "*_test", "*_tests"],
    test_names: &["test*"],
    skip_marks: &["mark . skip", "@ skip", "unittest . skip", "mark . xfail", "@ xfail", "expectedFailure",
        "skipif ( True", "skipIf ( True", "skipUnless ( False"],
    conditional_marks: &["skipif", "skipIf*", "skipUnless*", "@ skip*"],
    skip_calls: &["pytest . skip", "pytest . xfail", "self . skipTest", "raise SkipTest", "unittest . SkipTest",
        "__test__ = False"],
    conditional_calls: &["importorskip ("],
    assertions: &["raises (", "warns (", "deprecated_call ("],
    failures: &["raise AssertionError", "pytest . fail (", "self . fail ("],
    debug: &["^ breakpoint ( )", "*pdb . set_trace", "pudb . set_trace", "import pdb", "import ipdb"],
    ..Testing::PLAIN
};

pub(crate) struct Python;

const TRUTH: &str = "False";

impl Dialect for Python {
    fn function<'tree>(&self, node: Node<'tree>, text: &str) -> Option<Found<'tree>> {
        let inner = if node.kind() == "decorated_definition" { node.child_by_field_name("definition")? } else { node };
        let found = Found::declared(inner, text).filter(|_| inner.kind() == "function_definition")?;
        Some(Found { whole: node, ..found })
    }

    fn test<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(String, Node<'tree>)> {
        self.function(node, text).filter(|found| found.name.starts_with("test")).map(|found| (found.name, node))
    }

    fn value<'tree>(&self, node: Node<'tree>, _: &str) -> Option<(Node<'tree>, Node<'tree>)> {
        match node.kind() {
            "assignment" => {
                let value = node.child_by_field_name("right").or(node.child_by_field_name("type"));
                node.child_by_field_name("left").filter(|name| name.kind() == "identifier").zip(value)
            }
            "class_definition" => node.child_by_field_name("name").map(|name| (name, name)),
            _ => None,
        }
    }

    fn owner(&self, node: Node, text: &str) -> Option<String> {
        nodes::field(node, "name", text).filter(|_| node.kind() == "class_definition").map(str::to_owned)
    }

    fn is_import(&self, node: Node, _: &str) -> bool {
        matches!(node.kind(), "import_statement" | "import_from_statement" | "future_import_statement")
    }

    fn is_exempt(&self, function: &Found, text: &str) -> bool {
        let is_stub = |statement: &Node| {
            let written = nodes::text(*statement, text);
            ["pass", "...", "return", "return None"].contains(&written) || written.starts_with("raise NotImplemented")
        };
        let head = &text[function.whole.start_byte()..function.body.start_byte()];
        let is_not_run = |outer: Node| nodes::field(outer, "condition", text).is_some_and(depends_on_the_machine);
        nodes::statements(function.body).iter().all(is_stub)
            || ["__repr__", "__del__"].contains(&function.name.as_str())
            || head.contains("abstractmethod")
            || head.contains("pragma: no cover")
            || nodes::ancestors(function.whole).any(is_not_run)
    }

    fn is_exported(&self, function: &Found, _: &str) -> bool {
        let may_override = nodes::ancestors(function.whole).any(|it| it.child_by_field_name("superclasses").is_some());
        function.whole != function.node || function.name.ends_with("__") || may_override
    }

    fn emptied(&self, function: &Found, text: &str) -> Vec<Vec<Edit>> {
        let Some(Entry::Statement { at, after, .. }) = self.entry(function, text) else { return Vec::new() };
        let begin = |code: &str| vec![Edit::insert(at, format!("{code}{after}"))];
        if nodes::descendants(function.body, |it| it.kind() != "function_definition")
            .iter()
            .any(|it| it.kind() == "yield")
        {
            // A context manager that does not yield fails in every caller, whatever the caller checks.
            let must_yield =
                nodes::text(function.whole, text).split("def ").next().is_some_and(|it| it.contains("contextmanager"));
            return vec![begin(if must_yield { "yield; return" } else { "return" })];
        }
        let declared = nodes::field(function.node, "return_type", text).map(value_of_type);
        let seen = || nodes::returned(function.body).into_iter().find_map(|value| value_like(value, text));
        match declared.or_else(seen).unwrap_or_else(|| value_by_name(&function.name)) {
            TRUTH => vec![begin("return False"), begin("return True")],
            value => vec![begin(&format!("return {value}"))],
        }
    }

    fn entry(&self, function: &Found, text: &str) -> Option<Entry> {
        let first = nodes::statements(function.body).first().copied()?;
        let indent = nodes::indent(text, first.start_byte());
        let after = if indent.len() == first.start_position().column { format!("\n{indent}") } else { "; ".into() };
        Some(Entry::Statement { at: first.start_byte(), before: "", after })
    }

    /// Tests replace `open` and `os` with mocks, and leave `_io` alone.
    fn mark(&self, number: usize, file: &str) -> String {
        let make = format!("_lockgate_io.FileIO({file}, 'w').close()");
        format!("'_lockgate_{number}' in globals() or globals().update(_lockgate_{number}={make})")
    }

    /// Only a docstring and imports from `__future__` must come before it.
    fn import_for_marks(&self, text: &str) -> Option<Edit> {
        let tree = crate::parse(crate::Language::Python, text).ok()?;
        let first = nodes::parts(tree.root_node()).into_iter().find(|it| it.kind() != "future_import_statement");
        Some(Edit::insert(first.map_or(text.len(), |first| first.start_byte()), "\nimport _io as _lockgate_io\n"))
    }

    fn runs_on_loading(&self) -> bool {
        true
    }

    fn breakage(&self, _: &Found, text: &str) -> Edit {
        Edit::insert(text.len(), format!("\nraise SystemError('{BREAKAGE}')\n"))
    }

    fn never(&self) -> &'static str {
        "and False"
    }
}

fn depends_on_the_machine(condition: &str) -> bool {
    ["TYPE_CHECKING", "sys.platform", "sys.version_info", "os.name", "__main__"].iter().any(|it| condition.contains(it))
}

fn value_of_type(annotation: &str) -> &'static str {
    let outer = annotation.trim_matches(['"', '\'']).split('[').next().unwrap_or_default();
    match outer.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        _ if annotation.ends_with("None") => "None",
        "bool" | "typeguard" | "typeis" => TRUTH,
        "int" | "float" => "0",
        "str" => "''",
        "bytes" => "b''",
        "list" | "sequence" | "iterable" | "collection" => "[]",
        "dict" | "mapping" => "{}",
        "set" | "frozenset" => "set()",
        "iterator" => "iter(())",
        _ => "None",
    }
}

fn value_like(value: Node, text: &str) -> Option<&'static str> {
    Some(match value.kind() {
        "true" | "false" | "comparison_operator" | "not_operator" => TRUTH,
        "string" if nodes::text(value, text).starts_with('b') => "b''",
        "string" | "concatenated_string" => "''",
        "integer" | "float" => "0",
        "list" | "list_comprehension" => "[]",
        "dictionary" | "dictionary_comprehension" => "{}",
        "set" | "set_comprehension" => "set()",
        "call" => match nodes::field(value, "function", text)?.rsplit('.').next()? {
            "all" | "any" | "bool" | "isinstance" | "hasattr" | "startswith" | "endswith" => TRUTH,
            "len" | "int" | "float" | "sum" | "round" | "abs" => "0",
            "str" | "format" | "strip" | "lower" | "upper" => "''",
            "list" | "sorted" => "[]",
            "dict" => "{}",
            _ => return None,
        },
        "binary_operator" | "boolean_operator" | "conditional_expression" => {
            let operands = [value.named_child(0), nodes::parts(value).pop()];
            // One level only: a chain of thousands of operators must not cost as many frames.
            let simple = operands.into_iter().flatten().map(nodes::unwrapped).filter(|it| it.kind() != value.kind());
            return simple.filter(|it| !it.kind().ends_with("ry_operator")).find_map(|it| value_like(it, text));
        }
        _ => return None,
    })
}

fn value_by_name(name: &str) -> &'static str {
    let asks = ["is_", "has_", "can_", "should_"].iter().any(|start| name.trim_start_matches('_').starts_with(start));
    match name {
        "__len__" | "__hash__" | "__int__" => "0",
        "__str__" => "''",
        "__iter__" => "iter(())",
        "__bool__" | "__contains__" | "__eq__" | "__lt__" | "__le__" | "__gt__" | "__ge__" => TRUTH,
        _ if asks => TRUTH,
        _ => "None",
    }
}
