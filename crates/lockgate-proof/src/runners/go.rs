//! `go test`, through its verbose output.

use std::io;

use lockgate_syntax::Language;

use super::{Ask, Call, Outcome, Report, Runner, Test, owned};
use crate::paths;
use crate::suite::line::quoted;

pub struct Go;

impl Runner for Go {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        words.windows(2).position(|pair| pair == ["go", "test"]).map(|at| at + 2)
    }

    fn runs(&self, language: Language) -> bool {
        language == Language::Go
    }

    fn builds(&self) -> bool {
        true
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.remove(&["-json", "-failfast", "-cover"], &["-count", "-coverprofile", "-covermode", "-coverpkg"]);
        let packages = ask.each(|pick| match pick.unit.as_str() {
            "" => paths::within(ask.folder, &pick.file).map(|file| format!("./{}", paths::folder(file))),
            package => Some(package.to_owned()),
        });
        if let Some((at, packages)) = call.arguments.iter().position(|word| word == "./...").zip(packages) {
            call.arguments.splice(at..=at, packages.iter().map(|package| quoted(package)));
        }
        let names = ask.each(|pick| Some(pick.name.clone())).filter(|_| !call.has(&["-run"]));
        let own = std::mem::take(&mut call.arguments);
        call.add(["-v", "-vet=off", "-count=1"].into_iter().chain(ask.stop_at_first.then_some("-failfast")));
        call.add(names.map(|names| format!("-run=^({})$", names.join("|"))));
        call.arguments.extend(own);
        Ok(())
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

fn test(package: &str, path: &str) -> Test {
    let parts = owned([package].into_iter().chain(path.split('/')));
    let name = path.split('/').next().unwrap_or(path).to_owned();
    Test { id: format!("{package}.{path}"), parts, name, unit: package.to_owned(), ..Test::default() }
}
