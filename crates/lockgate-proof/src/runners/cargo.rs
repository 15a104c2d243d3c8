//! `cargo test` and `cargo nextest run`, through their output.

use std::io;

use lockgate_syntax::Language;

use super::{Ask, Call, Outcome, Pick, Report, Runner, Test, owned};
use crate::paths;

pub struct Cargo;
pub struct Nextest;

const VALUED: &[&str] = &[
    "--bin",
    "--exclude",
    "--features",
    "--jobs",
    "--manifest-path",
    "--package",
    "--profile",
    "--skip",
    "--target",
    "--test",
    "--test-threads",
    "-F",
    "-P",
    "-j",
    "-p",
];
const TARGETS: &[&str] = &["--all-targets", "--bin", "--bins", "--doc", "--examples", "--lib", "--test", "--tests"];
const LIBRARY: &str = "--lib";
const DOCS: &str = "--doc";

impl Runner for Cargo {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        subcommand(words, &["test"])
    }

    fn runs(&self, language: Language) -> bool {
        language == Language::Rust
    }

    fn builds(&self) -> bool {
        true
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.remove(&["-q", "--quiet", "--nocapture", "--no-capture"], &["--format"]);
        narrow(call, ask, (!ask.stop_at_first).then_some("--no-fail-fast").as_slice());
        Ok(())
    }

    fn read(&self, output: &str, _: &Ask) -> Report {
        let (mut report, mut unit, mut target) = (Report::default(), String::new(), "");
        let mut is_running = false;
        for line in output.lines() {
            if let Some(rest) = line.trim_start().strip_prefix("Running ") {
                // `unittests src/lib.rs (target/debug/deps/shop-1a2b)`, or `tests/pay.rs (…/pay-1a2b)`
                target = paths::name(&rest[..rest.rfind('-').unwrap_or(rest.len())]);
                unit = match rest.strip_prefix("unittests ") {
                    Some(source) => if source.starts_with("src/lib.rs") { LIBRARY } else { "" }.to_owned(),
                    None => format!("--test={}", paths::stem(rest.split(" (").next().unwrap_or(rest))),
                };
                // A binary's name has `_` for `-`, so only a target that is named like its file is known for sure.
                if unit.strip_prefix("--test=").is_some_and(|file| file.replace('-', "_") != target) {
                    unit.clear();
                }
            } else if let Some(name) = line.trim_start().strip_prefix("Doc-tests ") {
                (unit, target) = (DOCS.to_owned(), name);
            } else if line.starts_with("running ") || line.starts_with("test result: ") {
                report.is_cut_short |= is_running && line.starts_with("running ");
                is_running = line.starts_with("running ");
            } else if let Some((name, result)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
                let outcome = match result.split([' ', ',']).next() {
                    Some("ok") => Outcome::Passed,
                    Some("FAILED") => Outcome::Failed,
                    Some("ignored") => Outcome::Skipped,
                    _ => continue,
                };
                // A doc test's name has its line, which an edit above it moves.
                let name = name.split(" (line ").next().unwrap_or(name).trim_end_matches(" - should panic");
                report.tests.push((test(target, name, &unit), outcome));
            }
            report.is_unloadable |= is_build_error(line) || line.ends_with("Couldn't compile the test.");
        }
        report.is_cut_short |= is_running;
        report
    }
}

impl Runner for Nextest {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        subcommand(words, &["nextest", "run"])
    }

    fn runs(&self, language: Language) -> bool {
        language == Language::Rust
    }

    fn builds(&self) -> bool {
        true
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.remove(&["--fail-fast"], &["--status-level", "--final-status-level", "--retries", "--max-fail"]);
        let stop = if ask.stop_at_first { "--fail-fast" } else { "--no-fail-fast" };
        narrow(call, ask, &[stop, "--status-level=pass", "--final-status-level=none", "--retries=0"]);
        Ok(())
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

fn subcommand(words: &[&str], name: &[&str]) -> Option<usize> {
    let at = words.iter().position(|word| *word == "cargo")? + 1;
    let at = at + words[at..].iter().take_while(|word| word.starts_with(['+', '-'])).count();
    words[at..].starts_with(name).then_some(at + name.len())
}

/// Adds `options`, and builds and runs only what has the picks, unless the check itself chooses its tests.
fn narrow(call: &mut Call, ask: &Ask, options: &[&str]) {
    call.remove(&["--no-fail-fast"], &["--target-dir"]);
    call.program.retain(|word| !word.starts_with("CARGO_TARGET_DIR=") && word != "-q" && word != "--quiet");
    let names = ask.each(|pick| Some(pick.name.clone()));
    let names = names.filter(|_| call.operands(VALUED).is_empty() && !call.has(&["--exact"]));
    // Cargo does not take `--doc` together with another target.
    let units = ask.each(|pick| Some(pick.unit.clone())).filter(|all| all.len() == 1 || !all.contains(&DOCS.into()));
    // A test that is known only from its source is no doc test.
    let is_no_doc_test = |pick: &Pick| pick.suite.is_none() || ![DOCS, ""].contains(&pick.unit.as_str());
    let units = units.or_else(|| ask.each(|pick| is_no_doc_test(pick).then(|| "--tests".to_owned())));
    let units = units.filter(|_| !call.has(TARGETS));
    let own = std::mem::take(&mut call.arguments);
    call.add(options.iter().copied().chain(units.iter().flatten().map(String::as_str)));
    call.arguments.extend(own);
    if let Some(names) = names {
        call.add((!call.has(&["--"])).then_some("--"));
        call.add(names);
    }
}

fn test(target: &str, path: &str, unit: &str) -> Test {
    let parts = owned([target].into_iter().chain(path.split("::")));
    let name = path.rsplit([':', ' ']).find(|word| !word.is_empty() && *word != "-").unwrap_or(path).to_owned();
    Test { id: path.to_owned(), parts, name, unit: unit.to_owned(), ..Test::default() }
}

fn is_build_error(line: &str) -> bool {
    line.starts_with("error: could not compile")
}
