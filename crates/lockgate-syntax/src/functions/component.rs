//! The scripts of a Vue or Svelte component.

use std::ops::Range;

use crate::Language;

pub(super) struct Scripts {
    pub language: Language,
    /// The file up to the end of its last script, with spaces for all that is no script. So places are the file's own.
    pub code: String,
    /// Where the first script begins.
    pub start: usize,
    /// The words of the template and the styles.
    pub markup: String,
}

pub(super) fn is_one(path: &str) -> bool {
    path.ends_with(".vue") || path.ends_with(".svelte")
}

pub(super) fn scripts(text: &str) -> Scripts {
    let mut found = Scripts { language: Language::JavaScript, code: String::new(), start: 0, markup: String::new() };
    while let Some((tag, script)) = next_script(text, found.code.len()) {
        let before = &text[found.code.len()..script.start];
        if found.code.is_empty() {
            found.start = script.start;
        }
        found.markup.extend(before.split_whitespace().flat_map(|word| [word, " "]));
        found.code.extend(before.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        found.code.push_str(&text[script]);
        match super::words(tag).skip_while(|word| *word != "lang").nth(1) {
            Some("ts" | "typescript") => found.language = Language::TypeScript,
            Some("tsx") => found.language = Language::Tsx,
            _ => {}
        }
    }
    found.markup.extend(text[found.code.len()..].split_whitespace().flat_map(|word| [word, " "]));
    found
}

/// The opening tag and the place of the first script after the byte `from`. One that is indented is a part of the markup.
fn next_script(text: &str, from: usize) -> Option<(&str, Range<usize>)> {
    let begins_a_line =
        |at: &usize| text[..*at].trim_start_matches('\u{feff}').is_empty() || text[..*at].ends_with('\n');
    let open = text[from..].match_indices("<script").map(|(at, _)| from + at).find(begins_a_line)?;
    // `generic="T extends Item<string>"` has the sign in quotes.
    let ends_the_tag = |at: &usize| text[open..*at].matches('"').count().is_multiple_of(2);
    let start = text[open..].match_indices('>').map(|(at, _)| open + at).find(ends_the_tag)? + 1;
    Some((&text[open..start], start..start + text[start..].find("</script>")?))
}
