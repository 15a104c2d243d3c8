//! JavaScript and TypeScript.

use super::{Language, Testing};
use crate::Node;
use crate::functions::dialect::{Dialect, Found};
use crate::functions::marks::{Entry, quoted};
use crate::functions::{BREAKAGE, Edit, nodes};

#[rustfmt::skip]
pub const TESTING: Testing = Testing {
    language: Language::JavaScript,
    test_files: &["*.test", "*.spec", "*_test", "*-test", "*_spec", "*-spec", "*Spec", "*.cy", "*.e2e", "*.test-d",
        "test", "test-*"],
    test_calls: &["^ it", "^ test", "^ specify", "^ xit", "^ xtest", "^ xspecify", "^ fit", "Deno . test"],
    group_calls: &["^ describe", "^ context", "^ suite", "^ xdescribe", "^ xcontext", "^ fdescribe", "test . describe"],
    skip_marks: &["xit", "xtest", "xspecify", "xdescribe", "xcontext", ". skip", ". todo", ". fixme", ". failing",
        ". fails", ". fail", ". ignore", "skip : true", "skip : \"", "todo : true", "ignore : true", "skipIf ( true",
        "runIf ( false"],
    conditional_marks: &["skipIf", "runIf", "skip :"],
    conditional_calls: &["^ test . skip (", "^ test . fixme (", "ctx . skip (", "context . skip ("],
    skip_calls: &["this . skip (", "t . skip (", "t . todo (", "ctx . skip ( )", "context . skip ( )", "^ skip ( )",
        "test . skip ( )", "test . skip ( true", "test . fixme ( )", "test . fail ( )", "^ pending ("],
    focus_marks: &[". only", "fit", "fdescribe", "only : true"],
    assertions: &["^ t . is", "^ t . not", "^ t . true", "^ t . false", "^ t . ok", "^ t . *qual", "^ t . throws*",
        "^ t . snapshot", "^ strictEqual (", "^ deep* (", "^ equal (", "^ ok ("],
    failures: &["throw new", "^ fail (", "assert . fail (", "expect . fail ("],
    debug: &["^ debugger", "screen . debug (", "page . pause (", "console . log (", "console . debug ("],
    ..Testing::PLAIN
};

pub(crate) struct Script {
    pub has_types: bool,
}

/// The condition on which an emptied function returns.
pub(crate) const ALWAYS: &str = "Boolean(1)";
const TRUTH: &str = "false";
const COMPARISONS: &[&str] = &["==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof"];

