//! What the runners of JavaScript share: npm's headings, and the JSON report of Jest and Vitest.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use super::driver::{Ask, Call, Outcome, Report, Test};
use crate::project::output::tally::past_number;

pub const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"];
/// The options with which Jest and Vitest check less.
pub const NARROWING: &[&str] = &[
    "-t",
    "--testNamePattern",
    "--testPathPattern*",
    "--testPathIgnorePatterns",
    "--exclude",
    "--passWithNoTests",
    "--onlyChanged",
    "--changed",
    "-u",
    "--updateSnapshot",
    "--update",
    "--listTests",
];
/// The same for mocha, and for the runners that follow it.
pub const GREP: &[&str] = &[
    "-g",
    "--grep*",
    "-f",
    "--fgrep",
    "--ignore",
    "--exclude",
    "--dry-run",
    "--list",
    "--pass-with-no-tests",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-only",
    "--filter",
];
pub const REPORT: &str = "jest.json";

#[rustfmt::skip]
pub const VALUED: &[&str] = &[
    "-c", "--config", "--dir", "--env", "--environment", "--exclude", "--maxWorkers", "--mode", "--pool", "--project",
    "--retry", "--root", "--shard", "-t", "--testNamePattern", "--testTimeout", "-w", "--bail", "--outputFile", "--reporter",
];

pub const UNWANTED: &[&str] = &["--coverage", "--json", "--run", "--watch", "--watchAll", "-u"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Results {
    test_results: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    assertion_results: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Case {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

/// Each line with the package whose script printed it, where npm ran the scripts of several. Otherwise with "".
pub fn by_package<'a>(lines: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    /// `> web@1.0.0 test`
    fn package(line: &str) -> Option<&str> {
        let (package, _script) = line.strip_prefix("> ")?.split_once(' ')?;
        package.rsplit_once('@').filter(|(_, version)| past_number(version).is_some()).map(|(name, _)| name)
    }
    let several = lines.iter().filter_map(|line| package(line)).collect::<HashSet<_>>().len() > 1;
    lines.iter().scan("", move |current, line| {
        *current = package(line).filter(|_| several).unwrap_or(current);
        Some((*line, *current))
    })
}

/// A pattern of the check's own stays as it is.
pub fn choose_by_title(call: &mut Call, ask: &Ask, option: &str) {
    if !call.has(&["-t", "-g", option]) {
        call.add(ask.titles().map(|titles| format!("{option}={titles}")));
    }
}

pub fn read(ask: &Ask, separator: &str) -> Report {
    let mut report = Report::default();
    for file in serde_json::from_str::<Results>(&ask.written(REPORT)).unwrap_or_default().test_results {
        report.is_unloadable |=
            file.status == "failed" && file.assertion_results.iter().all(|it| it.status != "failed");
        for case in file.assertion_results {
            let outcome = match case.status.as_str() {
                "passed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            report.tests.push((titled(ask, &file.name, case.ancestor_titles, case.title, separator), outcome));
        }
    }
    report
}

/// The test called `name`, inside the groups `outer`, in the file at the absolute path `file`.
pub fn titled(ask: &Ask, file: &str, outer: Vec<String>, name: String, separator: &str) -> Test {
    let shown = Path::new(file).strip_prefix(ask.root.join(ask.folder)).map_or(file.into(), Path::to_string_lossy);
    let mut parts = [vec![shown.replace('\\', "/")], outer, vec![name.clone()]].concat();
    parts.retain(|part| !part.is_empty());
    Test { id: parts.join(separator), parts, name, file: file.to_owned(), ..Test::default() }
}
