//! Task lists: lockgate's own, and those of spec-kit, OpenSpec and Kiro.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::markdown::{self, Line};
use super::{Problem, document};

mod matching;
#[cfg(test)]
mod tests;

pub use matching::vanished;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Open,
    Done,
    Deferred,
    Optional,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub line: usize,
    /// Without the box and the reason.
    pub text: String,
    pub mark: Mark,
    /// Why it is deferred.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskList {
    pub tasks: Vec<Task>,
    /// From the `domains:` header line, in lower case.
    pub domains: Vec<String>,
    /// Fences and comments that are never closed. The tasks after them are counted.
    pub problems: Vec<Problem>,
}

impl TaskList {
    pub fn count(&self, mark: Mark) -> usize {
        self.tasks.iter().filter(|task| task.mark == mark).count()
    }
}

pub fn parse(text: &str) -> TaskList {
    let (lines, problems) = markdown::read(text);
    let tasks: Vec<Task> = lines.iter().filter_map(|line| task(line, &lines[line.number..])).collect();
    let header = &lines[..tasks.first().map_or(lines.len(), |task| task.line - 1)];
    let listed = markdown::find_field(header, "domains").map_or("", |(line, value)| &line.raw[value]);
    let domains = listed
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
        .map(str::to_lowercase)
        .filter(|domain| domain.contains(char::is_alphanumeric) && domain != "none" && !listed.contains("{{"))
        .collect();
    TaskList { tasks, domains, problems }
}

/// The file with the value of its `status:` header line replaced, and every other byte kept. `None` when it has no
/// such line, has that status already, or is not UTF-8.
pub fn with_status(bytes: &[u8], status: &str) -> Option<Vec<u8>> {
    let text = std::str::from_utf8(bytes).ok()?;
    let lines = markdown::lines(text);
    let (line, value) = document::status_line(&lines).filter(|(line, value)| &line.raw[value.clone()] != status)?;
    Some(markdown::replace_value(text, line, value, status).into_bytes())
}

/// The box of a task's line: where it stands, brackets included, and what it says.
pub(super) fn checkbox(line: &str) -> Option<(Range<usize>, Mark)> {
    let item = markdown::content(markdown::list_item(line)?).trim_start_matches(['*', '_']);
    let (inside, rest) = item.strip_prefix('[')?.split_once(']')?;
    let mut signs = inside.chars().filter(|c| !c.is_whitespace() && *c != '\u{fe0f}');
    let mark = match (signs.next(), signs.next()) {
        (Some('x' | 'X' | '✓' | '✔' | '✅' | '☑' | '√' | '🗸'), None) => Mark::Done,
        (Some('~'), None) => Mark::Deferred,
        (sign, None) if !sign.is_some_and(char::is_alphanumeric) => Mark::Open,
        _ => return None,
    };
    // `[x][docs]` is a link, but `[x][US1]` is a tick and a tag.
    let label = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let link = rest.starts_with('(') || label.is_some_and(|(label, _)| !label.starts_with(char::is_uppercase));
    (!link || inside == " ").then_some((line.len() - item.len()..line.len() - rest.len(), mark))
}

fn task(line: &Line, below: &[Line]) -> Option<Task> {
    let (place, mark) = checkbox(&line.prose)?;
    let rest = &line.prose[place.end..];
    let emphasised = line.prose[..place.start].ends_with("**");
    let rest = if emphasised { rest.replacen("**", "", 1) } else { rest.to_owned() };
    let starred = ["*", "\\*"].iter().find_map(|star| rest.strip_prefix(star));
    let starred = starred.filter(|text| text.chars().next().is_none_or(char::is_whitespace));
    let text = starred.unwrap_or(&rest).trim();
    let (text, mark, reason) = match mark {
        Mark::Done => (text, mark, None),
        Mark::Deferred if let Some((text, why)) = deferral(text, line, below) => (text, mark, Some(why.to_owned())),
        _ if starred.is_some() => (text, Mark::Optional, None),
        _ => (text, Mark::Open, None),
    };
    Some(Task { line: line.number, text: text.to_owned(), mark, reason })
}

/// A deferred task's text and its reason, if it gives one.
fn deferral<'a>(text: &'a str, line: &Line, below: &'a [Line]) -> Option<(&'a str, &'a str)> {
    let says = |part: &str| part.contains(char::is_alphanumeric);
    let whole = |(task, why): (&'a str, &'a str)| (says(task) && says(why)).then(|| (task.trim(), why.trim()));
    let (outline, last_bracket) = outline(text);
    let split = |sign: &str| {
        // In `T012: Add the endpoint` the sign follows a label, not a task.
        let label = text.split([' ', ':']).next().filter(|word| word.contains(|c: char| c.is_ascii_digit()));
        let from = label.map_or(0, |label| outline.ceil_char_boundary(label.len() + 2));
        let at = from + outline[from..].find(sign)?;
        whole((&text[..at], &text[at + sign.len()..]))
    };
    let nested = nested_line(line, below);
    let labelled = nested.and_then(|nested| Some(&nested[markdown::field(nested, "reason")?]));
    let bracketed = || last_bracket.and_then(|at| whole((&text[..at.start], &text[at.start + 1..at.end])));
    (labelled.and_then(|why| whole((text, why))))
        .or_else(|| ["—", " -- ", " – ", " - ", ": "].into_iter().find_map(split))
        .or_else(bracketed)
        .or_else(|| whole((text, labelled.or(nested)?.trim_start_matches(['—', '–']))))
}

/// `text` with code and all that is in brackets masked, and the places of the two brackets that end it, if any do.
fn outline(text: &str) -> (String, Option<Range<usize>>) {
    let (mut outline, mut depth, mut opened, mut last) = (String::new(), 0_usize, 0, None);
    for (at, c) in markdown::mask_code(text).char_indices() {
        match c {
            '(' | '[' => (opened, depth) = (if depth == 0 { at } else { opened }, depth + 1),
            ')' | ']' if depth > 0 => (last, depth) = (Some(opened..at), depth - 1),
            _ => {}
        }
        if depth == 0 { outline.push(c) } else { outline.extend(std::iter::repeat_n('x', c.len_utf8())) }
    }
    let stands_apart = |at: &Range<usize>| {
        text[..at.start].trim_end_matches(['*', '_']).ends_with(' ')
            && text[at.end + 1..].trim_matches(['.', '*', '_']).is_empty()
    };
    (outline, last.filter(stands_apart))
}

fn nested_line<'a>(line: &Line, below: &'a [Line]) -> Option<&'a str> {
    let next = below.iter().find(|next| !next.raw.trim().is_empty())?;
    let nested = markdown::indent(next.raw) > markdown::indent(line.raw) && checkbox(&next.prose).is_none();
    // Kiro puts a `_Requirements: 1.2_` line under every task.
    (nested && markdown::field(&next.prose, "requirements").is_none()).then(|| markdown::content(&next.prose))
}
