//! Markdown by the line, for edits that leave every other byte alone.
//!
//! Unlike CommonMark, a fence or a comment that is never closed hides nothing.

/// Each line of `text`, or `None` for one in a code fence or an HTML comment.
pub fn visible(text: &str) -> Vec<Option<&str>> {
    let lines: Vec<&str> = text.lines().collect();
    let mut unclosed = Vec::new();
    let mut shown = Vec::with_capacity(lines.len());
    while let Some(line) = lines.get(shown.len()) {
        let (at, start) = (shown.len(), line.trim_start());
        let mark = start.chars().next().filter(|c| matches!(c, '`' | '~' | '<') && !unclosed.contains(c));
        let end = match mark {
            Some('<') if start.starts_with("<!--") => Some(lines[at..].iter().position(|line| line.contains("-->"))),
            Some(mark @ ('`' | '~')) => {
                let info = start.trim_start_matches(mark);
                let fence = &start[..start.len() - info.len()];
                let closes =
                    |line: &&str| line.trim().strip_prefix(fence).is_some_and(|r| r.chars().all(|c| c == mark));
                (fence.len() >= 3 && !info.contains(mark))
                    .then(|| lines[at + 1..].iter().position(closes).map(|n| n + 1))
            }
            _ => None,
        };
        match end {
            Some(Some(end)) => shown.resize(at + end + 1, None),
            Some(None) => {
                unclosed.extend(mark);
                shown.push(Some(*line));
            }
            None => shown.push(Some(*line)),
        }
    }
    shown
}

/// The level and the title of the heading at line `at`.
pub fn heading<'a>(lines: &[Option<&'a str>], at: usize) -> Option<(usize, &'a str)> {
    let line = lines[at]?.trim();
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    if (1..=6).contains(&level) && title.starts_with(char::is_whitespace) {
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
