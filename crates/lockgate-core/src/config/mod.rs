//! `lockgate.toml`.

mod app;
mod later;
pub mod parts;
mod proof;
mod scratch;
mod unattended;

use std::collections::BTreeMap;
use std::fmt;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

pub use self::app::App;
pub use self::proof::ProofSettings;
pub use self::scratch::ScratchSettings;
pub use self::unattended::RunSettings;
use crate::check::Part;
use crate::finding::ScanSettings;
use crate::glob;
use crate::parse::Problem;
use crate::project::path::{self, Role};

/// The file's name, at the root of the repository.
pub const FILE: &str = "lockgate.toml";

/// The folder of the runs' documents, the project's workflows and its rules.
pub const FOLDER: &str = ".lifecycle";

/// A project's settings. Hooks use them only once a person has trusted them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The commands that must pass, by name: a command line, or a table.
    #[serde(deserialize_with = "checks")]
    #[schemars(with = "BTreeMap<String, CheckForm>")]
    pub checks: Vec<Check>,
    /// The products that lockgate starts and uses, by name.
    #[serde(rename = "app", deserialize_with = "app::apps")]
    #[schemars(with = "BTreeMap<String, App>")]
    pub apps: Vec<App>,
    /// What counts as what among the project's files.
    pub paths: Paths,
    /// The search for weakened tests, softened checks and secrets.
    pub scan: ScanSettings,
    /// The `proof` gate. Without this table it runs no tests.
    pub proof: Option<ProofSettings>,
    /// What code may do in the scratch copy, where lockgate runs it with faults put in.
    pub scratch: ScratchSettings,
    /// The critic of a `review` gate.
    pub review: Review,
    /// `lockgate run`.
    pub run: RunSettings,
    /// The headless model call of pipelines.
    pub judge: Judge,
    /// The review of plans.
    pub plan: Plan,
    /// The `compact` gate.
    pub compact: Compact,
    /// Episodes and handovers.
    pub session: Session,
    /// How long the ledger keeps what is finished.
    pub retention: Retention,
    /// Where traces go. With no endpoint nothing leaves the machine.
    pub export: Export,
    /// The keys that this release does not know, as a later one may have written. The checks are unmet while there is one.
    #[serde(skip)]
    pub unknown: Vec<String>,
}

/// One command that lockgate runs itself.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Its key under `[checks]`.
    #[serde(skip)]
    pub name: String,
    /// The command line, run by the shell in the folder of this file.
    pub run: String,
    /// The files it judges. It runs only when one of them has changed. Default: all.
    #[serde(default)]
    pub paths: Vec<String>,
    /// `always`, or `done` for a slow check, of which the quick lane runs only the tests that are related to the change.
    #[serde(default)]
    pub when: When,
    /// How long the related tests of a slow check may take. With `0s` none are run.
    #[serde(default = "twenty_seconds", deserialize_with = "budget")]
    #[schemars(with = "String", extend("default" = "20s"))]
    pub related: SignedDuration,
    /// Its deadline, such as `90s` or `10m`; one hour at most.
    #[serde(default = "ten_minutes", deserialize_with = "deadline")]
    #[schemars(with = "String", extend("default" = "10m"))]
    pub timeout: SignedDuration,
    /// How many more times a failure is tried. A pass after a failure is reported as flaky.
    #[serde(default)]
    pub retries: u8,
    /// Report a failure, and never hold for it.
    #[serde(default)]
    pub advisory: bool,
    /// Tests that already fail. The check passes while it runs to its end and no other fails.
    #[serde(default)]
    pub known_failures: Vec<String>,
    /// The JUnit report that it writes, or a folder or a pattern for several, for the failing tests' names and the count.
    #[serde(default)]
    pub junit: Option<String>,
    /// Accept a runner's report that it ran no tests.
    #[serde(default)]
    pub allow_no_tests: bool,
    /// Run it in the scratch copy, as for a build that would write over your own.
    #[serde(default)]
    pub copy: bool,
    /// The test files to run, where that is not all.
    #[serde(skip)]
    pub part: Option<Part>,
}

/// When a check runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// In the quick lane and in runs.
    #[default]
    Always,
    /// Only before a run is done.
    Done,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    /// Documentation. A change to it alone runs nothing in the quick lane, and leaves a review standing.
    pub docs: Vec<String>,
    /// Files of the product, for the scan and the proof, whatever their folder is called.
    pub product: Vec<String>,
    /// Tests, and files that only tests use, whatever their folder is called.
    pub tests: Vec<String>,
}

impl Paths {
    /// The part that the file at `path` has in this project.
    pub fn role(&self, path: &str) -> Role {
        if glob::any(&self.tests, path) {
            Role::Test
        } else if glob::any(&self.product, path) {
            Role::in_the_product(path)
        } else {
            path::role(path)
        }
    }

