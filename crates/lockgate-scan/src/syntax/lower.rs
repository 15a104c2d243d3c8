//! Turns tree-sitter's tree into a [`Code`].

use lockgate_syntax::tree_sitter::{self, TreeCursor};
use lockgate_syntax::{Language, ParseError};

use super::node::Data;
use super::{Class, Code, Comment, Field, Shape, Token, rust_macros};
use lockgate_syntax::Testing;

/// Code that is nested deeper has tokens but no nodes. That bounds the cost of a walk to the root.
const MAX_DEPTH: usize = 120;

struct Lowering<'a, 'p> {
    code: Code<'a>,
    language: Language,
    source: &'a str,
    /// What was parsed: `source`, or a copy of the same length.
    parsed: &'p str,
    /// By the grammar's number for a kind of node.
    shapes: Vec<Option<Shape>>,
    /// The nodes that have begun and not ended.
    open: Vec<u32>,
}

impl<'a> Code<'a> {
    pub fn parse(language: Language, source: &'a str) -> Result<Self, ParseError> {
        let copy = (language == Language::Rust).then(|| rust_macros::readable(source));
        let parsed = copy.as_deref().unwrap_or(source);
        let tree = lockgate_syntax::parse(language, parsed)?;
        let root = Data { shape: Shape::Block, field: Field::Other, start: 0, end: 0, parent: 0, next: 0 };
        let dialect = Testing::of(language);
        let code = Code { dialect, tokens: Vec::new(), comments: Vec::new(), nodes: vec![root], errors: Vec::new() };
        let shapes = vec![None; language.grammar().node_kind_count()];
        let mut lowering = Lowering { code, language, source, parsed, shapes, open: vec![0] };
        if tree.root_node().is_error() {
            lowering.code.errors.push(0);
        }
        lowering.walk(tree.walk());
        Ok(lowering.code)
    }
}

impl<'a> Lowering<'a, '_> {
    fn walk(&mut self, mut cursor: TreeCursor) {
        // For each level above the cursor, whether it has a node.
        let mut levels = Vec::new();
        let mut more = cursor.goto_first_child();
        while more {
            let node = cursor.node();
            let shape = self.shape(node);
            let has_node = !matches!(shape, Shape::Transparent | Shape::Comment) && self.open.len() < MAX_DEPTH;
            if has_node {
                self.begin(shape, cursor.field_name().map_or(Field::Other, Field::of));
            }
            let is_leaf = matches!(shape, Shape::Text | Shape::Number | Shape::Name | Shape::Comment);
            if !is_leaf && cursor.goto_first_child() {
                levels.push(has_node);
                continue;
            }
            self.leaf(node, shape);
            let mut ends = Some(has_node);
            while let Some(has_node) = ends {
                if has_node {
                    self.end();
                }
                more = cursor.goto_next_sibling();
                ends = if more { None } else { levels.pop().filter(|_| cursor.goto_parent()) };
            }
        }
        self.end();
    }

    fn shape(&mut self, node: tree_sitter::Node) -> Shape {
        if node.is_error() || node.is_missing() {
            self.code.errors.push(self.code.tokens.len());
            return Shape::Transparent;
        }
        if !node.is_named() {
            return Shape::Transparent;
        }
        let language = self.language;
        let known = self.shapes.get_mut(usize::from(node.kind_id()));
        match known.map_or(Shape::Other, |it| *it.get_or_insert_with(|| Shape::of(language, node.kind()))) {
            Shape::Wrapper if language == Language::Python && is_docstring(node) => Shape::Comment,
            Shape::Other if node.child_count() == 0 => Shape::Name,
            shape => shape,
        }
    }

    fn begin(&mut self, shape: Shape, field: Field) {
        let (start, parent) = (self.code.tokens.len() as u32, self.innermost());
        self.open.push(self.code.nodes.len() as u32);
        self.code.nodes.push(Data { shape, field, start, end: start, parent, next: 0 });
    }

    fn end(&mut self) {
        let (end, next) = (self.code.tokens.len() as u32, self.code.nodes.len() as u32);
        if let Some(id) = self.open.pop() {
            let node = &mut self.code.nodes[id as usize];
            (node.end, node.next) = (end, next);
        }
    }

    fn innermost(&self) -> u32 {
        self.open.last().copied().unwrap_or(0)
    }

    fn leaf(&mut self, node: tree_sitter::Node, shape: Shape) {
        let range = node.start_byte()..node.end_byte().min(self.source.len());
        let text = self.source.get(range.clone()).unwrap_or_default().trim();
        let (line, around) = (node.start_position().row as u32 + 1, self.innermost());
        let mut push = |text, class| self.code.tokens.push(Token { text, class, line, node: around });
        let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
        match (shape, text) {
            (_, "") => {}
            (Shape::Comment, _) => self.code.comments.push(Comment { text, line }),
            (Shape::Text, _) => push(unquoted(text), Class::Text),
            (Shape::Number, _) => push(text, Class::Number),
            (_, "(" | "[" | "{" | "#[") => push(text, Class::Open),
            (_, ")" | "]" | "}") => push(text, Class::Close),
            (Shape::Name, _) if text.starts_with(':') => {
                push(":", Class::Sign);
                push(&text[1..], Class::Word);
            }
            (Shape::Name, _) if text.starts_with('`') => push(text.trim_matches('`'), Class::Word),
            _ if text.starts_with(in_word) => {
                push(text, Class::Word);
                if self.source.as_bytes().get(range.end) != self.parsed.as_bytes().get(range.end) {
                    push("!", Class::Sign);
                }
            }
            _ => push(text, Class::Sign),
        }
    }
}

fn is_docstring(node: tree_sitter::Node) -> bool {
    let is_string = |child: tree_sitter::Node| child.kind() == "string";
    node.child_count() == 1 && node.kind() == "expression_statement" && node.child(0).is_some_and(is_string)
}

/// A literal less its prefix and its quotes.
fn unquoted(literal: &str) -> &str {
    let quoted = literal.trim_start_matches(|c: char| c.is_ascii_alphabetic() || matches!(c, '@' | '$' | '#'));
    let Some(quote) = quoted.get(..1).filter(|it| matches!(*it, "\"" | "'" | "`" | "/")) else { return literal };
    let tripled = quoted.len() >= 6 && quoted.as_bytes()[..3] == [quote.as_bytes()[0]; 3];
    let (quote, inside) = quoted.split_at(if tripled { 3 } else { 1 });
    inside.rsplit_once(quote).map_or(inside, |(inside, _)| inside)
}
