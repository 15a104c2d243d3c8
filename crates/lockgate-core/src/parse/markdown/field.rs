//! Header fields, such as `**Status:** draft`.

use std::ops::Range;

use super::{Line, past_markers};

/// Where the value stands in a `name: value` line, inside any emphasis or quotes and before any remark.
pub fn field(line: &str, name: &str) -> Option<Range<usize>> {
    const EMPHASIS: [char; 3] = ['*', '_', '`'];
    // A code span or a comment may carry a line over a line break. A field ends there.
    let line = line.split(['\n', '\r']).next()?;
    let (key, rest) = past_markers(line).unwrap_or(line).split_once(':')?;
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

/// The first of `lines` that is the field `name`, and where its value stands in that line's `raw`.
pub fn find_field<'a>(lines: &'a [Line<'a>], name: &str) -> Option<(&'a Line<'a>, Range<usize>)> {
    lines.iter().find_map(|line| Some((line, field(line.raw, name)?)))
}

/// `text` with `value` in the place that [`find_field`] found.
pub fn replace_value(text: &str, line: &Line, place: Range<usize>, value: &str) -> String {
    let (before, after) = (&text[..line.offset + place.start], &text[line.offset + place.end..]);
    let gap = if place.is_empty() && !before.ends_with([' ', '\t', '"', '\'']) { " " } else { "" };
    [before, gap, value, after].concat()
}
