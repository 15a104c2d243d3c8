//! Reading the task list for work to hand out, and writing its ticks.

use std::collections::HashMap;

use lockgate_core::parse::as_saved;
use lockgate_core::parse::tasks::{self, Mark};
use lockgate_core::proof::notes;
use lockgate_core::text;
use lockgate_core::unattended::Notes;

#[derive(Debug, Clone)]
pub(super) struct Item {
    /// The same for as long as its words are.
    pub id: String,
    /// Without its notes.
    pub text: String,
    pub line: usize,
    pub mark: Mark,
    pub reason: Option<String>,
    /// Its proof notes, as they follow a task.
    pub note: String,
    /// The heading that it stands under, and the tasks that it is nested in.
    pub context: Vec<String>,
    /// The lines under it.
    pub detail: String,
    /// The ids of the open tasks that are nested in it. If there are any, they are the work, and it closes with them.
    pub parts: Vec<String>,
}

impl Item {
    pub fn is_open(&self) -> bool {
        self.mark == Mark::Open
    }

    pub fn is_work(&self) -> bool {
        self.is_open() && self.parts.is_empty()
    }

    pub fn is_parallel(&self) -> bool {
        self.text.contains("[P]")
    }
}

pub(super) fn items(list: &str) -> Vec<Item> {
    let list = text::decode(list.as_bytes());
    let (lines, all): (Vec<&str>, _) = (list.lines().collect(), tasks::parse(&list).tasks);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut items, mut seen) = (Vec::<Item>::new(), HashMap::<String, usize>::new());
    let (mut outer, mut heading, mut from) = (Vec::<usize>::new(), None, 0);
    for (at, task) in all.iter().enumerate() {
        let (own, text) = (lines[task.line - 1], task.text.clone());
        if let Some(new) = lines[from..task.line - 1].iter().rfind(|line| line.starts_with('#')) {
            (heading, outer) = (Some(new.trim_matches(['#', ' ']).to_owned()), Vec::new());
        }
        from = task.line;
        outer.retain(|outer| indent(lines[items[*outer].line - 1]) < indent(own));
        let repeats = seen.entry(text.clone()).and_modify(|count| *count += 1).or_default();
        let id = text::digest(format!("{repeats} {text}"))[..12].to_owned();
        for outer in outer.iter().filter(|_| task.mark == Mark::Open) {
            items[*outer].parts.push(id.clone());
        }
        let below = lines[task.line..all.get(at + 1).map_or(lines.len(), |next| next.line - 1)].iter().copied();
        let detail: Vec<&str> = below.take_while(|line| line.is_empty() || indent(line) > indent(own)).collect();
        let context = heading.iter().cloned().chain(outer.iter().map(|outer| items[*outer].text.clone())).collect();
        let (line, mark, reason, detail) =
            (task.line, task.mark, task.reason.clone(), detail.join("\n").trim_end().into());
        items.push(Item {
            id,
            text,
            line,
            mark,
            reason,
            note: note_of(&task.notes),
            context,
            detail,
            parts: Vec::new(),
        });
        outer.push(at);
    }
    items
}

/// The task of `agreed` with this `id`, as it stands in `edited`. One that was reworded is known by its place.
pub(super) fn find<'a>(id: &str, agreed: &[Item], edited: &'a [Item]) -> Option<&'a Item> {
    let in_its_place =
        || edited.get(agreed.iter().position(|item| item.id == id)?).filter(|_| agreed.len() == edited.len());
    edited
        .iter()
        .find(|item| item.id == id)
        .or_else(|| in_its_place().filter(|new| agreed.iter().all(|it| it.id != new.id)))
}

fn note_of(notes: &notes::Notes) -> String {
    let quoted = |name: &String| if name.contains([',', ';', '(', ')']) { format!("`{name}`") } else { name.clone() };
    let proofs: Vec<String> = notes.proofs.iter().map(quoted).collect();
    let proof = (!proofs.is_empty()).then(|| format!("(proof: {})", proofs.join(", ")));
    proof.into_iter().chain(notes.unproved.iter().map(|why| format!("(unproved: {why})"))).collect::<Vec<_>>().join(" ")
}

