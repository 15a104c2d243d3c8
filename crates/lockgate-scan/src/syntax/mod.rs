//! A file's syntax tree in a form that is the same for every language.
//!
//! The tree gives structure: each [`Node`] has one of a few [`Shape`]s. Its leaves are kept in order as [`Token`]s, so
//! that any stretch of code can be hashed or searched whatever its layout.

mod lower;
mod node;
mod rust_macros;
mod shape;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use lockgate_syntax::Language;
pub use node::{Link, Node};
pub use shape::{Field, Shape};

use lockgate_syntax::{Patterns, Testing};

/// A range of tokens.
pub type Span = Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// A string, a character or a regular expression. The token's text is without the quotes.
    Text,
    Open,
    Close,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub class: Class,
    pub line: u32,
    /// The innermost node around it.
    node: u32,
}

impl Token<'_> {
    pub fn is(&self, code: &str) -> bool {
        self.text == code && self.class != Class::Text
    }

    pub fn is_any(&self, codes: &[&str]) -> bool {
        self.class != Class::Text && codes.contains(&self.text)
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.class, Class::Text | Class::Number)
    }

    /// Whether it is a literal, or a word such as `true` or `None`.
    pub fn is_constant(&self) -> bool {
        self.is_literal() || self.is_any(&["true", "True", "false", "False", "None", "null", "nil", "undefined"])
    }
}

/// A comment or a docstring.
#[derive(Clone, Copy, Debug)]
pub struct Comment<'a> {
    pub text: &'a str,
    pub line: u32,
}

pub struct Code<'a> {
    pub dialect: &'static Testing,
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Comment<'a>>,
    /// In the order in which they begin. The first is the root.
    nodes: Vec<node::Data>,
    /// The places at which the grammar could not read the text, in order.
    errors: Vec<usize>,
}

/// Whether `word` is `pattern`, in which a `*` at one end stands for any letters.
pub fn word_matches(pattern: &str, word: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(suffix), _) => word.ends_with(suffix),
        (_, Some(prefix)) => word.starts_with(prefix),
        _ => word == pattern,
    }
}

impl<'a> Code<'a> {
    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    pub fn is(&self, at: usize, code: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(code))
    }

    pub fn is_any(&self, at: usize, codes: &[&str]) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_any(codes))
    }

    pub fn class(&self, at: usize) -> Option<Class> {
        self.tokens.get(at).map(|token| token.class)
    }

    pub fn line(&self, at: usize) -> usize {
        self.tokens.get(at).or(self.tokens.last()).map_or(1, |token| token.line as usize)
    }

    /// Whether the token at `at` is a member of what stands before it.
    pub fn is_member(&self, at: usize) -> bool {
        // Outside PHP an arrow begins the body of a closure.
        let arrow = self.dialect.language == Language::Php && self.is_any(at.wrapping_sub(1), &["->", "?->"]);
        arrow || self.is_any(at.wrapping_sub(1), &[".", "?.", "&.", "::"])
    }

    /// Whether the grammar failed anywhere in `span`.
    pub fn has_error(&self, span: Span) -> bool {
        self.errors.get(self.errors.partition_point(|at| *at < span.start)).is_some_and(|at| *at <= span.end)
    }

    /// The end of the first of `patterns` that matches at `at`.
    pub fn match_at(&self, at: usize, patterns: Patterns) -> Option<usize> {
        let first = *self.tokens.get(at).filter(|token| token.class != Class::Text)?.text.as_bytes().first()?;
        patterns.iter().find_map(|pattern| {
            let (alone, pattern) = pattern.strip_prefix("^ ").map_or((false, *pattern), |rest| (true, rest));
            let lead = pattern.as_bytes()[0];
            if (lead != first && (lead != b'*' || !first.is_ascii_alphabetic())) || (alone && self.is_member(at)) {
                return None;
            }
            pattern.split_ascii_whitespace().try_fold(at, |at, part| {
                let token = self.tokens.get(at)?;
                (if token.class == Class::Text { part == "\"" } else { word_matches(part, token.text) })
                    .then_some(at + 1)
            })
        })
    }

    /// Every match of `patterns` that starts in `span`.
    pub fn matches(&self, span: Span, patterns: Patterns) -> impl Iterator<Item = Span> {
        let span = if patterns.is_empty() { 0..0 } else { span };
        span.filter_map(move |at| Some(at..self.match_at(at, patterns)?))
    }

    /// A hash of `span` that a formatter does not change.
    pub fn hash(&self, span: Span) -> u64 {
        let mut hasher = DefaultHasher::new();
        for token in self.tokens.get(span).unwrap_or_default() {
            if !matches!(token.class, Class::Open | Class::Close) && !token.is_any(&[",", ";"]) {
                token.text.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// The words and literals of `span`.
    pub fn terms(&self, span: Span) -> impl Iterator<Item = &Token<'a>> {
        let tokens = self.tokens.get(span).unwrap_or_default();
        tokens.iter().filter(|token| token.class == Class::Word || token.is_literal())
    }

    /// The comments that begin on one of `lines`.
    pub fn comments_on(&self, lines: Range<usize>) -> &[Comment<'a>] {
        let before = |line: usize| self.comments.partition_point(|comment| (comment.line as usize) < line);
        self.comments.get(before(lines.start)..before(lines.end)).unwrap_or_default()
    }
}
