//! Jest, and Vitest, which writes the same JSON report.

use std::io;
use std::path::Path;

use lockgate_syntax::Language;
use serde::Deserialize;

use super::{Ask, Call, Outcome, Report, Runner, Test, after};

pub struct Jest;
pub struct Vitest;

const REPORT: &str = "jest.json";
const VALUED: &[&str] =
    &["-c", "--config", "--env", "--environment", "--maxWorkers", "--pool", "--project", "-t", "-w"];
const UNWANTED: &[&str] = &["--bail", "--coverage", "--json", "--run", "--watch", "--watchAll", "-u"];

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

impl Runner for Jest {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        after(words, &["jest", "jest.js"])
    }

    fn runs(&self, language: Language) -> bool {
        is_script(language)
    }

    fn can_stop(&self) -> bool {
        false
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.remove(UNWANTED, &["--outputFile"]);
        // A file is given as a pattern, so that Jest's own settings still decide what is a test.
        let as_pattern = |file: &String| file.replace(|c: char| !c.is_alphanumeric(), ".") + "$";
        let patterns = ask
            .picked_files()
            .filter(|_| call.operands(VALUED).is_empty() && !call.has(&["--testPathPattern", "--testPathPatterns"]));
        let own = std::mem::take(&mut call.arguments);
        call.add(patterns.iter().flatten().map(as_pattern));
        call.arguments.extend(own);
        choose_by_title(call, ask);
        if !call.has(&["--cacheDirectory"]) {
            call.add([format!("--cacheDirectory={}", ask.cache.join("jest").display())]);
        }
        call.add(["--json", "--ci", "--coverage=false", "--bail=0", &format!("--outputFile={}", ask.report(REPORT))]);
        Ok(())
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        read(ask, " › ")
    }
}

impl Runner for Vitest {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        let at = after(words, &["vitest", "vitest.mjs"])?;
        Some(at + usize::from(words.get(at).is_some_and(|word| ["run", "dev", "watch"].contains(word))))
    }

    fn runs(&self, language: Language) -> bool {
        is_script(language)
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.remove(UNWANTED, &["--outputFile", "--reporter"]);
        // Vitest would report a type error in an emptied function as a failed test.
        call.remove(&["--typecheck"], &[]);
        call.program.pop_if(|word| ["run", "dev", "watch"].contains(&word.as_str()));
        call.program.push("run".into());
        let files = ask.picked_files().filter(|_| call.operands(VALUED).is_empty());
        call.add(["--reporter=json", "--coverage.enabled=false", &format!("--outputFile={}", ask.report(REPORT))]);
        call.add([format!("--bail={}", u8::from(ask.stop_at_first))]);
        choose_by_title(call, ask);
        call.add(files.iter().flatten());
        Ok(())
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        read(ask, " > ")
    }
}

/// A pattern of the check's own stays as it is.
fn choose_by_title(call: &mut Call, ask: &Ask) {
    if !call.has(&["-t", "--testNamePattern"]) {
        call.add(ask.titles().map(|titles| format!("--testNamePattern={titles}")));
    }
}

pub fn is_script(language: Language) -> bool {
    matches!(language, Language::JavaScript | Language::TypeScript | Language::Tsx)
}

fn read(ask: &Ask, separator: &str) -> Report {
    let json = std::fs::read(ask.report(REPORT)).unwrap_or_default();
    let mut report = Report::default();
    for file in serde_json::from_slice::<Results>(&json).unwrap_or_default().test_results {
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
