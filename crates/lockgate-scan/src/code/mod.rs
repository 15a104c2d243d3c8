//! Source text as tokens, and ways to move among them.
//!
//! Tokens and matched brackets are enough to tell code from a mention of it and to see where a test ends, at a small
//! part of the cost of a full parse.

pub mod assertions;
pub mod language;
mod lex;
pub mod outline;
pub mod skips;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use language::{Blocks, Language, Patterns};
pub use lex::{Class, Comment, Token};

pub type Span = Range<usize>;

pub struct Code<'a> {
    pub language: &'static Language,
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Comment<'a>>,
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
    pub fn new(text: &'a str, language: &'static Language) -> Self {
        let (tokens, comments) = lex::lex(text, &language.syntax);
        Self { language, tokens, comments }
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

    /// Whether the token at `at` follows a `.`, a `->` or a `::`.
    pub fn is_member(&self, at: usize) -> bool {
        let before = |steps: usize, code: &str| self.is(at.wrapping_sub(steps), code);
        (before(1, ".") && !before(2, ".")) || (before(1, ">") && before(2, "-")) || (before(1, ":") && before(2, ":"))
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

    /// The token after `at`, or after its partner if it opens a bracket.
    pub fn after(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at, |token| at.max(token.partner as usize)) + 1
    }

    /// The tokens of `span` that are in none of its brackets.
    pub fn top_level(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |at| Some(self.after(*at))).take_while(move |at| *at < span.end)
    }

    /// Whether a new statement begins at `at`, going by the line break before it.
    fn breaks_before(&self, at: usize) -> bool {
        let goes_on = self.is_any(at, &[".", "?", "&", "|", "+", "-"]);
        self.tokens[at].starts_line
            && !goes_on
            && !self.is_member(at)
            && !self.is_any(at.wrapping_sub(1), &[",", "=", "+", "&"])
    }

    /// The end of the statement that goes on at `at`, no further than `limit`.
    pub fn statement_end(&self, at: usize, limit: usize) -> usize {
        let ends = |it: &usize| self.breaks_before(*it) || self.is(*it, ";") || self.class(*it) == Some(Class::Close);
        self.top_level(at..limit).skip(1).find(ends).unwrap_or(limit)
    }

    /// The start of the statement around `at`, no earlier than `limit`.
    pub fn statement_start(&self, mut at: usize, limit: usize) -> usize {
        while at > limit && !self.breaks_before(at) {
            let before = &self.tokens[at - 1];
            if before.class == Class::Open || before.is(";") {
                break;
            }
            at = (at - 1).min(before.partner as usize).max(limit);
        }
        at
    }

    /// The end of the indented block whose first line holds the token at `at`.
    pub fn indented_end(&self, at: usize, limit: usize) -> usize {
        let indent = self.tokens[at].indent;
        let ends = |it: &usize| {
            let token = &self.tokens[*it];
            let outdented = token.starts_line && token.indent <= indent && !token.is_any(&["rescue", "ensure"]);
            outdented || token.class == Class::Close
        };
        self.top_level(at..limit).skip(1).find(ends).unwrap_or(limit)
    }

    /// The end of the block or the single statement that the keyword at `at` governs.
    pub fn block_end(&self, at: usize, limit: usize) -> usize {
        if self.language.blocks != Blocks::Braces {
            return self.indented_end(at, limit);
        }
        let end = self.top_level(at..limit).take(8).find(|it| self.is_any(*it, &["{", ";"]));
        end.map_or_else(|| self.statement_end(at, limit), |it| self.after(it).min(limit))
    }

    /// A hash of `span` that a formatter does not change.
    pub fn hash(&self, span: Span) -> u64 {
        let mut hasher = DefaultHasher::new();
        for token in &self.tokens[span] {
            if !matches!(token.class, Class::Open | Class::Close) && !token.is_any(&[",", ";"]) {
                token.text.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// The words and literals of `span`.
    pub fn terms(&self, span: Span) -> impl Iterator<Item = &Token<'a>> {
        self.tokens[span].iter().filter(|token| token.class == Class::Word || token.is_literal())
    }
}