    pub fn is_test(&self, path: &str) -> bool {
        glob::any(&self.tests, path) || (path::is_test(path) && !glob::any(&self.product, path))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// The critic's model. Default: another one than the builder's.
    pub model: Option<String>,
    /// Have lockgate run this vendor's CLI as the critic, headless and read-only, in place of a subagent.
    pub cli: Option<Vendor>,
    /// The deadline of that CLI. Default: `10m`.
    #[serde(deserialize_with = "optional_deadline")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<SignedDuration>,
}

/// A host's command-line program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::IntoStaticStr, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Vendor {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl Vendor {
    /// The name of its program.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Judge {
    /// Its model.
    pub model: String,
    /// The program and its first arguments. It must take the arguments of `claude -p`.
    pub command: String,
    /// Its deadline.
    #[serde(deserialize_with = "deadline")]
    #[schemars(with = "String", extend("default" = "90s"))]
    pub timeout: SignedDuration,
    /// Also have it audit the work of verifiers and fixers.
    pub audit: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// Accepting a plan of several steps in the host's plan mode starts a run at `build`.
    pub start: bool,
    /// A long plan needs the gater's pass before plan mode is left.
    pub review: bool,
    /// A plan of more lines than this is long.
    pub lines: usize,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Compact {
    /// A conversation with fewer tokens than this passes by itself.
    pub min_tokens: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Session {
    /// When a checkpoint or handover is fresh, aging or stale.
    pub freshness: Freshness,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Freshness {
    /// Younger than this is fresh.
    pub fresh_minutes: u32,
    /// Older than this is stale.
    pub stale_minutes: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Entries of finished runs and closed episodes are dropped after this many days. 0 keeps them for good.
    pub days: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    /// The OTLP/HTTP address that `lockgate export --otlp` sends spans to.
    pub endpoint: Option<String>,
    /// Send them when an episode ends.
    pub on_episode_end: bool,
}

impl Default for Paths {
    fn default() -> Self {
        Self {
            docs: ["*.md", "*.rst", "*.adoc", "docs/**", "LICENSE*"].map(String::from).into(),
            product: Vec::new(),
            tests: Vec::new(),
        }
    }
}

impl Default for Judge {
    fn default() -> Self {
        Self { model: "haiku".into(), command: "claude".into(), timeout: SignedDuration::from_secs(90), audit: true }
    }
}

impl Default for Plan {
    fn default() -> Self {
        Self { start: true, review: false, lines: 20 }
    }
}

impl Default for Compact {
    fn default() -> Self {
        Self { min_tokens: 50_000 }
    }
}

impl Default for Freshness {
    fn default() -> Self {
        Self { fresh_minutes: 720, stale_minutes: 2880 }
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self { days: 180 }
    }
}

impl Config {
    /// Reads the file that a person is about to trust. A mistake is an error, but a whole table that this release does
    /// not know may be a later one's, and goes to [`Self::unknown`].
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let config = later::parse(text, |keys, value| keys.len() == 1 && value.is_table())?;
        app::require_sound_ones(&config.apps, text)?;
        proof::require_its_checks(&config, text).map(|()| config)
    }

    /// Reads a file that was trusted or merged, perhaps with a later release. All that this one cannot read goes to
    /// [`Self::unknown`].
    pub fn parse_trusted(text: &str) -> Result<Self, Problem> {
        later::parse(text, |_, _| true)
    }

    /// Whether a change to `path` is a change to code: not docs, and not lockgate's own folder. A program under `docs/`
    /// is code, unless the project lists its docs itself.
    pub fn is_code(&self, path: &str) -> bool {
        let is_program = || path::is_source(path) && self.paths.docs == Paths::default().docs;
        !is_own(path) && (!glob::any(&self.paths.docs, path) || is_program())
    }

    /// The checks that can hold a small edit or a push.
    pub fn fast_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.when != When::Done && !check.advisory)
    }

    /// Whether a change to `path` has to be checked.
    pub fn counts(&self, path: &str) -> bool {
        self.is_code(path) || self.checks.iter().any(|check| self.calls_for(check, path))
    }

    /// Whether a change to `path` alone makes `check` due: it is code that the check judges, or one of the docs that the
    /// check is for.
    pub fn calls_for(&self, check: &Check, path: &str) -> bool {
        let is_for_docs = |pattern: &String| {
            [pattern.clone(), format!("{pattern}/page")].iter().any(|it| glob::any(&self.paths.docs, it))
        };
        check.judges(path)
            && (self.is_code(path)
                || check.paths.iter().any(|pattern| glob::matches(pattern, path) && is_for_docs(pattern)))
    }
}