/// The saved `list` with each task that has a note ticked, and every other byte as it was.
pub(super) fn ticked(list: &[u8], notes: &Notes) -> Vec<u8> {
    let items = items(&text::decode(list));
    let of_parts = |item: &Item| {
        let work = items.iter().filter(|part| item.parts.contains(&part.id) && part.is_work());
        let notes: Vec<&String> = work.map(|part| notes.get(&part.id)).collect::<Option<_>>()?;
        notes.iter().find(|note| note.starts_with("(proof")).or(notes.first()).map(|note| note.to_string())
    };
    let by_line: HashMap<usize, &Item> = items.iter().map(|item| (item.line, item)).collect();
    as_saved::edit_lines(list, |number, line| {
        let item = by_line.get(&number).filter(|item| matches!(item.mark, Mark::Open | Mark::Done))?;
        let note = notes.get(&item.id).cloned().or_else(|| (!item.parts.is_empty()).then(|| of_parts(item))?)?;
        tick(line, &note)
    })
}

/// `line` with an `x` in its box, and with `note`, if there is one, in place of its own notes.
fn tick(line: &[u8], note: &str) -> Option<Vec<u8>> {
    let open = line.iter().position(|byte| *byte == b'[')?;
    let close = open + line[open..].iter().position(|byte| *byte == b']')?;
    // The `]` keeps the space before the first word from being trimmed.
    let (words, end) = line[close..].split_at(line[close..].trim_ascii_end().len());
    if note.is_empty() {
        return Some([&line[..=open], b"x", words, end].concat());
    }
    let plain = match str::from_utf8(words) {
        Ok(words) => notes::without_notes(words).into_bytes(),
        // A character for each byte, and back.
        Err(_) => notes::without_notes(&words.iter().map(|byte| char::from(*byte)).collect::<String>())
            .chars()
            .map(|c| c as u8)
            .collect(),
    };
    Some([&line[..=open], b"x", &plain, b" ", note.as_bytes(), end].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = "\u{feff}# Plan\r\n\r\n- [ ] 1. Refunds\r\n  - [ ] Cap it\r\n    at the amount paid\r\n  - [ ] Test it (proof: old)\r\n\
                        - [ ] Show it\r\n  - [ ]* Polish\r\n## Later\r\n1. [ ] Test it";

    #[test]
    fn nested_tasks_are_the_work_and_equal_words_are_told_apart() {
        let work: Vec<Item> = items(LIST).into_iter().filter(Item::is_work).collect();
        assert_eq!(
            work.iter().map(|item| &*item.text).collect::<Vec<_>>(),
            ["Cap it", "Test it", "Show it", "Test it"]
        );
        assert_eq!(
            (&work[0].context[..], &*work[0].detail),
            (&["Plan".to_owned(), "1. Refunds".into()][..], "    at the amount paid")
        );
        assert_ne!(work[1].id, work[3].id);
    }

    #[test]
    fn a_tick_changes_only_its_line_and_closes_a_task_whose_parts_are_done() {
        let all = items(LIST);
        let mut notes = Notes::from([(all[2].id.clone(), "(proof: new)".to_owned())]);
        let one = LIST.replace("[ ] Test it (proof: old)", "[x] Test it (proof: new)");
        assert_eq!(ticked(LIST.as_bytes(), &notes), one.as_bytes());
        notes.insert(all[1].id.clone(), String::new());
        assert_eq!(
            ticked(LIST.as_bytes(), &notes),
            one.replace("[ ] Cap", "[x] Cap").replace("[ ] 1. Refunds", "[x] 1. Refunds (proof: new)").as_bytes()
        );
    }

    #[test]
    fn a_tick_keeps_the_encoding_and_the_line_ends() {
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        for (saved, expected) in [
            (b"# \xe9\r- [ ] Cr\xe8me (proof: old)\r".to_vec(), b"# \xe9\r- [x] Cr\xe8me (proof: new)\r".to_vec()),
            (utf16("\u{feff}- [ ] Crème\r\n"), utf16("\u{feff}- [x] Crème (proof: new)\r\n")),
        ] {
            let notes = Notes::from([(items(&text::decode(&saved))[0].id.clone(), "(proof: new)".to_owned())]);
            assert_eq!(ticked(&saved, &notes), expected);
        }
    }
}
