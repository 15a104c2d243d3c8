//! Replacing parts of a text.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    /// In bytes.
    pub place: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(place: Range<usize>, text: impl Into<String>) -> Self {
        Self { place, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }
}

/// `text` with `edits` made. An edit that is given twice is made once, and one that overlaps an earlier one is left out.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut sorted: Vec<&Edit> = Vec::new();
    for edit in edits {
        if !sorted.contains(&edit) {
            sorted.push(edit);
        }
    }
    sorted.sort_by_key(|edit| (edit.place.start, edit.place.end));
    let (mut result, mut done) = (String::new(), 0);
    for edit in sorted {
        if edit.place.start >= done {
            result.extend([&text[done..edit.place.start], &edit.text]);
            done = edit.place.end;
        }
    }
    result + &text[done..]
}
