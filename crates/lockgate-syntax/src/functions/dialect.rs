//! What each language says about its own functions.

use std::ops::Range;

use super::Edit;
use super::marks::Entry;
use crate::language::{go, java, javascript, python, rust};
use crate::{Language, Node};

/// A function that has a name and a body.
pub(crate) struct Found<'tree> {
    pub name: String,
    /// Set where the function itself names its owner, as a Go method does.
    pub owner: Option<String>,
    /// The node that has the parameters and the body.
    pub node: Node<'tree>,
    /// The whole declaration, with its decorators.
    pub whole: Node<'tree>,
    pub body: Node<'tree>,
}

impl<'tree> Found<'tree> {
    /// A function whose node has the fields `name` and `body`.
    pub fn declared(node: Node<'tree>, text: &str) -> Option<Self> {
        let name = super::nodes::field(node, "name", text)?.to_owned();
        Some(Self { name, owner: None, node, whole: node, body: node.child_by_field_name("body")? })
    }

    /// Just inside the body's opening brace.
    pub fn after_the_brace(&self) -> Entry {
        Entry::Statement { at: self.body.start_byte() + 1, before: " ", after: "; ".into() }
    }

    /// Puts `statement` just inside the body's opening brace. The rest stays, so its imports are still used.
    pub fn begin_with(&self, statement: &str) -> Edit {
        Edit::insert(self.body.start_byte() + 1, format!(" {statement} "))
    }
}

pub(crate) trait Dialect {
    fn function<'tree>(&self, node: Node<'tree>, text: &str) -> Option<Found<'tree>>;

    /// The name and the whole of the test that `node` declares.
    fn test<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(String, Node<'tree>)>;

    /// The place of `node` with its attributes, if it is built only for tests.
    fn test_part(&self, _node: Node, _text: &str) -> Option<Range<usize>> {
        None
    }

    /// The name and the definition of the constant, field or type that `node` declares.
    fn value<'tree>(&self, node: Node<'tree>, text: &str) -> Option<(Node<'tree>, Node<'tree>)>;

    /// The name under which the functions inside `node` are grouped.
    fn owner(&self, node: Node, text: &str) -> Option<String>;

    fn is_import(&self, node: Node, text: &str) -> bool;

    fn is_exempt(&self, function: &Found, text: &str) -> bool;

    fn is_exported(&self, function: &Found, text: &str) -> bool;

    fn emptied(&self, function: &Found, text: &str) -> Vec<Vec<Edit>>;

    fn breakage(&self, function: &Found, text: &str) -> Edit;

    /// None if no mark can stand in the function.
    fn entry(&self, function: &Found, _text: &str) -> Option<Entry> {
        Some(function.after_the_brace())
    }

    /// A statement that makes the file or folder whose path is the string `file`. It is cheap from the second time on.
    fn mark(&self, number: usize, file: &str) -> String;

    /// What a file with marks in it needs.
    fn import_for_marks(&self, _text: &str) -> Option<Edit> {
        None
    }

    /// Whether a file's statements run when it is loaded.
    fn runs_on_loading(&self) -> bool {
        false
    }

    /// What makes a condition false when it is written after it.
    fn never(&self) -> &'static str {
        "&& false"
    }
}

pub(crate) fn of(language: Language) -> Option<&'static dyn Dialect> {
    Some(match language {
        Language::Go => &go::Go,
        Language::Java => &java::Java,
        Language::JavaScript => &javascript::Script { has_types: false },
        Language::TypeScript | Language::Tsx => &javascript::Script { has_types: true },
        Language::Python => &python::Python,
        Language::Rust => &rust::Rust,
        _ => return None,
    })
}
