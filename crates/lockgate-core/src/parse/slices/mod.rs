//! Slice files, and the order that their dependencies allow.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::markdown::{self, Line};
use super::tasks::boxes;
use crate::text;

const DONE: &str = "✅ done";
/// A longer range of slice numbers is taken for a mistake, and only its ends count.
const LONGEST_RANGE: u64 = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub path: String,
    /// The file's stem.
    pub name: String,
    pub done: bool,
    /// Names or numbers, for [`resolve`].
    pub depends_on: Vec<String>,
}

pub fn parse(path: &str, text: &str) -> Slice {
    let lines = markdown::lines(text);
    let done = markdown::find_field(&lines, "status").is_some_and(|(line, value)| is_done(&line.raw[value]));
    Slice { path: path.to_owned(), name: stem(path).to_owned(), done, depends_on: dependencies(&lines) }
}

fn stem(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file.strip_suffix(".md").unwrap_or(file)
}

fn is_done(status: &str) -> bool {
    match status.to_lowercase().split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()) {
        Some(word) => ["done", "complete", "completed", "finished", "merged"].contains(&word),
        None => status.starts_with(['✅', '✔', '✓']),
    }
}

fn dependencies<'a>(lines: &'a [Line<'a>]) -> Vec<String> {
    let Some((line, value)) = markdown::find_field(lines, "depends on") else { return Vec::new() };
    if !value.is_empty() {
        return references(&line.raw[value]);
    }
    // The list stands below. Beside a `- Depends on:` item, only deeper items belong to it.
    let least = if line.item_of.is_some() { line.depth + 1 } else { line.depth.max(1) };
    let below = lines.iter().skip_while(|above| above.offset <= line.offset);
    // A blank line ends it.
    let next_to = |previous: &mut Option<usize>, item: &'a Line<'a>| {
        previous.replace(item.number).is_none_or(|previous| previous + 1 == item.number).then_some(item)
    };
    below
        .scan(None, next_to)
        .take_while(|item| item.item_of.is_some() && item.depth >= least && boxes::of(item).is_none())
        .map(Line::content)
        .flat_map(references)
        .collect()
}

/// The slices that `list` names, less the remarks around them.
fn references(list: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let outside_brackets = |c: &char| {
        depth = if *c == ')' { depth.saturating_sub(1) } else { depth + usize::from(*c == '(') };
        depth == 0 && !")[]*`\"'#".contains(*c)
    };
    let plain: String = list.to_lowercase().chars().filter(outside_brackets).collect();
    let (mut found, mut in_remark) = (Vec::new(), false);
    for part in plain.replace(" and ", ",").split([',', ';', '&', '+']) {
        let remark = [" — ", " - ", ": "].iter().filter_map(|sign| part.find(sign)).min();
        let named = part[..remark.unwrap_or(part.len())].trim_matches(|c: char| !c.is_alphanumeric());
        if ["none", "no", "nothing", "n/a", "na", "null"].contains(&named.split([' ', '.']).next().unwrap_or_default())
        {
            break;
        }
        let numbered = numbered_references(named);
        if numbered.is_empty() && !named.is_empty() && !in_remark {
            found.push(named.split_whitespace().collect::<Vec<_>>().join("-"));
        }
        found.extend(numbered);
        in_remark |= remark.is_some();
    }
    found
}

/// The numbered slices that `part` begins with: `slice-001-cart`, `slices 2 3`, `004–006`.
fn numbered_references(part: &str) -> Vec<String> {
    let is_digits = |text: &str| text.parse::<u64>().is_ok();
    let spaced = part.replace('–', " to ").replace("..", " to ");
    let words = spaced.split_whitespace().flat_map(|word| match word.split_once('-') {
        Some((from, to)) if is_digits(from) && is_digits(to) => vec![from, "to", to],
        _ => vec![word],
    });
    let (mut found, mut in_range) = (Vec::<String>::new(), false);
    for word in words.filter(|word| !matches!(*word, "slice" | "slices" | "/")) {
        if let Some(((last, _), _)) = number(word) {
            let first = found.last().and_then(|from| number(from)).map(|((first, _), _)| first);
            if let Some(first) = first.filter(|first| in_range && last.saturating_sub(*first) <= LONGEST_RANGE) {
                found.extend((first..last).skip(1).map(|number| number.to_string()));
            }
            found.push(word.to_owned());
        } else if !matches!(word, "to" | "through") {
            break;
        }
        in_range = matches!(word, "to" | "through");
    }
    found
}

/// A slice's number, and what subdivides it: the `a` of `003a`.
type Number = (u64, String);

/// The number that a name or a reference begins with, and the title after it.
fn number(name: &str) -> Option<(Number, String)> {
    let name = stem(name).to_lowercase();
    let name = name.trim_start_matches("slice").trim_start_matches(['-', '_', ' ', '#']);
    let (label, title) = name.split_once(['-', '_', ' ']).unwrap_or((name, ""));
    let (digits, part) = label.split_at(label.find(|c: char| !c.is_ascii_digit()).unwrap_or(label.len()));
    Some(((digits.parse().ok()?, part.to_owned()), title.to_owned()))
}

#[derive(Default)]
struct Index {
    names: HashMap<String, usize>,
    /// `None` where two slices have the title.
    titles: HashMap<String, Option<usize>>,
    numbers: HashMap<Number, usize>,
}

