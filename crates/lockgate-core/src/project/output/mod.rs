//! What a check printed and reported: which tests failed, whether that is the whole failure, the part worth showing,
//! and whether it is the same failure as before.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use self::tally::{Failure, Tally};
use super::runner;
use crate::parse::junit::Report;
use crate::parse::{Problem, escapes};
use crate::{secrets, text};

mod command;
mod excerpt;
mod lines;
mod signature;
pub mod tally;
#[cfg(test)]
mod tests;

/// The rest of a longer line is not read.
const LINE_BYTES: usize = 1000;

/// One run of a check's command, as it ended.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub command: &'a str,
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub output: &'a str,
    /// Part of the output was dropped, because there was too much.
    pub is_cut: bool,
    /// Only some of the tests were asked for, so no limit on coverage can be met.
    pub is_a_part: bool,
    /// The JUnit reports that this run wrote, each with its path.
    pub reports: &'a [(String, Result<Report, Problem>)],
    /// The folder that it ran in.
    pub root: &'a str,
    /// Gives the text of a script or a settings file, by its path from `root`.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

impl Default for Run<'_> {
    fn default() -> Self {
        Self {
            command: "",
            code: Some(1),
            output: "",
            is_cut: false,
            is_a_part: false,
            reports: &[],
            root: "",
            read: &|_| None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The part that names the failure, fit for a terminal, in at most 1,000 bytes.
    pub excerpt: String,
    /// Equal when a check fails the same way, whatever the timings, addresses, temporary paths, order and line numbers.
    pub signature: String,
    /// A hash of each line that tells what is wrong, less all that changes from one run to the next.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub causes: BTreeSet<u32>,
    /// The failing tests. One that shares its name with another test has its place in front, and no two are equal.
    pub failed: Vec<String>,
    /// For those of `failed` that have no place in front, the name with it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub full_names: BTreeMap<String, String>,
    /// Whether `failed` accounts for the whole failure: it is not empty, and there is no `gap`.
    pub all_named: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// How many tests the runner itself reports, skipped ones included, summed over its summaries.
    pub tests: Option<u64>,
    #[serde(default)]
    pub skipped: u64,
}

/// Why the failing tests that were named may not be all that is wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// Something did not build or load, or a limit on coverage was missed.
    Broken,
    StoppedEarly,
    /// The check has commands after the runner. They never ran, or one of them gave the exit code.
    MoreCommands,
    /// The output was cut, or a report cannot be read.
    Unread,
    /// The runner counts more failures than it names.
    Unnamed,
}

impl Reading {
    /// The name that still means this failing test after another test takes its short name.
    pub fn full_name<'a>(&'a self, test: &'a str) -> &'a str {
        self.full_names.get(test).map_or(test, String::as_str)
    }

    pub fn every_test_was_skipped(&self) -> bool {
        self.tests.is_some_and(|tests| self.skipped > 0 && self.skipped >= tests)
    }
}

