//! Tasks as Markdown lines that begin with a box.

use std::collections::HashSet;
use std::ops::Range;

use super::{Mark, Task, deferral};
use crate::parse::markdown::{self, Document, Kind, Line};

/// More than this between two brackets is a phrase, and no box.
const LONGEST_SIGN: usize = 20;

/// Words that people write in a box, without their spaces and hyphens.
const STATES: &[&str] =
    &["blocked", "doing", "done", "inprogress", "open", "partial", "pending", "skip", "skipped", "todo", "wip"];

pub struct Found {
    /// In the line's `prose`, brackets included.
    pub place: Range<usize>,
    pub sign: Sign,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sign {
    /// A space, or one sign such as `-` or `?`.
    Empty,
    Tick,
    Tilde,
    /// A letter, or a word such as `WIP`.
    Unknown,
    /// Anything else. It is a box among boxes, and elsewhere a tag, as in `- [Story] is a label`.
    Tag,
}

/// The box that `line` begins with.
pub fn of(line: &Line) -> Option<Found> {
    bracket(line).filter(|found| found.sign != Sign::Tag)
}

fn bracket(line: &Line) -> Option<Found> {
    let is_item = line.item_of.is_some() || markdown::past_markers(&line.prose).is_some();
    // Some editors save a box as `\[ \]`.
    let text = line.content().trim_start_matches(['*', '_', '\\']);
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let signs: String = inside.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\u{fe0f}' | '\\')).collect();
    let mut chars = signs.chars();
    let sign = match (chars.next(), chars.next()) {
        (Some('x' | 'X' | '✓' | '✔' | '✅' | '☑' | '√' | '🗸'), None) => Sign::Tick,
        (Some('~'), None) => Sign::Tilde,
        (sign, None) if !sign.is_some_and(char::is_alphanumeric) => Sign::Empty,
        // spec-kit's notes explain its `[P]` tag, and `[1]` is a footnote.
        (Some(letter), None) if letter.is_alphabetic() && letter != 'P' => Sign::Unknown,
        _ if STATES.contains(&&*signs.to_lowercase().replace(['-', '_'], "")) => Sign::Unknown,
        _ if is_a_date(inside) => return None,
        _ if inside.chars().count() <= LONGEST_SIGN && !inside.starts_with(['[', '^']) => Sign::Tag,
        _ => return None,
    };
    // `[x][docs]` is a link, but `[x][US1]` is a tick and a tag.
    let label = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let is_link = rest.starts_with('(') || label.is_some_and(|(label, _)| !label.starts_with(char::is_uppercase));
    // A heading or a bare line is a task only with the plainest of boxes.
    let is_plain = matches!(inside, " " | "x" | "X") && rest.starts_with(' ') && line.kind != Kind::Fenced;
    let place = line.prose.len() - text.len()..line.prose.len() - rest.len();
    ((is_item || is_plain) && (!is_link || inside == " ")).then_some(Found { place, sign })
}

/// `2026-03-04`, `4 March 2026`, `03/04/26`, `14:30`. A task's number, such as `1.2` or `T-1024`, is none.
fn is_a_date(text: &str) -> bool {
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
    let has_a_year = numbers.iter().any(|it| it.len() == 4 && (it.starts_with("19") || it.starts_with("20")));
    numbers.len() >= 2 && (has_a_year || text.contains(':') || text.matches('/').count() == 2)
}

pub(super) fn tasks(document: &Document, is_kiros: bool) -> Vec<Task> {
    let is_read = |line: &&Line| line.kind != Kind::Fenced || !document.fences_pair_up;
    let lines: Vec<&Line> = document.lines.iter().filter(is_read).collect();
    let lists_of_boxes: HashSet<usize> = lines.iter().filter_map(|line| of(line).and(line.item_of)).collect();
    // Kiro puts a line such as `_Requirements: 1.2_` under its tasks.
    let is_kiros = is_kiros || lines.iter().any(|line| line.depth > 0 && line.prose.starts_with("_Requirements:"));
    let task = |(at, line): (usize, &&Line)| {
        let is_among_boxes = line.item_of.is_some_and(|list| lists_of_boxes.contains(&list));
        let found = bracket(line).filter(|found| found.sign != Sign::Tag || is_among_boxes)?;
        let is_inside = |next: &&Line| match next.item_of {
            Some(_) => next.depth > line.depth,
            None => next.depth >= line.depth.max(1),
        };
        Some(task(line, &found, lines.get(at + 1).copied().filter(is_inside), is_kiros))
    };
    lines.iter().enumerate().filter_map(task).collect()
}

/// `inside` is the next line, if that is part of the same list item.
fn task(line: &Line, found: &Found, inside: Option<&Line>, is_kiros: bool) -> Task {
    let rest = &line.prose[found.place.end..];
    let is_emphasised = line.prose[..found.place.start].ends_with("**");
    let rest = if is_emphasised { rest.replacen("**", "", 1) } else { rest.to_owned() };
    let starred = ["*", "\\*"].iter().find_map(|star| rest.strip_prefix(star));
    let starred = starred.filter(|text| text.chars().next().is_none_or(char::is_whitespace));
    let text = starred.unwrap_or(&rest).trim();
    match found.sign {
        Sign::Tick => Task::new(line.number, text, Mark::Done),
        Sign::Tilde if let Some((text, reason)) = deferral::plain_reason(text, inside, is_kiros) => {
            Task { reason: Some(reason.to_owned()), ..Task::new(line.number, text, Mark::Deferred) }
        }
        _ if starred.is_some() => Task::new(line.number, text, Mark::Optional),
        sign => Task { may_be_deferred: sign == Sign::Tilde, ..Task::new(line.number, text, Mark::Open) },
    }
}
