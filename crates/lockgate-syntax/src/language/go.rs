//! Go.

use super::{Language, Testing};
use crate::Node;
use crate::functions::dialect::{Dialect, Found};
use crate::functions::{BREAKAGE, Edit, nodes};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::Go,
    test_files: &["*_test"],
    test_names: &["Test*", "Fuzz*"],
    test_calls: &["^ It", "^ XIt", "^ PIt", "^ FIt"],
    group_calls: &["^ Describe", "^ Context", "^ XDescribe", "^ PDescribe", "^ FDescribe", "^ XContext", "^ FContext"],
    skip_marks: &["XIt", "PIt", "XDescribe", "PDescribe", "XContext"],
    skip_calls: &["t . Skip*", "f . Skip*", "tb . Skip*", "b . Skip*", "T ( ) . Skip*", "^ Skip ( \""],
    focus_marks: &["FIt", "FDescribe", "FContext"],
    assertions: &["^ require .", "^ assertion* .", "^ is .",
        "^ s . Equal*", "^ suite . Equal*"],
    failures: &["t . Error*", "t . Fatal*", "t . Fail (", "t . FailNow", "tb . Error*", "tb . Fatal*", "^ panic ("],
    debug: &["spew . Dump", "runtime . Breakpoint"],
    ..Testing::PLAIN
};

pub(crate) struct Go;

impl Dialect for Go {
    fn function<'tree>(&self, node: Node<'tree>, text: &str) -> Option<Found<'tree>> {
        let is_function = matches!(node.kind(), "function_declaration" | "method_declaration");
        let found = Found::declared(node, text).filter(|_| is_function)?;
        let receiver = node.child_by_field_name("receiver").and_then(|list| list.named_child(0));
        let owner = receiver.and_then(|it| nodes::words(nodes::field(it, "type", text)?).next()).map(str::to_owned);
        Some(Found { owner, ..found })
    }

    fn test<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(String, Node<'tree>)> {
        let name = self.function(node, text)?.name;
        let is_test = ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start)) && name != "TestMain";
        is_test.then_some((name, node))
    }

    fn value<'tree>(&self, node: Node<'tree>, _: &str) -> Option<(Node<'tree>, Node<'tree>)> {
        let name = node.child_by_field_name("name")?;
        match node.kind() {
            "const_spec" | "var_spec" => Some((name, node.child_by_field_name("value").unwrap_or(name))),
            "type_spec" | "field_declaration" => Some((name, name)),
            _ => None,
        }
    }

    fn owner(&self, _: Node, _: &str) -> Option<String> {
        None
    }

    fn is_import(&self, node: Node, _: &str) -> bool {
        node.kind() == "import_spec"
    }

    fn is_exempt(&self, function: &Found, text: &str) -> bool {
        let is_stub = |statement: &Node| {
            let written = nodes::text(*statement, text);
            written.starts_with("panic(") || ["return", "return nil"].contains(&written)
        };
        nodes::statements(function.body).iter().all(is_stub)
    }

    fn is_exported(&self, function: &Found, _: &str) -> bool {
        function.name.starts_with(char::is_uppercase) || function.name == "init"
    }

    fn emptied(&self, function: &Found, text: &str) -> Vec<Vec<Edit>> {
        let types: Vec<&str> = match function.node.child_by_field_name("result") {
            Some(list) if list.kind() == "parameter_list" => {
                let each = |result: Node| {
                    let names = result.children_by_field_name("name", &mut result.walk()).count();
                    std::iter::repeat_n(nodes::field(result, "type", text).unwrap_or_default(), names.max(1))
                };
                nodes::parts(list).into_iter().flat_map(each).collect()
            }
            single => single.map(|kind| nodes::text(kind, text)).into_iter().collect(),
        };
        let form = |truth: &str| {
            let value = |kind: &&str| if *kind == "bool" { truth.to_owned() } else { format!("*new({kind})") };
            let values: Vec<String> = types.iter().map(value).collect();
            let statements = [format!("return {}", values.join(", ")), "panic(0)".to_owned()];
            statements.map(|statement| function.begin_with(&format!("if true {{ {statement} }};"))).to_vec()
        };
        if types.contains(&"bool") { vec![form("false"), form("true")] } else { vec![form("")] }
    }

    /// A module that asks for Go 1.12 cannot have `0o700`.
    fn mark(&self, _: usize, file: &str) -> String {
        format!("if _, err := lockgate_os.Stat({file}); err != nil {{ lockgate_os.Mkdir({file}, 0700) }}")
    }

    fn import_for_marks(&self, text: &str) -> Option<Edit> {
        let tree = crate::parse(crate::Language::Go, text).ok()?;
        let clause = nodes::parts(tree.root_node()).into_iter().find(|part| part.kind() == "package_clause")?;
        Some(Edit::insert(clause.end_byte(), "; import lockgate_os \"os\""))
    }

    fn breakage(&self, _: &Found, text: &str) -> Edit {
        Edit::insert(text.len(), format!("\nvar _ int = \"{BREAKAGE}\"\n"))
    }
}
