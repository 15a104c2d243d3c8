//! The lines that a change adds and removes, whatever the language.

use std::collections::HashMap;

use crate::file::File;
use lockgate_core::project::path;

/// Lines, trimmed, with their numbers.
pub type Lines<'a> = Vec<(usize, &'a str)>;

pub struct Difference<'a> {
    pub gone: Lines<'a>,
    pub new: Lines<'a>,
}

fn take(counts: &mut HashMap<&str, usize>, line: &str) -> bool {
    counts.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// The lines that only `before` has and those that only `after` has. Order and indentation do not count.
pub fn difference<'a>(before: &'a str, after: &'a str) -> Difference<'a> {
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let middle = |lines: &[&'a str]| -> Lines<'a> {
        let numbered = (head..lines.len() - tail).map(|index| (index + 1, lines[index].trim()));
        numbered.filter(|(_, line)| !line.is_empty()).collect()
    };
    let (mut old, mut new) = (middle(&old), middle(&new));
    let mut counts: HashMap<&str, usize> = HashMap::with_capacity(old.len());
    old.iter().for_each(|(_, line)| *counts.entry(line).or_default() += 1);
    new.retain(|(_, line)| !take(&mut counts, line));
    old.retain(|(_, line)| take(&mut counts, line));
    Difference { gone: old, new }
}

/// For each file that is no fixture, the lines that are new to the whole change, and were not moved there.
pub fn written<'a>(files: &'a [File<'a>]) -> Vec<(&'a File<'a>, Lines<'a>)> {
    let mut removed: HashMap<&str, usize> = HashMap::new();
    for (_, line) in files.iter().flat_map(|file| &file.difference().gone) {
        *removed.entry(line).or_default() += 1;
    }
    let mut unmoved = |file: &'a File<'a>| {
        file.difference().new.iter().filter(|(_, line)| !take(&mut removed, line)).copied().collect::<Lines>()
    };
    let each = files.iter().map(|file| (file, unmoved(file)));
    each.filter(|(file, new)| !new.is_empty() && !path::is_fixture(file.path)).collect()
}

/// Of the lines at which something is found `after` a change, those among `new`. Only as many count as the file has
/// more of than `before`, so a reformatted line is not new.
pub fn added<'a>(new: &Lines<'a>, before: Vec<usize>, mut after: Vec<usize>) -> Lines<'a> {
    let more = after.len().saturating_sub(before.len());
    after.sort_unstable();
    after.dedup();
    let index = |line: usize| new.binary_search_by_key(&line, |(number, _)| *number).ok();
    after.into_iter().filter_map(index).map(|index| new[index]).take(more).collect()
}

/// Whether one of `lines` may match one of the token `patterns`. That spares most files a parse.
pub fn may_match(lines: &Lines, patterns: &[&str]) -> bool {
    let longest = patterns.iter().filter_map(|pattern| pattern.split([' ', '*']).max_by_key(|word| word.len()));
    longest.into_iter().any(|word| lines.iter().any(|(_, line)| line.contains(word)))
}
