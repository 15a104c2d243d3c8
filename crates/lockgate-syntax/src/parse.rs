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
    /// The text would crash the grammar.
    LongHeredocName,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(formatter, "it is larger than {} MiB", MAX_SOURCE_BYTES >> 20),
            Self::LongHeredocName => write!(formatter, "it has a heredoc whose name is too long"),
            Self::TooSlow => write!(formatter, "parsing it took longer than {} seconds", TIME_LIMIT.as_secs()),
        }
    }
}

impl std::error::Error for ParseError {}

/// The syntax tree of `source`. Text with syntax errors has a tree too: see [`tree_sitter::Node::has_error`].
pub fn parse(language: Language, source: &str) -> Result<Tree, ParseError> {
    let tree = parse_within(language, source, TIME_LIMIT)?;
    let has_jsx = matches!(language, Language::JavaScript | Language::Tsx);
    if !has_jsx || !tree.root_node().has_error() {
        return Ok(tree);
    }
    // The grammar refuses a bare `&` in JSX. It takes a `|` there, and wherever else an `&` may stand alone.
    let mended: Vec<String> = source.split("&&").map(|part| part.replace('&', "|")).collect();
    parse_within(language, &mended.join("&&"), TIME_LIMIT)
}

fn parse_within(language: Language, source: &str, limit: Duration) -> Result<Tree, ParseError> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ParseError::TooLarge);
    }
    if language == Language::Ruby && has_a_long_heredoc_name(source) {
        return Err(ParseError::LongHeredocName);
    }
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).expect("every grammar is built for this version of tree-sitter");
    let started = Instant::now();
    let mut progress =
        |_: &ParseState| if started.elapsed() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    // Kotlin's scanner never returns from an annotation that ends the text, and no time limit can interrupt a scanner.
    let ending: &[u8] = if language == Language::Kotlin && !source.ends_with('\n') { b"\n" } else { b"" };
    let mut read = |offset: usize, _| {
        if offset == source.len() { ending } else { source.as_bytes().get(offset..).unwrap_or_default() }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut read, None, Some(options)).ok_or(ParseError::TooSlow)
}

/// Ruby's scanner keeps the length of a heredoc's name in one byte, and aborts the program if that overflows.
fn has_a_long_heredoc_name(source: &str) -> bool {
    // In `"<<"` and `"Array#<<"` the quote closes something, and opens no name.
    let is_quoted = |at: usize| source[..at].ends_with(['"', '\'', '`', '#']);
    source.match_indices("<<").any(|(at, _)| {
        let mut name = source[at + 2..].trim_start_matches(['~', '-']).chars().peekable();
        let quote = name.next_if(|c| matches!(c, '"' | '\'' | '`'));
        let is_inside = |c: &char| quote.map_or(c.is_alphanumeric() || *c == '_', |quote| *c != quote);
        name.take_while(is_inside).nth(usize::from(u8::MAX)).is_some() && !is_quoted(at)
    })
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
    fn a_kotlin_file_may_end_in_the_middle_of_an_annotation() {
        for source in ["class A {\n  val a = 1\n  @B", "val a = 1\n@B(c d", "val a: B\n  @C(\n"] {
            assert!(parse(Language::Kotlin, source).is_ok());
        }
    }

    #[test]
    fn a_heredoc_that_would_crash_the_grammar_is_refused() {
        let parsed =
            |quote: &str, length| parse(Language::Ruby, &format!("a = <<~{quote}{}{quote}\nb\n", "A".repeat(length)));
        assert!(parsed("", 255).is_ok());
        assert!(parse(Language::Ruby, &format!("# Use `<<`.\n{}", "a = 1\n".repeat(50))).is_ok());
        assert_eq!(parsed("", 256).err(), Some(ParseError::LongHeredocName));
        assert_eq!(parsed("'", 256).err(), Some(ParseError::LongHeredocName));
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
