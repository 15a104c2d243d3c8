//! mocha. The proof reads its JSON report, which it writes to a file from version 9.2.

use serde::Deserialize;

use super::Runner;
use super::driver::{Ask, Call, Driver, Outcome, Report};
use super::javascript::{GREP, SCRIPTS, by_package, choose_by_title, titled};
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, before, past_number};
use crate::project::path;

pub const RUNNER: Runner = Runner {
    commands: &["mocha", "_mocha"],
    narrowing: GREP,
    stopping: &["-b"],
    stopping_settings: &[
        super::Setting {
            sign: " passing (",
            files: &[".mocharc.json", ".mocharc.jsonc", ".mocharc.yml", ".mocharc.yaml", ".mocharc.js", ".mocharc.cjs"],
            key: "bail",
        },
        super::Setting { sign: " passing (", files: &["package.json"], key: "\"bail\"" },
    ],
    tally,
    driver: Some(&Mocha),
    ..Runner::PLAIN
};

fn tally(lines: &[&str]) -> Tally {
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

const REPORT: &str = "mocha.json";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Results {
    passes: Vec<Case>,
    failures: Vec<Case>,
    pending: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Case {
    title: String,
    full_title: String,
    file: String,
}

struct Mocha;

impl Driver for Mocha {
    fn extensions(&self) -> &'static [&'static str] {
        SCRIPTS
    }

    /// A file on the command line would be added to those of `.mocharc`, so the others are left out.
    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let Some(picked) = ask.picked_files() else { return };
        let has_tests = |file: &&String| {
            let has_a_test = |text: String| text.contains("describe(") || text.contains("suite(");
            path::is_test(file) && ask.machine.read(&ask.root.join(file)).is_some_and(has_a_test)
        };
        let all = ask.files.iter().filter(has_tests).filter_map(|file| path::within(ask.folder, file));
        call.add(all.filter(|file| picked.iter().all(|it| it != file)).map(|file| format!("--ignore=**/{file}")));
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        let reporters = ["-R", "--reporter", "-O", "--reporter-option", "--reporter-options"];
        call.remove(&["-b", "--bail", "-w", "--watch"], &reporters);
        self.narrow(call, ask);
        choose_by_title(call, ask, "--grep");
        call.add(["--reporter=json", &format!("--reporter-option=output={}", ask.report(REPORT))]);
        call.add([if ask.stop_at_first { "--bail" } else { "--no-bail" }]);
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        let Results { passes, failures, pending } = serde_json::from_str(&ask.written(REPORT)).unwrap_or_default();
        let mut report = Report::default();
        for (cases, outcome) in [(passes, Outcome::Passed), (failures, Outcome::Failed), (pending, Outcome::Skipped)] {
            for Case { title, full_title, file } in cases {
                // `"before each" hook for "caps"` fails in place of that test, and ends its suite.
                let is_a_hook = title.starts_with('"') && title.contains("\" hook");
                let of_a_hook = title.split_once(" for \"").filter(|_| is_a_hook);
                let name = of_a_hook.map_or(title.as_str(), |(_, name)| name.trim_end_matches('"'));
                let outer = full_title.strip_suffix(&title).unwrap_or_default().trim_end().to_owned();
                report.is_cut_short |= is_a_hook && of_a_hook.is_none();
                if !is_a_hook || of_a_hook.is_some() {
                    report.tests.push((titled(ask, &file, vec![outer], name.to_owned(), " > "), outcome));
                }
            }
        }
        report
    }
}
