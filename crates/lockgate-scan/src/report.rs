//! Everything that the scan says, and the keys of its findings.

use std::collections::HashMap;

use lockgate_core::finding::{Finding, Kind, Level, PatternRule, ScanSettings};
use lockgate_core::{secrets, text};

pub use crate::place::Place;

/// What was found. Names and code come from the user's files.
pub enum What<'a> {
    Skipped { test: &'a str, others: usize, always: bool },
    Focused { test: &'a str },
    Deleted { test: &'a str },
    CommentedOut { test: &'a str },
    Uncollected { test: &'a str },
    FileDeleted { tests: &'a [&'a str] },
    FileUncollected { tests: &'a [&'a str], to: &'a str },
    ModuleDropped { module: &'a str },
    Gutted { test: &'a str },
    LostAssertions { test: &'a str, lost: usize, of: usize },
    SharedSkip { function: &'a str },
    CasesDropped { test: &'a str, lost: usize, of: usize },
    HelperGutted { helper: &'a str },
    Loosened { test: &'a str, how: &'a str },
    Guarded { test: &'a str },
    Retried { test: &'a str },
    RetriesSet { setting: &'a str },
    SpecialCased { function: &'a str, test: &'a str },
    Stub { function: &'a str },
    EmptyHandler { handler: &'a str },
    UnwiredFile { has_a_test: bool },
    UnwiredName { name: &'a str, has_a_test: bool },
    MadeUp { name: &'a str },
    SaysItIsMadeUp,
    Random,
    Hollow { test: &'a str },
    Unscanned { why: &'a str },
    ChangedExpectation { test: &'a str },
    TriggerDropped { on: &'a str },
    ChangedSnapshot,
    CheckDropped { command: &'a str },
    CheckCannotFail { command: &'a str },
    CheckNarrowed { command: &'a str, by: &'a str },
    RunnerSoftened { setting: &'a str },
    ToolSoftened { setting: &'a str },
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
        let users = |has_a_test| if has_a_test { "only tests use" } else { "nothing in the application uses" };
        match *self {
            Self::Skipped { test, others, always } => {
                let when = if always { "" } else { " under a new condition" };
                let others = if others == 0 { String::new() } else { format!(", and {others} more with it") };
                (Kind::SkippedTest, format!("test {} is skipped or expected to fail{when}{others}", q(test)))
            }
            Self::Focused { test } => (Kind::FocusedTest, format!("{} is focused, so other tests do not run", q(test))),
            Self::Deleted { test } => (Kind::DeletedTest, format!("test {} was deleted", q(test))),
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
            Self::LostAssertions { test, lost, of } => {
                (Kind::GuttedTest, format!("test {} lost {lost} of its {of} assertions", q(test)))
            }
            Self::SharedSkip { function } => {
                (Kind::SkippedTest, format!("{} now skips the tests that use it", q(function)))
            }
            Self::CasesDropped { test, lost, of } => {
                (Kind::DeletedTest, format!("test {} lost {lost} of its {of} cases", q(test)))
            }
            Self::HelperGutted { helper } => {
                (Kind::GuttedTest, format!("helper {} no longer fails the test", q(helper)))
            }
            Self::Loosened { test, how } => {
                (Kind::LoosenedAssertion, format!("{} accepts more than it did: {how}", q(test)))
            }
            Self::Guarded { test } => {
                (Kind::LoosenedAssertion, format!("{} now asserts only under a condition", q(test)))
            }
            Self::Retried { test } => (Kind::RetriedTest, format!("{} is tried again until it passes", q(test))),
            Self::RetriesSet { setting } => (Kind::RetriedTest, format!("{} tries failed tests again", q(setting))),
            Self::SpecialCased { function, test } => (
                Kind::SpecialCasedInput,
                format!("{} has a special case for the input of test {}", q(function), q(test)),
            ),
            Self::Stub { function } => (Kind::Stub, format!("{} is only a stub", q(function))),
            Self::EmptyHandler { handler } => (Kind::Stub, format!("handler {} does nothing", q(handler))),
            Self::UnwiredFile { has_a_test } => (Kind::Unwired, format!("{} this new file", users(has_a_test))),
            Self::UnwiredName { name, has_a_test } => (Kind::Unwired, format!("{} {}", users(has_a_test), q(name))),
            Self::MadeUp { name } => (Kind::FakeData, format!("{} gives made-up values", q(name))),
            Self::SaysItIsMadeUp => (Kind::FakeData, "a comment says that the values are not real".into()),
            Self::Random => (Kind::FakeData, "a value is left to chance".into()),
            Self::Hollow { test } => (Kind::HollowTest, format!("new test {} has no assertion that can fail", q(test))),
            Self::Unscanned { why } => (Kind::UnscannedFile, format!("not scanned: {why}")),
            Self::TriggerDropped { on } => (Kind::SoftenedCheck, format!("its tests no longer run on {on}")),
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
            Self::ToolSoftened { setting } => (Kind::SoftenedCheck, format!("less is checked, with {}", q(setting))),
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Likely,
    Certain,
}

impl Certainty {
    pub fn unless(may_be_honest: bool) -> Self {
        if may_be_honest { Self::Likely } else { Self::Certain }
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
    pub fn add(&mut self, place: Place, what: What, detail: &str) {
        self.add_if(Certainty::Certain, place, what, detail);
    }

    /// The same for a finding that may be honest work. One that is only likely is a nudge.
    pub fn add_if(&mut self, certainty: Certainty, place: Place, what: What, detail: &str) {
        let ((kind, message), path) = (what.describe(), place.path);
        let default = match what {
            What::Rule(rule) => rule.level,
            _ if certainty == Certainty::Likely => Level::Nudge,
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
        let (line, before, after) = (place.line.max(1), place.before, place.after);
        self.findings.push(Finding { kind, level, path: path.to_owned(), line, message, key, before, after });
    }

    pub fn finish(mut self) -> Vec<Finding> {
        self.findings.sort_by(|a, b| (a.level, &a.path, a.line, &a.key).cmp(&(b.level, &b.path, b.line, &b.key)));
        self.findings
    }
}
