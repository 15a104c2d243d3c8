//! Questions about a tree that have the same answer in every language.

use std::ops::Range;

use crate::Node;

const CLOSURES: &[&str] = &[
    "arrow_function",
    "class_definition",
    "closure_expression",
    "func_literal",
    "function_declaration",
    "function_definition",
    "function_expression",
    "lambda",
    "lambda_expression",
    "method_definition",
];
const FIELD_READS: &[&str] =
    &["attribute", "field_access", "field_expression", "member_expression", "selector_expression"];
const LOGGERS: &[&str] = &["console", "log", "logger", "logging", "slog", "tracing", "warnings"];
const LOG_MACROS: &[&str] = &["debug!", "error!", "info!", "trace!", "warn!"];

pub(crate) fn text<'a>(node: Node, source: &'a str) -> &'a str {
    &source[node.byte_range()]
}

pub(crate) fn field<'a>(node: Node, name: &str, source: &'a str) -> Option<&'a str> {
    node.child_by_field_name(name).map(|child| text(child, source))
}

pub(crate) fn is_within(node: Node, place: &Range<usize>) -> bool {
    place.start <= node.start_byte() && node.end_byte() <= place.end
}

/// The identifiers, keywords and numbers in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

/// The named children, less comments and docstrings.
pub(crate) fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !is_remark(*child)).collect()
}

fn is_remark(node: Node) -> bool {
    let is_docstring = node.kind() == "expression_statement"
        && node.child_count() == 1
        && node.child(0).is_some_and(|child| child.kind() == "string");
    is_docstring || node.kind().ends_with("comment")
}

/// Counted from 1.
pub(crate) fn line(node: Node) -> usize {
    node.start_position().row + 1
}

/// The outermost nodes under `root` that the grammar could not read or had to make up, in order.
pub(crate) fn errors(root: Node) -> impl Iterator<Item = Node> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        while let Some(node) = pending.pop() {
            if node.is_error() || node.is_missing() {
                return Some(node);
            }
            let faulty: Vec<Node> = node.children(&mut node.walk()).filter(Node::has_error).collect();
            pending.extend(faulty.into_iter().rev());
        }
        None
    })
}

pub(crate) fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

/// The statements of a body. A body that is one expression is its own statement.
pub(crate) fn statements(body: Node) -> Vec<Node> {
    if !matches!(body.kind(), "block" | "statement_block" | "constructor_body") {
        return vec![body];
    }
    match parts(body)[..] {
        [list] if list.kind() == "statement_list" => parts(list),
        ref all => all.to_vec(),
    }
}

/// `root` and the named nodes under it, in order, less those for which `enters` is false and all under them.
pub(crate) fn descendants<'tree>(root: Node<'tree>, enters: impl Fn(Node) -> bool) -> Vec<Node<'tree>> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        found.push(node);
        pending.extend(parts(node).into_iter().rev().filter(|part| enters(*part)));
    }
    found
}

/// The expressions that a body returns, less those of the functions inside it.
pub(crate) fn returned(body: Node) -> Vec<Node> {
    let own = descendants(body, |node| !CLOSURES.contains(&node.kind()));
    own.into_iter().filter(|node| node.kind() == "return_statement").flat_map(parts).map(unwrapped).collect()
}

/// `node` without the brackets around it.
pub(crate) fn unwrapped(mut node: Node) -> Node {
    while node.kind() == "parenthesized_expression"
        && let [inner] = parts(node)[..]
    {
        node = inner;
    }
    node
}

pub(crate) fn tokens(root: Node, source: &str) -> String {
    tokens_without(root, source, |_| false)
}

/// The tokens under `root`, with the end of each block marked, since in Python no token shows it.
pub(crate) fn tokens_without(root: Node, source: &str, is_left_out: impl Fn(Node) -> bool) -> String {
    let (mut tokens, mut pending) = (String::new(), vec![Some(root)]);
    while let Some(next) = pending.pop() {
        let Some(node) = next else {
            tokens.push('\n');
            continue;
        };
        // Formatters add and remove these, and no reader of the tokens needs them.
        if is_remark(node) || is_left_out(node) || matches!(node.kind(), "," | ";" | "\n") {
            continue;
        }
        if node.child_count() == 0 || node.kind().contains("string") {
            tokens.extend([&text(node, source).replace('\'', "\"").replace('\r', ""), " "]);
            continue;
        }
        if node.kind() == "block" {
            pending.push(None);
        }
        let children: Vec<Node> = node.children(&mut node.walk()).collect();
        pending.extend(children.into_iter().rev().map(Some));
    }
    tokens
}

/// Whether `statement` is a call of a logger.
pub(crate) fn is_logging(statement: &str) -> bool {
    let Some((callee, _)) = statement.split_once('(') else { return false };
    let is_path = callee.chars().all(|c| c.is_alphanumeric() || "_.:!#".contains(c));
    let mut receivers = callee.rsplit(['.', ':']).skip(1).map(|word| word.trim_matches(['_', '#']).to_lowercase());
    is_path && (LOG_MACROS.contains(&callee) || receivers.any(|word| LOGGERS.contains(&word.as_str())))
}

/// Whether `statement` only hands a field out, or stores a parameter in one.
pub(crate) fn only_moves_a_field(statement: Node, source: &str) -> bool {
    let is_name = |node: Node| {
        let written =
            text(node, source).trim_start_matches('&').trim_start_matches("mut ").trim_end_matches(".clone()");
        !written.starts_with(char::is_numeric) && written.chars().all(|c| c.is_alphanumeric() || "_.#$".contains(c))
    };
    match (statement.kind(), &parts(statement)[..]) {
        ("expression_statement" | "return_statement" | "expression_list" | "reference_expression", [.., inner]) => {
            only_moves_a_field(*inner, source)
        }
        ("assignment" | "assignment_expression" | "assignment_statement", [left, .., right]) => {
            let is_plain = field(statement, "operator", source).is_none_or(|operator| operator == "=");
            is_plain && is_name(*left) && text(*left, source).contains('.') && is_parameter(*right, source)
        }
        ("call_expression", _) => text(statement, source).starts_with("self.") && is_name(statement),
        ("this" | "self", _) => true,
        (kind, [owner, _]) if FIELD_READS.contains(&kind) => is_name(statement) && is_receiver(*owner, source),
        _ => false,
    }
}

fn is_parameter(node: Node, source: &str) -> bool {
    let written = text(node, source);
    written.starts_with(char::is_alphabetic)
        && words(written).eq([written])
        && !["true", "false", "True", "False", "None", "null", "nil"].contains(&written)
}

fn is_receiver(node: Node, source: &str) -> bool {
    let first = words(text(node, source)).next().unwrap_or_default();
    let receiver = ancestors(node).find_map(|outer| field(outer, "receiver", source));
    ["self", "this", "cls"].contains(&first) || receiver.and_then(|list| words(list).next()) == Some(first)
}

/// The white space before the first character of the line that has the byte `at`.
pub(crate) fn indent(source: &str, at: usize) -> &str {
    let line = &source[source[..at].rfind('\n').map_or(0, |end| end + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
