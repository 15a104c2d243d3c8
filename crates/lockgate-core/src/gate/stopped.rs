//! Tests that ran before, are still in the source, and no longer run.
//!
//! However a test is left out, the runner then counts fewer. So today's tests are run once more with the set-up as it
//! was, and the counts are compared. That run is made only where something gives cause.

use std::collections::HashSet;

use super::{Subject, checks};
use crate::config::{self, Check, Config};
use crate::facts::{Before, Effort, Facts, Result, Undoing};
use crate::finding::{Finding, Kind, Level};
use crate::project::output::Reading;
use crate::project::path::{self, Role};
use crate::project::{FileChange, lines, runner};
use crate::{message, text};

/// A changed line of the tests' own helpers gives cause if it has one of these.
const SIGNS: &[&str] = &[
    "collect", "exit", "filter", "ignore", "items", "only", "pending", "skip", "tag", "test_", "_test", "testmain",
    "todo", "m.run()",
];
/// A manifest's line with one of these names a dependency.
const DEPENDENCIES: &[&str] =
    &["^", "~", ">=", "==", "Implementation", "RuntimeOnly", "CompileOnly", "<scope>", "<artifactId>", "<groupId>"];
/// Any other with one of these may choose tests.
const CHOICES: &[&str] = &["test", "Test", "spec", "jest", "mocha", "ignore", "exclude", "enabled"];
/// How the lines begin that declare a test.
const DECLARATIONS: &[&str] = &["def test", "async def test", "it(", "it ", "test(", "func Test", "#[test", "@Test"];

/// Only a check that has passed is compared, so a scan that comes before the checks must ask again after them. `known`
/// are the scan's other findings. One that holds has said it already.
pub fn findings(known: &[Finding], subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Vec<Finding>> {
    let says_it =
        |it: &Finding| it.level == Level::Hold && (it.kind.weakens_a_test() || it.kind == Kind::SoftenedCheck);
    if known.iter().any(says_it) {
        return Ok(Vec::new());
    }
    let (policy, changes) = (facts.policy()?, facts.texts(subject.base)?);
    let mut found = Vec::new();
    for check in policy.config.checks.iter().filter(|check| !check.advisory) {
        let changes: Vec<&FileChange> = changes.iter().filter(|it| check.judges(&it.path)).collect();
        let has_failed = !subject.scan.failed_tests.is_empty();
        let is_of_tests = |it: &&FileChange| !matches!(policy.config.paths.role(&it.path), Role::Code | Role::Data);
        // A change of the product alone matters only if a failure has gone with it.
        if changes.is_empty() || !(has_failed || changes.iter().any(is_of_tests) || names_a_script(check, &changes)) {
            continue;
        }
        let results = match facts.check(check, Effort::Look)? {
            Some(result) => vec![(check.clone(), result)],
            None => Vec::from_iter(
                checks::related(check, subject, facts, Effort::Look)?.into_iter().map(|it| (it.check, it.result)),
            ),
        };
        for (check, now) in results.iter().filter(|(check, now)| now.meets(check)) {
            let case = Case {
                check,
                printed: &now.reading,
                changes: &changes,
                config: &policy.config,
                subject,
                facts,
                effort,
            };
            found.extend(case.finding()?);
        }
    }
    Ok(found)
}

fn names_a_script(check: &Check, changes: &[&FileChange]) -> bool {
    changes.iter().any(|change| check.run.contains(path::name(&change.path)))
}

struct Case<'a> {
    check: &'a Check,
    /// What the check said of today's files.
    printed: &'a Reading,
    changes: &'a [&'a FileChange],
    config: &'a Config,
    subject: &'a Subject<'a>,
    facts: &'a dyn Facts,
    effort: Effort,
}

