//! Giving a changed function its old body back.

use std::collections::HashSet;

use super::{Edit, Function, Source, nodes, words};
use crate::Language;

impl Source {
    /// The ways to give `function` the body that it had as `was` in `old`, from the nearest to the farthest.
    ///
    /// What the old body used and the change removed comes back too. Without it a test would fail on a missing name,
    /// which says nothing about the change.
    pub fn with_old_body(&self, function: &Function, old: &Self, was: &Function) -> Vec<Vec<Edit>> {
        let moved = |place: &std::ops::Range<usize>, to: usize| {
            let (from, to) = (nodes::indent(&old.text, place.start), nodes::indent(&self.text, to));
            old.text[place.clone()].replace(&format!("\n{from}"), &format!("\n{to}"))
        };
        let mut body = moved(&was.body, function.body.start);
        if self.language == Language::Go {
            // Go refuses an unused import, so the new body stays, out of reach.
            body = format!("{{ if true {{ {body}; {} }}; {}", leave(old, was), &self.text[function.body.clone()][1..]);
        }
        let same_signature = Edit::replace(function.body.clone(), body);
        let whole = Edit::replace(function.whole.clone(), moved(&was.whole, function.whole.start));
        let used: HashSet<&str> = words(&was.tokens).collect();
        let kept: HashSet<&str> = words(&function.parameters).collect();
        let lost_a_parameter = words(&was.parameters).any(|word| used.contains(word) && !kept.contains(word));
        let is_interpreted = !matches!(self.language, Language::Go | Language::Java | Language::Rust);
        let fits = match (lost_a_parameter && is_interpreted, function.has_parameters_of(was)) {
            (true, _) => vec![whole],
            (false, true) => vec![same_signature],
            (false, false) => vec![same_signature, whole],
        };
        let restored = self.removed_since(old, was, function);
        fits.into_iter().map(|edit| [edit].into_iter().chain(restored.clone()).collect()).collect()
    }

    /// Puts back the imports, constants and helpers of `old` that `was` needs and this file no longer mentions.
    fn removed_since(&self, old: &Self, was: &Function, function: &Function) -> Vec<Edit> {
        let present: HashSet<&str> = words(&self.product_tokens).collect();
        let mut missing: Vec<&str> = words(&was.tokens).filter(|word| !present.contains(word)).collect();
        let (mut edits, mut seen) = (Vec::new(), HashSet::new());
        let at_the_end = |code: &str| Edit::insert(self.code.end, format!("\n{code}\n"));
        while let Some(name) = missing.pop() {
            if !seen.insert(name) {
                continue;
            }
            for helper in old.functions.iter().filter(|helper| helper.name == name) {
                let code = &old.text[helper.whole.clone()];
                let indent = nodes::indent(&old.text, helper.whole.start);
                let is_beside = helper.owner == was.owner && !helper.owner.is_empty();
                edits.push(match is_beside {
                    true => Edit::insert(function.whole.end, format!("\n{indent}{code}\n")),
                    false => at_the_end(code),
                });
                missing.extend(words(&helper.tokens).filter(|word| !present.contains(word)));
            }
            for value in old.values.iter().filter(|value| value.name == name) {
                if let Some(statement) = value.statement.clone().map(|place| &old.text[place]) {
                    edits.push(at_the_end(statement));
                    missing.extend(words(statement).filter(|word| !present.contains(word)));
                }
            }
            let imports = old.imports.iter().map(|place| &old.text[place.clone()]);
            edits.extend(
                imports.filter(|import| words(import).any(|word| word == name)).map(|it| self.import(it, name)),
            );
        }
        edits
    }

    /// Adds `import` for the sake of `name`. It goes first, since what is put back at the end may need it.
    fn import(&self, import: &str, name: &str) -> Edit {
        let after_line = |word: &str| {
            let start = if self.text.starts_with(word) { Some(0) } else { self.text.find(&format!("\n{word}")) };
            start.and_then(|at| Some(at + self.text[at + 1..].find('\n')? + 2)).unwrap_or(0)
        };
        // Of `use a::{b, c}` and `import { b, c } from`, the others may be there already, and may not be named twice.
        let only_name = match (import.find('{'), import.rfind('}')) {
            (Some(open), Some(close)) if open < close => {
                let item = import[open + 1..close].split(',').find(|item| words(item).any(|word| word == name));
                item.map_or(import.to_owned(), |item| format!("{}{item}{}", &import[..=open], &import[close..]))
            }
            _ => import.to_owned(),
        };
        match self.language {
            Language::Go => Edit::insert(after_line("package "), format!("import {import}\n")),
            Language::Java => Edit::insert(after_line("package "), format!("{import}\n")),
            Language::Rust => Edit::insert(self.text.len(), format!("\n{only_name}\n")),
            _ => match self.imports.first() {
                Some(first) if nodes::indent(&self.text, first.start).is_empty() => {
                    Edit::insert(first.end, format!("\n{only_name}"))
                }
                _ => Edit::insert(
                    if self.text.starts_with("#!") { after_line("#!") } else { self.code.start },
                    format!("\n{only_name}\n"),
                ),
            },
        }
    }
}

/// What keeps a Go function from running on into the body that follows. One with results has returned by then.
pub(super) fn leave(old: &Source, was: &Function) -> &'static str {
    let signature = old.text[was.whole.start..was.body.start].trim_end();
    let after_name = signature.split_once(&format!("{}{}", was.name, was.parameters)).map(|(_, results)| results);
    if after_name.map_or(signature.ends_with(&was.parameters), str::is_empty) { "return" } else { "" }
}
