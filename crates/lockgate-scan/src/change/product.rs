//! What a change did outside its tests, read from the lines alone. It may explain what happened to a test.

use std::collections::HashSet;

use super::Test;
use super::likeness::words;
use super::pairing::plain;
use super::removed_code::subject;
use crate::file::{File, Side};
use crate::lines::Lines;
use crate::syntax::{Span, Token};
use lockgate_core::project::path;

/// How many removed lines of source code can explain the loss of any test.
const REWORKED: usize = 40;

/// Words that turn up in any code, and so tie no test to a change.
const COMMON: &[&str] = &[
    "true",
    "True",
    "false",
    "False",
    "None",
    "null",
    "undefined",
    "result",
    "error",
    "Errorf",
    "Error",
    "string",
    "strings",
    "length",
    "Contains",
    "contains",
    "includes",
    "return",
    "const",
    "value",
    "data",
    "output",
    "with",
    "this",
    "that",
    "should",
    "expected",
    "want",
    "await",
    "else",
];

#[derive(Default)]
pub struct Product<'a> {
    /// How many lines of source code were removed, and added.
    pub lines_gone: usize,
    pub lines_new: usize,
    /// Whether a dependency was removed or given another version.
    changes_a_dependency: bool,
    /// The words of the lines that were removed, and added.
    gone: HashSet<&'a str>,
    new: HashSet<&'a str>,
    /// The plain names of the source files that changed.
    files: HashSet<String>,
}

/// The lines of `side` among `lines` that are neither comments nor in Rust's module of tests.
fn of_the_product<'a>(side: &Side, lines: &Lines<'a>) -> Vec<&'a str> {
    let end = side.text.lines().position(|line| line.starts_with("mod test") && line.ends_with('{'));
    let is_comment = |line: &str| ["//", "# ", "/*", "* "].iter().any(|start| line.starts_with(start));
    let above = lines.iter().filter(|(number, line)| end.is_none_or(|end| *number < end) && !is_comment(line));
    above.map(|(_, line)| *line).collect()
}

impl<'a> Product<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        let mut product = Self::default();
        let split = |line: &&'a str| line.split(|c: char| !c.is_alphanumeric() && c != '_');
        for file in
            files.iter().filter(|it| !it.is_test_support() && !path::is_prose(it.path) && !it.path.starts_with('.'))
        {
            let gone = of_the_product(&file.before, &file.difference().gone);
            let new = of_the_product(&file.after, &file.difference().new);
            let is_pinned = |line: &&str| {
                line.contains(|c: char| c.is_ascii_digit())
                    && !line.contains("version")
                    && !new.iter().take(50).any(|it| it.trim_end_matches(',') == line.trim_end_matches(','))
            };
            product.changes_a_dependency |= path::is_manifest(file.path) && gone.iter().take(50).any(is_pinned);
            product.gone.extend(gone.iter().flat_map(split));
            product.new.extend(new.iter().flat_map(split));
            if lockgate_core::project::path::is_source(file.path) && gone.len() + new.len() > 0 {
                product.lines_gone += gone.len();
                product.lines_new += new.len();
                product.files.insert(plain(path::stem(file.path)));
            }
        }
        product
    }

    pub fn is_changed(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn is_reworked(&self) -> bool {
        self.lines_gone >= REWORKED
    }

    /// Whether the source file that the file of `test` is named after changed.
    pub fn changed_under(&self, test: &Test) -> bool {
        self.files.contains(&subject(test))
    }

    /// Whether a changed line has one of the words of `tokens`.
    pub fn mentions<'t>(&self, tokens: impl Iterator<Item = &'t Token<'t>>) -> bool {
        particular(tokens).any(|word| self.gone.contains(word) || self.new.contains(word))
    }

    /// Whether the behaviour that `span` of `test` checked may have been taken out of the product, or reworked.
    pub fn may_have_lost(&self, test: &Test, span: Span) -> bool {
        let shrank = self.lines_gone > self.lines_new;
        self.is_reworked()
            || self.changes_a_dependency
            || self.dropped(test.code.terms(span.clone()))
            || (shrank && self.rewrote_near(test, span))
    }

    /// Whether lines were removed or rewritten in the file that `test` is about, or that have a word of its `span`.
    pub fn rewrote_near(&self, test: &Test, span: Span) -> bool {
        let is_gone = |word: &str| self.gone.contains(word) || self.gone.contains(word.to_lowercase().as_str());
        self.lines_gone > 0 && (self.changed_under(test) || particular(test.code.terms(span)).any(is_gone))
    }

    /// Whether one of the words of `tokens` is on a removed line and on no added one.
    pub fn dropped<'t>(&self, tokens: impl Iterator<Item = &'t Token<'t>>) -> bool {
        particular(tokens).any(|word| self.gone.contains(word) && !self.new.contains(word))
    }
}

fn particular<'t>(tokens: impl Iterator<Item = &'t Token<'t>>) -> impl Iterator<Item = &'t str> {
    let is_number = |word: &str| word.len() > 1 && word.starts_with(|c: char| c.is_ascii_digit());
    words(tokens).filter(move |word| (word.len() > 3 || is_number(word)) && !COMMON.contains(word))
}
