//! What running a check showed, and what that means for a gate.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::Check;
use crate::message;
use crate::project::output::{Gap, Reading};

pub mod command;
mod related;

pub use self::related::{Part, Related};

/// One check, run on one fingerprint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    /// Of the files it judges.
    pub fingerprint: String,
    pub exit: Exit,
    /// It passed after a failure on the same fingerprint.
    pub flaky: bool,
    pub reading: Reading,
    /// Where the whole output is.
    pub log: String,
    pub millis: u64,
    /// The test files that ran, if that was not the whole check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
}

/// How a check's process ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Passed,
    Failed,
    TimedOut,
    /// It passed, but changed these files, which it judges.
    ChangedFiles(Vec<String>),
    CannotStart,
}

/// How a failure compares with the result of the same check before a change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Likeness {
    /// The same tests failed for the same cause, in runs that went to their end.
    Same,
    /// Something fails that did not.
    New,
    /// The same tests failed, for another cause.
    OtherCause,
    /// One of the runs may hide other failures.
    Incomplete(Gap),
}

impl CheckResult {
    /// Whether a result from `then` is still used. Packages, tools and services change under a tree that does not.
    pub fn still_stands(then: Timestamp, now: Timestamp) -> bool {
        now.duration_since(then) < SignedDuration::from_hours(12)
    }

    pub fn likeness_to(&self, before: &Self, check: &Check) -> Likeness {
        let is_new = |test: &String| !before.reading.failed.contains(test) && !self.is_known(check, test);
        let has_new_tests = self.reading.failed.iter().any(is_new);
        match (before.reading.gap, self.reading.gap) {
            _ if before.exit == Exit::Passed => Likeness::New,
            _ if before.exit != Exit::Failed => Likeness::Incomplete(Gap::StoppedEarly),
            (None, Some(Gap::Broken)) => Likeness::New,
            (None, _) if has_new_tests => Likeness::New,
            (Some(gap), _) | (_, Some(gap)) => Likeness::Incomplete(gap),
            _ if self.has_only_causes_of(&before.reading.signature, &before.reading.causes) => Likeness::Same,
            // With no tests to go by, each line that is new is a failure that is new.
            _ if self.reading.failed.is_empty() => Likeness::New,
            _ => Likeness::OtherCause,
        }
    }

    /// Whether all that it tells of its failure was told by the one with this `signature` and these `causes`.
    pub fn has_only_causes_of(&self, signature: &str, causes: &BTreeSet<u32>) -> bool {
        self.reading.signature == signature
            || (!self.reading.causes.is_empty() && self.reading.causes.is_subset(causes))
    }

    /// Whether it meets `check`: it passed and ran tests, or only its known failures failed.
    pub fn meets(&self, check: &Check) -> bool {
        match self.exit {
            Exit::Passed if self.reading.every_test_was_skipped() => false,
            Exit::Passed => self.reading.tests != Some(0) || check.allow_no_tests,
            Exit::Failed => self.fails_only(|test| self.is_known(check, test)),
            Exit::TimedOut | Exit::ChangedFiles(_) | Exit::CannotStart => false,
        }
    }

    /// Whether it is of related tests that could not say whether the change is right: they ran out of time, or none ran.
    pub fn is_an_idle_part(&self) -> bool {
        let ran_none = self.reading.tests == Some(0) || self.reading.every_test_was_skipped();
        self.part.is_some()
            && match self.exit {
                Exit::TimedOut => self.reading.failed.is_empty(),
                Exit::CannotStart => true,
                Exit::Passed => ran_none,
                Exit::Failed | Exit::ChangedFiles(_) => false,
            }
    }

    /// Why the known failures of `check` do not excuse this run, where no other test is named as failing.
    pub fn unexcused_because(&self, check: &Check) -> Option<Gap> {
        let failed = &self.reading.failed;
        let only_known = !failed.is_empty() && failed.iter().all(|test| self.is_known(check, test));
        self.reading.gap.filter(|_| self.exit == Exit::Failed && only_known)
    }

    /// The result for a message. It names only the failures that count, and its excerpt begins with what the known
    /// ones mean for it.
    pub fn explained(&self, check: &Check) -> Self {
        let mut result = self.clone();
        let (known, new): (Vec<_>, Vec<_>) =
            self.reading.failed.iter().cloned().partition(|test| self.is_known(check, test));
        if let Some(gap) = self.unexcused_because(check) {
            let why = format!("Only known failures are named, but others may be hidden: {}.\n", message::gap(gap));
            result.reading.excerpt.insert_str(0, &why);
        } else if !known.is_empty() && !new.is_empty() {
            result
                .reading
                .excerpt
                .insert_str(0, &format!("Known failures, which do not count: {}.\n", message::names(&known, 200)));
            result.reading.failed = new;
        }
        result
    }

    /// Whether the test that `known_failures` calls `listed` failed. None if this run cannot tell.
    pub fn has_failed(&self, listed: &str) -> Option<bool> {
        let is_named = self.reading.failed.iter().any(|test| self.is_called(listed, test));
        match self.exit {
            Exit::Passed if self.reading.tests != Some(0) && !self.reading.every_test_was_skipped() => Some(false),
            Exit::Failed if is_named || self.reading.all_named => Some(is_named),
            _ => None,
        }
    }

    fn is_known(&self, check: &Check, test: &str) -> bool {
        check.known_failures.iter().any(|listed| self.is_called(listed, test))
    }

    fn is_called(&self, listed: &str, test: &str) -> bool {
        listed == test || listed == self.reading.full_name(test)
    }

    /// Equal for the same check failing the same way.
    pub fn signature(&self) -> String {
        let how = match self.exit {
            Exit::Failed => &self.reading.signature,
            Exit::Passed => "no tests",
            Exit::TimedOut => "timed out",
            Exit::ChangedFiles(_) => "changed files",
            Exit::CannotStart => "cannot start",
        };
        self.tag(how)
    }

    /// What to remember once the person has been told of this failure.
    pub fn tags(&self) -> Vec<String> {
        self.reading.failed.iter().map(|test| self.tag(test)).chain([self.signature()]).collect()
    }

    /// Whether the person has been told of all of this failure.
    pub fn is_told(&self, check: &Check, told: &[String]) -> bool {
        let is_known = |test: &String| told.contains(&self.tag(test)) || self.is_known(check, test);
        told.contains(&self.signature()) || (self.exit == Exit::Failed && self.fails_only(is_known))
    }

    pub fn tag(&self, what: &str) -> String {
        format!("check {}: {what}", self.name)
    }

    fn fails_only(&self, excused: impl Fn(&String) -> bool) -> bool {
        self.reading.all_named && !self.reading.failed.is_empty() && self.reading.failed.iter().all(excused)
    }
}
