//! Markdown a line at a time: what is prose, what is code and what is a comment.
//!
//! A CommonMark parser would let a fence that is never closed swallow the rest of the file, and would take a deeply
//! indented task for code. Either hides work, so the readers here go by lines.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::Problem;

pub struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    /// Where `raw` begins in the text.
    pub offset: usize,
    /// As written, less its line end.
    pub raw: &'a str,
    /// Less its comments; empty in a fence.
    pub prose: Cow<'a, str>,
    pub fenced: bool,
    /// Code by its indentation alone.
    pub indented: bool,
}

struct Fence {
    sign: char,
    length: usize,
    /// A list item indented less than this ends the item that holds the fence, and so the fence.
    depth: usize,
}

/// What follows a line, so that no fence or comment has to search for its end.
#[derive(Clone, Copy, Default)]
struct Ahead {
    longest_backticks: usize,
    longest_tildes: usize,
    comment_ends: bool,
    comment_ends_in_paragraph: bool,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    read(text).0
}

/// The lines, and the fences and comments that are never closed. Those hide nothing.
pub fn read(text: &str) -> (Vec<Line<'_>>, Vec<Problem>) {
    let mut lines = split(text);
    let ahead = look_ahead(&lines);
    let mut problems = Vec::new();
    let mut open: Option<Fence> = None;
    let (mut in_comment, mut in_list, mut code_may_begin) = (false, false, true);
    for (line, ahead) in lines.iter_mut().zip(ahead) {
        let (raw, item) = (line.raw, list_item(line.raw).is_some());
        if let Some(fence) = open.take().filter(|fence| !(item && indent(raw) < fence.depth)) {
            let closes = closing_fence(raw).is_some_and(|(sign, length)| sign == fence.sign && length >= fence.length);
            open = (!closes).then_some(fence);
            line.fenced = true;
            continue;
        }
        let blank = raw.trim().is_empty();
        line.indented = !blank && !in_list && code_may_begin && indent(raw) >= 4;
        code_may_begin = blank || line.indented || heading(raw).is_some();
        in_list = (item && !line.indented) || (in_list && (blank || indent(raw) > 0));
        if let Some((sign, length)) = opening_fence(raw).filter(|_| !in_comment) {
            if length <= if sign == '`' { ahead.longest_backticks } else { ahead.longest_tildes } {
                open = Some(Fence { sign, length, depth: if in_list { indent(raw) } else { 0 } });
                line.fenced = true;
            } else {
                let fix = sign.to_string().repeat(length.min(12));
                problems.push(Problem::new(line.number, format!("this code fence is never closed; end it with {fix}")));
            }
            continue;
        }
        line.prose = without_comments(raw, &mut in_comment, ahead);
        if line.prose.trim_start().starts_with("<!--") {
            problems.push(Problem::new(line.number, "this comment is never closed; end it with -->"));
        }
    }
    (lines, problems)
}

fn split(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
    while offset < text.len() {
        let rest = &text[offset..];
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let (number, raw) = (lines.len() + 1, &rest[..end]);
        lines.push(Line { number, offset, raw, prose: "".into(), fenced: false, indented: false });
        offset += end + if rest[end..].starts_with("\r\n") { 2 } else { 1 };
    }
    lines
}

fn look_ahead(lines: &[Line]) -> Vec<Ahead> {
    let mut all = vec![Ahead::default(); lines.len()];
    let mut ahead = Ahead::default();
    for (line, slot) in lines.iter().zip(&mut all).rev() {
        *slot = ahead;
        match closing_fence(line.raw) {
            Some(('`', length)) => ahead.longest_backticks = ahead.longest_backticks.max(length),
            Some((_, length)) => ahead.longest_tildes = ahead.longest_tildes.max(length),
            None => {}
        }
        let ends = line.raw.contains("-->");
        let same_paragraph = !line.raw.trim().is_empty() && list_item(line.raw).is_none();
        ahead.comment_ends |= ends;
        ahead.comment_ends_in_paragraph = same_paragraph && (ends || ahead.comment_ends_in_paragraph);
    }
    all
}

fn fence(text: &str) -> Option<(char, usize, &str)> {
    let sign = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let rest = text.trim_start_matches(sign);
    Some((sign, text.len() - rest.len(), rest)).filter(|(_, length, _)| *length >= 3)
}

fn opening_fence(line: &str) -> Option<(char, usize)> {
    let (sign, length, rest) = fence(content(line))?;
    (!rest.contains(sign)).then_some((sign, length))
}

fn closing_fence(line: &str) -> Option<(char, usize)> {
    let (sign, length, rest) = fence(unquoted(line))?;
    rest.trim().is_empty().then_some((sign, length))
}

