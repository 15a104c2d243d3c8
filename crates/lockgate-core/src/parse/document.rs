//! Specs, plans and the other documents that a person approves.

use std::collections::HashSet;
use std::ops::Range;

use super::markdown::{self, Kind, Line};
use super::tasks::boxes::{self, Sign};
use super::words::stems;

/// What a template left to be filled in, with its line: `{{…}}`, `[NEEDS CLARIFICATION…]`, and a line that is only
/// TODO or TBD. Code and comments have none.
pub fn placeholders(text: &str) -> Vec<(usize, String)> {
    let mut lines = markdown::lines(text);
    lines.retain(|line| line.kind != Kind::Indented);
    let mut found = Vec::new();
    // A placeholder may wrap, so a paragraph is searched as a whole.
    for paragraph in lines.chunk_by(|line, next| line.block == next.block) {
        let prose = paragraph.iter().map(|line| &*line.prose).collect::<Vec<_>>().join("\n");
        let outside_code = paragraph.iter().map(|line| &*line.outside_code).collect::<Vec<_>>().join("\n");
        let breaks: Vec<usize> = outside_code.match_indices('\n').map(|(at, _)| at).collect();
        for place in braces(&outside_code).into_iter().chain(clarifications(&outside_code)) {
            let line = &paragraph[breaks.partition_point(|at| *at < place.start)];
            found.push((line.number, prose[place].split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        found.extend(paragraph.iter().filter_map(|line| Some((line.number, bare_todo(line)?))));
    }
    found.sort_by_key(|(line, _)| *line);
    found
}

fn braces(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut from) = (Vec::new(), 0);
    while let Some((before, rest)) = text[from..].split_once("{{")
        && let Some((inside, _)) = rest.split_once("}}")
    {
        let start = from + before.len();
        from = start + inside.len() + 4;
        // `${{ secrets.KEY }}` and `style={{ top: 0 }}` are code that lost its backticks.
        let is_code = before.ends_with(['$', '=', '\\']);
        if !is_code && !inside.trim().is_empty() && !is_in_a_sentence(text, start..from, inside) {
            places.push(start..from);
        }
    }
    places
}

/// Whether the braces at `place` name a template's variable among words of prose: "The mail greets {{name}}."
fn is_in_a_sentence(text: &str, place: Range<usize>, inside: &str) -> bool {
    let name = inside.split('|').next().unwrap_or_default().trim();
    let before = text[..place.start].rsplit('\n').next().unwrap_or_default();
    let after = text[place.end..].split('\n').next().unwrap_or_default();
    // What stands before a colon is a label.
    let before = before.rsplit(':').next().unwrap_or_default();
    let words = before.split_whitespace().chain(after.split_whitespace());
    !name.contains(char::is_whitespace)
        && !before.trim_start().starts_with('#')
        && words.filter(|word| word.contains(char::is_alphabetic) && !word.contains("{{")).count() >= 2
}

fn clarifications(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut from) = (Vec::new(), 0);
    while let Some(start) = text[from..].find("[NEEDS CLARIFICATION").map(|at| from + at) {
        from = text[start..].find(']').map_or(text.len(), |at| start + at + 1);
        // spec-kit's checklist says "No [NEEDS CLARIFICATION] markers remain".
        if !text[from..].starts_with(" marker") {
            places.push(start..from);
        }
    }
    places
}

fn bare_todo(line: &Line) -> Option<String> {
    let content = boxes::of(line).map_or(line.content(), |found| &line.prose[found.place.end..]);
    let content = Some(content).filter(|rest| !rest.is_empty()).unwrap_or(line.content());
    let word = content.trim_matches(|c: char| c.is_whitespace() || "*_.…[]()<>".contains(c));
    // In a list, `todo` is as likely the name of a state.
    let any_case = line.item_of.is_none();
    let is = |sign: &str| word == sign || (any_case && word.eq_ignore_ascii_case(sign));
    (line.kind == Kind::Text && (is("TODO") || is("TBD"))).then(|| word.to_owned())
}

/// Those of `wanted` whose words no heading has. Case, numbering, punctuation and further words do not matter.
pub fn missing_headings(text: &str, wanted: &[String]) -> Vec<String> {
    let lines = markdown::lines(text);
    let titles = lines.iter().filter(|line| line.heading_level().is_some() || is_bold(line.content()));
    let titles: Vec<HashSet<String>> = titles.map(|line| stems(&line.prose).into_iter().collect()).collect();
    let is_missing = |wanted: &&String| {
        let words: Vec<String> = stems(wanted).into_iter().filter(|word| word.contains(char::is_alphabetic)).collect();
        !titles.iter().any(|title| words.iter().all(|word| title.contains(word)))
    };
    wanted.iter().filter(is_missing).cloned().collect()
}

fn is_bold(text: &str) -> bool {
    let text = text.trim_end().trim_end_matches(':');
    text.starts_with("**") && text.ends_with("**")
}

/// Whether the document has nothing but headings, comments, white space and its `status:` line.
pub fn is_blank(text: &str) -> bool {
    let lines = markdown::read(text).lines;
    let status = status_line(&lines).map(|(line, _)| line.offset);
    lines.iter().all(|line| line.heading_level().is_some() || status == Some(line.offset))
}

/// What an approval binds to: the document less its ticks, its `status:` line, trailing spaces and blank lines.
pub fn canonical(text: &str) -> String {
    let lines = markdown::lines(text);
    let status = status_line(&lines);
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for line in &lines {
        let (place, with) = if let Some((_, value)) = status.as_ref().filter(|(it, _)| it.offset == line.offset) {
            // What shares the line, such as `| Owner: Payments`, still binds.
            let start = text[..line.offset].rfind(['\n', '\r']).map_or(0, |at| at + 1);
            let rest = text[line.offset + value.end..].split(['\n', '\r']).next().unwrap_or_default();
            let signs = rest.len() - rest.trim_start_matches(|c: char| !c.is_alphanumeric()).len();
            (start.max(done)..line.offset + value.end + signs, "")
        } else if let Some(found) = boxes::of(line).filter(|it| matches!(it.sign, Sign::Empty | Sign::Tick))
            && line.raw.starts_with(&line.prose[..found.place.end])
        {
            (line.offset + found.place.start..line.offset + found.place.end, "[ ]")
        } else {
            continue;
        };
        kept.extend([&text[done..place.start], with]);
        done = place.end;
    }
    kept.push_str(&text[done..]);
    let lines = kept.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim_end);
    lines.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

/// The document's own `status:` line. Below the first section or task, only a word for a document's state makes it
/// one, for `status: 404` there is content.
pub(super) fn status_line<'a>(lines: &'a [Line<'a>]) -> Option<(&'a Line<'a>, Range<usize>)> {
    let (line, value) = markdown::find_field(lines, "status")?;
    // Front matter reads as one heading, with the `status:` line in it.
    let begins_body =
        |above: &Line| boxes::of(above).is_some() || (above.heading_level() > Some(1) && above.block != line.block);
    let in_header = !lines.iter().take_while(|above| above.offset < line.offset).any(begins_body);
    let state = line.raw[value.clone()].trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let known = ["draft", "active", "approved", "pending", "in progress", "done"].contains(&&*state);
    (in_header || (known && line.depth == 0 && line.kind != Kind::Indented)).then_some((line, value))
}

/// The first paragraph that is prose: no heading, list, quote or header field.
pub fn first_paragraph(text: &str) -> Option<String> {
    let lines = markdown::lines(text);
    let is_prose = |line: &Line| {
        let is_field = line.prose.split_whitespace().take(2).any(|word| word.trim_end_matches('*').ends_with(':'));
        let is_plain = line.kind == Kind::Text && line.depth == 0 && !line.is_quoted;
        is_plain
            && line
                .prose
                .trim_start_matches(['`', '"', '“', '*', '_', '/', '.', '-', '@'])
                .starts_with(char::is_alphanumeric)
            && !is_field
    };
    let first = lines.iter().position(is_prose)?;
    let paragraph = lines[first..].iter().take_while(|line| line.block == lines[first].block);
    Some(paragraph.map(|line| &*line.prose).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_found_with_their_lines() {
        let text =
            "# {{name}}\n\nFor {{who\nuses it}}: {{why}}.\n- Paid by [NEEDS CLARIFICATION: card?]\n\n_TBD_\n- [ ] TODO";
        let expected = [
            (1, "{{name}}"),
            (3, "{{who uses it}}"),
            (4, "{{why}}"),
            (5, "[NEEDS CLARIFICATION: card?]"),
            (7, "TBD"),
            (8, "TODO"),
        ];
        assert_eq!(placeholders(text), expected.map(|(line, text)| (line, text.to_owned())));
    }

    #[test]
    fn finished_prose_raises_no_alarm() {
        for text in [
            "Greet with `{{name}}` or ``a ` {{b}}``.",
            "```\n{{name}}\nTODO\n```",
            "Like so:\n\n    {{name}}\n",
            "<!-- {{name}}\nTODO\n-->",
            "CI reads ${{ secrets.KEY }}, and the row has style={{ top: 0 }}.",
            "## TODO\nA TODO list app.\n- todo\n- done",
            "TODO:\n- ship it",
            "- [x] No [NEEDS CLARIFICATION] markers remain",
            "The mail replaces {{customerName}} and {{ order.total | money }}.",
            "It opens with {{\n\nand ends with }}",
        ] {
            assert_eq!(placeholders(text), [], "{text}");
        }
    }

    #[test]
    fn headings_are_matched_leniently() {
        let text =
            "## 1. GOALS\n### Failure & edge-cases (all)\nOut-of-scope\n---\n**Actors:**\nAudit\n```\n# Risks\n```";
        let wanted =
            ["Goal", "2. Failure and edge cases", "Out of scope", "Actors", "Audit", "Risks"].map(String::from);
        assert_eq!(missing_headings(text, &wanted), ["Audit", "Risks"]);
    }

    #[test]
    fn a_skeleton_is_blank() {
        for text in ["", " \n", "# A\n\n## B\n<!-- say\nwhy -->\n", "A\n===\nstatus: draft\n"] {
            assert!(is_blank(text), "{text}");
        }
        for text in ["# A\nb", "```\n# a\n```", "#1 matters", "- a\n---"] {
            assert!(!is_blank(text), "{text}");
        }
    }

    #[test]
    fn only_content_binds() {
        let approved = "# A\nstatus: draft\n\n## B\n- [ ] c\nstatus: 404\n";
        assert_eq!(canonical(approved), "# A\n## B\n- [ ] c\nstatus: 404\n");
        for (from, to, same) in [
            ("status: draft", "**Status:** ✅ done", true),
            ("status: draft\n", "", true),
            ("[ ] c", "[X] c  \n\n", true),
            ("[ ] c", "[~] c", false),
            ("[ ] c", "[ ]* c", false),
            ("404", "200", false),
            ("draft", "draft | Scope: less", false),
        ] {
            assert_eq!(canonical(&approved.replace(from, to)) == canonical(approved), same, "{to}");
        }
    }

    #[test]
    fn any_text_is_read() {
        const PIECES: &[&str] = &[
            "{{",
            "}}",
            "`",
            "```",
            "[NEEDS CLARIFICATION",
            "]",
            "TBD",
            "# ",
            "- [x] ",
            "status:",
            "<!--",
            "-->",
            "---",
        ];
        crate::parse::for_any_text(PIECES, |text| {
            assert!(placeholders(text).iter().all(|(line, _)| (1..=text.split(['\n', '\r']).count()).contains(line)));
            assert_eq!(missing_headings(text, &["Goal".into()]), ["Goal"]);
            assert!(!canonical(text).contains("\n\n"));
            assert!(!is_blank(&format!("{text}\n\nProse.")));
        });
    }
}
