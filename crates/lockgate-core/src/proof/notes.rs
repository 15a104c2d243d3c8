//! The `(proof: …)`, `(unproved: …)` and `(unseen: …)` notes on a task.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::parse::tasks::{self, Format, Mark, Task, TaskList};

/// The rest of a longer task is not searched for notes.
const TASK_BYTES: usize = 8000;
/// A note's colon is this near to its bracket.
const LABEL_BYTES: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The tests and paths that prove a task.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<String>,
    /// Why it cannot be proved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unproved: Option<String>,
    /// Why no scenario can show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen: Option<String>,
}

/// A ticked task, and what its notes say.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Claim {
    /// Without its notes.
    pub text: String,
    /// The task list that has it.
    pub path: String,
    pub line: usize,
    pub proofs: Vec<String>,
    pub unproved: Option<String>,
    /// The names in its `proof` notes that are those of scenarios. They are not among `proofs`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Proof,
    Unproved,
    Unseen,
}

struct Note<'a> {
    place: Range<usize>,
    label: Label,
    says: &'a str,
}

/// The ticked tasks of the list at `path`.
pub fn claims(path: &str, list: &str) -> Vec<Claim> {
    claims_of(path, tasks::parse(list))
}

/// The same for a list that has been read. One that is not made of boxes has no place for a note, and claims nothing.
pub fn claims_of(path: &str, list: TaskList) -> Vec<Claim> {
    let claim = |Task { file, text, line, notes: Notes { proofs, unproved, unseen }, .. }| Claim {
        text,
        path: file.unwrap_or_else(|| path.into()),
        line,
        proofs,
        unproved,
        unseen,
        scenarios: Vec::new(),
    };
    list.tasks.into_iter().filter(|task| task.mark == Mark::Done && list.format == Format::Boxes).map(claim).collect()
}

/// Moves the notes of each of `tasks` out of its text. A note stands on its task's line, or on those that carry the task
/// on. `lines` are by number.
pub(crate) fn read_into(tasks: &mut [Task], lines: &BTreeMap<usize, &str>) {
    let ends: Vec<usize> = tasks.iter().skip(1).map(|next| next.line).chain([usize::MAX]).collect();
    for (task, end) in tasks.iter_mut().zip(ends) {
        let below = (task.line + 1..end).map_while(|number| lines.get(&number)).map(|line| line.trim());
        let carried = below.take_while(|line| !line.is_empty() && !line.starts_with('#'));
        let whole = [task.text.as_str()].into_iter().chain(carried).collect::<Vec<_>>().join(" ");
        let notes = notes(&whole);
        let why =
            |label| notes.iter().find(|note| note.label == label && !note.says.is_empty()).map(|it| it.says.into());
        task.notes = Notes {
            proofs: notes.iter().filter(|note| note.label == Label::Proof).flat_map(|note| names(note.says)).collect(),
            unproved: why(Label::Unproved),
            unseen: why(Label::Unseen),
        };
        if !notes.is_empty() {
            task.text = without_notes(&task.text);
        }
    }
}

/// A task's text with what its notes say, so that a change to a note is a change to the task.
pub fn with_notes(task: &Task) -> String {
    [&task.text]
        .into_iter()
        .chain(&task.notes.proofs)
        .chain(&task.notes.unproved)
        .chain(&task.notes.unseen)
        .cloned()
        .collect::<Vec<_>>()
        .join("\n")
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
        let head = &text[start + 1..text.floor_char_boundary(start + LABEL_BYTES)];
        let Some((label, _)) = head.split_once(':') else { continue };
        let rest = &text[start + label.len() + 2..];
        let label = match label.trim_matches(['*', '_', ' ']).to_ascii_lowercase().as_str() {
            "proof" | "proofs" => Label::Proof,
            "unproved" | "unproven" => Label::Unproved,
            "unseen" => Label::Unseen,
            _ => continue,
        };
        if found.last().is_none_or(|last| last.place.end <= start) {
            let closing = outside_brackets(rest).find(|(_, c)| *c == ')').map(|(at, _)| at);
            let end = text.len() - rest.len() + closing.map_or(rest.len(), |at| at + 1);
            let says = rest[..closing.unwrap_or(rest.len())].trim_matches(['*', ' ']);
            found.push(Note { place: start..end, label, says });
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
