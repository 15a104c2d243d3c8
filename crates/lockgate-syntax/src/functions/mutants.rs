//! Small faults in a function's logic. Logging, messages and types are left alone.

use super::{Edit, nodes};
use crate::Node;

const LEAVES: &[&str] = &["return", "raise", "throw", "continue", "break", "panic", "bail"];
const NO_LOGIC: &[&str] = &["assert_statement", "raise_statement", "throw_statement", "type", "type_annotation"];
/// Each operator, and the one that takes its place.
const SWAPS: &[(&str, &str)] = &[
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
];

#[derive(Debug, Clone)]
pub struct Mutant {
    /// Counted from 1.
    pub line: usize,
    /// What was done, such as "`<` became `>=`".
    pub change: String,
    /// It turns off a branch that leaves early.
    pub is_guard: bool,
    pub edit: Edit,
}

/// The mutants of `body`. `never` makes a condition false.
pub(crate) fn within(body: Node, text: &str, never: &str) -> Vec<Mutant> {
    let has_logic = |node: Node| {
        let is_call = node.kind().contains("call") || node.kind().ends_with("invocation");
        !(NO_LOGIC.contains(&node.kind()) || is_call && nodes::is_logging(nodes::text(node, text)))
    };
    let mutant = |node| skipped_branch(node, text, never).or_else(|| swapped_operator(node, text));
    nodes::descendants(body, has_logic).into_iter().filter_map(mutant).collect()
}

fn skipped_branch(node: Node, text: &str, never: &str) -> Option<Mutant> {
    if !matches!(node.kind(), "if_statement" | "if_expression" | "elif_clause") {
        return None;
    }
    let condition = nodes::unwrapped(node.child_by_field_name("condition")?);
    let written = nodes::text(condition, text);
    let branch = nodes::statements(node.child_by_field_name("consequence")?);
    if condition.kind().starts_with("let_") || passes_an_error_on(condition, text) || only_logs(node, text) {
        return None;
    }
    let first_word = |statement: &Node| nodes::words(nodes::text(*statement, text)).next();
    Some(Mutant {
        line: nodes::line(condition),
        change: format!("`{}` was made false", written.split_whitespace().collect::<Vec<_>>().join(" ")),
        is_guard: branch.last().and_then(first_word).is_some_and(|word| LEAVES.contains(&word)),
        edit: Edit::replace(condition.byte_range(), format!("({written}) {never}")),
    })
}

fn swapped_operator(node: Node, text: &str) -> Option<Mutant> {
    let operator = match node.kind() {
        "binary_expression" | "binary_operator" | "boolean_operator" => node.child_by_field_name("operator")?,
        "comparison_operator" => node.child_by_field_name("operators")?,
        _ => return None,
    };
    let (old, new) = SWAPS.iter().find(|(old, _)| *old == operator.kind())?;
    let joins_text = *old == "+" && nodes::text(node, text).contains(['"', '\'', '`']);
    let is_condition_of = |outer: &Node| {
        outer.child_by_field_name("condition").is_some_and(|it| nodes::is_within(node, &it.byte_range()))
    };
    let decides_logging = nodes::ancestors(node).find(is_condition_of).is_some_and(|outer| only_logs(outer, text));
    (!joins_text && !decides_logging && !passes_an_error_on(node, text)).then(|| Mutant {
        line: nodes::line(operator),
        change: format!("`{old}` became `{new}`"),
        is_guard: false,
        edit: Edit::replace(operator.byte_range(), *new),
    })
}

fn only_logs(branching: Node, text: &str) -> bool {
    let branch = branching.child_by_field_name("consequence").map(nodes::statements);
    branch.is_some_and(|all| all.iter().all(|statement| nodes::is_logging(nodes::text(*statement, text))))
}

/// Go spells out what other languages do with an exception, and nobody tests each of these.
fn passes_an_error_on(condition: Node, text: &str) -> bool {
    nodes::text(condition, text) == "err != nil"
}
