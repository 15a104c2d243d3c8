//! Markdown by the line, for edits that leave every other byte alone.

use lockgate_core::parse::markdown::{self, Line};

/// Each of `text.lines()`, or `None` for one in a code fence or an HTML comment.
pub fn visible(text: &str) -> Vec<Option<&str>> {
    // For the shared reader a lone carriage return would end a line too.
    let plain = text.replace('\r', " ");
    let shown = |line: &Line| !line.fenced && line.prose.trim().is_empty() == line.raw.trim().is_empty();
    text.lines().zip(markdown::lines(&plain)).map(|(raw, line)| shown(&line).then_some(raw)).collect()
}

/// The level and the title of the heading at line `at`.
pub fn heading<'a>(lines: &[Option<&'a str>], at: usize) -> Option<(usize, &'a str)> {
    let line = lines[at]?.trim();
    if let Some((level, title)) = markdown::heading(line) {
        return Some((level, title.trim_matches([' ', '\t', '#', '*', '_'])));
    }
    let under = lines.get(at + 1).copied()??.trim_end();
    let starts_block = at == 0 || lines[at - 1].is_none_or(|line| line.trim().is_empty());
    let level = ['=', '-'].iter().position(|mark| under.len() >= 3 && under.chars().all(|c| c == *mark))?;
    (starts_block && !line.is_empty() && bullet(line).is_none()).then(|| (level + 1, line.trim_matches(['*', '_'])))
}

/// What follows the list marker and the box of a list item.
pub fn bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
    let body = after_number.strip_prefix(markers)?.strip_prefix(char::is_whitespace)?.trim();
    Some(["[ ]", "[x]", "[X]", "[~]"].iter().find_map(|tick| body.strip_prefix(tick)).unwrap_or(body).trim())
}

/// Lower-case words.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// The [`words`] of `text` with a space around each, so that a phrase is found only as whole words.
pub fn spaced(text: &str) -> String {
    words(text).fold(" ".to_owned(), |all, word| all + &word + " ")
}

/// Whether `spaced` has `phrase` with a space on each side.
pub fn has(spaced: &str, phrase: &str) -> bool {
    spaced.contains(phrase) && spaced.contains(&format!(" {phrase} "))
}
