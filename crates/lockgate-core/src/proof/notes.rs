//! The `(proof: …)` and `(unproved: …)` notes on a task.

use std::ops::Range;

use serde::Serialize;

use crate::parse::tasks::{self, Mark};

/// The rest of a longer task is not searched for notes.
const TASK_BYTES: usize = 8000;

/// A ticked task, and what its notes say.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Claim {
    /// Without its notes.
    pub text: String,
    /// The task list that has it.
    pub path: String,
    pub line: usize,
    /// The tests and paths that prove it.
    pub proofs: Vec<String>,
    /// Why it cannot be proved.
    pub unproved: Option<String>,
}

struct Note<'a> {
    place: Range<usize>,
    is_proof: bool,
    says: &'a str,
}

/// The ticked tasks of the list at `path`. A note stands on its task's line, or on the lines that carry the task on.
pub fn claims(path: &str, list: &str) -> Vec<Claim> {
    let (lines, all): (Vec<&str>, _) = (list.lines().collect(), tasks::parse(list).tasks);
    let ends = all.iter().skip(1).map(|next| next.line - 1).chain([lines.len()]);
    let claim = |(task, end): (&tasks::Task, usize)| {
        let below = lines.get(task.line..end).unwrap_or_default().iter().map(|line| line.trim());
        let carried = below.take_while(|line| !line.is_empty() && !line.starts_with('#'));
        let whole = lines.get(task.line - 1).copied().into_iter().chain(carried).collect::<Vec<_>>().join(" ");
        let notes = notes(&whole);
        Claim {
            text: without_notes(&task.text),
            path: path.to_owned(),
            line: task.line,
            proofs: notes.iter().filter(|note| note.is_proof).flat_map(|note| names(note.says)).collect(),
            unproved: notes.iter().find(|note| !note.is_proof && !note.says.is_empty()).map(|note| note.says.into()),
        }
    };
    all.iter().zip(ends).filter(|(task, _)| task.mark == Mark::Done).map(claim).collect()
}

/// A task's text as it was before a note was added.
pub fn without_notes(text: &str) -> String {
    let mut plain = text.to_owned();
    for note in notes(text).into_iter().rev() {
        plain.replace_range(text[..note.place.start].trim_end().len()..note.place.end, "");
    }
    plain.trim().to_owned()
}

/// Whether a name in a `proof` note looks like a file, and not like a test.
pub fn is_path(name: &str) -> bool {
    let is_extension = |end: &str| end.len() <= 5 && end.chars().all(|c| c.is_ascii_lowercase());
    !name.contains([' ', ':']) && name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
}

fn notes(text: &str) -> Vec<Note<'_>> {
    let text = &text[..text.floor_char_boundary(TASK_BYTES)];
    let mut found: Vec<Note> = Vec::new();
    for (start, _) in text.match_indices('(') {
        let Some((label, rest)) = text[start + 1..].split_once(':') else { break };
        let is_proof = match label.trim_matches(['*', '_', ' ']) {
            label if ["proof", "proofs"].iter().any(|word| label.eq_ignore_ascii_case(word)) => true,
            label if ["unproved", "unproven"].iter().any(|word| label.eq_ignore_ascii_case(word)) => false,
            _ => continue,
        };
        if found.last().is_none_or(|last| last.place.end <= start) {
            let closing = outside_brackets(rest).find(|(_, c)| *c == ')').map(|(at, _)| at);
            let end = text.len() - rest.len() + closing.map_or(rest.len(), |at| at + 1);
            let says = rest[..closing.unwrap_or(rest.len())].trim_matches(['*', ' ']);
            found.push(Note { place: start..end, is_proof, says });
        }
    }
    found
}

fn names(list: &str) -> Vec<String> {
    let commas = outside_brackets(list).filter(|(_, c)| matches!(c, ',' | ';')).map(|(at, _)| at);
    let ends: Vec<usize> = commas.chain([list.len()]).collect();
    let starts = std::iter::once(0).chain(ends.iter().map(|end| end + 1));
    let name = |(start, end): (usize, &usize)| list[start..*end].trim().trim_matches(['`', '"', '\'']).to_owned();
    starts.zip(&ends).map(name).filter(|name| !name.is_empty()).collect()
}

/// The characters of `text` that are in no code span, no double quotes and no brackets that `text` opens.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quote) = (0_usize, None);
    text.char_indices().filter(move |&(at, c)| {
        match (quote, c) {
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '`' | '"') if text[at + 1..].contains(c) => quote = Some(c),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') if depth > 0 => depth -= 1,
            (None, _) => return depth == 0,
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(list: &str) -> Vec<(String, Vec<String>, Option<String>)> {
        claims("tasks.md", list).into_iter().map(|claim| (claim.text, claim.proofs, claim.unproved)).collect()
    }

    #[test]
    fn a_note_names_tests_in_any_usual_way() {
        for (note, expected) in [
            ("(proof: test_cap)", &["test_cap"][..]),
            ("(Proof: `a.py::test_x[1, 2]`, test_zero)", &["a.py::test_x[1, 2]", "test_zero"]),
            ("(**proof:** \"caps, then rounds\"; caps())", &["caps, then rounds", "caps()"]),
            ("(proof: a) (proof: `b :)`)", &["a", "b :)"]),
            ("\n  - (proof: one,\n    two)", &["one", "two"]),
            ("(proof: never closed", &["never closed"]),
            ("(proof: )", &[]),
        ] {
            let (text, proofs, _) = read(&format!("- [x] Cap it (twice) {note}\n- [ ] Later (proof: other)")).remove(0);
            assert_eq!((text.as_str(), proofs), ("Cap it (twice)", expected.iter().map(|it| it.to_string()).collect()));
        }
    }

    #[test]
    fn an_unproved_note_needs_a_reason() {
        let found = read("- [x] Register (unproved: `register` needs the bank's sandbox (EU))\n- [x] Pay (unproved:)");
        assert_eq!(found[0].2.as_deref(), Some("`register` needs the bank's sandbox (EU)"));
        assert_eq!(found[1], ("Pay".into(), vec![], None));
    }

    #[test]
    fn a_note_belongs_to_one_task() {
        let found = read("- [x] One\n- [x] Two (proof: b)\n- [x] Three\n\nSee (proof: c)");
        assert_eq!(found.iter().map(|claim| claim.1.len()).collect::<Vec<_>>(), [0, 1, 0]);
    }

    #[test]
    fn any_text_loses_only_its_notes() {
        const PIECES: &[&str] = &["- [x] ", "(proof:", "(unproved: ", ")", "(", "`", "\"", ",", "[", "a"];
        crate::parse::for_any_text(PIECES, |text| {
            assert!(claims("tasks.md", text).iter().flat_map(|claim| &claim.proofs).all(|name| !name.is_empty()));
            assert!(text.contains("(proof:") || text.contains("(unproved:") || without_notes(text) == text.trim());
        });
    }
}
