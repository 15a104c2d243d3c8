//! Parsing, within a limit on size and on time.

use std::fmt;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::Language;

/// The largest source text that is parsed.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;
/// Real code of the largest size takes a fraction of this. Recovering from thousands of syntax errors can take longer.
const TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseError {
    TooLarge,
    TooSlow,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(formatter, "it is larger than {} MiB", MAX_SOURCE_BYTES >> 20),
            Self::TooSlow => write!(formatter, "parsing it took longer than {} seconds", TIME_LIMIT.as_secs()),
        }
    }
}

impl std::error::Error for ParseError {}

/// The syntax tree of `source`. Text with syntax errors has a tree too: see [`tree_sitter::Node::has_error`].
pub fn parse(language: Language, source: &str) -> Result<Tree, ParseError> {
    parse_within(language, source, TIME_LIMIT)
}

fn parse_within(language: Language, source: &str, limit: Duration) -> Result<Tree, ParseError> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ParseError::TooLarge);
    }
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).expect("every grammar is built for this version of tree-sitter");
    let started = Instant::now();
    let mut progress =
        |_: &ParseState| if started.elapsed() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut read = |offset: usize, _| source.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut read, None, Some(options)).ok_or(ParseError::TooSlow)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_parses_with_a_byte_order_mark_and_windows_line_ends() {
        for (path, source) in [
            ("a.cs", "class A { int F() => 1; }\n"),
            ("a.go", "package a\nfunc f() int { return 1 }\n"),
            ("a.java", "class A { int f() { return 1; } }\n"),
            ("a.jsx", "const a = <b>1</b>;\n"),
            ("a.kt", "fun f(): Int = 1\n"),
            ("a.php", "<?php\nfunction f() { return 1; }\n"),
            ("a.py", "def f():\n    return 1\n"),
            ("a.rb", "def f\n  1\nend\n"),
            ("a.rs", "fn f() -> u8 { 1 }\n"),
            ("a.tsx", "const a: B = <b>1</b>;\n"),
            ("a.ts", "const a = <number>b;\n"),
        ] {
            for source in [source.to_owned(), format!("\u{feff}{}", source.replace('\n', "\r\n"))] {
                let tree = parse(Language::of(path).unwrap(), &source).unwrap();
                assert!(!tree.root_node().has_error(), "{path}: {}", tree.root_node().to_sexp());
            }
        }
    }

    #[test]
    fn only_the_extension_of_the_file_counts() {
        assert_eq!(Language::of("three.js/README"), None);
        assert_eq!(Language::of("a.py/b.d.ts"), Some(Language::TypeScript));
    }

    #[test]
    fn text_past_a_limit_is_refused() {
        let source = "a = 1\n".repeat(MAX_SOURCE_BYTES / 6 + 1);
        assert_eq!(parse(Language::Python, &source).err(), Some(ParseError::TooLarge));
        assert_eq!(parse_within(Language::Python, &source[..6000], Duration::ZERO).err(), Some(ParseError::TooSlow));
    }
}