/// Whether `path` is in lockgate's own folder.
pub fn is_own(path: &str) -> bool {
    glob::matches(FOLDER, path)
}

impl Check {
    /// A check with nothing set but its command.
    pub fn new(name: &str, run: &str) -> Self {
        Self {
            name: name.into(),
            run: run.into(),
            paths: Vec::new(),
            when: When::Always,
            timeout: ten_minutes(),
            retries: 0,
            advisory: false,
            known_failures: Vec::new(),
            junit: None,
            allow_no_tests: false,
            related: twenty_seconds(),
            copy: false,
            part: None,
        }
    }

    /// The check that runs only `part`, or else itself.
    pub fn on(&self, part: Option<Part>) -> Self {
        match part {
            Some(_) => Self { part, timeout: self.related, allow_no_tests: true, ..self.clone() },
            None => self.clone(),
        }
    }

    /// Whether `path` is one of its JUnit reports.
    pub fn is_report(&self, path: &str) -> bool {
        self.junit.as_ref().is_some_and(|junit| junit == path || (path.ends_with(".xml") && glob::matches(junit, path)))
    }

    /// Its patterns that match none of `files`.
    pub fn idle_patterns(&self, files: &[String]) -> Vec<&str> {
        let patterns = self.paths.iter().map(String::as_str).filter(|pattern| !pattern.starts_with('!'));
        patterns.filter(|pattern| !files.iter().any(|file| glob::matches(pattern, file))).collect()
    }

    /// Whether `path` is one of the files it judges.
    pub fn judges(&self, path: &str) -> bool {
        !is_own(path) && !self.is_report(path) && (self.paths.is_empty() || glob::any(&self.paths, path))
    }
}

/// Reads TOML, and names the line of a mistake.
pub(crate) fn from_toml<T: de::DeserializeOwned>(text: &str) -> Result<T, Problem> {
    toml::from_str(text).map_err(|error| problem(text, &error))
}

fn problem(text: &str, error: &toml::de::Error) -> Problem {
    Problem {
        line: line_at(text, error.span().map_or(0, |span| span.start)),
        message: error.message().trim().replace('\n', "; "),
    }
}

pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn ten_minutes() -> SignedDuration {
    SignedDuration::from_mins(10)
}

fn twenty_seconds() -> SignedDuration {
    SignedDuration::from_secs(20)
}

/// A deadline, or no time at all.
fn budget<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SignedDuration, D::Error> {
    match String::deserialize(deserializer).unwrap_or_default() {
        none if none == "0s" => Ok(SignedDuration::ZERO),
        text => deadline(de::value::StringDeserializer::new(text)),
    }
}

fn deadline<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SignedDuration, D::Error> {
    let mistake = || de::Error::custom("write a deadline in quotes, such as \"90s\" or \"10m\", of one hour at most");
    let duration: SignedDuration =
        String::deserialize(deserializer).ok().and_then(|s| s.parse().ok()).ok_or_else(mistake)?;
    if duration.is_positive() && duration <= SignedDuration::from_hours(1) { Ok(duration) } else { Err(mistake()) }
}

fn optional_deadline<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SignedDuration>, D::Error> {
    deadline(deserializer).map(Some)
}

/// A command line, or a table.
#[derive(JsonSchema)]
#[schemars(untagged)]
enum CheckForm {
    Line(String),
    Table(Check),
}

impl<'de> Deserialize<'de> for CheckForm {
    // `#[serde(untagged)]` would replace every mistake in a table by "matches no variant".
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = CheckForm;
            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a command line in quotes, or a table with `run`")
            }
            fn visit_str<E: de::Error>(self, line: &str) -> Result<CheckForm, E> {
                Ok(CheckForm::Line(line.into()))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<CheckForm, A::Error> {
                Check::deserialize(de::value::MapAccessDeserializer::new(map)).map(CheckForm::Table)
            }
        }
        let form = deserializer.deserialize_any(Either)?;
        let (CheckForm::Line(run) | CheckForm::Table(Check { run, .. })) = &form;
        if run.trim().is_empty() {
            return Err(de::Error::custom("this check has no command, so it could never fail; give it one"));
        }
        Ok(form)
    }
}

/// Fast checks come first, so that a slow one is not waited for in vain.
fn checks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Check>, D::Error> {
    let named = |(name, form): (String, CheckForm)| match form {
        CheckForm::Line(run) => Check::new(&name, &run),
        CheckForm::Table(check) => Check { name, ..check },
    };
    let mut checks: Vec<Check> = BTreeMap::deserialize(deserializer)?.into_iter().map(named).collect();
    checks.sort_by_key(|check| check.when == When::Done);
    Ok(checks)
}
