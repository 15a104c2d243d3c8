//! Maven's Surefire, and Gradle.

use std::collections::HashSet;

use crate::parse::output::Gap;
use crate::parse::output::tally::{Tally, after, before, past_number};

pub fn maven(lines: &[&str]) -> Tally {
    let (mut tally, mut module, mut seen) = (Tally::default(), "", HashSet::new());
    for line in lines {
        let line = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(*line, |(_, rest)| rest);
        if line.starts_with("Tests run: ") {
            // Those with a time are of one class, and are counted again in the module's.
            if !line.contains("Time elapsed") {
                tally.summary(after(line, &["run"]), after(line, &["Failures", "Errors"]), after(line, &["Skipped"]));
            }
        } else if let Some((name, _)) = line.split_once("Time elapsed").filter(|(_, rest)| rest.contains("<<< ")) {
            // A test that is tried again is printed again.
            let name = name.trim_end_matches([' ', '-']);
            if seen.insert((module, name)) {
                tally.fail(name, module);
            }
        } else if let Some((_, rest)) = line.strip_prefix("--- ").and_then(|goal| goal.rsplit_once(" @ ")) {
            module = rest.trim_end_matches([' ', '-']);
        } else if line.starts_with("Failed to execute goal ") && !line.contains("There are test failures") {
            tally.gap = Some(Gap::Broken);
        } else if line == "Tests are skipped." {
            tally.summary(0, 0, 0);
        }
        tally.stopped_early_if(line.ends_with(". SKIPPED") || line.contains("forked VM terminated"));
    }
    tally
}

pub fn gradle(lines: &[&str]) -> Tally {
    let (mut tally, mut placed, mut failed_tasks, mut test_tasks) = (Tally::default(), 0, 0, 0);
    for line in lines {
        if past_number(line)
            .is_some_and(|rest| rest.starts_with(" tests completed") || rest.starts_with(" test completed"))
        {
            tally.summary(before(line, &["test", "tests"]), before(line, &["failed"]), before(line, &["skipped"]));
        } else if let Some(name) = line.strip_suffix(" FAILED") {
            match name.trim_start_matches("> Task ").strip_prefix(':') {
                Some(task) => {
                    tally.place_from(placed, task);
                    placed = tally.failed.len();
                }
                None if name.contains(" > ") => tally.fail(name, ""),
                None => {}
            }
        }
        failed_tasks += usize::from(line.starts_with("Execution failed for task "));
        test_tasks += usize::from(line.starts_with("> There were failing tests"));
    }
    if failed_tasks > test_tasks {
        tally.gap = Some(Gap::Broken);
    }
    tally
}