impl Dialect for Script {
    fn function<'tree>(&self, node: Node<'tree>, text: &str) -> Option<Found<'tree>> {
        let (name, value) = match node.kind() {
            "function_declaration" | "generator_function_declaration" | "method_definition" => {
                return Found::declared(node, text);
            }
            "variable_declarator" | "public_field_definition" => (nodes::field(node, "name", text)?, "value"),
            "field_definition" => (nodes::field(node, "property", text)?, "value"),
            "pair" => (nodes::field(node, "key", text)?.trim_matches(['"', '\'']), "value"),
            "assignment_expression" => (nodes::field(node, "left", text)?.rsplit('.').next()?, "right"),
            "export_statement" => ("default", "value"),
            "arrow_function" | "function_expression" => return callback(node, text),
            _ => return None,
        };
        let function = nodes::unwrapped(node.child_by_field_name(value)?);
        if !matches!(function.kind(), "arrow_function" | "function_expression" | "generator_function") {
            return None;
        }
        let own_name = nodes::field(function, "name", text).filter(|_| ["exports", "default"].contains(&name));
        let is_alone = |outer: &Node| node.kind() == "variable_declarator" && nodes::parts(*outer).len() == 1;
        Some(Found {
            name: own_name.unwrap_or(name).to_owned(),
            owner: None,
            node: function,
            whole: node.parent().filter(is_alone).unwrap_or(node),
            body: function.child_by_field_name("body")?,
        })
    }

    fn test<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(String, Node<'tree>)> {
        let callee = nodes::field(node, "function", text).filter(|_| node.kind() == "call_expression")?;
        let title = *nodes::parts(node.child_by_field_name("arguments")?).first()?;
        let is_test = nodes::words(callee).next().is_some_and(|word| ["it", "test"].contains(&word));
        let name = nodes::text(title, text).trim_matches(['"', '\'', '`']);
        (is_test && !callee.contains("describe") && title.kind() != "array").then(|| (name.to_owned(), node))
    }

    fn value<'tree>(&self, node: Node<'tree>, _: &str) -> Option<(Node<'tree>, Node<'tree>)> {
        let name = node.child_by_field_name("name").filter(|name| name.kind().ends_with("identifier"))?;
        match node.kind() {
            "variable_declarator" | "public_field_definition" => Some((name, node.child_by_field_name("value")?)),
            "enum_declaration" => Some((name, node.child_by_field_name("body")?)),
            "class_declaration" => Some((name, name)),
            _ => None,
        }
    }

    fn owner(&self, node: Node, text: &str) -> Option<String> {
        let kinds = ["class_declaration", "abstract_class_declaration", "class", "variable_declarator"];
        nodes::field(node, "name", text).filter(|_| kinds.contains(&node.kind())).map(str::to_owned)
    }

    fn is_import(&self, node: Node, text: &str) -> bool {
        let requires = || nodes::text(node, text).lines().last().is_some_and(|line| line.contains("= require("));
        node.kind() == "import_statement" || (node.kind().ends_with("al_declaration") && requires())
    }

    fn is_exempt(&self, function: &Found, text: &str) -> bool {
        let is_stub = |statement: &Node| {
            let written = nodes::text(*statement, text);
            (written.starts_with("throw ") && written.to_lowercase().contains("implement"))
                || written.starts_with("super(")
                || nodes::only_moves_a_field(*statement, text)
        };
        nodes::statements(function.body).iter().all(is_stub)
    }

    fn is_exported(&self, function: &Found, text: &str) -> bool {
        let is_reached = |node: Node| {
            matches!(node.kind(), "export_statement" | "arguments" | "assignment_expression")
                || nodes::parts(node).iter().any(|part| part.kind() == "class_heritage")
        };
        function.name == "constructor"
            || nodes::text(function.whole, text).starts_with('@')
            || nodes::ancestors(function.node).any(is_reached)
    }

    fn emptied(&self, function: &Found, text: &str) -> Vec<Vec<Edit>> {
        let is_block = function.body.kind() == "statement_block";
        let returning = |value: &str| {
            let value = if self.has_types && !value.is_empty() { format!("{value} as never") } else { value.into() };
            if !is_block {
                let rest = nodes::text(function.body, text);
                return vec![Edit::replace(function.body.byte_range(), format!("({ALWAYS} ? {value} : ({rest}))"))];
            }
            // The compiler cannot tell that the rest is out of reach, so it keeps its types and its uses.
            let statement = format!("if ({ALWAYS}) return {value};");
            match super_call(function, text) {
                Some(call) => vec![Edit::insert(call.end_byte(), format!("; {statement}"))],
                None => vec![function.begin_with(&statement)],
            }
        };
        let is_setter = function.node.children(&mut function.node.walk()).any(|part| part.kind() == "set");
        if function.name == "constructor" || is_setter {
            return vec![returning("")];
        }
        let returned = if is_block { nodes::returned(function.body) } else { vec![nodes::unwrapped(function.body)] };
        let declared = nodes::field(function.node, "return_type", text).and_then(value_of_type);
        let seen = || returned.iter().find_map(|value| value_like(*value, text));
        let rest = ["is", "has", "can", "should"].iter().find_map(|start| function.name.strip_prefix(start));
        let asks = rest.is_some_and(|rest| rest.starts_with(char::is_uppercase));
        match declared.or_else(seen).unwrap_or(if asks { TRUTH } else { "undefined" }) {
            TRUTH => vec![returning("false"), returning("true")],
            value => vec![returning(value)],
        }
    }

    fn entry(&self, function: &Found, text: &str) -> Option<Entry> {
        Some(match super_call(function, text) {
            _ if function.body.kind() != "statement_block" => Entry::Expression(function.body.byte_range()),
            Some(call) => Entry::Statement { at: call.end_byte(), before: "; ", after: "; ".into() },
            None => function.after_the_brace(),
        })
    }

    /// It is in a string, which no type checker and no bundler reads. `void` keeps it from joining the line before it.
    /// It makes a link, since tests replace `writeFileSync` and its like with mocks. Not every disk has links.
    fn mark(&self, number: usize, file: &str) -> String {
        let fs = "(globalThis.process.getBuiltinModule || require)('fs')";
        let (make, or_else) = (
            format!("{fs}.symlinkSync({file}, {file}, 'junction')"),
            format!("{fs}.mkdirSync({file}, {{ recursive: true }})"),
        );
        let done = format!("globalThis.process._lockgate_{number}");
        let once =
            format!("if (!{done}) {{ try {{ {make} }} catch (e) {{ if (e.code != 'EEXIST') {or_else} }} {done} = 1 }}");
        format!("void eval({})", quoted(&once))
    }

    fn runs_on_loading(&self) -> bool {
        true
    }

    fn breakage(&self, _: &Found, text: &str) -> Edit {
        Edit::insert(text.len(), format!("\n;throw new Error('{BREAKAGE}');\n"))
    }
}

