//! Rust.

use std::ops::Range;

use super::{Language, Testing};
use crate::Node;
use crate::functions::dialect::{Dialect, Found};
use crate::functions::marks::Entry;
use crate::functions::{BREAKAGE, Edit, nodes};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::Rust,
    test_marks: &["[ *test ]", "[ *test (", ":: *test ]", ":: *test (", "[ test_case", "[ quickcheck"],
    test_calls: &["^ *test !"],
    skip_marks: &["[ ignore", "cfg ( any ( ) )", "cfg ( false )", "cfg ( FALSE )", "cfg ( not ( test ) )"],
    conditional_marks: &[", ignore", "[ cfg (", "[ should_panic"],
    assertions: &["unwrap_err", "[ should_panic"],
    failures: &["panic !", "unreachable !"],
    debug: &["dbg !"],
    suppressions: &["[ allow (", "# [ expect ("],
    ..Testing::PLAIN
};

pub(crate) struct Rust;

impl Dialect for Rust {
    fn function<'tree>(&self, node: Node<'tree>, text: &str) -> Option<Found<'tree>> {
        Found::declared(node, text).filter(|_| node.kind() == "function_item")
    }

    fn test<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(String, Node<'tree>)> {
        let found = self.function(node, text)?;
        attributes(node).any(|attribute| marks_a_test(nodes::text(attribute, text))).then_some((found.name, node))
    }

    fn test_part(&self, node: Node, text: &str) -> Option<Range<usize>> {
        let says_so = |part: Node| part.kind() == "inner_attribute_item" && nodes::text(part, text) == "#![cfg(test)]";
        if node.kind() == "source_file" && nodes::parts(node).into_iter().any(says_so) {
            return Some(node.byte_range());
        }
        let is_item = node.kind().ends_with("_item") || node.kind().ends_with("_declaration");
        if !is_item || node.kind() == "attribute_item" {
            return None;
        }
        let is_for_tests = |attribute: Node| {
            let written = nodes::text(attribute, text);
            marks_a_test(written) || written.starts_with("#[cfg(test)") || written.starts_with("#[cfg(all(test")
        };
        let first = attributes(node).last().filter(|_| attributes(node).any(is_for_tests))?;
        Some(first.start_byte()..node.end_byte())
    }

    fn value<'tree>(&self, node: Node<'tree>, _: &str) -> Option<(Node<'tree>, Node<'tree>)> {
        let name = node.child_by_field_name("name")?;
        match node.kind() {
            "const_item" | "static_item" => Some((name, node.child_by_field_name("value")?)),
            "struct_item" | "enum_item" | "enum_variant" | "field_declaration" | "macro_definition" => {
                Some((name, name))
            }
            _ => None,
        }
    }

    fn owner(&self, node: Node, text: &str) -> Option<String> {
        let own = match node.kind() {
            "impl_item" => nodes::field(node, "type", text)?.split('<').next()?,
            "trait_item" | "mod_item" => nodes::field(node, "name", text)?,
            _ => return None,
        };
        Some(nodes::field(node, "trait", text).map_or(own.to_owned(), |implemented| format!("{own} as {implemented}")))
    }

    fn is_import(&self, node: Node, _: &str) -> bool {
        node.kind() == "use_declaration"
    }

    fn is_exempt(&self, function: &Found, text: &str) -> bool {
        let only_stores = |statement: &Node| {
            let written = nodes::text(*statement, text);
            let has_no_logic = matches!(statement.kind(), "struct_expression") && !written.contains('(');
            has_no_logic || ["todo!", "unimplemented!", "unreachable!"].iter().any(|stub| written.starts_with(stub))
        };
        implemented_trait(function, text).is_some_and(|name| name.ends_with("Debug") || name.ends_with("Error"))
            || nodes::statements(function.body).iter().all(only_stores)
    }

    fn is_exported(&self, function: &Found, text: &str) -> bool {
        nodes::text(function.node, text).starts_with("pub ")
            || implemented_trait(function, text).is_some()
            || attributes(function.node).next().is_some()
            || nodes::ancestors(function.node).any(|outer| outer.kind() == "trait_item")
    }

    fn emptied(&self, function: &Found, text: &str) -> Vec<Vec<Edit>> {
        let begin = |code: &str| function.begin_with(&format!("if true {{ {code}; }}"));
        let form = |value: &str| vec![begin(&format!("return {value}")), begin("panic!()")];
        let Some(kind) = function.node.child_by_field_name("return_type") else { return vec![form("")] };
        let takes_self = nodes::field(function.node, "parameters", text).is_some_and(|list| {
            list.starts_with("(self") || list.starts_with("(mut self") || list.starts_with("(&mut self")
        });
        let value = match nodes::text(kind, text) {
            "Self" | "&mut Self" if takes_self => "self".to_owned(),
            _ => value_of_type(kind, text),
        };
        match value.as_str() {
            "false" | "Ok(false)" => vec![form(&value), form(&value.replace("false", "true"))],
            _ => vec![form(&value)],
        }
    }

    fn entry(&self, function: &Found, text: &str) -> Option<Entry> {
        let modifiers = nodes::parts(function.node).into_iter().find(|part| part.kind() == "function_modifiers");
        let is_const = modifiers.is_some_and(|modifiers| nodes::text(modifiers, text).contains("const"));
        (!is_const).then(|| function.after_the_brace())
    }

    fn mark(&self, _: usize, file: &str) -> String {
        format!(
            "{{ extern crate std as lockgate_std; \
             static LOCKGATE_MARK: lockgate_std::sync::Once = lockgate_std::sync::Once::new(); \
             LOCKGATE_MARK.call_once(|| {{ let _ = lockgate_std::fs::create_dir({file}); }}); }}"
        )
    }

    /// It is inside the function, since `#[cfg]` can leave a function out of a file that is built.
    fn breakage(&self, function: &Found, _: &str) -> Edit {
        function.begin_with(&format!("compile_error!(\"{BREAKAGE}\");"))
    }
}

/// The attributes above `item`, the nearest first.
fn attributes(item: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling)
        .take_while(|node| node.kind() == "attribute_item" || node.kind().ends_with("comment"))
        .filter(|node| node.kind() == "attribute_item")
}

fn marks_a_test(attribute: &str) -> bool {
    let path = attribute.split(['(', ']']).next().unwrap_or_default();
    path.ends_with("test") || path.ends_with("test_case") || path.ends_with("quickcheck")
}

fn implemented_trait<'a>(function: &Found, text: &'a str) -> Option<&'a str> {
    nodes::ancestors(function.node).find_map(|outer| nodes::field(outer, "trait", text))
}

fn value_of_type(kind: Node, text: &str) -> String {
    let written = nodes::text(kind, text);
    let first_argument = kind.child_by_field_name("type_arguments").and_then(|list| list.named_child(0));
    match written.split('<').next().unwrap_or_default().rsplit("::").next().unwrap_or_default() {
        _ if kind.kind() == "tuple_type" => {
            let values: Vec<String> = nodes::parts(kind).iter().map(|part| value_of_type(*part, text)).collect();
            format!("({},)", values.join(", "))
        }
        "bool" => "false".into(),
        "Option" => "None".into(),
        "Ordering" => "::core::cmp::Ordering::Equal".into(),
        outer if outer.ends_with("Result") => {
            format!("Ok({})", first_argument.map_or("Default::default()".into(), |it| value_of_type(it, text)))
        }
        _ => "Default::default()".into(),
    }
}
