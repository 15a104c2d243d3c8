//! How tests are written in each language.
//!
//! A *pattern* here is a run of tokens with spaces between them. `*` at either end of a word stands for any letters,
//! `"` for any string, and a leading `^` says that the first word is no member of something else.

use super::{Language, csharp, go, java, javascript, kotlin, php, python, ruby, rust};

pub type Patterns = &'static [&'static str];

pub struct Testing {
    /// TypeScript counts as JavaScript.
    pub language: Language,
    /// File names, less the extension, that a runner collects. None means that a test may stand in any file.
    pub test_files: Patterns,
    /// Names that make a function a test.
    pub test_names: Patterns,
    /// Annotations that make a function a test.
    pub test_marks: Patterns,
    /// Calls that declare a test or a group of tests, given a title and a block.
    pub test_calls: Patterns,
    pub group_calls: Patterns,
    /// Before a test's body: what keeps it from counting, and what may do so.
    pub skip_marks: Patterns,
    pub conditional_marks: Patterns,
    /// As a statement: the same.
    pub skip_calls: Patterns,
    pub conditional_calls: Patterns,
    pub focus_marks: Patterns,
    /// Ways to assert besides the words that all languages share.
    pub assertions: Patterns,
    /// Ways to fail a test outright. Under an `if`, they assert the opposite of its condition.
    pub failures: Patterns,
    pub debug: Patterns,
    /// Suppressions that are code. Those in comments are the same in every language.
    pub suppressions: Patterns,
}

impl Testing {
    pub fn of(language: Language) -> &'static Self {
        match language {
            Language::CSharp => &csharp::TESTING,
            Language::Go => &go::TESTING,
            Language::Java => &java::TESTING,
            Language::JavaScript | Language::TypeScript | Language::Tsx => &javascript::TESTING,
            Language::Kotlin => &kotlin::TESTING,
            Language::Php => &php::TESTING,
            Language::Python => &python::TESTING,
            Language::Ruby => &ruby::TESTING,
            Language::Rust => &rust::TESTING,
        }
    }

    pub(super) const PLAIN: Self = Self {
        language: Language::Java,
        test_files: &[],
        test_names: &[],
        test_marks: &[],
        test_calls: &[],
        group_calls: &[],
        skip_marks: &[],
        conditional_marks: &[],
        skip_calls: &[],
        conditional_calls: &[],
        focus_marks: &[],
        assertions: &[],
        failures: &[],
        debug: &[],
        suppressions: &[],
    };
}
