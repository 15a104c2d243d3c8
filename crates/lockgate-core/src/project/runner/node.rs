//! `node --test`. The proof brings a reporter of its own, since none of Node's says which file a test is in.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use serde::Deserialize;

use super::Runner;
use super::driver::{Ask, Call, Driver, Outcome, Report};
use super::javascript::{GREP, SCRIPTS, by_package, choose_by_title, titled};
use crate::glob;
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, after, indent, past_number, tokens};
use crate::project::path;
use crate::project::shell::unquoted;

pub const RUNNER: Runner =
    Runner { commands: &["node --test", "tsx --test"], narrowing: GREP, tally, driver: Some(&Node), ..Runner::PLAIN };

/// Suites that are nested deeper than this are left out of a test's place.
const DEPTH: usize = 16;

fn tally(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for total in lines.iter().filter_map(|line| line.strip_prefix("# ").or(line.strip_prefix("ℹ "))) {
        if let ["tests" | "fail" | "cancelled" | "skipped" | "todo", count] = tokens(total)[..]
            && past_number(count).is_some()
        {
            let (failures, skipped) = (after(total, &["fail", "cancelled"]), after(total, &["skipped", "todo"]));
            tally.summary(after(total, &["tests"]), failures, skipped);
        }
    }
    tap(lines, &mut tally);
    if lines.iter().any(|line| line.starts_with("ℹ tests ")) {
        spec(lines, &mut tally);
    }
    // A file that does not load is reported as one failing test, named by its path.
    let is_file = |name: &str| [".js", ".mjs", ".cjs", ".ts", ".mts"].iter().any(|end| name.ends_with(end));
    if tally.failed.extract_if(.., |failure| is_file(&failure.name)).count() > 0 {
        tally.gap = Some(Gap::Broken);
    }
    tally
}

/// The suites that are open, each with its indentation.
#[derive(Default)]
struct Suites<'a>(Vec<(usize, &'a str)>);

impl<'a> Suites<'a> {
    /// Closes those that `line` is not inside, and gives the last one closed.
    fn close(&mut self, line: &str) -> Option<(usize, &'a str)> {
        let inside = self.0.partition_point(|(depth, _)| *depth < indent(line));
        self.0.drain(inside..).next()
    }

    fn open(&mut self, line: &str, name: &'a str) {
        self.close(line);
        self.0.extend((self.0.len() < DEPTH).then_some((indent(line), name)));
    }

    fn path(&self) -> String {
        self.0.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(" › ")
    }
}

/// `location` is `file:line:column`.
fn place(package: &str, location: &str, suites: &str) -> String {
    let file = location.rsplitn(3, ':').last().unwrap_or_default();
    [package, file, suites].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" › ")
}

fn tap(lines: &[&str], tally: &mut Tally) {
    let mut suites = Suites::default();
    for (at, (line, package)) in by_package(lines).enumerate() {
        let text = line.trim_start();
        let name = |status| Some(past_number(text.strip_prefix(status)?)?.trim_start_matches([' ', '-']));
        if let Some(suite) = text.strip_prefix("# Subtest: ") {
            suites.open(line, suite);
        } else if let Some(name) = name("ok ") {
            tally.passed.push(name.to_owned());
        } else if let Some(name) = name("not ok ").filter(|name| !name.contains("# TODO")) {
            suites.close(line);
            let details = lines[at + 1..].iter().take(6).take_while(|next| indent(next) > indent(line));
            let detail = |key| details.clone().find_map(|it| Some(it.trim().strip_prefix(key)?.trim_matches('\'')));
            if detail("type: ") != Some("suite") {
                tally.fail(name, &place(package, detail("location: ").unwrap_or_default(), &suites.path()));
            } else if detail("failureType: ").is_some_and(|kind| kind != "subtestsFailed") {
                tally.gap = Some(Gap::Broken);
            }
        }
        tally.stopped_early_if(text.starts_with("Bail out!"));
    }
}

