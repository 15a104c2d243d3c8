//! pytest, through its JUnit report.

use std::io;
use std::path::Path;

use lockgate_syntax::Language;

use super::{Ask, Call, Outcome, Report, Runner, Test, after, junit, owned};
use crate::paths;

pub struct Pytest;

const REPORT: &str = "pytest.xml";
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
        call.add(options(ask, !call.has(&["-k"])));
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

pub fn options(ask: &Ask, may_filter: bool) -> Vec<String> {
    let mut options = vec![
        format!("--junitxml={}", ask.report(REPORT)),
        // This family has each test's file.
        "--override-ini=junit_family=xunit1".into(),
        "--continue-on-collection-errors".into(),
        "--tb=line".into(),
        format!("--maxfail={}", u8::from(ask.stop_at_first)),
    ];
    let is_word = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    if let Some(names) = ask.each(|pick| is_word(&pick.name).then(|| pick.name.clone())).filter(|_| may_filter) {
        options.extend(["-k".into(), names.join(" or ")]);
    }
    if let Some(picked) = ask.each(|pick| Some(pick.file.clone())) {
        let is_other =
            |file: &&String| file.ends_with(".py") && paths::name(file).starts_with("test_") && !picked.contains(file);
        let others = ask.files.iter().filter(is_other).take(IGNORED_FILES);
        options.extend(others.map(|file| format!("--ignore={}", ask.root.join(file).display())));
    }
    options
}
