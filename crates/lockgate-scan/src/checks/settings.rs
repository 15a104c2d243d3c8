//! Reads keys and values by indentation, which serves INI, TOML, YAML, XML and the object in a `*.config.js` alike.

pub type Words = &'static [&'static str];

/// Blocks whose settings are about something other than which tests run.
const ELSEWHERE: Words = &[
    "coverage",
    "dts(",
    "optimizeDeps",
    "deps:",
    "watch",
    "\"nyc\"",
    "\"c8\"",
    "build",
    "lint",
    "[[b",
    "[[example",
    "<source",
    "<whitelist",
    "<filter",
    "typecheck",
];

pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// Whether it stands in a block of [`ELSEWHERE`].
    pub elsewhere: bool,
    pub indent: usize,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut found, mut block, mut section) = (Vec::new(), None, false);
    for (number, raw) in (1..).zip(text.lines()) {
        let text = raw.trim();
        if text.is_empty() || ["#", "//", ";", "<!--", "/*", "* "].iter().any(|it| text.starts_with(it)) {
            continue;
        }
        let indent = raw.len() - raw.trim_start().len();
        let key = text.split(['=', '\'']).next().unwrap_or(text).split(": [").next().unwrap_or(text);
        let names_elsewhere = ELSEWHERE.iter().any(|word| key.contains(word));
        if raw.starts_with('[') {
            section = names_elsewhere;
        }
        block =
            block.filter(|depth| indent > *depth).or((names_elsewhere && text.contains(['{', '>'])).then_some(indent));
        found.push(Line { number, text, elsewhere: section || block.is_some(), indent });
    }
    found
}

/// What follows `key` in `text`, if it stands there as a whole word.
pub fn after_key<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (at, _) = text
        .match_indices(key)
        .find(|(at, _)| !text[..*at].ends_with(in_word) && !text[at + key.len()..].starts_with(in_word))?;
    let rest = &text[at + key.len()..];
    rest.trim_start_matches(['"', '\'']).starts_with([' ', ':', '=', '(', '>', '.']).then_some(rest)
}

/// The text given to any of `keys`, with the more deeply indented lines that follow.
pub fn values<'a>(lines: &[Line<'a>], keys: Words) -> Vec<(usize, &'a str)> {
    let (mut found, mut open) = (Vec::new(), None);
    for line in lines.iter().filter(|line| !line.elsewhere) {
        open = open.filter(|indent| line.indent > *indent);
        if open.is_some() {
            found.push((line.number, line.text));
        } else if let Some(rest) =
            keys.iter().filter(|key| !line.text.contains(&format!("-{key}"))).find_map(|key| after_key(line.text, key))
        {
            found.push((line.number, rest.split_inclusive(']').next().unwrap_or(rest)));
            open = Some(line.indent);
        }
    }
    found
}

pub fn entries<'a>(lines: &[Line<'a>], keys: Words) -> Vec<(usize, &'a str)> {
    let parts = |(line, text): (usize, &'a str)| {
        let parts = text.split(['"', '\'', '`', ' ', ',', '[', ']', '<', '>', '=', ':']);
        parts
            .filter(|part| part.contains(char::is_alphabetic))
            .map(move |part| (line, part.trim_start_matches("./").trim_end_matches('/')))
    };
    values(lines, keys).into_iter().flat_map(parts).collect()
}
