//! `cargo test`.

use super::Runner;
use super::driver::{Ask, Call, Driver, Outcome, Pick, Report, Test, owned};
use super::nextest::nextest_failure;
use crate::project::output::tally::{Tally, before, up_to};
use crate::project::path;
use crate::project::stack::{Check, Folder, Kind, Stack};

pub const RUNNER: Runner = Runner {
    commands: &["cargo test"],
    narrowing: &[
        "--skip",
        "--exclude",
        "--no-run",
        "--lib",
        "--doc",
        "--test",
        "-p",
        "--package",
        "-E",
        "--list",
        "--ignored",
    ],
    tally,
    stack: Some(Stack { name: "rust", manifests: &["Cargo.toml"], propose }),
    driver: Some(&Cargo),
    ..Runner::PLAIN
};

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
pub const LIBRARY: &str = "--lib";
const DOCS: &str = "--doc";

fn propose(folder: &Folder) -> Vec<Check> {
    let is_workspace = |folder: &Folder| folder.mentions("Cargo.toml", "[workspace");
    if !folder.has("Cargo.toml")
        || (!is_workspace(folder) && folder.upwards().skip(1).any(|above| is_workspace(&above)))
    {
        return Vec::new();
    }
    let all = if is_workspace(folder) { " --workspace" } else { "" };
    let uses_clippy = folder.has_any(&["clippy.toml", ".clippy.toml"])
        || folder.mentions("Cargo.toml", "lints.clippy")
        || folder.repository.automation_mentions("clippy");
    let lint = Check::new(Kind::Lint, format!("cargo clippy{all} --all-targets -- -D warnings"));
    // Without `--no-fail-fast`, a known failure in one target would hide every target after it.
    let test = Check::new(Kind::Test, format!("cargo test{all} --no-fail-fast"));
    [test].into_iter().chain(uses_clippy.then_some(lint)).collect()
}

fn tally(lines: &[&str]) -> Tally {
    let (mut tally, mut listing, mut placed, mut went_on) = (Tally::default(), false, 0, true);
    // nextest passes on the output of each failing test's own process.
    for line in lines.iter().take_while(|line| nextest_failure(line).is_none()) {
        if line.starts_with("test result: ") {
            let tests = before(line, &["passed", "failed", "ignored"]);
            tally.summary(tests, before(line, &["failed"]), before(line, &["ignored"]));
        } else if let Some(name) = line.strip_prefix("    ").filter(|_| listing) {
            tally.fail(up_to(name, " (line "), "");
            continue;
        } else if let Some(name) = line.strip_prefix("test ").and_then(|rest| rest.strip_suffix(" ... ok")) {
            tally.passed.push(up_to(up_to(name, " (line "), " - should panic").to_owned());
        } else if let Some((_, target)) = line.split_once(" failed, to rerun pass `") {
            tally.place_from(placed, target.trim_end_matches('`').trim_start_matches("-p "));
            (placed, went_on) = (tally.failed.len(), false);
        } else if line.starts_with("error: ")
            && (line.ends_with(" target failed:") || line.ends_with(" targets failed:"))
        {
            // cargo prints this list only with `--no-fail-fast`.
            went_on = true;
        }
        listing = *line == "failures:";
    }
    tally.stopped_early_if(!went_on);
    tally
}

struct Cargo;

impl Driver for Cargo {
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
        call.remove(&["-q", "--quiet", "--nocapture", "--no-capture"], &["--format"]);
        prepare(call, ask, (!ask.stop_at_first).then_some("--no-fail-fast").as_slice());
    }

    fn read(&self, output: &str, _: &Ask) -> Report {
        let (mut report, mut unit, mut target) = (Report::default(), String::new(), "");
        let mut is_running = false;
        for line in output.lines() {
            if let Some(rest) = line.trim_start().strip_prefix("Running ") {
                // `unittests src/lib.rs (target/debug/deps/shop-1a2b)`, or `tests/pay.rs (…/pay-1a2b)`
                target = path::name(&rest[..rest.rfind('-').unwrap_or(rest.len())]);
                unit = match rest.strip_prefix("unittests ") {
                    Some(source) => if source.starts_with("src/lib.rs") { LIBRARY } else { "" }.to_owned(),
                    None => format!("--test={}", path::without_extension(rest.split(" (").next().unwrap_or(rest))),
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

/// As [`choose`], for a run in the copy.
pub fn prepare(call: &mut Call, ask: &Ask, options: &[&str]) {
    call.remove(&["--no-fail-fast"], &["--target-dir"]);
    call.program.retain(|word| !word.starts_with("CARGO_TARGET_DIR=") && word != "-q" && word != "--quiet");
    choose(call, ask, options);
}

/// Adds `options`, and builds and runs only what has the picks, unless the check itself chooses its tests.
pub fn choose(call: &mut Call, ask: &Ask, options: &[&str]) {
    let names = ask.names().filter(|_| call.operands(VALUED).is_empty() && !call.has(&["--exact"]));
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

pub fn test(target: &str, path: &str, unit: &str) -> Test {
    let parts = owned([target].into_iter().chain(path.split("::")));
    let name = path.rsplit([':', ' ']).find(|word| !word.is_empty() && *word != "-").unwrap_or(path).to_owned();
    Test { id: path.to_owned(), parts, name, unit: unit.to_owned(), ..Test::default() }
}

pub fn is_build_error(line: &str) -> bool {
    line.starts_with("error: could not compile")
}
