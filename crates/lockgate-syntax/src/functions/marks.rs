//! Marks, which show that code has run: the first time that one is passed, it makes a file.

use std::collections::HashSet;
use std::ops::Range;

use super::{Edit, Function, Source, apply, dialect, words};

/// Where a mark can stand so that it is the first thing that a function does.
#[derive(Debug, Clone)]
pub(crate) enum Entry {
    /// At this byte, with this text before and after it.
    Statement { at: usize, before: &'static str, after: String },
    /// The body is this one expression of JavaScript.
    Expression(Range<usize>),
}

/// One mark. No two have the same number.
pub struct Mark<'a> {
    /// The function that it is in. None for a mark that is passed when the file is loaded.
    pub function: Option<&'a Function>,
    pub number: usize,
    /// The absolute path of the file that it makes.
    pub file: String,
}

impl Function {
    /// A `const fn` of Rust cannot be marked.
    pub fn can_be_marked(&self) -> bool {
        self.entry.is_some() && self.error_line.is_none()
    }
}

impl Source {
    /// Whether the language runs a file's statements when it loads it.
    pub fn can_mark_loading(&self) -> bool {
        let is_a_component = self.code.end < self.text.len();
        dialect::of(self.language).is_some_and(|dialect| dialect.runs_on_loading()) && !is_a_component
    }

    /// The text with `marks` in it.
    pub fn marked(&self, marks: &[Mark]) -> String {
        let import = dialect::of(self.language).and_then(|dialect| dialect.import_for_marks(&self.text));
        apply(&self.text, &Vec::from_iter(import.into_iter().chain(marks.iter().filter_map(|it| self.edit_for(it)))))
    }

    /// What puts `mark` in its place. None if it has none.
    pub fn edit_for(&self, mark: &Mark) -> Option<Edit> {
        let code = dialect::of(self.language)?.mark(mark.number, &quoted(&mark.file));
        let Some(function) = mark.function else { return Some(Edit::insert(self.code.end, format!("\n{code}\n"))) };
        Some(match function.entry.as_ref()? {
            Entry::Statement { at, before, after } => Edit::insert(*at, format!("{before}{code}{after}")),
            Entry::Expression(body) => Edit::replace(body.clone(), format!("({code}, {})", &self.text[body.clone()])),
        })
    }

    /// Whether more differs from `old` than what runs only when a function is called: a constant, a decorator, a
    /// function that is gone, an import that no function uses.
    pub fn differs_outside_functions(&self, old: Option<&Self>) -> bool {
        let is_new =
            |function: &Function| old.is_none_or(|old| old.functions.iter().all(|it| it.name != function.name));
        self.outline(is_new) != old.map(|old| old.outline(|_| false)).unwrap_or_default()
    }

    /// The body of `function`, with `edits` made. They must all be in it.
    pub fn body_with(&self, function: &Function, edits: &[Edit]) -> String {
        function.body_with(&self.text, edits)
    }

    /// The text less the bodies of `functions`.
    pub fn without_bodies<'f>(&self, functions: impl Iterator<Item = &'f Function>) -> String {
        apply(&self.text, &functions.map(|function| Edit::replace(function.body.clone(), "")).collect::<Vec<_>>())
    }

    fn outline(&self, is_new: impl Fn(&Function) -> bool) -> String {
        let used: HashSet<&str> = self.functions.iter().flat_map(|function| words(&function.tokens)).collect();
        let is_used = |import: &&Range<usize>| words(&self.text[(*import).clone()]).skip(1).any(|it| used.contains(it));
        let hidden = |function: &Function| {
            let is_decorated = self.text[function.whole.clone()].starts_with('@');
            if is_new(function) && !is_decorated { function.whole.clone() } else { function.body.clone() }
        };
        let parts = self.functions.iter().map(hidden).chain(self.imports.iter().filter(is_used).cloned());
        let removals: Vec<Edit> = parts.chain(self.test_parts.clone()).map(|part| Edit::replace(part, "")).collect();
        apply(&self.text, &removals).split_whitespace().filter(|word| *word != "export").collect()
    }
}

/// `text` as a string, in any of the languages.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
