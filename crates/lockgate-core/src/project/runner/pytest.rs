//! pytest. The proof reads its JUnit report.

use std::collections::BTreeSet;

use super::Runner;
use super::driver::{Ask, Call, Driver, Outcome, Report, Test, owned};
use super::junit;
use super::trials::Named;
use crate::project::output::tally::{Tally, before, past_number, up_to};
use crate::project::path;

pub const RUNNER: Runner = Runner {
    commands: &["pytest", "py.test"],
    narrowing: &[
        "-k",
        "-m",
        "--ignore*",
        "--deselect",
        "--co",
        "--collect-only",
        "--lf",
        "--last-failed",
        "--snapshot-update",
    ],
    tally,
    driver: Some(&Pytest),
    ..Runner::PLAIN
};

const OUTCOMES: &[&str] = &["passed", "failed", "skipped", "xfailed", "xpassed", "error", "errors"];

/// How far below its heading an account of a failure is searched for the test's file.
const ACCOUNT_LINES: usize = 500;

const REPORT: &str = "pytest.xml";

/// Where pytest reads `addopts`.
const SETTINGS: &[&str] =
    &["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

/// More files than this are collected and then deselected, since they would not fit on a command line.
const IGNORED_FILES: usize = 1000;

fn tally(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if is_summary(line) {
            let failures = before(line, &["failed", "error", "errors"]);
            tally.summary(before(line, OUTCOMES), failures, before(line, &["skipped"]));
        } else if let Some(name) = listed_failure(line) {
            tally.fail(&name, "");
        }
        // `!!! stopping after 1 failures !!!`, `!!! KeyboardInterrupt !!!`, `!!! _pytest.outcomes.Exit: … !!!`
        tally.stopped_early_if(line.starts_with("!!!") && line.ends_with("!!!") && line.contains(char::is_alphabetic));
    }
    // An option such as `-rsx` takes the failures out of the closing list.
    for other_source in [verbose_failures, failures_with_an_account] {
        if tally.failures.is_some_and(|failures| failures > tally.failed.len() as u64) {
            let names = other_source(lines);
            if names.len() > tally.failed.len() {
                tally.failed.clear();
                names.iter().for_each(|name| tally.fail(name, ""));
            }
        }
    }
    // A script of the project's own may print `FAILED name` and no count.
    if tally.failures.is_none() && !lines.iter().any(|line| line.contains("test session starts")) {
        tally.failures = Some(0);
    }
    tally
}

fn is_summary(line: &str) -> bool {
    let bare = line.trim_matches(['=', ' ']);
    let first = past_number(bare).map(|rest| rest.trim_start().split([' ', ',']).next().unwrap_or_default());
    let counts = first.is_some_and(|word| OUTCOMES.contains(&word) || word == "deselected" || word.starts_with("warn"));
    let timed = bare.rsplit_once(" in ").is_some_and(|(_, time)| past_number(time).is_some_and(|t| t.starts_with('.')));
    (counts || bare.starts_with("no tests ran")) && timed
}

/// The test on a line of the closing list.
fn listed_failure(line: &str) -> Option<String> {
    // `SUBFAILED[row] (n=2) test_a.py::test_rows - assert 2 == 1`
    if let Some(rest) = line.strip_prefix("SUBFAILED") {
        let (subtest, test) = rest.split_at(rest[..rest.find("::")?].rfind(' ')?);
        return Some(format!("{} {}", without_message(test.trim()), subtest.trim()));
    }
    let rest = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ").filter(|rest| rest.contains(".py::")))?;
    let name = without_message(rest);
    (!name.starts_with(['(', '[']) && (name.contains("::") || !name.contains(' '))).then(|| name.to_owned())
}

fn without_message(text: &str) -> &str {
    // A parameter in brackets may hold the sign that otherwise begins the message.
    let end = if up_to(text, " - ").contains('[') { text.find("] - ").map(|at| at + 1) } else { text.find(" - ") };
    &text[..end.unwrap_or(text.len())]
}

/// From the lines of `-v`: `test_a.py::test_old FAILED [ 33%]`.
fn verbose_failures(lines: &[&str]) -> Vec<String> {
    let name = |line: &&str| {
        let (name, rest) = line.split_once(" FAILED").or(line.split_once(" ERROR"))?;
        (up_to(name, " ").contains(".py::") && (rest.is_empty() || rest.ends_with(']'))).then(|| name.to_owned())
    };
    lines.iter().filter_map(name).collect()
}

