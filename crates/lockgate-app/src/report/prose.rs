//! Text from a user, an agent or a check, as it may stand in a page or in Markdown: text, with no secret in it.

use std::fmt::{self, Write};

use askama::filters::{Escaper, Html, HtmlSafe};
use lockgate_core::redacted::Redacted;
use lockgate_core::text;

/// It displays as HTML, with what stands in backticks as code.
#[derive(Clone, Default, PartialEq)]
pub struct Prose(String);

impl<T: AsRef<str>> From<T> for Prose {
    fn from(text: T) -> Self {
        Self(text::printable(&Redacted::new(text.as_ref().trim())))
    }
}

impl Prose {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As it was written, for a template to escape.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// One line of Markdown, fit for a table's cell.
    pub fn markdown(&self) -> String {
        let line = text::line(&self.0, 400);
        let piece = |(is_code, piece): (bool, &str)| match is_code {
            true => code(piece),
            // A forge would notify `@someone`, close the issue in `fixes #12`, and link an address.
            false => piece
                .split(' ')
                .map(|word| if acts(word) { code(word) } else { escape(word) })
                .collect::<Vec<_>>()
                .join(" "),
        };
        // Two code spans that touch would read as one run of backticks.
        pieces(&line).map(piece).collect::<String>().replace("``", "` `")
    }
}

/// The parts of `text`, each with whether it stands between backticks.
fn pieces(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    text.split(move |c| c == '`' && is_paired).enumerate().map(|(at, piece)| (at % 2 == 1, piece))
}

fn acts(word: &str) -> bool {
    word.contains(['@', '#']) || ["://", "www.", "gh-"].iter().any(|part| word.to_lowercase().contains(part))
}

/// Neither a backtick nor a table's bar can stand in a code span.
fn code(text: &str) -> String {
    let part = |part: &str| {
        let (code, sign) = part.split_at(part.trim_end_matches(['`', '|']).len());
        if code.is_empty() { escape(sign) } else { format!("`{code}`{}", escape(sign)) }
    };
    text.split_inclusive(['`', '|']).map(part).collect()
}

fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '`' => "&#96;".into(),
        _ if "\\*_[]<>|&~$".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

impl fmt::Display for Prose {
    fn fmt(&self, page: &mut fmt::Formatter) -> fmt::Result {
        for (is_code, piece) in pieces(&self.0) {
            let (open, close) = if is_code { ("<code>", "</code>") } else { ("", "") };
            let mut escaped = String::from(open);
            Html.write_escaped_str(&mut escaped, piece)?;
            escaped.write_str(close)?;
            page.write_str(&escaped)?;
        }
        Ok(())
    }
}

impl HtmlSafe for Prose {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::Prose;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), cases: 2000, failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_stays_text_in_one_cell(text in r"(<b>|\[a\]\(b\)|&lt;|[a1 \n`|\\*_@#!~$<>-]){1,14}") {
            let table = format!("| a | b |\n|-|-|\n| {} | end |", Prose::from(&text).markdown());
            let mut cells: Vec<String> = Vec::new();
            for event in Parser::new_ext(&table, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH) {
                match event {
                    Event::Start(Tag::TableCell) => cells.push(String::new()),
                    Event::Text(text) if !text.contains(['@', '#']) => *cells.last_mut().unwrap() += &text,
                    Event::Code(text) => *cells.last_mut().unwrap() += &text,
                    Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) | Event::End(_) => {}
                    other => panic!("{other:?} in {table}"),
                }
            }
            let bare = |text: &str| text.replace([' ', '\n', '`'], "");
            prop_assert_eq!((bare(&cells[2]), &*cells[3]), (bare(&text), "end"), "{}", table);
        }
    }
}
