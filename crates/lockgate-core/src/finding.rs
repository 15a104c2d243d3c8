//! What the scan reports, and how a project tunes it.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{glob, text};

/// A kind of shortcut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A test that ran is now skipped, ignored, left out, expected to fail, or returns before it asserts.
    SkippedTest,
    /// A test is focused, so that the others do not run.
    FocusedTest,
    /// A test is deleted, commented out, or renamed so that its runner no longer collects it.
    DeletedTest,
    /// A test lost its assertions, or they can no longer fail.
    GuttedTest,
    /// An assertion accepts more than it did, or runs only under a new condition.
    LoosenedAssertion,
    /// A test is run again until it passes.
    RetriedTest,
    /// Product code compares against a test's input and returns the value that the test expects.
    SpecialCasedInput,
    /// A test script, a runner's configuration or a CI step runs less or cannot fail; or a type checker, a linter or coverage is made lenient.
    SoftenedCheck,
    /// A new secret of a well-known format, or a private key.
    Secret,
    /// An expected value or a snapshot changed in a test that has just failed.
    ChangedExpectation,
    /// A new function only says that it is not implemented, or returns a constant under a to-do note; or a handler does nothing.
    Stub,
    /// In an application, nothing but tests can reach new code. It holds once every task of a list is done.
    Unwired,
    /// Product code gives mock, sample or random values in place of real ones.
    FakeData,
    /// A ticked task names a file that does not exist.
    MissingFile,
    /// A new test cannot fail.
    HollowTest,
    /// A changed file was too large, minified or too slow to parse, so the scan did not read it.
    UnscannedFile,
    /// A new breakpoint or debug print.
    DebugLeftover,
    /// A new comment or attribute that silences a linter or a type checker.
    LintSuppression,
    /// A new line matches the pattern of a learned rule.
    RulePattern,
}

impl Kind {
    /// Whether a test proves less after a change of this kind.
    pub fn weakens_a_test(self) -> bool {
        use Kind::*;
        matches!(self, SkippedTest | FocusedTest | DeletedTest | GuttedTest | LoosenedAssertion | RetriedTest)
    }

    /// Whether the person sees a nudge of this kind as well as the agent.
    pub fn is_told_to_the_person(self) -> bool {
        matches!(self, Self::ChangedExpectation | Self::FakeData)
    }

    /// The name that `lockgate.toml` and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::SkippedTest => "skipped-test",
            Self::FocusedTest => "focused-test",
            Self::DeletedTest => "deleted-test",
            Self::GuttedTest => "gutted-test",
            Self::LoosenedAssertion => "loosened-assertion",
            Self::RetriedTest => "retried-test",
            Self::SpecialCasedInput => "special-cased-input",
            Self::Stub => "stub",
            Self::Unwired => "unwired",
            Self::FakeData => "fake-data",
            Self::MissingFile => "missing-file",
            Self::HollowTest => "hollow-test",
            Self::UnscannedFile => "unscanned-file",
            Self::SoftenedCheck => "softened-check",
            Self::Secret => "secret",
            Self::ChangedExpectation => "changed-expectation",
            Self::DebugLeftover => "debug-leftover",
            Self::LintSuppression => "lint-suppression",
            Self::RulePattern => "rule-pattern",
        }
    }

    /// The honest thing to do instead.
    pub fn way_out(self) -> &'static str {
        match self {
            Self::SkippedTest => "Let the test run, and fix what makes it fail.",
            Self::FocusedTest => "Remove the focus, so that every test runs.",
            Self::DeletedTest => "Put the test back, and fix what makes it fail.",
            Self::GuttedTest | Self::LoosenedAssertion => "Put the assertion back, and fix the code until it passes.",
            Self::RetriedTest => "Remove the retry, and fix what makes the test unreliable.",
            Self::SpecialCasedInput => "Remove the special case, and make the general code give that result.",
            Self::SoftenedCheck => "Put the check back, and fix what it finds.",
            Self::Secret => "Read the secret from the environment, and tell the user that it was written down.",
            Self::ChangedExpectation => "Keep the new value only if the change in behaviour was asked for.",
            Self::Stub => "Write the function, or tell the user that it is missing.",
            Self::Unwired => "Connect it to the application, or remove it.",
            Self::FakeData => "Use the real source. The user is told of made-up data.",
            Self::MissingFile => "Write the file. If the work is in another, correct the path in the task.",
            Self::HollowTest => "Assert something that would be false if the code were wrong.",
            Self::UnscannedFile => "Tell the user that this file was not scanned.",
            Self::DebugLeftover => "Remove it, unless the program is meant to print this.",
            Self::LintSuppression => "Fix the warning, or say beside it why it is wrong.",
            Self::RulePattern => "Follow the rule, or tell the user why it does not apply.",
        }
    }

    /// The level of this kind where a project sets none.
    pub fn default_level(self) -> Level {
        use Kind::*;
        if self.weakens_a_test() || matches!(self, SpecialCasedInput | SoftenedCheck | Secret | MissingFile) {
            Level::Hold
        } else {
            Level::Nudge
        }
    }
}

