//! Settings as a flat list of values, each under the keys that lead to it. One reading serves JSON, TOML, INI and the
//! object in a `*.config.js`, however they are laid out in lines.

#[derive(Clone)]
pub struct Setting<'a> {
    pub line: usize,
    /// From the section or the outermost key on.
    pub keys: Vec<&'a str>,
    pub value: &'a str,
}

impl<'a> Setting<'a> {
    pub fn key(&self) -> &'a str {
        self.keys.last().copied().unwrap_or_default()
    }

    pub fn is_under(&self, word: &str) -> bool {
        self.keys.iter().any(|key| key.to_lowercase().contains(word))
    }

    pub fn is(&self, other: &Self) -> bool {
        self.keys == other.keys && self.value == other.value
    }
}

pub fn settings(text: &str) -> Vec<Setting<'_>> {
    // The key of each open bracket, and then the key at this depth.
    let (mut found, mut section, mut keys) = (Vec::new(), "", vec![""]);
    for (line, mut rest) in (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
        let is_a_heading =
            keys.len() == 1 && rest.starts_with('[') && rest.ends_with(']') && !rest.contains(['{', ',']);
        if is_a_heading {
            (section, keys) = (rest.trim_matches(['[', ']']), vec![""]);
            continue;
        }
        while let Some(first) =
            rest.chars().next().filter(|_| !["#", "//", "/*", "* "].iter().any(|it| rest.starts_with(it)))
        {
            let (word, length) = match first {
                '"' | '\'' | '`' => rest[1..].split_once(first).map_or(("", rest.len()), |(it, _)| (it, it.len() + 2)),
                _ => {
                    let length =
                        rest.find(|c: char| c.is_whitespace() || "\"'`{}[](),:=;".contains(c)).unwrap_or(rest.len());
                    (&rest[..length], length.max(first.len_utf8()))
                }
            };
            rest = rest[length..].trim_start();
            match first {
                '{' | '[' => keys.push(""),
                '}' | ']' => keys.truncate(keys.len().max(2) - 1),
                _ if word.is_empty() => {}
                _ if rest.starts_with([':', '=']) => *keys.last_mut().expect("the outermost is never closed") = word,
                _ => {
                    let keys = [section].into_iter().chain(keys.iter().copied().take(20)).filter(|key| !key.is_empty());
                    found.push(Setting { line, keys: keys.collect(), value: word });
                }
            }
        }
    }
    found
}
