//! `go test`. It prints no count, and only `-v` shows a skipped test.

use std::path::PathBuf;

use super::driver::{Ask, Call, Driver, Outcome, Report, Test, owned};
use super::{HadAny, Runner};
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, up_to};
use crate::project::shell::{quoted, unquoted};
use crate::project::stack::{Check, Folder, Kind, Stack};
use crate::project::{FileChange, path};
use crate::text;

pub const RUNNER: Runner = Runner {
    commands: &["go test"],
    narrowing: &["-run", "-skip", "-short", "-list", "-c"],
    may_choose_tests,
    tally,
    stack: Some(Stack { name: "go", manifests: &["go.mod"], propose }),
    driver: Some(&Go),
    ..Runner::PLAIN
};

fn propose(folder: &Folder) -> Vec<Check> {
    if !folder.has("go.mod") {
        return Vec::new();
    }
    let settings = [".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"];
    let lint = if folder.has_any(&settings) { "golangci-lint run --fix=false" } else { "go vet ./..." };
    vec![Check::new(Kind::Test, "go test ./..."), Check::new(Kind::Lint, lint)]
}

fn may_choose_tests(change: &FileChange, had_any: HadAny) -> Option<bool> {
    // `./...` leaves out a folder that has become a module.
    if path::name(&change.path) == "go.mod" {
        return Some(change.before.is_none() && had_any(&path::join(path::folder(&change.path), "**/*_test.go")));
    }
    let is_of_main = |line: &&str| line.contains("m.Run()") || line.contains("func TestMain(");
    change.path.ends_with("_test.go").then(|| change.changed_lines().iter().any(is_of_main))
}

fn tally(lines: &[&str]) -> Tally {
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    // Of the package whose closing line is still to come.
    let (mut passed, mut skipped, mut finished) = (false, 0, false);
    for line in lines {
        let text = line.trim_start();
        if let Some(name) = text.strip_prefix("--- FAIL: ") {
            failed.push(up_to(name, " ("));
        } else if let Some((status @ ("ok  " | "FAIL" | "?   "), rest)) = line.split_once('\t') {
            let is_empty = rest.ends_with("[no test files]") || rest.ends_with("[no tests to run]");
            let only_skipped = skipped > 0 && !passed && failed.is_empty();
            let skipped_tests = if only_skipped { skipped } else { 0 };
            tally.summary(skipped_tests, u64::from(status == "FAIL"), skipped_tests);
            tally.ran_more |= !is_empty && !only_skipped;
            if status == "FAIL" && failed.is_empty() {
                tally.gap = Some(Gap::Broken);
            }
            // A test program that runs to its end prints `FAIL` alone. After `log.Fatal` or `os.Exit` it does not.
            tally.stopped_early_if(status == "FAIL" && !finished);
            failed.drain(..).for_each(|name| tally.fail(&format!("{}.{name}", up_to(rest, "\t")), ""));
            (passed, skipped, finished) = (false, 0, false);
        }
        passed |= text.starts_with("--- PASS: ");
        skipped += u64::from(text.starts_with("--- SKIP: "));
        finished |= *line == "FAIL" && !failed.is_empty();
    }
    tally.stopped_early_if(!failed.is_empty());
    failed.into_iter().for_each(|name| tally.fail(name, ""));
    tally.tests = tally.tests.filter(|_| !tally.ran_more);
    tally
}

const VALUED: &[&str] = &["-C", "-p", "-parallel", "-run", "-skip", "-tags", "-timeout"];

struct Go;

