//! How the proof asks a runner for some of its tests, and how the runner names what passed.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::trials::Named;
use crate::project::path;
use crate::project::shell::quoted;

pub trait Driver {
    /// Of the source files that its tests can run. With none, that is any file.
    fn extensions(&self) -> &'static [&'static str];

    /// Whether it runs tests when it is given these `arguments`.
    fn runs_tests(&self, _arguments: &[String]) -> bool {
        true
    }

    /// Whether a run begins with a build, whose time is no sign of a hung test.
    fn builds(&self) -> bool {
        false
    }

    /// Whether it can be asked to stop at the first test that fails.
    fn can_stop(&self) -> bool {
        true
    }

    /// Makes `call` run few other files than those of the picks, and changes nothing else. It never adds a test that the
    /// check leaves out. A runner that cannot be told so leaves `call` as it is.
    fn narrow(&self, _call: &mut Call, _ask: &Ask) {}

    /// Whether the runtime of [`trials`](super::trials) can have it run a test again.
    fn repeats(&self) -> bool {
        false
    }

    /// The test that the runtime calls `named`, as [`Self::read`] would give it.
    fn examined(&self, _named: Named, _ask: &Ask) -> Option<Test> {
        None
    }

    /// Makes `call` report every test, and run few others than those asked for. It never adds a test that the check
    /// leaves out.
    fn prepare(&self, call: &mut Call, ask: &Ask);

    fn read(&self, output: &str, ask: &Ask) -> Report;
}

/// A test as its runner reports it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Test {
    /// In full, as the runner writes it.
    pub id: String,
    /// What `id` is made of, from the file or package down to the case.
    pub parts: Vec<String>,
    /// The name that its source gives it.
    pub name: String,
    /// Empty where the runner does not say.
    pub file: String,
    /// What the runner builds as one, such as a Go package.
    pub unit: String,
    /// Which suite ran it.
    pub suite: usize,
}

/// A test to ask a runner for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pick {
    /// Empty for every test of the file.
    pub name: String,
    pub file: String,
    pub unit: String,
    /// None for a test that is known only from its source.
    pub suite: Option<usize>,
}

impl Pick {
    /// The test of this `name` in the source of `file`.
    pub fn of(file: &str, name: &str) -> Self {
        Self { file: file.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    pub fn file(file: &str) -> Self {
        Self::of(file, "")
    }
}

impl Test {
    pub fn pick(&self) -> Pick {
        Pick { name: self.name.clone(), file: self.file.clone(), unit: self.unit.clone(), suite: Some(self.suite) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub tests: Vec<(Test, Outcome)>,
    /// Some tests could not be built or loaded.
    pub is_unloadable: bool,
    /// A test began and never ended.
    pub is_cut_short: bool,
}

pub struct Ask<'a> {
    /// None for all the tests.
    pub picks: Option<&'a [Pick]>,
    pub stop_at_first: bool,
    /// A runner that is otherwise given whole files is to choose by title too.
    pub by_title: bool,
    /// Of the copy.
    pub root: &'a Path,
    pub folder: &'a str,
    pub reports: &'a Path,
    /// A folder that stays from run to run.
    pub cache: &'a Path,
    pub files: &'a [String],
    /// The check's own JUnit report: a path or a pattern.
    pub junit: Option<&'a str>,
    pub machine: &'a dyn Machine,
}

/// What a driver may ask of the scratch copy.
pub trait Machine {
    fn read(&self, file: &Path) -> Option<String>;
    /// The text of each file in the copy that matches `pattern`, in order.
    fn read_matching(&self, pattern: &str) -> Vec<String>;
    fn variable(&self, name: &str) -> Option<String>;
}

impl Ask<'_> {
    pub fn report(&self, name: &str) -> String {
        self.reports.join(name).to_string_lossy().into_owned()
    }

    /// The report of this `name`. It is empty if the run wrote none.
    pub(super) fn written(&self, name: &str) -> String {
        self.machine.read(&self.reports.join(name)).unwrap_or_default()
    }

    /// One value of each pick, each once. None unless every pick has one, and they are few enough for a command line.
    pub(super) fn each(&self, value: impl Fn(&Pick) -> Option<String>) -> Option<Vec<String>> {
        let values: Option<std::collections::BTreeSet<String>> = self.picks?.iter().map(value).collect();
        let is_usable = |all: &Vec<String>| all.iter().all(|it| !it.is_empty()) && all.concat().len() < 20_000;
        values.map(Vec::from_iter).filter(is_usable)
    }

    /// A regular expression of JavaScript for the ends of the picks' titles, if they are to be chosen by those.
    pub(super) fn titles(&self) -> Option<String> {
        let escaped = |pick: &Pick| Some(pick.name.replace(|c: char| c.is_ascii_punctuation(), "."));
        self.by_title.then(|| self.each(escaped)).flatten().map(|titles| format!("(^| )({})$", titles.join("|")))
    }

    /// The names of the picks, if each has one.
    pub(super) fn names(&self) -> Option<Vec<String>> {
        self.each(|pick| Some(pick.name.clone()))
    }

    /// The files of the picks, relative to the runner's folder.
    pub(super) fn picked_files(&self) -> Option<Vec<String>> {
        self.each(|pick| path::within(self.folder, &pick.file).map(str::to_owned))
    }
}

/// A runner's command line. The words are as the shell is to read them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    pub program: Vec<String>,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// The files that are to be written first, by their whole paths.
    pub files: Vec<(String, String)>,
    /// A pattern for the reports of an earlier run, which are to be removed first.
    pub old_reports: Option<String>,
    /// The text of a temporary file, which its words name as [`ATTACHED`].
    pub attached: Option<String>,
}

/// The word for the file that a call has `attached`.
pub(super) const ATTACHED: &str = "\"$lockgate_attached\"";

impl Call {
    /// The lines for `sh` that must come before it.
    pub fn preamble(&self) -> String {
        let write = |text: &String| {
            let text = quoted(text);
            format!(
                "lockgate_attached=$(mktemp) && trap 'rm -f {ATTACHED}' EXIT && printf %s {text} >{ATTACHED} || exit\n"
            )
        };
        self.attached.as_ref().map(write).unwrap_or_default()
    }

    pub(super) fn add<S: AsRef<str>>(&mut self, words: impl IntoIterator<Item = S>) {
        self.arguments.extend(words.into_iter().map(|word| quoted(word.as_ref())));
    }

    pub(super) fn has(&self, options: &[&str]) -> bool {
        self.arguments.iter().any(|word| options.contains(&option_name(word)))
    }

    /// Removes the options `flags`, and the options `valued` with their values.
    pub(super) fn remove(&mut self, flags: &[&str], valued: &[&str]) {
        let mut is_value = false;
        self.arguments.retain(|word| {
            let was_value = std::mem::replace(&mut is_value, valued.contains(&word.as_str()));
            !was_value && !flags.contains(&option_name(word)) && !valued.contains(&option_name(word))
        });
    }

    /// The arguments that are neither options nor the values of the options `valued`.
    pub(super) fn operands(&self, valued: &[&str]) -> Vec<String> {
        let previous = std::iter::once("").chain(self.arguments.iter().map(String::as_str));
        let is_operand = |(word, previous): &(&String, &str)| {
            !word.starts_with('-') && !word.contains('>') && !valued.contains(previous)
        };
        self.arguments.iter().zip(previous).filter(is_operand).map(|(word, _)| word.clone()).collect()
    }
}

fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

pub(super) fn owned<'a>(parts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    parts.into_iter().filter(|part| !part.is_empty()).map(str::to_owned).collect()
}
