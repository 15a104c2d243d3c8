//! `go test`. It prints no count, and only `-v` shows a skipped test.

use crate::parse::output::Gap;
use crate::parse::output::tally::{Tally, up_to};

pub fn read(lines: &[&str]) -> Tally {
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    // Of the package whose closing line is still to come.
    let (mut passed, mut skipped, mut finished) = (false, 0, false);
    for line in lines {
        let text = line.trim_start();
        if let Some(name) = text.strip_prefix("--- FAIL: ") {
            failed.push(up_to(name, " ("));
        } else if let Some((status @ ("ok  " | "FAIL" | "?   "), rest)) = line.split_once('\t') {
            let is_empty = rest.ends_with("[no test files]") || rest.ends_with("[no tests to run]");
            let only_skipped = skipped > 0 && !passed && failed.is_empty();
            let skipped_tests = if only_skipped { skipped } else { 0 };
            tally.summary(skipped_tests, u64::from(status == "FAIL"), skipped_tests);
            tally.ran_more |= !is_empty && !only_skipped;
            if status == "FAIL" && failed.is_empty() {
                tally.gap = Some(Gap::Broken);
            }
            // A test program that runs to its end prints `FAIL` alone. After `log.Fatal` or `os.Exit` it does not.
            tally.stopped_early_if(status == "FAIL" && !finished);
            failed.drain(..).for_each(|name| tally.fail(&format!("{}.{name}", up_to(rest, "\t")), ""));
            (passed, skipped, finished) = (false, 0, false);
        }
        passed |= text.starts_with("--- PASS: ");
        skipped += u64::from(text.starts_with("--- SKIP: "));
        finished |= *line == "FAIL" && !failed.is_empty();
    }
    tally.stopped_early_if(!failed.is_empty());
    failed.into_iter().for_each(|name| tally.fail(name, ""));
    tally.tests = tally.tests.filter(|_| !tally.ran_more);
    tally
}
