//! Vitest.

use std::collections::HashSet;

use super::Runner;
use super::driver::{Ask, Call, Driver, Report, Test};
use super::javascript::{NARROWING, REPORT, SCRIPTS, UNWANTED, VALUED, by_package, choose_by_title, read, titled};
use super::trials::Named;
use crate::project::output::tally::{Tally, before};
use crate::project::shell::{quoted, unquoted};

pub const RUNNER: Runner =
    Runner { commands: &["vitest", "vitest.mjs"], narrowing: NARROWING, tally, driver: Some(&Vitest), ..Runner::PLAIN };

fn tally(lines: &[&str]) -> Tally {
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

const SEPARATOR: &str = " > ";
const SUBCOMMANDS: &[&str] = &["run", "dev", "watch"];

struct Vitest;

impl Driver for Vitest {
    fn extensions(&self) -> &'static [&'static str] {
        SCRIPTS
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let operands = call.operands(VALUED);
        let has_its_own = operands.iter().any(|word| !SUBCOMMANDS.contains(&word.as_str()));
        let Some(files) = ask.picked_files() else { return };
        if has_its_own {
            // A file is run if its path has any of the words in it.
            let is_run =
                |file: &String| operands.iter().any(|word| file.contains(unquoted(word).trim_start_matches("./")));
            if !files.iter().all(is_run) {
                return;
            }
            call.arguments.retain(|word| !operands.contains(word) || SUBCOMMANDS.contains(&word.as_str()));
        }
        // An option whose value may be left out would take the first file for it.
        let at = usize::from(call.arguments.first().is_some_and(|word| SUBCOMMANDS.contains(&word.as_str())));
        call.arguments.splice(at..at, files.iter().map(|file| quoted(file)));
    }

    fn repeats(&self) -> bool {
        true
    }

    fn examined(&self, Named(file, outer, name): Named, ask: &Ask) -> Option<Test> {
        Some(titled(ask, &file, outer, name, SEPARATOR))
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(UNWANTED, &["--bail", "--outputFile", "--reporter"]);
        // Vitest would report a type error in an emptied function as a failed test.
        call.remove(&["--typecheck"], &[]);
        if call.arguments.first().is_some_and(|word| SUBCOMMANDS.contains(&word.as_str())) {
            call.arguments.remove(0);
        }
        call.program.push("run".into());
        self.narrow(call, ask);
        call.add(["--reporter=json", "--coverage.enabled=false", &format!("--outputFile={}", ask.report(REPORT))]);
        call.add([format!("--bail={}", u8::from(ask.stop_at_first))]);
        choose_by_title(call, ask, "--testNamePattern");
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        read(ask, SEPARATOR)
    }
}
