//! jest, vitest and mocha.

use std::collections::HashSet;

use crate::parse::output::Gap;
use crate::parse::output::tally::{Tally, before, past_number, up_to};

/// Each line with the package whose script printed it, where npm ran the scripts of several. Otherwise with "".
pub fn by_package<'a>(lines: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    /// `> web@1.0.0 test`
    fn package(line: &str) -> Option<&str> {
        let (package, _script) = line.strip_prefix("> ")?.split_once(' ')?;
        package.rsplit_once('@').filter(|(_, version)| past_number(version).is_some()).map(|(name, _)| name)
    }
    let several = lines.iter().filter_map(|line| package(line)).collect::<HashSet<_>>().len() > 1;
    lines.iter().scan("", move |current, line| {
        *current = package(line).filter(|_| several).unwrap_or(current);
        Some((*line, *current))
    })
}

pub fn jest(lines: &[&str]) -> Tally {
    let (mut tally, mut file, mut repeating, mut failed_files) = (Tally::default(), "", false, 0);
    for (line, package) in by_package(lines) {
        if line.starts_with("Tests: ") && line.ends_with(" total") {
            let failures = before(line, &["failed"]);
            // A file that does not load fails no test.
            let failures = if failures == 0 { failed_files } else { failures };
            tally.summary(before(line, &["total"]), failures, before(line, &["skipped", "todo"]));
            (repeating, failed_files) = (false, 0);
        } else if line.starts_with("Test Suites: ") {
            failed_files = before(line, &["failed"]);
            // `1 failed, 1 skipped, 2 of 5 total`
            tally
                .stopped_early_if(line.contains(" of ") && before(line, &["of", "skipped"]) < before(line, &["total"]));
        } else if line.starts_with("No tests found") {
            tally.summary(0, 0, 0);
            tally.fails_for_no_tests |= line.ends_with("code 1");
        } else if line == "Summary of all failing tests" {
            repeating = true;
        } else if let Some(rest) = line.trim_start().strip_prefix("FAIL ") {
            file = up_to(rest, " (").trim();
        } else if let Some(name) = line.strip_prefix("  ● ")
            && !(file.is_empty() || repeating || matches!(name, "Console" | "Test suite failed to run"))
        {
            tally.fail(&format!("{file} › {name}"), package);
        }
    }
    tally
}

pub fn vitest(lines: &[&str]) -> Tally {
    const OUTCOMES: &[&str] = &["passed", "failed", "skipped", "todo", "expected"];
    // `1 failed | 2 passed (5)` leaves two out.
    let leaves_some_out = |line: &str| {
        let total = line.rsplit_once('(').and_then(|(_, total)| total.trim_end_matches(')').parse::<u64>().ok());
        total.is_some_and(|total| total > before(line, OUTCOMES))
    };
    let mut tally = Tally::default();
    let mut listed = HashSet::new();
    for (line, package) in by_package(lines) {
        let line = line.trim_start();
        if line.starts_with("Tests  ") && (line.ends_with(')') || line.ends_with("no tests")) {
            tally.summary(before(line, OUTCOMES), before(line, &["failed"]), before(line, &["skipped", "todo"]));
            tally.stopped_early_if(leaves_some_out(line));
            listed.clear();
        } else if line.starts_with("Test Files  ") {
            tally.stopped_early_if(leaves_some_out(line));
        } else if line.starts_with("No test files found") {
            tally.summary(0, 0, 0);
            tally.fails_for_no_tests |= line.ends_with("code 1");
        } else if let Some(name) = line.strip_prefix("FAIL  ").filter(|name| name.contains(" > "))
            // A test is listed once for each of its errors. Two tests of one name show as a failure with no name.
            && listed.insert(name)
        {
            tally.fail(name, package);
        }
    }
    tally
}

pub fn mocha(lines: &[&str]) -> Tally {
    let (mut tally, mut listing) = (Tally::default(), false);
    for (at, (line, package)) in by_package(lines).enumerate() {
        match line.strip_prefix("  ").and_then(past_number) {
            Some(rest) if rest.starts_with(" passing") || rest == " pending" || rest == " failing" => {
                let tests = before(line, &["passing", "pending", "failing"]);
                tally.summary(tests, before(line, &["failing"]), before(line, &["pending"]));
                listing = rest == " failing";
            }
            // The title runs over a line for each suite, and ends in a colon.
            Some(rest) if listing && rest.starts_with(") ") => {
                let parts = std::iter::once(&rest[2..]).chain(lines[at + 1..].iter().map(|part| part.trim()));
                let length = parts.clone().take(10).position(|part| part.ends_with(':')).unwrap_or(0) + 1;
                let title = parts.take(length).collect::<Vec<_>>().join(" ");
                // A hook that fails ends its suite.
                if [" all\" hook", " each\" hook"].iter().any(|hook| title.contains(hook)) {
                    tally.gap = Some(Gap::Broken);
                }
                tally.fail(title.trim_end_matches(':'), package);
            }
            _ if line.starts_with("Error: No test files found") => {
                tally.summary(0, 0, 0);
                tally.fails_for_no_tests = true;
            }
            _ => {}
        }
    }
    tally
}
