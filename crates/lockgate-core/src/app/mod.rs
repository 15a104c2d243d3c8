//! What starting the product and using it has shown.

pub mod scenario;

use serde::{Deserialize, Serialize};

use self::scenario::Scenario;
use crate::config::{App, ScratchSettings};
use crate::id::{Fingerprint, TreeId};

/// What is to be seen of the change since a tree.
#[derive(Clone)]
pub struct Question<'a> {
    pub since: &'a TreeId,
    /// Each comes after those that it needs.
    pub apps: Vec<App>,
    /// Those that are judged.
    pub scenarios: Vec<Scenario>,
    /// What takes the tour past the login.
    pub signed_in: Option<Scenario>,
    pub scratch: &'a ScratchSettings,
}

impl Question<'_> {
    /// Equal for two questions that have the same answer on the same files.
    pub fn fingerprint(&self) -> Fingerprint {
        let all = serde_json::json!([self.since, self.apps, self.scenarios, self.signed_in, self.scratch]);
        Fingerprint::of_text(&all.to_string())
    }

    /// Whether one of its servers takes too long to start for a small edit.
    pub fn starts_slowly(&self) -> bool {
        self.apps.iter().any(|app| app.start.is_some() && app.when == crate::config::When::Done)
    }
}

/// A visit, with what it is about. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Visited {
    pub tree: TreeId,
    /// The fingerprint of its question.
    pub asked: Fingerprint,
    pub visit: Visit,
    /// The tasks whose notes name a scenario, or say why none can show them.
    #[serde(default)]
    pub tasks: Vec<SeenTask>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SeenTask {
    pub text: String,
    pub scenarios: Vec<String>,
    pub unseen: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Visit {
    pub faults: Vec<Fault>,
    pub scenarios: Vec<Tried>,
    /// The apps that started.
    pub started: Vec<String>,
    /// The paths that the tour opened.
    pub pages: Vec<String>,
    /// What lockgate could not see, and why.
    pub unknown: Vec<String>,
    /// Where the tour met its bounds.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fault {
    pub app: String,
    /// A page's path, or `start`, `prepare` or `--help`.
    #[serde(rename = "where")]
    pub place: String,
    /// A status, or a few words.
    pub what: String,
    /// The base lacks it.
    pub new: bool,
    /// The page that links to it or asks for it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub from: String,
    /// The server's, the program's or the browser's own.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub words: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tried {
    pub name: String,
    pub verdict: Verdict,
    /// Its file, and its line there.
    pub path: String,
    pub line: usize,
    /// As a person would follow them.
    pub steps: Vec<String>,
    /// Why it is unnoticed or unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How it went without the change, and with it.
    pub before: Option<Sight>,
    pub after: Option<Sight>,
    pub pictures: Pictures,
    /// The new pages that it opens, and to which no page links.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unlinked: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It passes with the change, and fails without it.
    Seen,
    Failed,
    /// It passes without the change, or expects nothing.
    Unnoticed,
    #[default]
    Unknown,
}

/// The paths of PNG files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pictures {
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Where one run of a scenario ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sight {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The path of the page, if it ended on one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub page: String,
    /// The page's text, or the requests and commands with their answers.
    pub text: String,
    /// What can be clicked or filled there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<String>,
    /// What the server and the browser said of errors.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub errors: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub line: usize,
    pub step: String,
    pub why: String,
}

impl Visit {
    /// Whether nothing holds.
    pub fn is_met(&self) -> bool {
        self.new_faults().next().is_none() && self.held_scenarios().next().is_none()
    }

    pub fn new_faults(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| fault.new)
    }

    pub fn held_scenarios(&self) -> impl Iterator<Item = &Tried> {
        self.scenarios.iter().filter(|tried| matches!(tried.verdict, Verdict::Failed | Verdict::Unnoticed))
    }

    pub fn scenario(&self, name: &str) -> Option<&Tried> {
        self.scenarios.iter().find(|tried| tried.name == name)
    }

    /// Whether all of `names` are seen working, and there is one.
    pub fn has_seen(&self, names: &[String]) -> bool {
        !names.is_empty() && names.iter().all(|name| self.scenario(name).is_some_and(|it| it.verdict == Verdict::Seen))
    }
}

impl Fault {
    /// How each [`Self::key`] begins.
    pub const KEYS: &str = "app ";
    pub const START: &str = "start";
    pub const PREPARE: &str = "prepare";
    pub const HELP: &str = "--help";

    /// Equal for the same fault in two runs. An error of a script that many pages share is the same on each.
    pub fn key(&self) -> String {
        let is_an_error = self.what.starts_with("Uncaught");
        let place = if is_an_error { String::new() } else { pattern(&self.place) };
        format!(
            "{}{}: {place} {}",
            Self::KEYS,
            self.app,
            if is_an_error { pattern(&self.what) } else { self.what.clone() }
        )
    }

    pub fn keeps_it_from_starting(&self) -> bool {
        [Self::START, Self::PREPARE].contains(&self.place.as_str())
    }
}

/// `text` without its query, and with `*` for each word that has a digit: an id, a hash or a port differs from run to run.
pub fn pattern(text: &str) -> String {
    let words =
        text.split('?').next().unwrap_or(text).split_inclusive(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    let plain = |word: &str| {
        let end = word.trim_start_matches(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
        if word.contains(|c: char| c.is_ascii_digit()) { format!("*{end}") } else { word.to_owned() }
    };
    words.map(plain).collect()
}

/// Whether `text` is a path that, put after an app's address, stays in the app.
pub fn is_a_path(text: &str) -> bool {
    text.starts_with('/') && !text.starts_with("//") && !text.contains(['\\', '\n', '\r', '\t'])
}
