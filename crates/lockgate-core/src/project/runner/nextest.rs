//! `cargo nextest run`.

use std::collections::HashSet;

use super::Runner;
use super::cargo::{self, LIBRARY, choose, is_build_error, test};
use super::driver::{Ask, Call, Driver, Outcome, Report, Test};
use crate::project::output::tally::{Tally, before, up_to};

pub const RUNNER: Runner = Runner {
    commands: &["cargo nextest run"],
    narrowing: cargo::RUNNER.narrowing,
    tally,
    driver: Some(&Nextest),
    ..Runner::PLAIN
};

pub fn nextest_failure(line: &str) -> Option<&str> {
    let (status, rest) = line.trim_start().split_once(" [")?;
    let name = rest.split_once("s] ")?.1;
    let failed = ["FAIL", "TIMEOUT", "ABORT"].iter().any(|end| status.ends_with(end)) || status.starts_with("SIG");
    failed.then(|| if name.starts_with('(') { name.split_once(") ").map_or(name, |(_, name)| name) } else { name })
}

fn tally(lines: &[&str]) -> Tally {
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

struct Nextest;

impl Driver for Nextest {
    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
    }

    fn builds(&self) -> bool {
        true
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        choose(call, ask, &[]);
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(&["--fail-fast"], &["--status-level", "--final-status-level", "--retries", "--max-fail"]);
        let stop = if ask.stop_at_first { "--fail-fast" } else { "--no-fail-fast" };
        cargo::prepare(call, ask, &[stop, "--status-level=pass", "--final-status-level=none", "--retries=0"]);
    }

    fn read(&self, output: &str, _: &Ask) -> Report {
        let mut report = Report::default();
        for line in output.lines().map(str::trim_start) {
            report.is_unloadable |= is_build_error(line);
            report.is_cut_short =
                (report.is_cut_short || line.starts_with("Starting ")) && !line.starts_with("Summary [");
            // `PASS [   0.004s] (1/3) shop::pay caps`
            let Some((status, rest)) = line.split_once(" [") else { continue };
            let outcome = match status {
                "PASS" | "LEAK" => Outcome::Passed,
                "FAIL" | "TIMEOUT" | "ABORT" | "SIGABRT" | "SIGSEGV" => Outcome::Failed,
                _ => continue,
            };
            let mut words = rest.rsplit(' ');
            let (Some(name), Some(binary)) = (words.next(), words.next()) else { continue };
            let unit = match binary.split_once("::") {
                None => LIBRARY.to_owned(),
                Some((_, target)) if target.contains('/') => String::new(),
                Some((_, target)) => format!("--test={target}"),
            };
            report.tests.push((Test { id: format!("{binary} {name}"), ..test(binary, name, &unit) }, outcome));
        }
        report
    }
}
