//! `cargo test` and cargo-nextest.

use std::collections::HashSet;

use crate::parse::output::tally::{Tally, before, up_to};

pub fn cargo(lines: &[&str]) -> Tally {
    let (mut tally, mut listing, mut placed, mut went_on) = (Tally::default(), false, 0, true);
    // nextest passes on the output of each failing test's own process.
    for line in lines.iter().take_while(|line| nextest_failure(line).is_none()) {
        if line.starts_with("test result: ") {
            let tests = before(line, &["passed", "failed", "ignored"]);
            tally.summary(tests, before(line, &["failed"]), before(line, &["ignored"]));
        } else if let Some(name) = line.strip_prefix("    ").filter(|_| listing) {
            tally.fail(up_to(name, " (line "), "");
            continue;
        } else if let Some(name) = line.strip_prefix("test ").and_then(|rest| rest.strip_suffix(" ... ok")) {
            tally.passed.push(up_to(up_to(name, " (line "), " - should panic").to_owned());
        } else if let Some((_, target)) = line.split_once(" failed, to rerun pass `") {
            tally.place_from(placed, target.trim_end_matches('`').trim_start_matches("-p "));
            (placed, went_on) = (tally.failed.len(), false);
        } else if line.starts_with("error: ")
            && (line.ends_with(" target failed:") || line.ends_with(" targets failed:"))
        {
            // cargo prints this list only with `--no-fail-fast`.
            went_on = true;
        }
        listing = *line == "failures:";
    }
    tally.stopped_early_if(!went_on);
    tally
}

pub fn nextest_failure(line: &str) -> Option<&str> {
    let (status, rest) = line.trim_start().split_once(" [")?;
    let name = rest.split_once("s] ")?.1;
    let failed = ["FAIL", "TIMEOUT", "ABORT"].iter().any(|end| status.ends_with(end)) || status.starts_with("SIG");
    failed.then(|| if name.starts_with('(') { name.split_once(") ").map_or(name, |(_, name)| name) } else { name })
}

pub fn nextest(lines: &[&str]) -> Tally {
    let (mut tally, mut listing, mut seen) = (Tally::default(), false, HashSet::new());
    for line in lines {
        if line.trim_start().starts_with("Summary [") && line.contains(" run: ") {
            tally.summary(before(line, &["passed", "failed", "timed"]), before(line, &["failed", "timed"]), 0);
            // `1/4 tests run`
            tally.stopped_early_if(up_to(line, " run: ").contains('/'));
            listing = true;
        } else if let Some(name) = nextest_failure(line).filter(|name| listing && seen.insert(*name)) {
            // Only the closing list is read, since a test that failed above may have passed when tried again.
            tally.fail(name, "");
        }
        tally.fails_for_no_tests |= *line == "error: no tests to run";
        listing &= !line.trim_start().starts_with("Starting ");
    }
    tally
}
