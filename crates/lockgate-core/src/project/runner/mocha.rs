//! mocha.

use super::Runner;
use super::javascript::{GREP, by_package};
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, before, past_number};

pub const RUNNER: Runner = Runner {
    commands: &["mocha"],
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
