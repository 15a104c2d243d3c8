//! pytest, through its JUnit report.

use std::io;
use std::path::Path;

use lockgate_syntax::Language;

use super::{Ask, Call, Outcome, Report, Runner, Test, after, junit, owned};
use crate::paths;

pub struct Pytest;

const REPORT: &str = "pytest.xml";
/// Where pytest reads `addopts`.
const SETTINGS: &[&str] =
    &["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
/// More files than this are collected and then deselected, since they would not fit on a command line.
const IGNORED_FILES: usize = 300;

impl Runner for Pytest {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        after(words, &["pytest", "py.test"])
    }

    fn runs(&self, language: Language) -> bool {
        language == Language::Python
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.add(options(ask));
        if !call.program.iter().chain(&call.arguments).any(|word| has_a_filter(word)) {
            call.add(filter(ask));
        }
        Ok(())
    }

    fn read(&self, _: &str, ask: &Ask) -> Report {
        let mut report = Report::default();
        for (case, outcome) in junit::cases(Path::new(&ask.report(REPORT))) {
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
            let (name, variant) = case.name.split_at(case.name.find('[').unwrap_or(case.name.len()));
            let outer = [vec![file.clone()], classes].concat();
            let id = format!("{}::{}", outer.join("::"), case.name);
            let parts = [outer, owned([name, variant])].concat();
            report.tests.push((Test { id, parts, name: name.to_owned(), file, ..Test::default() }, outcome));
        }
        report
    }
}

/// The `-k` that chooses the picks. pytest's last `-k` wins, so there is none where the project may have its own.
pub fn filter(ask: &Ask) -> Vec<String> {
    let is_settings = |file: &&String| SETTINGS.contains(&paths::name(file));
    let texts = ask.files.iter().filter(is_settings).flat_map(|file| std::fs::read_to_string(ask.root.join(file)));
    if texts.chain(std::env::var("PYTEST_ADDOPTS")).any(|text| has_a_filter(&text)) {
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
    let mut options = vec![
        format!("--junitxml={}", ask.report(REPORT)),
        // This family has each test's file.
        "--override-ini=junit_family=xunit1".into(),
        "--continue-on-collection-errors".into(),
        "--tb=line".into(),
        format!("--maxfail={}", u8::from(ask.stop_at_first)),
    ];
    if let Some(picked) = ask.each(|pick| Some(pick.file.clone())) {
        let is_other =
            |file: &&String| file.ends_with(".py") && paths::name(file).starts_with("test_") && !picked.contains(file);
        let others = ask.files.iter().filter(is_other).take(IGNORED_FILES);
        options.extend(others.map(|file| format!("--ignore={}", ask.root.join(file).display())));
    }
    options
}
