//! The colour codes, links and other escape sequences that programs write for a terminal.

use std::borrow::Cow;

/// `text` without them.
pub fn without(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once('\u{1b}') else { return text.into() };
    let mut plain = first.to_owned();
    for part in rest.split('\u{1b}') {
        plain.push_str(match part.split_at_checked(1) {
            Some(("[", rest)) => {
                let rest = rest.trim_start_matches(|c| (' '..='?').contains(&c));
                rest.strip_prefix(|c| ('@'..='~').contains(&c)).unwrap_or(rest)
            }
            // A link or a title, ended by a bell or by the next escape.
            Some(("]", rest)) => rest.find(['\u{7}', '\n']).map_or("", |at| rest[at..].trim_start_matches('\u{7}')),
            Some(("(", rest)) => rest.get(1..).unwrap_or(rest),
            Some(("\\" | "7" | "8" | "=" | ">" | "M", rest)) => rest,
            _ => part,
        });
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_sequences_go() {
        for (text, plain) in [
            ("\u{1b}[1;38:5:196mFAILED\u{1b}(B\u{1b}[m a", "FAILED a"),
            ("\u{1b}7\u{1b}[2K\u{1b}[?25lFAILED\u{1b}8 a", "FAILED a"),
            ("\u{1b}]8;;file:///a\u{1b}\\a\u{1b}]8;;\u{7} b", "a b"),
            ("cut \u{1b}[3\n1 failed", "cut \n1 failed"),
        ] {
            assert_eq!(super::without(text), plain);
        }
    }
}
