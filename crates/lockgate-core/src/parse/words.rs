//! The words of a phrase, with what does not change its sense taken out.

const FILLER: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "in", "is", "it", "its", "of", "on", "or", "s", "that",
    "the", "their", "to", "with",
];

/// The lower-case stems of `text`, in order. In a script written without spaces, each character is a word.
pub fn stems(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars().flat_map(char::to_lowercase) {
        match c {
            _ if !c.is_alphanumeric() => spaced.push(' '),
            '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
    }
    spaced.split_whitespace().filter(|word| !FILLER.contains(word)).map(stem).collect()
}

fn stem(word: &str) -> String {
    fn without<'a>(word: &'a str, endings: &[&str]) -> &'a str {
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= 3)).unwrap_or(word)
    }
    let singular = if word.ends_with("ss") || word.ends_with("us") { word } else { without(word, &["ies", "s"]) };
    let mut letters: Vec<char> =
        without(singular, &["ation", "ating", "ated", "ate", "ing", "ied", "ure", "ed", "e", "y"]).chars().collect();
    if letters.len() > 3 && matches!(letters[..], [.., a, b] if a == b && a.is_alphabetic()) {
        letters.pop();
    }
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_meet() {
        for (one, other) in [
            ("Retry the failed webhook", "retries failing webhooks"),
            ("validate logs", "Validation & logging"),
            ("status, cache, capability", "statuses caching capabilities"),
        ] {
            assert_eq!(stems(one), stems(other));
        }
        assert_ne!(stems("port 8000"), stems("port 800"));
    }
}
