//! Moving about the tree.

use super::{Class, Code, Field, Shape, Span, Token};

pub(super) struct Data {
    pub shape: Shape,
    pub field: Field,
    /// Its tokens.
    pub start: u32,
    pub end: u32,
    pub parent: u32,
    /// The first node after its descendants.
    pub next: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub code: &'a Code<'a>,
    pub id: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// One name in a chain such as `expect(total).not.toBe(0)`, with what it is given.
pub struct Link<'a> {
    /// The token of the name.
    pub at: usize,
    pub name: &'a str,
    /// `None` if it is not called.
    pub arguments: Option<Vec<Node<'a>>>,
}

impl<'a> Link<'a> {
    pub fn given(&self) -> &[Node<'a>] {
        self.arguments.as_deref().unwrap_or_default()
    }
}

impl Code<'_> {
    pub fn node(&self, id: u32) -> Node<'_> {
        Node { code: self, id }
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The innermost node around the token at `at`.
    pub fn node_at(&self, at: usize) -> Node<'_> {
        self.node(self.tokens.get(at).map_or(0, |token| token.node))
    }
}

impl<'a> Node<'a> {
    fn data(self) -> &'a Data {
        &self.code.nodes[self.id as usize]
    }

    pub fn shape(self) -> Shape {
        self.data().shape
    }

    pub fn is(self, shape: Shape) -> bool {
        self.shape() == shape
    }

    pub fn start(self) -> usize {
        self.data().start as usize
    }

    pub fn end(self) -> usize {
        self.data().end as usize
    }

    pub fn span(self) -> Span {
        self.start()..self.end()
    }

    pub fn line(self) -> usize {
        self.code.line(self.start())
    }

    pub fn hash(self) -> u64 {
        self.code.hash(self.span())
    }

    pub fn terms(self) -> impl Iterator<Item = &'a Token<'a>> {
        self.code.terms(self.span())
    }

    /// Whether it is the single word or number `code`, for one of `codes`.
    pub fn reads(self, codes: &[&str]) -> bool {
        self.span().len() == 1 && self.code.is_any(self.start(), codes)
    }

    pub fn contains(self, other: Node) -> bool {
        (self.id..self.data().next).contains(&other.id)
    }

    /// Whether it is made of literals alone.
    pub fn is_constant(self) -> bool {
        let is_key = |at: usize| self.code.is(at + 1, ":") && at + 1 < self.end();
        self.span().all(|at| {
            let token = &self.code.tokens[at];
            let interpolates = token.class == Class::Text && token.text.contains(['{', '$']);
            (token.class != Class::Word || token.is_constant() || token.is_any(&["not", "is"]) || is_key(at))
                && !interpolates
        })
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != 0).then(|| self.code.node(self.data().parent))
    }

    /// Itself, then its parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Itself and everything in it, in order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.id..self.data().next).map(move |id| self.code.node(id))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let within = move |id: u32| (id < self.data().next).then(|| self.code.node(id));
        std::iter::successors(within(self.id + 1), move |child| within(child.data().next))
    }

    pub fn child(self, field: Field) -> Option<Self> {
        self.children().find(|child| child.data().field == field)
    }

    /// The sibling before it.
    pub fn previous(self) -> Option<Self> {
        let parent = self.parent()?;
        self.code.node(self.id - 1).ancestors().take_while(|node| *node != parent).last()
    }

    /// What it means, without the wrappers around that.
    pub fn plain(mut self) -> Self {
        while self.is(Shape::Wrapper) {
            let mut children = self.children();
            let (Some(only), None) = (children.next(), children.next()) else { break };
            self = only;
        }
        self
    }

    /// Its children, each without its wrappers.
    pub fn parts(self) -> Vec<Self> {
        self.children().map(Self::plain).collect()
    }

    /// The statement that it is part of. The condition of an `if` counts as one.
    pub fn statement(self) -> Self {
        self.ancestors().find(|node| node.parent().is_none_or(|it| it.shape().holds_statements())).unwrap_or(self)
    }

    /// The statements of a block, or else the one that it is.
    pub fn statements(self) -> Vec<Self> {
        match (self.plain(), self.plain().parts()) {
            (node, parts) if node.is(Shape::Else) && parts.len() == 1 => parts[0].statements(),
            (node, parts) if matches!(node.shape(), Shape::Block | Shape::Else) => parts,
            (node, _) => vec![node],
        }
    }

    /// The body of a function, a group, a loop or the like, or the first branch of an `if`.
    pub fn body(self) -> Option<Self> {
        // Kotlin's grammar names few of its parts.
        self.child(Field::Body).or_else(|| match self.shape() {
            Shape::If => self.children().find(|child| child.data().field == Field::Other),
            Shape::Closure => Some(self),
            Shape::Try => self.children().next(),
            _ => self.children().filter(|child| matches!(child.shape(), Shape::Block | Shape::Wrapper)).last(),
        })
    }

    /// The `else` of an `if`.
    pub fn alternative(self) -> Option<Self> {
        self.child(Field::Alternative)
            .or_else(|| self.children().find(|it| self.code.is(it.start().wrapping_sub(1), "else")))
    }

    /// Its tokens, less the braces or the sign with which a body begins.
    pub fn inside(self) -> Span {
        let Span { start, end } = self.span();
        if end - start >= 2 && self.code.is_any(start, &["{", "do"]) && self.code.is_any(end - 1, &["}", "end"]) {
            start + 1..end - 1
        } else {
            (start + usize::from(self.code.is_any(start, &["=", "=>"]))).min(end)..end
        }
    }

    /// The names along a chain of calls and members, from left to right.
    pub fn links(self) -> Vec<Link<'a>> {
        let (mut links, mut id) = (Vec::<Link>::new(), self.id);
        while id < self.data().next {
            let node = self.code.node(id);
            id = node.data().next;
            match (node.shape(), links.last_mut()) {
                (Shape::Name, _) if !node.span().is_empty() => {
                    let at = node.end() - 1;
                    links.push(Link { at, name: self.code.tokens[at].text, arguments: None });
                }
                (Shape::Arguments, Some(&mut Link { at, name, arguments: Some(_) })) => {
                    links.push(Link { at, name, arguments: Some(node.parts()) });
                }
                (Shape::Arguments, Some(last)) => last.arguments = Some(node.parts()),
                (Shape::Closure | Shape::MacroInput, Some(last)) => last.arguments.get_or_insert_default().push(node),
                (Shape::TypeArguments | Shape::List | Shape::Closure | Shape::Arguments, _) => {}
                _ => id = node.id + 1,
            }
        }
        links
    }

    /// For an assignment, the token of the name that it sets, and the value.
    pub fn assignment(self) -> Option<(usize, Self)> {
        let (target, value) = (self.children().find(|it| it.plain().is(Shape::Name))?, self.children().last()?);
        let sets = self.code.is_any(value.start().wrapping_sub(1), &["=", ":="]);
        (self.is(Shape::Assign) && sets && target != value && !target.span().is_empty())
            .then(|| (target.plain().start(), value.plain()))
    }
}
