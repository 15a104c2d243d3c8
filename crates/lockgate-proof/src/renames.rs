//! The names that a change replaces with others. A function that differs only in these has not changed.

use std::collections::HashSet;

use lockgate_syntax::functions::Source;

/// Each old name with a new one that took its place.
#[derive(Default)]
pub struct Renames<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> Renames<'a> {
    /// Finds what `old` declares and `new` does not, and pairs it with what only `new` declares in the same way.
    pub fn add(&mut self, old: &'a Source, new: &'a Source) {
        let (before, after) = (declarations(old), declarations(new));
        let only_in = |these: &[(&'a str, &'a str)], others: &[(&str, &str)]| -> Vec<(&'a str, &'a str)> {
            let names: HashSet<&str> = others.iter().map(|(name, _)| *name).collect();
            these.iter().copied().filter(|(name, _)| !names.contains(name)).collect()
        };
        let added = only_in(&after, &before);
        for (was, definition) in only_in(&before, &after) {
            self.0.extend(added.iter().filter(|(_, other)| *other == definition).map(|(name, _)| (was, *name)));
        }
    }

    /// Whether the tokens `old` and `new` are equal, but for renames.
    pub fn are_equal(&self, old: &str, new: &str) -> bool {
        let is_equal = |pair: (&str, &str)| pair.0 == pair.1 || self.0.contains(&pair);
        old.split(' ').count() == new.split(' ').count() && old.split(' ').zip(new.split(' ')).all(is_equal)
    }
}

/// Each name with its definition. A type's is empty, since its methods are compared one by one.
fn declarations(source: &Source) -> Vec<(&str, &str)> {
    let functions = source.functions.iter().map(|function| (function.name.as_str(), function.tokens.as_str()));
    let values = source.values.iter().map(|value| (value.name.as_str(), value.tokens.trim_start_matches(&value.name)));
    functions.chain(values).collect()
}