/// The tree at the top has each test's suites, and the list at the end has its file.
fn spec(lines: &[&str], tally: &mut Tally) {
    fn without_time(text: &str) -> &str {
        text.rsplit_once(" (").filter(|(_, time)| time.ends_with("ms)")).map_or(text, |(name, _)| name)
    }
    let (mut suites, mut suites_of) = (Suites::default(), HashMap::<&str, VecDeque<String>>::new());
    let (mut listing, mut location, mut parents, mut counted) = (false, "", Vec::new(), 0);
    for (line, package) in by_package(lines) {
        let text = line.trim_start();
        if line == "✖ failing tests:" {
            listing = true;
        } else if let Some(rest) = line.strip_prefix("test at ") {
            location = rest;
        } else if let Some(suite) = text.strip_prefix("▶ ") {
            suites.open(line, suite);
        } else if let Some(name) = text.strip_prefix("✔ ") {
            suites.close(line);
            tally.passed.push(without_time(name).to_owned());
        } else if let Some(name) = text.strip_prefix("✖ ").filter(|name| !name.contains("# TODO")).map(without_time) {
            if listing && !location.is_empty() {
                let suites = suites_of.get_mut(name).and_then(VecDeque::pop_front).unwrap_or_default();
                tally.fail(name, &place(package, std::mem::take(&mut location), &suites));
                counted += 1;
            } else if suites.close(line) == Some((indent(line), name)) {
                parents.push(name);
            } else {
                suites_of.entry(name).or_default().push_back(suites.path());
            }
        }
    }
    // A test that fails only because its subtest does is counted as a failure, and is not in the list.
    let unlisted = tally.failures.unwrap_or(0).saturating_sub(counted);
    if listing && unlisted <= parents.len() as u64 && suites_of.values().all(VecDeque::is_empty) {
        tally.failures = tally.failures.map(|failures| failures - unlisted);
    }
}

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
    "--test-reporter",
    "--test-reporter-destination",
    "--test-shard",
    "--test-skip-pattern",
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

struct Node;

impl Driver for Node {
    fn extensions(&self) -> &'static [&'static str] {
        SCRIPTS
    }

    fn can_stop(&self) -> bool {
        false
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let operands = call.operands(VALUED);
        let mut patterns: Vec<String> = operands.iter().map(|word| unquoted(word)).collect();
        if patterns.is_empty() {
            patterns.extend(DEFAULT_FILES.iter().map(|pattern| pattern.to_string()));
        }
        // To the shell and to Node, `*.test.js` is a file of this folder only.
        let is_run = |file: &String| patterns.iter().any(|pattern| glob::matches(&format!("./{pattern}"), file));
        if let Some(files) = ask.picked_files().filter(|files| files.iter().all(is_run)) {
            call.arguments.retain(|word| !operands.contains(word));
            call.add(files);
        }
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        let reporter = ask.report("reporter.mjs");
        call.files.push((reporter.clone(), include_str!("node-reporter.mjs").into()));
        call.remove(&["--experimental-test-coverage", "--watch"], REPORTER_OPTIONS);
        self.narrow(call, ask);
        // Node reads no option after the first file.
        let operands = call.operands(VALUED);
        call.arguments.retain(|word| !operands.contains(word));
        let url = format!("file:///{}", reporter.trim_start_matches('/').replace('%', "%25").replace('#', "%23"));
        call.add([format!("--test-reporter={url}"), format!("--test-reporter-destination={}", ask.report(REPORT))]);
        choose_by_title(call, ask, "--test-name-pattern");
        call.arguments.extend(operands);
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        let mut report = Report::default();
        let lines = ask.written(REPORT);
        for line in lines.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok()) {
            // A file that does not load, or has no test, is reported as one test that is named by its path.
            if SCRIPTS.contains(&path::extension(&line.name)) && Path::new(&line.file).ends_with(&line.name) {
                report.is_unloadable |= line.failed;
                continue;
            }
            let outcome = match (line.skipped, line.failed) {
                (true, _) => Outcome::Skipped,
                (false, true) => Outcome::Failed,
                (false, false) => Outcome::Passed,
            };
            report.tests.push((titled(ask, &line.file, line.outer, line.name, " > "), outcome));
        }
        report
    }
}