impl Index {
    fn new(slices: &[Slice]) -> Self {
        let mut index = Self::default();
        for (at, slice) in slices.iter().enumerate() {
            index.names.entry(slice.name.to_lowercase()).or_insert(at);
            if let Some((number, title)) = number(&slice.name) {
                index.numbers.entry(number).or_insert(at);
                index.titles.entry(title).and_modify(|only| *only = None).or_insert(Some(at));
            }
        }
        index
    }

    fn find(&self, reference: &str) -> Option<usize> {
        let name = stem(reference.trim()).to_lowercase().replace(' ', "-");
        (self.names.get(&name).copied())
            .or_else(|| *self.titles.get(name.trim_start_matches("slice-")).filter(|_| !name.is_empty())?)
            .or_else(|| self.numbers.get(&number(&name)?.0).copied())
    }
}

/// The slice that `reference` names: by path, name, number (`3`, `slice-003`) or the title after its number.
pub fn resolve<'a>(slices: &'a [Slice], reference: &str) -> Option<&'a Slice> {
    Index::new(slices).find(reference).map(|at| &slices[at])
}

/// The unfinished slices whose dependencies are done, in the order of their numbers.
pub fn ready(slices: &[Slice]) -> Vec<&Slice> {
    let index = Index::new(slices);
    let is_met = |reference: &String| index.find(reference).is_some_and(|at| slices[at].done);
    let mut ready: Vec<&Slice> =
        slices.iter().filter(|slice| !slice.done && slice.depends_on.iter().all(is_met)).collect();
    ready.sort_by_cached_key(|slice| number(&slice.name).unwrap_or(((u64::MAX, String::new()), slice.name.clone())));
    ready
}

/// Numbers used twice, missing dependencies and cycles, each with its file and its fix.
pub fn problems(slices: &[Slice]) -> Vec<String> {
    let index = Index::new(slices);
    let mut problems = Vec::new();
    for (at, slice) in slices.iter().enumerate() {
        let path = &slice.path;
        if let Some(first) = number(&slice.name).map(|(number, _)| index.numbers[&number]).filter(|first| *first != at)
        {
            problems.push(format!("{path} has the same number as {}; renumber one of them", slices[first].path));
        }
        for missing in slice.depends_on.iter().filter(|reference| index.find(reference).is_none()) {
            let missing = text::line(missing, 60);
            problems.push(format!("{path} depends on `{missing}`, which is no slice; correct its `Depends on:` line"));
        }
    }
    problems.extend(cycles(slices, &index));
    problems
}

/// A depth-first walk with a stack of its own, since a chain of slices can be of any length.
fn cycles(slices: &[Slice], index: &Index) -> Vec<String> {
    const SHOWN: usize = 8;
    let mut found = Vec::new();
    let mut unvisited: Vec<_> = slices.iter().map(|slice| slice.depends_on.iter()).collect();
    let mut place_in_path = vec![None; slices.len()];
    for start in 0..slices.len() {
        let mut path = vec![start];
        while let Some(&at) = path.last() {
            place_in_path[at] = Some(path.len() - 1);
            match unvisited[at].find_map(|reference| index.find(reference)).map(|next| (next, place_in_path[next])) {
                Some((next, None)) => path.push(next),
                Some((next, Some(place))) => {
                    let mut names: Vec<&str> = path[place..].iter().take(SHOWN).map(|at| &*slices[*at].name).collect();
                    names.extend((path.len() - place > SHOWN).then_some("…"));
                    let (Slice { path, name, .. }, names) = (&slices[next], names.join(" → "));
                    found.push(format!("{path} is in a cycle ({names} → {name}); drop one of these dependencies"));
                }
                None => {
                    place_in_path[at] = None;
                    path.pop();
                }
            }
        }
    }
    found
}

/// `text` with its `Status:` line saying done, and all else kept. A file with no such line gets one under its title.
pub fn mark_done(text: &str) -> String {
    let lines = markdown::lines(text);
    match markdown::find_field(&lines, "status") {
        Some((line, value)) if is_done(&line.raw[value.clone()]) => text.to_owned(),
        Some((line, value)) => {
            // In `⏳ **pending**` the emphasis opens inside the value and closes after it.
            let opened = line.raw[value.clone()].matches("**").count() % 2 == 1;
            markdown::replace_value(text, line, value, if opened { "✅ **done" } else { DONE })
        }
        None => {
            let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            // Front matter reads as an underlined heading, so only a `#` title counts.
            let title = lines.iter().find(|line| {
                let marks = text[..line.offset].rsplit(['\n', '\r', '\u{feff}']).next().unwrap_or_default();
                line.heading_level().is_some() && marks.starts_with('#')
            });
            let line_end =
                |line: &Line| text[line.offset..].find(['\n', '\r']).map_or(text.len(), |at| line.offset + at);
            let top = text.len() - text.trim_start_matches('\u{feff}').len();
            let (before, after) = text.split_at(title.map_or(top, line_end));
            match title {
                Some(_) => format!("{before}{end}{end}Status: {DONE}{after}"),
                None => format!("{before}Status: {DONE}{end}{end}{after}"),
            }
        }
    }
}

#[cfg(test)]
mod tests;
