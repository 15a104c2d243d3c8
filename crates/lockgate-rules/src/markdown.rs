//! The words of a rule, a heading or a list item.

use lockgate_core::parse::markdown;

/// What follows the box that `text` may begin with.
pub fn past_box(text: &str) -> &str {
    ["[ ]", "[\u{a0}]", "[x]", "[X]", "[~]"].iter().find_map(|tick| text.strip_prefix(tick)).unwrap_or(text).trim()
}

/// What follows the list marker and the box, if `line` on its own is a list item.
pub fn bullet(line: &str) -> Option<&str> {
    markdown::past_markers(line).map(past_box)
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