fn without_comments<'a>(mut line: &'a str, in_comment: &mut bool, ahead: Ahead) -> Cow<'a, str> {
    if *in_comment {
        let Some((_, rest)) = line.split_once("-->") else { return "".into() };
        (line, *in_comment) = (rest, false);
    }
    if !line.contains("<!--") {
        return line.into();
    }
    let (mut kept, mut from) = (String::new(), 0);
    for (start, _) in mask_code(line).match_indices("<!--") {
        if start < from {
            continue;
        }
        kept.push_str(&line[from..start]);
        if let Some(length) = line[start + 2..].find("-->") {
            from = start + 2 + length + 3;
            continue;
        }
        *in_comment = if kept.trim().is_empty() { ahead.comment_ends } else { ahead.comment_ends_in_paragraph };
        from = if *in_comment { line.len() } else { start };
        break;
    }
    (kept + &line[from..]).into()
}

/// `line` with each byte of its code spans turned into `x`, so that places found in the one hold in the other.
pub fn mask_code(line: &str) -> Cow<'_, str> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in memchr::memchr_iter(b'`', line.as_bytes()) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    if runs.len() < 2 {
        return line.into();
    }
    let mut next_of_length = HashMap::new();
    let closers: Vec<_> = runs.iter().rev().map(|run| next_of_length.insert(run.len(), run.end)).collect();
    let mut masked = String::with_capacity(line.len());
    for (run, closer) in runs.iter().zip(closers.into_iter().rev()) {
        if let Some(end) = closer.filter(|_| run.start >= masked.len()) {
            masked.push_str(&line[masked.len()..run.start]);
            masked.extend(std::iter::repeat_n('x', end - run.start));
        }
    }
    masked.push_str(&line[masked.len()..]);
    masked.into()
}

pub fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

fn unquoted(line: &str) -> &str {
    line.trim_start_matches(|c: char| c == '>' || c.is_whitespace())
}

/// What follows the marker, if `line` is a list item.
pub fn list_item(line: &str) -> Option<&str> {
    let line = unquoted(line);
    let past_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let signs: &[char] = if past_digits.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    let rest = past_digits.strip_prefix(signs)?;
    rest.starts_with(|c: char| c.is_whitespace() || c == '[').then(|| rest.trim_start())
}

/// `line` less its indentation, quote signs and list markers.
pub fn content(line: &str) -> &str {
    std::iter::successors(Some(unquoted(line)), |rest| list_item(rest)).last().unwrap_or_default()
}

/// The level and the title of a `#` heading.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let line = line.trim();
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..=6).contains(&level) && title.chars().next().is_none_or(char::is_whitespace)).then(|| (level, title.trim()))
}

/// Where the value stands in a `name: value` line, inside any emphasis or quotes and before any remark.
pub fn field(line: &str, name: &str) -> Option<Range<usize>> {
    const EMPHASIS: [char; 3] = ['*', '_', '`'];
    let (key, rest) = content(line).split_once(':')?;
    let key = key.trim_matches(|c: char| !c.is_alphanumeric() && c != '[' && c != '"');
    if key.len() != name.len() || !key.replace(['_', '-'], " ").eq_ignore_ascii_case(name) {
        return None;
    }
    let next_field = rest.find(['|', '·']).filter(|at| rest[*at..].contains(':'));
    let remark = [rest.find("<!--"), rest.find(" # "), next_field].into_iter().flatten().min();
    let wraps = |c: char| c.is_whitespace() || EMPHASIS.contains(&c) || c == '"' || c == '\'';
    let from_value = rest[..remark.unwrap_or(rest.len())].trim_start_matches(wraps);
    let start = line.len() - rest.len() + remark.unwrap_or(rest.len()) - from_value.len();
    Some(start..start + from_value.trim_end_matches(wraps).len())
}

/// The first line of prose that is the field `name`, and where its value stands in that line's `raw`.
pub fn find_field<'a>(lines: &'a [Line<'a>], name: &str) -> Option<(&'a Line<'a>, Range<usize>)> {
    lines.iter().filter(|line| !line.prose.is_empty()).find_map(|line| Some((line, field(line.raw, name)?)))
}

/// `text` with `value` in the place that [`find_field`] found.
pub fn replace_value(text: &str, line: &Line, place: Range<usize>, value: &str) -> String {
    let (before, after) = (&text[..line.offset + place.start], &text[line.offset + place.end..]);
    let gap = if place.is_empty() && !before.ends_with([' ', '\t', '"', '\'']) { " " } else { "" };
    [before, gap, value, after].concat()
}