/// Whether the run passed, and what it showed. The exit code decides, but a run that reports a failure or leaves a
/// broken report has failed, and one that fails only for want of tests has passed with none.
pub fn read(run: &Run) -> (bool, Reading) {
    let plain = text::printable(&secrets::redact(&escapes::without(run.output)));
    let mut lines: Vec<&str> = plain.lines().map(|it| it[..it.floor_char_boundary(LINE_BYTES)].trim_end()).collect();
    // A Maven check that is told to skip its tests is there to build.
    if ["-DskipTests", "-Dmaven.test.skip"].iter().any(|option| run.command.contains(option)) {
        lines.retain(|line| !line.ends_with("Tests are skipped."));
    }
    let only_misses_coverage = run.is_a_part && lines.extract_if(.., |line| lines::misses_coverage(line)).count() > 0;
    let printed: Vec<Tally> = runner::ALL.iter().map(|runner| (runner.tally)(&lines)).collect();
    let reported = from_reports(run, &printed);
    let tallies = if reported.is_some() { reported.as_slice() } else { &printed };

    let (failed, full_names) = names(tallies, run.root);
    let (tests, skipped) = counts(tallies);
    let signs = [
        (lines.iter().any(|line| lines::breaks_the_run(line)), Gap::Broken),
        // The shell's codes for a program that a signal ended: interrupted, aborted, killed, crashed, terminated.
        (matches!(run.code, None | Some(130 | 134 | 137 | 139 | 143)), Gap::StoppedEarly),
        (run.is_cut || run.reports.iter().any(|(_, report)| report.is_err()), Gap::Unread),
    ];
    let signs = signs.into_iter().filter_map(|(is_seen, gap)| is_seen.then_some(gap));
    let gaps = signs.chain(printed.iter().filter_map(|tally| tally.gap)).chain(tallies.iter().filter_map(Tally::gap));
    let gap = gaps.chain(command::gap(run, &lines)).min();

    let counts_a_failure = printed.iter().chain(&reported).any(|tally| tally.failures.is_some_and(|count| count > 0));
    // With no summary to say otherwise, a script's own `FAILED test_total` is a report.
    let names_a_failure = tests.is_none() && failed.iter().any(|name| name.to_lowercase().contains("test"));
    // Python's runners have an exit code for it, which make repeats.
    let lacks_tests = printed.iter().any(|tally| tally.fails_for_no_tests)
        || run.code == Some(5)
        || lines.last().is_some_and(|line| line.ends_with("] Error 5"));
    let only_lacks_tests = lacks_tests && tests == Some(0) && matches!(gap, None | Some(Gap::StoppedEarly));
    // Where the output has no count, a report that cannot be read is all that there was to go by.
    let mut unread = run.reports.iter().filter_map(|(path, report)| Some((path, report.as_ref().err()?)));
    let unread = unread.next().filter(|_| printed.iter().all(|tally| tally.tests.is_none()));
    let is_excused = only_lacks_tests || (only_misses_coverage && matches!(gap, None | Some(Gap::MoreCommands)));
    let passed = (run.code == Some(0) || is_excused) && !counts_a_failure && !names_a_failure && unread.is_none();

    let kinds = lines::classify(&lines);
    let causes = signature::causes(&lines, &kinds, &failed);
    let reading = Reading {
        excerpt: match unread.filter(|_| run.code == Some(0)) {
            Some((path, problem)) => text::line(&format!("{path}, {problem}"), 500),
            None => excerpt::choose(&lines, &kinds, &failed),
        },
        signature: signature::of(&causes),
        causes: if passed { BTreeSet::new() } else { signature::hashes(&causes) },
        all_named: !failed.is_empty() && gap.is_none(),
        gap: gap.filter(|_| !passed),
        failed,
        full_names,
        tests,
        skipped,
    };
    (passed, reading)
}

/// The reports as one tally. Where the output counts more failures than they name, they leave some out.
fn from_reports(run: &Run, printed: &[Tally]) -> Option<Tally> {
    let mut tally = Tally::default();
    for (path, report) in run.reports.iter().filter_map(|(path, report)| Some((path, report.as_ref().ok()?))) {
        tally.summary(report.tests, report.failures, report.skipped);
        let place = if run.reports.len() > 1 { path } else { "" };
        report.failed.iter().for_each(|name| tally.fail(&secrets::redact(name), place));
        tally.passed.extend(report.passed.iter().cloned());
    }
    let counted = printed.iter().filter_map(|tally| tally.failures).fold(0, u64::saturating_add);
    tally.failures = Some(tally.failures?.max(counted));
    Some(tally)
}

/// [`Reading::failed`] and [`Reading::full_names`].
fn names(tallies: &[Tally], root: &str) -> (Vec<String>, BTreeMap<String, String>) {
    let failures = || tallies.iter().flat_map(|tally| &tally.failed);
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for name in failures().map(|failure| &failure.name).chain(tallies.iter().flat_map(|tally| &tally.passed)) {
        *uses.entry(name).or_default() += 1;
    }
    let (mut failed, mut full_names, mut repeats) = (Vec::new(), BTreeMap::new(), HashMap::new());
    for Failure { name, place } in failures() {
        let place = match root {
            "" => place.clone(),
            // A known failure has one name for a whole team, so Windows' paths are spelled as the others'.
            _ if root.contains('\\') => place.replace('\\', "/").replace(&format!("{}/", root.replace('\\', "/")), ""),
            _ => place.replace(&format!("{root}/"), ""),
        };
        let full = if place.is_empty() { name.clone() } else { format!("{place} › {name}") };
        if uses[name.as_str()] == 1 {
            failed.push(name.clone());
            full_names.extend((!place.is_empty()).then(|| (name.clone(), full)));
        } else {
            let number: &mut usize = repeats.entry(full.clone()).or_default();
            *number += 1;
            failed.push(if *number == 1 { full } else { format!("{full} #{number}") });
        }
    }
    (failed, full_names)
}

/// [`Reading::tests`] and [`Reading::skipped`].
fn counts(tallies: &[Tally]) -> (Option<u64>, u64) {
    let tests = tallies.iter().filter_map(|tally| tally.tests).reduce(u64::saturating_add);
    let skipped = tallies.iter().map(|tally| tally.skipped).fold(0, u64::saturating_add);
    // Where tests ran that nobody counts, a sum that shows none running is wrong.
    let ran_more = tallies.iter().any(|tally| tally.ran_more);
    (tests.filter(|tests| !ran_more || *tests > skipped), skipped)
}
