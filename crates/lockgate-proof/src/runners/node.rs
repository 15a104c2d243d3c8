//! `node --test`, through a reporter of lockgate's own, since none of Node's says which file a test is in.

use std::io;
use std::path::Path;

use lockgate_core::glob;
use lockgate_syntax::Language;
use serde::Deserialize;

use super::{Ask, Call, Outcome, Report, Runner, after, jest};
use crate::paths;
use crate::suite::line::unquoted;

pub struct Node;

const REPORT: &str = "node.jsonl";
const REPORTER_OPTIONS: &[&str] = &["--test-reporter", "--test-reporter-destination"];
const VALUED: &[&str] = &[
    "--conditions",
    "--env-file",
    "--import",
    "--loader",
    "--require",
    "--test-concurrency",
    "--test-name-pattern",
    "--test-timeout",
    "-r",
];
/// What Node looks for when it is given no files.
const DEFAULT_FILES: &[&str] = &["**/*[._-]test.*", "**/test-*", "**/test.*", "**/test/**"];

#[derive(Deserialize)]
struct Line {
    file: String,
    outer: Vec<String>,
    name: String,
    failed: bool,
    skipped: bool,
}

impl Runner for Node {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        after(words, &["node", "tsx"]).filter(|at| words[*at..].contains(&"--test"))
    }

    fn runs(&self, language: Language) -> bool {
        jest::is_script(language)
    }

    fn can_stop(&self) -> bool {
        false
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        let reporter = ask.report("reporter.mjs");
        std::fs::write(&reporter, include_str!("node-reporter.mjs"))?;
        call.remove(&["--experimental-test-coverage", "--watch"], REPORTER_OPTIONS);
        // Node reads no option after the first file.
        let operands = call.operands(VALUED);
        call.arguments.retain(|word| !operands.contains(word));
        let url = format!("file:///{}", reporter.trim_start_matches('/').replace('%', "%25").replace('#', "%23"));
        call.add([format!("--test-reporter={url}"), format!("--test-reporter-destination={}", ask.report(REPORT))]);
        if !call.has(&["--test-name-pattern"]) {
            call.add(ask.titles().map(|titles| format!("--test-name-pattern={titles}")));
        }
        let mut patterns: Vec<String> = operands.iter().map(|word| unquoted(word)).collect();
        if patterns.is_empty() {
            patterns.extend(DEFAULT_FILES.iter().map(|pattern| pattern.to_string()));
        }
        // To the shell and to Node, `*.test.js` is a file of this folder only.
        let is_run = |file: &String| patterns.iter().any(|pattern| glob::matches(&format!("./{pattern}"), file));
        match ask.picked_files().filter(|files| files.iter().all(is_run)) {
            Some(files) => call.add(files),
            None => call.arguments.extend(operands),
        }
        Ok(())
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        let mut report = Report::default();
        let lines = std::fs::read_to_string(ask.report(REPORT)).unwrap_or_default();
        for line in lines.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok()) {
            // A file that does not load, or has no test, is reported as one test that is named by its path.
            if Language::of(paths::name(&line.name)).is_some() && Path::new(&line.file).ends_with(&line.name) {
                report.is_unloadable |= line.failed;
                continue;
            }
            let outcome = match (line.skipped, line.failed) {
                (true, _) => Outcome::Skipped,
                (false, true) => Outcome::Failed,
                (false, false) => Outcome::Passed,
            };
            report.tests.push((jest::titled(ask, &line.file, line.outer, line.name, " > "), outcome));
        }
        report
    }
}
