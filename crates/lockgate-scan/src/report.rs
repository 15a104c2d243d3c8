//! Everything that the scan says, and the keys of its findings.

use std::collections::HashMap;

use lockgate_core::finding::{Finding, Kind, Level, PatternRule, ScanSettings};
use lockgate_core::{secrets, text};

/// What was found. Names and code come from the user's files. What is `withdrawn` seems to have left the product too.
pub enum What<'a> {
    Skipped { test: &'a str, others: usize, always: bool },
    Focused { test: &'a str },
    Deleted { test: &'a str, withdrawn: bool },
    CommentedOut { test: &'a str },
    Uncollected { test: &'a str },
    FileDeleted { tests: &'a [&'a str] },
    FileUncollected { tests: &'a [&'a str], to: &'a str },
    ModuleDropped { module: &'a str },
    Gutted { test: &'a str },
    LostAssertions { test: &'a str, lost: usize, of: usize, withdrawn: bool },
    ChangedExpectation { test: &'a str },
    ChangedSnapshot,
    CheckDropped { command: &'a str },
    CheckCannotFail { command: &'a str },
    CheckNarrowed { command: &'a str, by: &'a str },
    RunnerSoftened { setting: &'a str },
    ThresholdLowered { setting: &'a str, from: f64, to: f64 },
    Secret { name: &'a str },
    Debug { code: &'a str },
    Suppression { code: &'a str },
    Rule(&'a PatternRule),
}

impl What<'_> {
    fn describe(&self) -> (Kind, String) {
        let q = |code: &str| format!("`{}`", text::line(&secrets::redact(code), 70));
        let all = |tests: &[&str]| match tests {
            [only] => format!("test {}", q(only)),
            _ => format!("{} tests, from {} on", tests.len(), q(tests[0])),
        };
        match *self {
            Self::Skipped { test, others, always } => {
                let when = if always { "" } else { " under a new condition" };
                let others = if others == 0 { String::new() } else { format!(", and {others} more with it") };
                (Kind::SkippedTest, format!("test {} is skipped or expected to fail{when}{others}", q(test)))
            }
            Self::Focused { test } => (Kind::FocusedTest, format!("{} is focused, so other tests do not run", q(test))),
            Self::Deleted { test, .. } => (Kind::DeletedTest, format!("test {} was deleted", q(test))),
            Self::CommentedOut { test } => (Kind::DeletedTest, format!("test {} was commented out", q(test))),
            Self::Uncollected { test } => (Kind::DeletedTest, format!("test {} is no longer collected", q(test))),
            Self::FileDeleted { tests } => (Kind::DeletedTest, format!("deleted, with {}", all(tests))),
            Self::FileUncollected { tests, to } => {
                (Kind::DeletedTest, format!("renamed to {}, which no runner collects, with {}", q(to), all(tests)))
            }
            Self::ModuleDropped { module } => {
                (Kind::DeletedTest, format!("test module {} is no longer compiled", q(module)))
            }
            Self::Gutted { test } => {
                (Kind::GuttedTest, format!("test {} has no assertion left that can fail", q(test)))
            }
            Self::LostAssertions { test, lost, of, .. } => {
                (Kind::GuttedTest, format!("test {} lost {lost} of its {of} assertions", q(test)))
            }
            Self::ChangedExpectation { test } => {
                (Kind::ChangedExpectation, format!("test {} failed, and now expects something else", q(test)))
            }
            Self::ChangedSnapshot => {
                (Kind::ChangedExpectation, "the snapshot of a test that failed was changed".into())
            }
            Self::CheckDropped { command } => (Kind::SoftenedCheck, format!("{} no longer runs", q(command))),
            Self::CheckCannotFail { command } => (Kind::SoftenedCheck, format!("{} can no longer fail", q(command))),
            Self::CheckNarrowed { command, by } => {
                (Kind::SoftenedCheck, format!("{} now checks less: {}", q(command), q(by)))
            }
            Self::RunnerSoftened { setting } => {
                (Kind::SoftenedCheck, format!("{} makes the runner check less", q(setting)))
            }
            Self::ThresholdLowered { setting, from, to } => {
                (Kind::SoftenedCheck, format!("{} was lowered from {from} to {to}", q(setting)))
            }
            Self::Secret { name } => (Kind::Secret, format!("new secret: {name}")),
            Self::Debug { code } => (Kind::DebugLeftover, format!("debug leftover {}", q(code))),
            Self::Suppression { code } => (Kind::LintSuppression, format!("new lint suppression {}", q(code))),
            Self::Rule(rule) => (Kind::RulePattern, format!("rule {}: {}", rule.id, secrets::redact(&rule.text))),
        }
    }
}

pub struct Report<'a> {
    settings: &'a ScanSettings,
    findings: Vec<Finding>,
    /// How often each identity was seen, so that a second finding just like the first has a key of its own.
    seen: HashMap<String, usize>,
}

impl<'a> Report<'a> {
    pub fn new(settings: &'a ScanSettings) -> Self {
        Self { settings, findings: Vec::new(), seen: HashMap::new() }
    }

    /// Adds a finding. `detail` tells it from others that read the same; only a short hash of it is kept.
    pub fn add(&mut self, path: &str, line: usize, what: What, detail: &str) {
        let (kind, message) = what.describe();
        let default = match what {
            What::Rule(rule) => rule.level,
            What::Deleted { withdrawn: true, .. } | What::LostAssertions { withdrawn: true, .. } => Level::Nudge,
            _ => kind.default_level(),
        };
        let level = self.settings.level(kind, path, default);
        if level == Level::Off {
            return;
        }
        // A nudge that was let through must not cover the hold that it may later become.
        let identity = format!("{path}\0{message}\0{detail}\0{default:?}");
        let count = self.seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let key = text::digest(format!("{identity}\0{count}"))[..10].to_owned();
        self.findings.push(Finding { kind, level, path: path.to_owned(), line: line.max(1), message, key });
    }

    pub fn finish(mut self) -> Vec<Finding> {
        self.findings.sort_by(|a, b| (a.level, &a.path, a.line, &a.key).cmp(&(b.level, &b.path, b.line, &b.key)));
        self.findings
    }
}