impl Driver for Go {
    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn builds(&self) -> bool {
        true
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        if let Some((at, packages)) = narrowing(call, ask) {
            call.arguments.splice(at..=at, packages.iter().map(|package| quoted(package)));
        }
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(&["-json", "-failfast", "-cover"], &["-count", "-coverprofile", "-covermode", "-coverpkg"]);
        let program = kept_program(call, ask);
        self.narrow(call, ask);
        let names = ask.names().filter(|_| !call.has(&["-run"]));
        let own = call.arguments.split_off(own_folder(call));
        call.add(["-v", "-vet=off", "-count=1"].into_iter().chain(ask.stop_at_first.then_some("-failfast")));
        call.add(names.map(|names| format!("-run=^({})$", names.join("|"))));
        call.add(program.map(|program| format!("-o={}", program.display())));
        call.arguments.extend(own);
    }

    fn read(&self, output: &str, _: &Ask) -> Report {
        let (mut report, mut ended, mut has_begun) = (Report::default(), Vec::new(), false);
        for line in output.lines() {
            // A test's own output may have left its last line open.
            let result = line.split_once("--- ").and_then(|(_, rest)| rest.split_once(": "));
            if line.starts_with("=== RUN") {
                has_begun = true;
            } else if let Some((status @ ("PASS" | "FAIL" | "SKIP"), rest)) = result {
                let outcome = match status {
                    "PASS" => Outcome::Passed,
                    "FAIL" => Outcome::Failed,
                    _ => Outcome::Skipped,
                };
                ended.push((rest.split(' ').next().unwrap_or(rest), outcome));
            } else if let Some((status @ ("ok  " | "FAIL"), rest)) = line.split_once('\t') {
                if status == "FAIL" && ended.iter().all(|(_, outcome)| *outcome != Outcome::Failed) {
                    report.is_cut_short |= has_begun;
                    report.is_unloadable |= !has_begun;
                }
                let package = rest.split(['\t', ' ']).next().unwrap_or(rest);
                report.tests.extend(ended.drain(..).map(|(path, outcome)| (test(package, path), outcome)));
                has_begun = false;
            }
        }
        report.is_cut_short |= has_begun;
        report
    }
}

/// The place of `./...` among the arguments, and the packages of the picks, which can stand there.
fn narrowing(call: &Call, ask: &Ask) -> Option<(usize, Vec<String>)> {
    let folder = path::join(
        ask.folder,
        &unquoted(call.arguments[..own_folder(call)].concat().trim_start_matches("-C").trim_start_matches('=')),
    );
    let packages = ask.each(|pick| match pick.unit.as_str() {
        "" => path::within(&folder, &pick.file).map(|file| format!("./{}", path::folder(file))),
        package => Some(package.to_owned()),
    });
    call.arguments.iter().position(|word| word == "./...").zip(packages)
}

/// Go links a test program for each run, unless `-o` names one that is up to date. It takes `-o` for one package alone.
fn kept_program(call: &Call, ask: &Ask) -> Option<PathBuf> {
    let (_, packages) = narrowing(call, ask)?;
    let names_others = call.has(&["-o"]) || call.operands(VALUED).len() > 1;
    let [package] = &packages[..] else { return None };
    // A test may print its program's name, so that stays what Go would choose.
    let is_a_version = |part: &str| part.strip_prefix('v').is_some_and(|it| it.parse().is_ok_and(|it: u32| it > 1));
    let name = package.rsplit('/').find(|part| !is_a_version(part)).filter(|it| !matches!(*it, "" | "."))?;
    let ending = if cfg!(windows) { "test.exe" } else { "test" };
    let file = format!("go-tests/{}/{name}.{ending}", &text::digest(package)[..12]);
    (!names_others).then(|| ask.cache.join(file))
}

/// How many of the arguments are `-C FOLDER`, which must come first.
fn own_folder(call: &Call) -> usize {
    match &call.arguments[..] {
        [option, _, ..] if option == "-C" => 2,
        [option, ..] if option.starts_with("-C=") => 1,
        _ => 0,
    }
}

fn test(package: &str, path: &str) -> Test {
    let parts = owned([package].into_iter().chain(path.split('/')));
    let name = path.split('/').next().unwrap_or(path).to_owned();
    Test { id: format!("{package}.{path}"), parts, name, unit: package.to_owned(), ..Test::default() }
}
