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
    /// A test that ran is now skipped, ignored, expected to fail, or returns before it asserts.
    SkippedTest,
    /// A test is focused, so that the others do not run.
    FocusedTest,
    /// A test is deleted, commented out, or renamed so that its runner no longer collects it.
    DeletedTest,
    /// A test lost its assertions, or they can no longer fail.
    GuttedTest,
    /// A test script, a runner's configuration or a CI step runs less or cannot fail.
    SoftenedCheck,
    /// A new secret of a well-known format, or a private key.
    Secret,
    /// An expected value or a snapshot changed in a test that has just failed.
    ChangedExpectation,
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
        matches!(self, Self::SkippedTest | Self::FocusedTest | Self::DeletedTest | Self::GuttedTest)
    }

    /// The name that `lockgate.toml` and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::SkippedTest => "skipped-test",
            Self::FocusedTest => "focused-test",
            Self::DeletedTest => "deleted-test",
            Self::GuttedTest => "gutted-test",
            Self::SoftenedCheck => "softened-check",
            Self::Secret => "secret",
            Self::ChangedExpectation => "changed-expectation",
            Self::DebugLeftover => "debug-leftover",
            Self::LintSuppression => "lint-suppression",
            Self::RulePattern => "rule-pattern",
        }
    }

    /// The level of this kind where a project sets none.
    pub fn default_level(self) -> Level {
        if self.weakens_a_test() || matches!(self, Self::SoftenedCheck | Self::Secret) {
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
        let (kind, level) = (Kind::Secret, Level::Hold);
        let finding = Finding { kind, level, path: "a\nb".into(), line: 3, message: "c\nd".into(), key: "k".into() };
        assert_eq!(finding.to_string(), "a b:3  c d");
    }
}
