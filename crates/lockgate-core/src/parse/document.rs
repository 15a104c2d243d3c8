//! Specs, plans and the other documents that a person approves.

use std::collections::HashSet;
use std::ops::Range;

use super::markdown::{self, Line};
use super::tasks::{Mark, checkbox};
use super::words::stems;

/// What a template left to be filled in, with its line: `{{…}}`, `[NEEDS CLARIFICATION…]`, and a line that is only
/// TODO or TBD. Code and comments have none.
pub fn placeholders(text: &str) -> Vec<(usize, String)> {
    let lines = markdown::lines(text);
    let prose: Vec<&str> = lines.iter().map(|line| if line.indented { "" } else { &*line.prose }).collect();
    let mut found = Vec::new();
    let mut first_line = 1;
    // A placeholder or a code span may wrap, so a paragraph is searched as a whole.
    for paragraph in prose.chunk_by(|_, next| !next.trim().is_empty() && markdown::list_item(next).is_none()) {
        let joined = paragraph.join("\n");
        let masked = markdown::mask_code(&joined);
        let breaks: Vec<usize> = joined.match_indices('\n').map(|(at, _)| at).collect();
        for place in braces(&masked).into_iter().chain(clarifications(&masked)) {
            let line = first_line + breaks.partition_point(|at| *at < place.start);
            found.push((line, joined[place].split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        found.extend((first_line..).zip(paragraph).filter_map(|(number, line)| Some((number, bare_todo(line)?))));
        first_line += paragraph.len();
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
        if !before.ends_with(['$', '=', '\\']) && !inside.trim().is_empty() {
            places.push(start..from);
        }
    }
    places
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

fn bare_todo(line: &str) -> Option<String> {
    let content = checkbox(line).map_or(markdown::content(line), |(place, _)| &line[place.end..]);
    let word = content.trim_matches(|c: char| c.is_whitespace() || "*_.…[]()<>".contains(c));
    // In a list, `todo` is as likely the name of a state.
    let any_case = markdown::list_item(line).is_none();
    let is = |sign: &str| word == sign || (any_case && word.eq_ignore_ascii_case(sign));
    (is("TODO") || is("TBD")).then(|| word.to_owned())
}

/// Those of `wanted` whose words no heading has. Case, numbering, punctuation and further words do not matter.
pub fn missing_headings(text: &str, wanted: &[String]) -> Vec<String> {
    let lines = markdown::lines(text);
    let titles = lines.iter().filter(|line| is_heading(line, &lines) || is_bold(&line.prose));
    let titles: Vec<HashSet<String>> = titles.map(|line| stems(&line.prose).into_iter().collect()).collect();
    let is_missing = |wanted: &&String| {
        let words: Vec<String> = stems(wanted).into_iter().filter(|word| word.contains(char::is_alphabetic)).collect();
        !titles.iter().any(|title| words.iter().all(|word| title.contains(word)))
    };
    wanted.iter().filter(is_missing).cloned().collect()
}

fn is_heading(line: &Line, lines: &[Line]) -> bool {
    markdown::heading(&line.prose).is_some()
        || (markdown::list_item(&line.prose).is_none()
            && lines.get(line.number).is_some_and(|next| is_rule(&next.prose)))
}

fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3 && ['-', '='].iter().any(|sign| line.chars().all(|c| c == *sign))
}

fn is_bold(line: &str) -> bool {
    let line = markdown::content(line).trim_end().trim_end_matches(':');
    line.starts_with("**") && line.ends_with("**")
}

/// Whether the document has nothing but headings, comments, white space and its `status:` line.
pub fn is_blank(text: &str) -> bool {
    let lines = markdown::lines(text);
    let status = status_line(&lines).map(|(line, _)| line.number);
    lines.iter().all(|line| {
        let empty = line.prose.trim().is_empty() || is_rule(&line.prose);
        !line.fenced && (empty || is_heading(line, &lines) || status == Some(line.number))
    })
}

/// What an approval binds to: the document less its ticks, its `status:` line, trailing spaces and blank lines.
pub fn canonical(text: &str) -> String {
    let lines = markdown::lines(text);
    let status = status_line(&lines);
    let mut kept = String::with_capacity(text.len());
    for line in &lines {
        let mut raw = line.raw.trim_end().to_owned();
        if let Some((_, value)) = status.as_ref().filter(|(status, _)| status.number == line.number) {
            // What shares the line, such as `| Owner: Payments`, still binds.
            raw = line.raw[value.end..].trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end().to_owned();
        } else if let Some((place, Mark::Open | Mark::Done)) = checkbox(&raw).filter(|_| !line.fenced) {
            raw.replace_range(place, "[ ]");
        }
        if !raw.is_empty() {
            kept.extend([&raw, "\n"]);
        }
    }
    kept
}

/// The document's own `status:` line. Below the first section or task, only a word for a document's state makes it
/// one, for `status: 404` there is content.
pub(super) fn status_line<'a>(lines: &'a [Line<'a>]) -> Option<(&'a Line<'a>, Range<usize>)> {
    let (line, value) = markdown::find_field(lines, "status")?;
    let begins_body = |line: &Line| {
        checkbox(&line.prose).is_some() || markdown::heading(&line.prose).is_some_and(|(level, _)| level > 1)
    };
    let in_header = !lines[..line.number - 1].iter().any(begins_body);
    let state = line.raw[value.clone()].trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let known = ["draft", "active", "approved", "pending", "in progress", "done"].contains(&&*state);
    let stands_alone = markdown::indent(line.raw) == 0 && markdown::list_item(line.raw).is_none();
    (in_header || (known && stands_alone)).then_some((line, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_found_with_their_lines() {
        let text = "# {{name}}\n\nFor {{who\nuses it}} and {{why}}.\n- Paid by [NEEDS CLARIFICATION: card?]\n\n_TBD_\n- [ ] TODO";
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
            assert!(placeholders(text).iter().all(|(line, _)| (1..=markdown::lines(text).len()).contains(line)));
            assert_eq!(missing_headings(text, &["Goal".into()]), ["Goal"]);
            assert!(!canonical(text).contains("\n\n"));
            assert!(!is_blank(&format!("{text}\n\nProse.")));
        });
    }
}
