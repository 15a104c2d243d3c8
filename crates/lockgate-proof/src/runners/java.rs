//! Maven and Gradle, through the JUnit reports that they write by themselves.

use std::io;

use lockgate_syntax::Language;

use super::{Ask, Call, Report, Runner, junit};
use crate::paths;

pub struct Maven;
pub struct Gradle;

const MAVEN_REPORTS: &str = "**/target/*-reports/TEST-*.xml";
const GRADLE_REPORTS: &str = "**/build/test-results/**/TEST-*.xml";

impl Runner for Maven {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        started_by(words, &["mvn", "mvnw"], &["test", "verify", "package", "install"])
    }

    fn runs(&self, language: Language) -> bool {
        matches!(language, Language::Java | Language::Kotlin)
    }

    fn builds(&self) -> bool {
        true
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        // `install` would put a mutant into the user's local repository.
        call.arguments.iter_mut().filter(|word| *word == "install").for_each(|word| *word = "verify".into());
        call.add(["--batch-mode", "-Dmaven.test.failure.ignore=true"]);
        // `-Dtest` overrides the project's own choice of classes, so it is given only those that have been seen to run.
        let classes = ask.each(|pick| pick.unit.split('$').next().map(str::to_owned));
        if let Some(classes) = classes.filter(|_| !call.has(&["-Dtest"])) {
            call.add([format!("-Dtest={}", classes.join(",")), "-Dsurefire.failIfNoSpecifiedTests=false".into()]);
        }
        junit::clear(ask.root, MAVEN_REPORTS)
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        read(
            ask,
            MAVEN_REPORTS,
            output.contains("COMPILATION ERROR"),
            output.contains("T E S T S") && !output.contains("Results:"),
        )
    }
}

impl Runner for Gradle {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        started_by(words, &["gradle", "gradlew"], &["test", "check", "build"])
    }

    fn runs(&self, language: Language) -> bool {
        Maven.runs(language)
    }

    fn builds(&self) -> bool {
        true
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        call.add(["--continue", "--no-build-cache", "--console=plain"]);
        junit::clear(ask.root, GRADLE_REPORTS)
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        read(ask, GRADLE_REPORTS, output.contains("Compilation failed"), false)
    }
}

fn started_by(words: &[&str], programs: &[&str], goals: &[&str]) -> Option<usize> {
    let at = words.iter().position(|word| programs.contains(word))? + 1;
    words[at..].iter().any(|word| goals.contains(&word.rsplit(':').next().unwrap_or(word))).then_some(at)
}

fn read(ask: &Ask, pattern: &str, is_unloadable: bool, is_cut_short: bool) -> Report {
    let mut report = Report { is_unloadable, is_cut_short, ..junit::read(ask.root, pattern) };
    for (test, _) in &mut report.tests {
        let class = test.unit.split('$').next().unwrap_or_default();
        test.file = paths::join("", &class.replace('.', "/")) + ".java";
    }
    report
}