fn super_call<'tree>(function: &Found<'tree>, text: &str) -> Option<Node<'tree>> {
    nodes::statements(function.body).into_iter().find(|node| nodes::text(*node, text).starts_with("super("))
}

/// A function that is given to a call, and is named by it: `app.get("/refunds", …)`, or `const Cart = memo(…)`.
fn callback<'tree>(node: Node<'tree>, text: &str) -> Option<Found<'tree>> {
    let arguments = node.parent().filter(|parent| parent.kind() == "arguments")?;
    let (call, first) = (arguments.parent()?, arguments.named_child(0)?);
    let name = match call.parent().filter(|outer| outer.kind() == "variable_declarator") {
        _ if first.kind() == "string" => {
            let method = nodes::field(call, "function", text)?.rsplit('.').next()?;
            format!("{method} {}", nodes::text(first, text).trim_matches(['"', '\'']))
        }
        Some(declarator) if first == node => nodes::field(declarator, "name", text)?.to_owned(),
        _ => return None,
    };
    Some(Found { name, owner: None, node, whole: node, body: node.child_by_field_name("body")? })
}

fn value_of_type(annotation: &str) -> Option<&'static str> {
    let written = annotation.trim_start_matches(':').trim();
    let written = written.strip_prefix("Promise<").and_then(|rest| rest.strip_suffix('>')).unwrap_or(written);
    Some(match written {
        "boolean" => TRUTH,
        "number" => "0",
        "string" => "''",
        _ if written.contains(" is ") => TRUTH,
        _ if written.ends_with("[]") || written.starts_with("Array<") => "[]",
        _ if written.starts_with("Record<") || written.starts_with('{') => "({})",
        _ => return None,
    })
}

fn value_like(value: Node, text: &str) -> Option<&'static str> {
    let operator = nodes::field(value, "operator", text).unwrap_or_default();
    Some(match value.kind() {
        "true" | "false" => TRUTH,
        "unary_expression" if operator == "!" => TRUTH,
        "binary_expression" if COMPARISONS.contains(&operator) => TRUTH,
        "binary_expression" if ["-", "*", "/", "%"].contains(&operator) => "0",
        "binary_expression" => return value_like(nodes::unwrapped(value.child_by_field_name("right")?), text),
        "string" | "template_string" => "''",
        "number" => "0",
        "array" => "[]",
        "object" => "({})",
        "call_expression" => match nodes::field(value, "function", text)?.rsplit('.').next()? {
            "test" | "some" | "every" | "includes" | "has" | "startsWith" | "endsWith" | "Boolean" => TRUTH,
            "map" | "filter" | "split" => "[]",
            "replace" | "join" | "trim" | "toLowerCase" | "toUpperCase" | "String" => "''",
            _ => return None,
        },
        _ if value.kind().starts_with("jsx") => "null",
        _ => return None,
    })
}
