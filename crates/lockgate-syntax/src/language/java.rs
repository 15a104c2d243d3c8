//! Java. A constructor cannot return before its final fields are set, so it counts as a part of its class.

use super::Testing;
use crate::Node;
use crate::functions::dialect::{Dialect, Found};
use crate::functions::{BREAKAGE, Edit, nodes};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    test_files: &["*Test", "*Tests", "Test*", "*TestCase", "*IT", "*Spec"],
    test_marks: &["@ *Test", "@ TestFactory", "@ TestTemplate", "@ Property", "@ Theory", "junit . Test", "api . Test"],
    skip_marks: &["@ Disabled", "@ Ignore", "@ Ignored", "api . Disabled", "junit . Ignore", "enabled = false"],
    conditional_marks: &["@ Disabled*", "@ Enabled*"],
    skip_calls: &["assumeTrue ( false", "assumeFalse ( true", "Assumptions . abort", "new SkipException"],
    conditional_calls: &["assumeTrue (", "assumeFalse (", "assumeThat (", "assumeNotNull ("],
    assertions: &["expected =", "andExpect"],
    failures: &["^ fail (", "Assert* . fail (", "AssertionError ("],
    debug: &["Thread . dumpStack"],
    suppressions: &["@ Suppress*"],
    ..Testing::PLAIN
};

pub(crate) struct Java;

impl Dialect for Java {
    fn function<'tree>(&self, node: Node<'tree>, text: &str) -> Option<Found<'tree>> {
        Found::declared(node, text).filter(|_| node.kind() == "method_declaration")
    }

    fn test<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(String, Node<'tree>)> {
        let found = self.function(node, text)?;
        let is_marked = nodes::words(modifiers(&found, text)).any(|word| word.ends_with("Test"));
        (is_marked || found.name.starts_with("test")).then_some((found.name, node))
    }

    fn value<'tree>(&self, node: Node<'tree>, _: &str) -> Option<(Node<'tree>, Node<'tree>)> {
        let name = node.child_by_field_name("name")?;
        match node.kind() {
            "variable_declarator" => Some((name, node.child_by_field_name("value").unwrap_or(name))),
            "class_declaration" | "record_declaration" | "enum_declaration" | "enum_constant" => Some((name, name)),
            _ => None,
        }
    }

    fn owner(&self, node: Node, text: &str) -> Option<String> {
        let kinds = ["class_declaration", "record_declaration", "enum_declaration", "interface_declaration"];
        nodes::field(node, "name", text).filter(|_| kinds.contains(&node.kind())).map(str::to_owned)
    }

    fn is_import(&self, node: Node, _: &str) -> bool {
        node.kind() == "import_declaration"
    }

    fn is_exempt(&self, function: &Found, text: &str) -> bool {
        let takes_nothing = nodes::field(function.node, "parameters", text) == Some("()");
        let is_plain = |statement: &Node| {
            let gives_a_field = takes_nothing && statement.named_child(0).is_some_and(|it| it.kind() == "identifier");
            (statement.kind() == "return_statement" && gives_a_field)
                || nodes::text(*statement, text).starts_with("throw new UnsupportedOperation")
        };
        ["toString", "hashCode"].contains(&function.name.as_str())
            || nodes::statements(function.body).iter().all(is_plain)
    }

    fn is_exported(&self, function: &Found, text: &str) -> bool {
        ["public", "protected", "@"].iter().any(|word| modifiers(function, text).contains(word))
    }

    fn emptied(&self, function: &Found, text: &str) -> Vec<Vec<Edit>> {
        let form = |value: &str| {
            let statements = [format!("return {value}"), "throw new AssertionError()".to_owned()];
            statements.map(|statement| function.begin_with(&format!("if (true) {statement};"))).to_vec()
        };
        let kind = nodes::field(function.node, "type", text).unwrap_or_default();
        vec![form(match kind.split('<').next().unwrap_or_default() {
            "boolean" | "Boolean" => return vec![form("false"), form("true")],
            "void" => "",
            "int" | "long" | "short" | "byte" | "char" | "float" | "double" | "Integer" => "0",
            "Long" => "0L",
            "Double" => "0.0",
            "String" => "\"\"",
            "Optional" => "java.util.Optional.empty()",
            "List" | "Collection" | "Iterable" => "new java.util.ArrayList<>()",
            "Set" => "new java.util.HashSet<>()",
            "Map" => "new java.util.HashMap<>()",
            _ => "null",
        })]
    }

    fn mark(&self, _: usize, file: &str) -> String {
        format!("new java.io.File({file}).mkdirs()")
    }

    /// It fails when the class is loaded. A compile error would show only that the copy is built, not that it is run.
    fn breakage(&self, function: &Found, _: &str) -> Edit {
        let thrower = format!(
            "((java.util.function.IntSupplier) () -> {{ throw new AssertionError(\"{BREAKAGE}\"); }}).getAsInt()"
        );
        Edit::insert(function.whole.end_byte(), format!(" static final int LOCKGATE_BROKE_THIS_COPY = {thrower}; "))
    }
}

fn modifiers<'a>(function: &Found, text: &'a str) -> &'a str {
    let first = function.node.named_child(0).filter(|first| first.kind() == "modifiers");
    first.map_or("", |modifiers| nodes::text(modifiers, text))
}
