//! Task lists: lockgate's own, and those of other tools.

use serde::{Deserialize, Serialize};

use super::markdown::{self, Kind};
use super::{Problem, as_saved, document, escapes};
use crate::proof::notes::{self, Notes};

pub(super) mod boxes;
mod deferral;
mod gsd;
mod matching;
pub mod plan;
mod task_master;
#[cfg(test)]
mod tests;

pub use matching::vanished;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Open,
    Done,
    Deferred,
    Optional,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// The file that it is in, where that is not the list's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: usize,
    /// Without the box, the reason and the notes.
    pub text: String,
    pub mark: Mark,
    /// Why it is deferred.
    pub reason: Option<String>,
    /// It is an open `[~]`, whose text may yet turn out to end in a reason. See [`TaskList::with_approved`].
    #[serde(skip)]
    pub may_be_deferred: bool,
    #[serde(flatten)]
    pub notes: Notes,
}

/// How a list says that a task is closed.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Format {
    #[default]
    Boxes,
    /// All of a plan's tasks are done once the file `summary` is written.
    Gsd {
        summary: String,
    },
    TaskMaster,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskList {
    pub tasks: Vec<Task>,
    /// From the `domains:` header line, in lower case.
    pub domains: Vec<String>,
    /// Fences and comments that are never closed; the tasks after them are counted. In a list with no task, the cause.
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub format: Format,
}

impl Task {
    fn new(line: usize, text: &str, mark: Mark) -> Self {
        Self {
            file: None,
            line,
            text: text.to_owned(),
            mark,
            reason: None,
            may_be_deferred: false,
            notes: Notes::default(),
        }
    }
}

impl TaskList {
    pub fn count(&self, mark: Mark) -> usize {
        self.tasks.iter().filter(|task| task.mark == mark).count()
    }

    /// The list with each `[~]` deferred that has had a reason added to its `approved` text, in whatever way. Without
    /// that text, `[~] Checkpoint - run the tests` cannot be told from a task that Kiro has queued.
    pub fn with_approved(mut self, approved: &[String]) -> Self {
        deferral::find_added_reasons(&mut self.tasks, approved);
        self
    }
}

/// Reads one Markdown file of boxes. [`plan::read`] reads a list in any format, with the files that belong to it.
pub fn parse(text: &str) -> TaskList {
    from_boxes(&markdown::read(&escapes::without(text)), false)
}

fn from_boxes(document: &markdown::Document, is_kiros: bool) -> TaskList {
    let mut tasks = boxes::tasks(document, is_kiros);
    notes::read_into(&mut tasks, &document.lines.iter().map(|line| (line.number, line.raw)).collect());
    let first_task = tasks.first().map_or(usize::MAX, |task| task.line);
    let header = document.lines.iter().take_while(|line| line.number < first_task);
    let listed = header
        .filter(|line| line.kind != Kind::Fenced)
        .find_map(|line| Some(&line.raw[markdown::field(line.raw, "domains")?]))
        .unwrap_or_default();
    let domains = listed
        .split(|c: char| !crate::text::is_of_a_word(c) && c != '-')
        .map(str::to_lowercase)
        .filter(|domain| domain.contains(char::is_alphanumeric) && domain != "none" && !listed.contains("{{"))
        .collect();
    TaskList { tasks, domains, problems: document.problems.clone(), format: Format::Boxes }
}

/// The file with the value of its `status:` header line replaced, and every other byte kept. `None` when it has no
/// such line, has that status already, or is JSON.
pub fn with_status(bytes: &[u8], status: &str) -> Option<Vec<u8>> {
    let text = &Some(crate::text::decode(bytes)).filter(|text| !task_master::is_json(text))?;
    let lines = markdown::lines(text);
    let (line, value) = document::status_line(&lines).filter(|(line, value)| &line.raw[value.clone()] != status)?;
    as_saved::encode(&markdown::replace_value(text, line, value, status), bytes, b"").ok()
}