/// From the headings of the accounts, `___ TestCart.test_total ___`, and the first file that each account names.
fn failures_with_an_account(lines: &[&str]) -> Vec<String> {
    fn title(line: &str) -> Option<&str> {
        let title = line.strip_prefix('_')?.trim_start_matches('_').strip_prefix(' ')?;
        let title = title.strip_suffix('_')?.trim_end_matches('_').strip_suffix(' ')?;
        Some(title).filter(|title| title.contains(char::is_alphanumeric))
    }
    let (mut names, mut in_accounts) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with("===") && line.contains(char::is_alphabetic) {
            in_accounts = matches!(line.trim_matches(['=', ' ']), "FAILURES" | "ERRORS");
        } else if let Some(heading) = title(line).filter(|it| in_accounts && !it.starts_with("ERROR collecting")) {
            let heading = heading.trim_start_matches("ERROR at setup of ").trim_start_matches("ERROR at teardown of ");
            let (test, parameters) = heading.split_at(heading.find(['[', ' ']).unwrap_or(heading.len()));
            let mut account = lines[at + 1..].iter().take(ACCOUNT_LINES).take_while(|line| title(line).is_none());
            let file = account.find_map(|line| {
                let (file, rest) = line.split_once(".py:")?;
                (past_number(rest)?.starts_with(':') && !file.starts_with([' ', '>']) && !file.starts_with("E "))
                    .then(|| format!("{file}.py::"))
            });
            names.push(format!("{}{}{parameters}", file.unwrap_or_default(), test.replace('.', "::")));
        }
    }
    names
}

struct Pytest;

impl Driver for Pytest {
    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        call.add(ignoring_the_others(ask));
    }

    fn repeats(&self) -> bool {
        true
    }

    fn examined(&self, Named(file, classes, name): Named, _: &Ask) -> Option<Test> {
        (!file.is_empty()).then(|| test(file, classes, &name))
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.add(options(ask));
        if !call.program.iter().chain(&call.arguments).any(|word| has_a_filter(word)) {
            call.add(filter(ask));
        }
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        let mut report = Report::default();
        for (case, outcome) in junit::cases(&ask.written(REPORT)) {
            // A file that could not be collected is reported as a case with no class.
            if case.class.is_empty() {
                report.is_unloadable |= outcome == Outcome::Failed;
                continue;
            }
            let dotted = case.file.trim_end_matches(".py").replace(['/', '\\'], ".");
            let is_module = |part: &&str| !part.starts_with(char::is_uppercase);
            let (file, classes) =
                match case.class.strip_prefix(&dotted).filter(|it| it.is_empty() || it.starts_with('.')) {
                    Some(classes) => (case.file.replace('\\', "/"), owned(classes.split('.'))),
                    // An inherited test is reported with the file of the class that it comes from.
                    None => (
                        owned(case.class.split('.').take_while(is_module)).join("/") + ".py",
                        owned(case.class.split('.').skip_while(is_module)),
                    ),
                };
            report.tests.push((test(file, classes, &case.name), outcome));
        }
        report
    }
}

/// `case` is its name, with any parameters.
fn test(file: String, classes: Vec<String>, case: &str) -> Test {
    let (name, variant) = case.split_at(case.find('[').unwrap_or(case.len()));
    let outer = [vec![file.clone()], classes].concat();
    let id = format!("{}::{case}", outer.join("::"));
    Test { id, parts: [outer, owned([name, variant])].concat(), name: name.to_owned(), file, ..Test::default() }
}

/// The `-k` that chooses the picks. pytest's last `-k` wins, so there is none where the project may have its own.
pub fn filter(ask: &Ask) -> Vec<String> {
    let is_settings = |file: &&String| SETTINGS.contains(&path::name(file));
    let texts = ask.files.iter().filter(is_settings).filter_map(|file| ask.machine.read(&ask.root.join(file)));
    if texts.chain(ask.machine.variable("PYTEST_ADDOPTS")).any(|text| has_a_filter(&text)) {
        return Vec::new();
    }
    let is_word = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let names = ask.each(|pick| is_word(&pick.name).then(|| pick.name.clone()));
    names.map_or(Vec::new(), |names| vec!["-k".into(), names.join(" or ")])
}

fn has_a_filter(text: &str) -> bool {
    text.split(|c: char| c.is_whitespace() || "\"'=[,".contains(c)).any(|word| word.starts_with("-k"))
}

pub fn options(ask: &Ask) -> Vec<String> {
    let options = [
        format!("--junitxml={}", ask.report(REPORT)),
        // This family has each test's file.
        "--override-ini=junit_family=xunit1".into(),
        "--continue-on-collection-errors".into(),
        "--tb=line".into(),
        format!("--maxfail={}", u8::from(ask.stop_at_first)),
    ];
    options.into_iter().chain(ignoring_the_others(ask)).collect()
}

/// A file on the command line would be run whatever the project's settings say, so the others are left out: each by the
/// largest folder that has no pick in it.
fn ignoring_the_others(ask: &Ask) -> Vec<String> {
    let Some(picked) = ask.each(|pick| Some(pick.file.clone())) else { return Vec::new() };
    let is_other = |file: &&String| file.ends_with(".py") && path::names_a_test(file) && !picked.contains(file);
    let has_no_pick = |folder: &&str| picked.iter().all(|file| path::within(folder, file).is_none());
    let others = ask.files.iter().filter(is_other).filter(|file| path::name(file) != "conftest.py");
    let largest = others.map(|file| path::upwards(path::folder(file)).take_while(has_no_pick).last().unwrap_or(file));
    let places: BTreeSet<&str> = largest.collect();
    places.iter().take(IGNORED_FILES).map(|place| format!("--ignore={}", ask.root.join(place).display())).collect()
}
