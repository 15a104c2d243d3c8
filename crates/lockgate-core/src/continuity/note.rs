//! Checkpoints and handovers as Markdown with front matter. This is a stored format: add to it, and never rename.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::parse::{Problem, markdown};
use crate::text;

pub const SCHEMA_VERSION: u32 = 1;
/// The most lines that a checkpoint's body has.
pub const CHECKPOINT_LINES: usize = 40;
const SECTIONS: [&str; 3] = ["Objective", "Current State", "Next Action"];

/// When and where a note was written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub schema_version: u32,
    pub created_at: Timestamp,
    pub worktree: String,
    /// None while HEAD is detached.
    pub branch: Option<String>,
    /// None before the first commit.
    pub head: Option<String>,
    /// `clean`, `dirty`, or `unknown` when git did not answer in time.
    pub working_tree: String,
    pub changed_files: Vec<String>,
    /// The run that was left unfinished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// It holds the agent's own words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_agent: bool,
    /// Its conversation did nothing. It shows that the writer is alive, and is nothing to resume from.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub idle: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Checkpoint {
    pub header: Header,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Handover {
    pub header: Header,
    pub sections: Sections,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sections {
    pub objective: String,
    pub state: String,
    pub next_action: String,
}

impl Header {
    /// Each value is written as JSON, which is YAML too and keeps any path or branch name a string.
    fn render(&self) -> String {
        let fields = match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => serde_json::Map::new(),
        };
        format!("---\n{}---\n", fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect::<String>())
    }

    /// The header, the body, and the number of lines above the body.
    fn parse(markdown: &str) -> Result<(Self, &str, usize), Problem> {
        let (front, body) = (markdown.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")))
            .ok_or_else(|| Problem::new(1, "it has no front matter"))?;
        let mut fields = serde_json::Map::new();
        for (number, line) in (2..).zip(front.lines()) {
            let field = line.split_once(": ").and_then(|(key, value)| Some((key, serde_json::from_str(value).ok()?)));
            let (key, value) = field.ok_or_else(|| Problem::new(number, "its front matter cannot be read"))?;
            fields.insert(key.to_owned(), value);
        }
        let above = front.lines().count() + 2;
        match serde_json::from_value::<Self>(fields.into()) {
            Ok(header) if header.schema_version <= SCHEMA_VERSION => Ok((header, body, above)),
            Ok(_) => Err(Problem::new(2, "a later version of lockgate wrote it")),
            Err(error) => Err(Problem::new(2, format!("its front matter is wrong: {error}"))),
        }
    }
}

impl Checkpoint {
    pub fn render(&self) -> String {
        let body: String = self.body.trim().lines().take(CHECKPOINT_LINES).flat_map(|line| [line, "\n"]).collect();
        format!("{}\n{}", self.header.render(), text::printable(&body))
    }

    pub fn parse(markdown: &str) -> Result<Self, Problem> {
        let (header, body, _) = Header::parse(markdown)?;
        Ok(Self { header, body: body.trim().to_owned() })
    }
}

impl Handover {
    pub fn render(&self) -> String {
        let Sections { objective, state, next_action } = &self.sections;
        let section = |(title, body): (&str, &String)| {
            // A line of the text that reads as one of the three headings stays text.
            let line = |line: &str| format!("{}{line}\n", if section_of(line).is_some() { "\\" } else { "" });
            format!("\n## {title}\n\n{}", text::printable(body).trim().lines().map(line).collect::<String>())
        };
        self.header.render()
            + &SECTIONS.into_iter().zip([objective, state, next_action]).map(section).collect::<String>()
    }

    pub fn parse(markdown: &str) -> Result<Self, Problem> {
        let (header, body, above) = Header::parse(markdown)?;
        let sections = Sections::parse(body).map_err(|problem| Problem::new(problem.line + above, problem.message))?;
        Ok(Self { header, sections })
    }
}

fn section_of(line: &str) -> Option<usize> {
    let title = markdown::lines(line.trim_start())
        .pop()
        .filter(|it| it.heading_level().is_some() && it.depth == 0 && !it.is_quoted)?
        .raw;
    SECTIONS.iter().position(|section| section.eq_ignore_ascii_case(title.trim_matches(['*', ':', '#', ' '])))
}

impl Sections {
    /// Reads the three sections, under headings of any level and in any order. None may be empty.
    pub fn parse(body: &str) -> Result<Self, Problem> {
        let (mut texts, mut starts, mut current) = ([const { String::new() }; 3], [None; 3], None::<usize>);
        for (number, line) in (1..).zip(body.lines()) {
            if let Some(section) = section_of(line) {
                (current, starts[section]) = (Some(section), Some(number));
            } else if let Some(section) = current {
                texts[section].extend([line, "\n"]);
            }
        }
        if let Some(empty) = texts.iter().position(|text| text.trim().is_empty()) {
            let message = format!("it needs text under a `## {}` heading", SECTIONS[empty]);
            return Err(Problem::new(starts[empty].unwrap_or(1), message));
        }
        let [objective, state, next_action] = texts.map(|text| text.trim().to_owned());
        Ok(Self { objective, state, next_action })
    }
}

#[cfg(test)]
pub(super) fn example() -> Handover {
    let header = Header {
        schema_version: SCHEMA_VERSION,
        created_at: super::minute(0),
        worktree: "/src/shop".into(),
        branch: Some("main".into()),
        head: Some("1a2b3c4d5e6f".into()),
        working_tree: "dirty".into(),
        changed_files: vec!["src/refund.py".into()],
        run: None,
        by_agent: true,
        idle: false,
    };
    let [objective, state, next_action] = ["Add refunds.", "The endpoint is in.", "Cap the amount."].map(String::from);
    Handover { header, sections: Sections { objective, state, next_action } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_is_frozen() {
        insta::assert_snapshot!(example().render(), @r#"
        ---
        schema_version: 1
        created_at: "2027-01-15T08:00:00Z"
        worktree: "/src/shop"
        branch: "main"
        head: "1a2b3c4d5e6f"
        working_tree: "dirty"
        changed_files: ["src/refund.py"]
        by_agent: true
        ---

        ## Objective

        Add refunds.

        ## Current State

        The endpoint is in.

        ## Next Action

        Cap the amount.
        "#);
        assert_eq!(Handover::parse(&example().render()), Ok(example()));
    }

    #[test]
    fn a_malformed_handover_names_its_line() {
        let edits = [("---", ""), ("\"main\"", "{"), ("working_tree", "tree"), (": 1", ": 2"), ("Cap the amount.", "")];
        let problems =
            edits.map(|(from, to)| Handover::parse(&example().render().replacen(from, to, 1)).unwrap_err().to_string());
        insta::assert_snapshot!(problems.join("\n"), @r"
        line 1: it has no front matter
        line 5: its front matter cannot be read
        line 2: its front matter is wrong: missing field `working_tree`
        line 2: a later version of lockgate wrote it
        line 20: it needs text under a `## Next Action` heading
        ");
    }

    #[test]
    fn a_checkpoint_is_bounded() {
        let checkpoint = Checkpoint { header: example().header, body: "note\n".repeat(99) };
        assert_eq!(Checkpoint::parse(&checkpoint.render()).unwrap().body.lines().count(), CHECKPOINT_LINES);
    }

    #[test]
    fn no_text_escapes_its_section_or_its_field() {
        crate::parse::for_any_text(
            &["\n## Next Action\n", "# objective", "\n---\n", "idle: true", "```", "\""],
            |text| {
                let mut handover = example();
                (handover.header.branch, handover.sections.state) = (Some(text.into()), format!("So far: {text}"));
                let read = Handover::parse(&handover.render()).unwrap();
                assert_eq!(read.header, handover.header);
                assert_eq!(
                    (&*read.sections.objective, &*read.sections.next_action),
                    ("Add refunds.", "Cap the amount.")
                );
            },
        );
    }
}
