//! Markdown as the CommonMark parser reads it: each line of text, with the block and the list that hold it.
//!
//! People and agents nest fences of equal length, and leave fences and comments open. CommonMark would hide what
//! follows, so [`mend`] blanks the signs at fault in a copy of the text, and the parser reads that copy again.

use std::borrow::Cow;

use super::Problem;

mod field;
mod mend;
mod walk;

pub use field::{field, find_field, replace_value};

/// A block's text from one line break to the next, without the signs of the lists, quotes and heading around it.
pub struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    /// Where `raw` begins in the document.
    pub offset: usize,
    /// As written.
    pub raw: &'a str,
    /// `raw` without its comments.
    pub prose: Cow<'a, str>,
    /// `prose` with each byte of its code spans turned into `x`, so that a place in the one holds in the other.
    pub outside_code: Cow<'a, str>,
    pub kind: Kind,
    /// Equal for the lines of one paragraph, heading or block of code.
    pub block: usize,
    /// How many lists it is inside.
    pub depth: usize,
    /// If it is the first line of a list item: a number that is equal for the items of one list.
    pub item_of: Option<usize>,
    pub is_quoted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// With its level.
    Heading(usize),
    /// Code by its indentation alone, which is as often a slip.
    Indented,
    Fenced,
}

pub struct Document<'a> {
    /// Blank lines, rules and comments are left out.
    pub lines: Vec<Line<'a>>,
    /// The fences and comments that are never closed. What follows them is read as text.
    pub problems: Vec<Problem>,
    /// False if a fence is never closed. Any of them may then be paired with the wrong one.
    pub fences_pair_up: bool,
}

pub fn read(text: &str) -> Document<'_> {
    let mended = mend::mend(text);
    let numbers = LineNumbers::new(text);
    let lines = walk::walk(text, &mended.text, &numbers);
    let problem = |(at, message)| Problem::new(numbers.at(at), message);
    let problems = mended.problems.into_iter().map(problem).collect();
    Document { lines, problems, fences_pair_up: mended.fences_pair_up }
}

/// The lines outside code fences.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = read(text).lines;
    lines.retain(|line| line.kind != Kind::Fenced);
    lines
}

impl Line<'_> {
    pub fn heading_level(&self) -> Option<usize> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }

    /// `prose` without a list marker that the parser left in it.
    pub fn content(&self) -> &str {
        past_markers(&self.prose).unwrap_or(&self.prose).trim_start()
    }
}

/// What follows the list markers that `text` begins with. The parser leaves one in the text where it is indented too
/// far, has no plain space after it, or is a `•`.
pub fn past_markers(text: &str) -> Option<&str> {
    fn past_one(text: &str) -> Option<&str> {
        let text = text.trim_start();
        let past_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let signs: &[char] = if past_digits.len() < text.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
        let rest = past_digits.strip_prefix(signs)?;
        rest.starts_with(|c: char| c.is_whitespace() || c == '[').then(|| rest.trim_start())
    }
    std::iter::successors(past_one(text), |rest| past_one(rest)).last()
}

/// The line on which each byte of a text stands.
pub(super) struct LineNumbers(Vec<usize>);

impl LineNumbers {
    pub(super) fn new(text: &str) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
        Self(ends.filter(|at| !text[*at..].starts_with("\r\n")).collect())
    }

    pub(super) fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|end| *end < offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_has_its_place_in_the_structure() {
        let text =
            "\u{feff}# *A*\r> b <!-- c --> `d`\r\n\n1. e\n   f\n   - g\n\n<details>\n- h\n\n```\ni\n```\n<!-- j -->k";
        let show = |line: &Line| {
            let Line { number, kind, depth, item_of, is_quoted, outside_code, .. } = line;
            format!("{number} {kind:?} {depth} {} {is_quoted}: {outside_code}", item_of.is_some())
        };
        insta::assert_snapshot!(read(text).lines.iter().map(show).collect::<Vec<_>>().join("\n"), @r"
        1 Heading(1) 0 false false: *A*
        2 Text 0 false true: b  xxx
        4 Text 1 true false: e
        5 Text 1 false false: f
        6 Text 2 true false: g
        8 Text 0 false false: <details>
        9 Text 1 true false: h
        12 Fenced 0 false false: i
        14 Text 0 false false: k
        ");
    }

    #[test]
    fn lines_are_parts_of_any_text_in_their_order() {
        const PIECES: &[&str] =
            &["```", "```a", "~~~", "`", "<!--", "-->", "<a>", "- ", "> ", "# ", "    ", "*", "\\", "&amp;", "\r", "a"];
        crate::parse::for_any_text(PIECES, |text| {
            let mut done = 0;
            for line in read(text).lines {
                assert!(line.offset >= done && text[line.offset..].starts_with(line.raw));
                assert_eq!(line.prose.len(), line.outside_code.len());
                done = line.offset + line.raw.len();
            }
        });
    }

    #[test]
    fn more_faults_than_are_mended_hide_nothing() {
        let text = "- a\n  ```\n".repeat(mend::MOST_PASSES + 5) + "- b\n\n<!--\nc";
        assert_eq!(lines(&text).last().unwrap().raw, "c");
    }
}
