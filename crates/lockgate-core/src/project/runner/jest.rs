//! Jest.

use super::Runner;
use super::driver::{Ask, Call, Driver, Report, Test};
use super::javascript::{NARROWING, REPORT, SCRIPTS, UNWANTED, VALUED, by_package, choose_by_title, read, titled};
use super::trials::Named;
use crate::project::output::tally::{Tally, before, up_to};

pub const RUNNER: Runner = Runner {
    commands: &["jest", "jest.js", "react-scripts test", "craco test", "react-app-rewired test"],
    narrowing: NARROWING,
    stopping: &["-b"],
    tally,
    driver: Some(&Jest),
    ..Runner::PLAIN
};

fn tally(lines: &[&str]) -> Tally {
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

const SEPARATOR: &str = " › ";

struct Jest;

impl Driver for Jest {
    fn extensions(&self) -> &'static [&'static str] {
        SCRIPTS
    }

    fn can_stop(&self) -> bool {
        false
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        // A file is given as a pattern, so that Jest's own settings still decide what is a test.
        let as_pattern = |file: &String| file.replace(|c: char| !c.is_alphanumeric(), ".") + "$";
        let patterns = ask
            .picked_files()
            .filter(|_| call.operands(VALUED).is_empty() && !call.has(&["--testPathPattern", "--testPathPatterns"]));
        let own = std::mem::take(&mut call.arguments);
        call.add(patterns.iter().flatten().map(as_pattern));
        call.arguments.extend(own);
    }

    fn repeats(&self) -> bool {
        true
    }

    fn examined(&self, Named(file, outer, name): Named, ask: &Ask) -> Option<Test> {
        Some(titled(ask, &file, outer, name, SEPARATOR))
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(UNWANTED, &["--outputFile"]);
        // Its value may be left out.
        let has_a_value = call.arguments.windows(2).any(|pair| pair[0] == "--bail" && pair[1].parse::<u32>().is_ok());
        call.remove(&["--bail"], if has_a_value { &["--bail"] } else { &[] });
        self.narrow(call, ask);
        choose_by_title(call, ask, "--testNamePattern");
        // Without it, the runner of Create React App watches.
        call.add(["--watchAll=false"]);
        if !call.has(&["--cacheDirectory"]) {
            call.add([format!("--cacheDirectory={}", ask.cache.join("jest").display())]);
        }
        call.add(["--json", "--ci", "--coverage=false", "--bail=0", &format!("--outputFile={}", ask.report(REPORT))]);
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        read(ask, SEPARATOR)
    }
}