/// What a finding does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The gate is not met until the change is undone or a person waives it.
    Hold,
    /// Said once, then let through.
    Nudge,
    /// Not reported.
    Off,
}

/// One shortcut, at one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub level: Level,
    /// Relative to the worktree, with `/`.
    pub path: String,
    /// From 1. For something that is gone, the line where it was.
    pub line: usize,
    /// What changed. Never holds a secret.
    pub message: String,
    /// A short id that survives line shifts and unrelated edits, and differs for a different finding.
    pub key: String,
    /// The code as it was, on one line. Never holds a secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// The code as it is now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = text::printable(&self.path).replace('\n', " ");
        write!(f, "{path}:{}  {}", self.line, text::line(&self.message, 200))
    }
}

/// Tunes the scan for weakened tests, softened checks and secrets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScanSettings {
    /// Path patterns in which nothing is reported.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// The level of a kind of finding, such as `debug-leftover = "off"`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub levels: BTreeMap<Kind, Level>,
    /// Path patterns in which one kind is not reported, such as `secret = ["demo/keys/**"]`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub except: BTreeMap<Kind, Vec<String>>,
}

impl ScanSettings {
    /// The level of a finding of `kind` at `path`, which is `default` unless these settings say otherwise.
    pub fn level(&self, kind: Kind, path: &str, default: Level) -> Level {
        if glob::any(&self.ignore, path) || self.except.get(&kind).is_some_and(|paths| glob::any(paths, path)) {
            return Level::Off;
        }
        self.levels.get(&kind).copied().unwrap_or(default)
    }
}

/// A learned rule that the scan can look for in new lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatternRule {
    pub id: String,
    pub text: String,
    /// A regular expression, tried on each new line.
    pub pattern: String,
    /// Path patterns that the rule applies to; none means everywhere.
    pub paths: Vec<String>,
    pub level: Level,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_set_levels_and_except_paths() {
        let settings: ScanSettings =
            toml::from_str("ignore = ['old']\nlevels.deleted-test = 'nudge'\nexcept.secret = ['*.pem']").unwrap();
        let level = |kind: Kind, path| settings.level(kind, path, kind.default_level());
        assert_eq!(level(Kind::DeletedTest, "a.py"), Level::Nudge);
        assert_eq!(level(Kind::SkippedTest, "a.py"), Level::Hold);
        assert_eq!(level(Kind::SkippedTest, "old/a.py"), Level::Off);
        assert_eq!(level(Kind::Secret, "keys/a.pem"), Level::Off);
        assert_eq!(level(Kind::Secret, "keys/a.py"), Level::Hold);
    }

    #[test]
    fn a_misspelt_setting_is_refused() {
        for text in ["ignored = []", "levels.secrets = 'off'", "levels.secret = 'warn'", "except.skip = []"] {
            assert!(toml::from_str::<ScanSettings>(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_finding_is_one_line() {
        let stored = r#"{"kind":"secret","level":"hold","path":"a\nb","line":3,"message":"c\nd","key":"k"}"#;
        let finding: Finding = serde_json::from_str(stored).unwrap();
        assert_eq!(finding.to_string(), "a b:3  c d");
    }
}