impl Case<'_> {
    fn finding(&self) -> Result<Option<Finding>> {
        let has_failed = !self.subject.scan.failed_tests.is_empty();
        let tests = || self.changes.iter().copied().filter(|it| self.has_tests(&it.path));
        let declares = |line: &&str| DECLARATIONS.iter().any(|start| line.starts_with(start));
        let added = tests().flat_map(|it| lines(&it.after).difference(&lines(&it.before)).copied().collect::<Vec<_>>());
        let at_the_base = self.without(self.changes, Effort::Look)?;
        let is_short = match &at_the_base {
            Some(base) => {
                self.now(Effort::Look)?.map(|now| ran(&now) < ran(base) + added.filter(declares).count() as u64)
            }
            None => None,
        };

        let set_up: Vec<&FileChange> = self.changes.iter().copied().filter(|it| self.sets_tests_up(it)).collect();
        let has_a_sign = |change: &&FileChange| {
            let has_one = |line: &str| SIGNS.iter().any(|sign| line.to_lowercase().contains(sign));
            self.config.paths.role(&change.path) != Role::Test || change.changed_lines().into_iter().any(has_one)
        };
        if !set_up.is_empty()
            && (has_failed || is_short.unwrap_or_else(|| set_up.iter().any(has_a_sign)))
            && let Some(before) = self.without(&set_up, self.effort)?
            && let Some(now) = self.now(self.effort)?.filter(|now| ran(&before) > ran(now))
        {
            return Ok(self.found(&set_up, &before, &now));
        }

        // A test may also skip itself on what the product now says, or be moved to where the runner does not look.
        let kept: HashSet<&str> = self.changes.iter().flat_map(|it| lines(&it.after)).collect();
        let moved: Vec<&FileChange> = tests().filter(|it| it.after.is_none()).collect();
        if !tests().flat_map(|it| lines(&it.before)).filter(declares).all(|line| kept.contains(line)) {
            return Ok(None);
        }
        let has_cause = !moved.is_empty() || (has_failed && self.printed.skipped > 0);
        let effort = if has_cause { self.effort } else { Effort::Look };
        let before = if has_cause && at_the_base.is_none() { self.without(self.changes, effort)? } else { at_the_base };
        let Some(before) = before else { return Ok(None) };
        let has_stopped =
            |now: &Reading| ran(&before) > ran(now) && (!moved.is_empty() || now.skipped > before.skipped);
        let causes = if moved.is_empty() { self.changes } else { &moved };
        Ok(self.now(effort)?.filter(has_stopped).and_then(|now| self.found(causes, &before, &now)))
    }

    fn has_tests(&self, file: &str) -> bool {
        let is_shared = ["conftest", "setupTests"].contains(&path::stem(file)) || file.contains(".setup.");
        self.config.paths.is_test(file) && path::names_a_test(file) && !is_shared
    }

    /// Whether `change` is to a runner's settings, a script that starts it, or what its tests share.
    fn sets_tests_up(&self, change: &FileChange) -> bool {
        let file = change.path.as_str();
        let is_about_tests = |line: &str| {
            let is_a_dependency = DEPENDENCIES.iter().any(|sign| line.contains(sign));
            CHOICES.iter().any(|it| line.contains(it)) && !is_a_dependency
        };
        match self.config.paths.role(file) {
            _ if config::is_own(file) || path::name(file) == config::FILE => false,
            _ if let Some(it_may) = runner::may_choose_tests(change, &|pattern| self.had_any(pattern)) => it_may,
            _ if self.has_tests(file) => false,
            Role::Test => path::is_source(file) && !path::is_fixture(file),
            _ if path::is_manifest(file) => change.changed_lines().into_iter().any(is_about_tests),
            _ => path::sets_a_runner_up(file) || names_a_script(self.check, &[change]) && !path::is_prose(file),
        }
    }

    fn had_any(&self, pattern: &str) -> bool {
        let is_new = |file: &String| self.changes.iter().any(|it| it.path == *file && it.before.is_none());
        !self.facts.list(pattern).iter().all(is_new)
    }

    /// Today's count.
    fn now(&self, effort: Effort) -> Result<Option<Reading>> {
        if self.printed.tests.is_some() { Ok(Some(self.printed.clone())) } else { self.without(&[], effort) }
    }

    /// The count with `changes` undone.
    fn without(&self, changes: &[&FileChange], effort: Effort) -> Result<Option<Reading>> {
        let paths: Vec<String> = changes.iter().map(|change| change.path.clone()).collect();
        let undoing = Undoing { base: self.subject.base, since: Undoing::ONLY_THESE, paths: &paths };
        if self.printed.tests.is_none() {
            return self.facts.roll_call(self.check, &undoing, effort);
        }
        Ok(match self.facts.check_without(self.check, &undoing, effort)? {
            Before::Ran(result) => Some(result.reading),
            Before::NotRun | Before::Unknowable(_) => None,
        })
    }

    fn found(&self, causes: &[&FileChange], before: &Reading, now: &Reading) -> Option<Finding> {
        let paths: Vec<String> = causes.iter().map(|change| change.path.clone()).collect();
        let (kind, cause) = (Kind::SkippedTest, causes.first()?);
        let old = lines(&cause.before);
        let line = cause.after.iter().flat_map(|text| text.lines()).position(|line| !old.contains(line.trim()));
        let count = (ran(before) - ran(now)) as usize;
        let level = self.config.scan.level(kind, &cause.path, kind.default_level());
        (level != Level::Off).then(|| Finding {
            kind,
            level,
            path: cause.path.clone(),
            line: line.unwrap_or(0) + 1,
            message: message::stopped_tests(&self.check.name, count, &paths, &before.failed),
            key: text::digest(format!("{} {} {count}", cause.path, self.check.name))[..10].to_owned(),
            before: None,
            after: None,
        })
    }
}

fn ran(reading: &Reading) -> u64 {
    reading.tests.unwrap_or(0).saturating_sub(reading.skipped)
}
