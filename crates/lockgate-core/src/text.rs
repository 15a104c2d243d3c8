//! Turning bytes into text, and text into something safe and short enough to show.

use sha2::{Digest, Sha256};

use crate::secrets;

/// Decodes a file as people save it: UTF-8 or, behind a byte order mark, UTF-16. Line ends become `\n`.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// The first 128 bits of the SHA-256 of `bytes`.
pub fn hash(bytes: impl AsRef<[u8]>) -> u128 {
    Sha256::digest(bytes).iter().take(16).fold(0, |sum, byte| sum << 8 | u128::from(*byte))
}

/// [`hash`] as 32 hex digits.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:032x}", hash(bytes))
}

/// `text` cut to at most `max` bytes, with an ellipsis where it was cut. It is never cut through a secret.
pub fn clip(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max.saturating_sub('…'.len_utf8()));
    let kept = text[..secrets::safe_cut(text, end)].trim_end();
    if max < '…'.len_utf8() { String::new() } else { format!("{kept}…") }
}

/// `text` with nothing left in it that a terminal would act on. Line ends and tabs stay.
pub fn printable(text: &str) -> String {
    let acts = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().filter(|c| *c != '\r').map(|c| if acts(c) { '\u{fffd}' } else { c }).collect()
}

/// `text` as one printable line of at most `max` bytes.
pub fn line(text: &str, max: usize) -> String {
    clip(&printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")), max)
}

/// Whether `c` is a letter, a digit, `_`, or a mark that belongs to a letter, as in Thai or Devanagari.
pub fn is_of_a_word(c: char) -> bool {
    c.is_alphanumeric() || unicode_ident::is_xid_continue(c)
}

/// The words in a name such as `mockRates`, `MOCK_RATES` or `mock-rates.ts`, in lower case.
pub fn words_of_a_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_files_decode_like_clean_ones() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&utf16), "é\nb");
        assert_eq!(decode("\u{feff}é\r\nb".as_bytes()), "é\nb");
    }

    #[test]
    fn clip_never_passes_its_limit() {
        for max in 0..14 {
            assert!(clip("äöü äöü äöü", max).len() <= max);
        }
        assert_eq!(clip("abcdefgh", 6), "abc…");
    }

    #[test]
    fn clip_leaves_no_part_of_a_secret() {
        let text = format!("use ghp_{} now", "a1".repeat(20));
        assert_eq!(clip(&text, 30), "use…");
    }

    #[test]
    fn escapes_do_not_reach_a_terminal() {
        assert_eq!(line("a\u{1b}[2J\n b", 40), "a\u{fffd}[2J b");
    }
}
