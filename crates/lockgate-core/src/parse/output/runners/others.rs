//! RSpec, `dotnet test` and PHPUnit.

use crate::parse::output::tally::{Tally, after, before, past_number, up_to};

pub fn rspec(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if past_number(line).is_some_and(|rest| rest.starts_with(" example") && rest.contains(" failure")) {
            let failures = before(line, &["failure", "failures"]);
            tally.summary(before(line, &["example", "examples"]), failures, before(line, &["pending"]));
        } else if let Some((location, name)) = line.strip_prefix("rspec ").and_then(|rest| rest.split_once(" # ")) {
            tally.fail(name, up_to(up_to(location.trim_matches('\''), "["), ":").trim_start_matches("./"));
        }
    }
    tally
}

pub fn dotnet(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if ["Failed!  - ", "Passed!  - ", "Skipped! - ", "Test summary: "].iter().any(|start| line.starts_with(start)) {
            let (failures, skipped) = (after(line, &["Failed", "failed"]), after(line, &["Skipped", "skipped"]));
            tally.summary(after(line, &["Total", "total"]), failures, skipped);
        } else if let Some((name, _)) = line.strip_prefix("  Failed ").and_then(|rest| rest.rsplit_once(" [")) {
            tally.fail(name, "");
        }
        tally.stopped_early_if(line.starts_with("Test Run Aborted") || line.contains("test run was aborted"));
    }
    tally.only_with_summary()
}

pub fn phpunit(lines: &[&str]) -> Tally {
    let (mut tally, mut listing, mut reached_the_end) = (Tally::default(), false, true);
    for line in lines {
        if line.starts_with("Tests: ") && line.contains("Assertions: ") {
            tally.summary(after(line, &["Tests"]), after(line, &["Failures", "Errors"]), after(line, &["Skipped"]));
        } else if (line.starts_with("OK (") && line.contains("assertion")) || *line == "No tests executed!" {
            tally.summary(before(line, &["test", "tests"]), 0, 0);
        } else if line.starts_with("There was ") || line.starts_with("There were ") {
            listing = before(line, &["failure", "failures", "error", "errors"]) > 0;
        } else if let Some(name) = past_number(line).and_then(|rest| rest.strip_prefix(") ")).filter(|_| listing) {
            tally.fail(name, "");
        } else if !line.is_empty() && line.chars().all(|c| ".FEWRSIDN".contains(c)) && !listing {
            // A row of progress that has no `3 / 3 (100%)` at its end.
            reached_the_end = false;
        }
        reached_the_end |= line.ends_with("(100%)");
    }
    tally.stopped_early_if(!reached_the_end && !tally.failed.is_empty());
    tally.only_with_summary()
}
