//! PHPUnit, and Pest, which builds on it.

use super::Runner;
use crate::project::output::tally::{Tally, after, before, past_number};
use crate::project::stack::{Check, Folder, Kind, Stack};

pub const RUNNER: Runner = Runner {
    commands: &["phpunit", "pest"],
    narrowing: &["--filter", "--exclude-*", "--group", "--testsuite", "--list-tests"],
    tally,
    stack: Some(Stack { name: "php", manifests: &["composer.json"], propose }),
    ..Runner::PLAIN
};

fn propose(folder: &Folder) -> Vec<Check> {
    let uses = |tool| folder.mentions("composer.json", tool);
    let test = uses("phpunit/phpunit").then(|| Check::new(Kind::Test, "vendor/bin/phpunit"));
    let is_set_up = uses("phpstan/phpstan") && folder.has_any(&["phpstan.neon", "phpstan.neon.dist"]);
    test.into_iter().chain(is_set_up.then(|| Check::new(Kind::Types, "vendor/bin/phpstan analyse"))).collect()
}

fn tally(lines: &[&str]) -> Tally {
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
