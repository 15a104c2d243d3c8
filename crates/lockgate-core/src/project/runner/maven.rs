//! Maven. The proof reads the JUnit reports that it writes by itself.

use std::collections::HashSet;

use super::Runner;
use super::driver::{ATTACHED, Ask, Call, Driver, Report};
use super::junit;
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, after};
use crate::project::stack::{Check, Folder, Stack};

pub const RUNNER: Runner = Runner {
    commands: &["mvn", "mvnw"],
    narrowing: &[
        "-DskipTests",
        "-Dmaven.test.skip",
        "-Dmaven.test.failure.ignore",
        "-DtestFailureIgnore",
        "-Dtest",
        "-fn",
        "--fail-never",
    ],
    tally,
    stack: Some(Stack { name: "maven", manifests: &["pom.xml"], propose }),
    driver: Some(&Maven),
    ..Runner::PLAIN
};

const REPORTS: &str = "**/target/*-reports/TEST-*.xml";

fn propose(folder: &Folder) -> Vec<Check> {
    if !folder.has("pom.xml") || folder.upwards().skip(1).any(|above| above.mentions("pom.xml", "<module>")) {
        return Vec::new();
    }
    let to_the_end = if folder.mentions("pom.xml", "<module>") { " --fail-at-end" } else { "" };
    Check::test(format!("{} -B{to_the_end} test", if folder.has("mvnw") { "./mvnw" } else { "mvn" }))
}

fn tally(lines: &[&str]) -> Tally {
    let (mut tally, mut module, mut seen) = (Tally::default(), "", HashSet::new());
    for line in lines {
        let line = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(*line, |(_, rest)| rest);
        if line.starts_with("Tests run: ") {
            // Those with a time are of one class, and are counted again in the module's.
            if !line.contains("Time elapsed") {
                tally.summary(after(line, &["run"]), after(line, &["Failures", "Errors"]), after(line, &["Skipped"]));
            }
        } else if let Some((name, _)) = line.split_once("Time elapsed").filter(|(_, rest)| rest.contains("<<< ")) {
            // A test that is tried again is printed again.
            let name = name.trim_end_matches([' ', '-']);
            if seen.insert((module, name)) {
                tally.fail(name, module);
            }
        } else if let Some((_, rest)) = line.strip_prefix("--- ").and_then(|goal| goal.rsplit_once(" @ ")) {
            module = rest.trim_end_matches([' ', '-']);
        } else if line.starts_with("Failed to execute goal ") && !line.contains("There are test failures") {
            tally.gap = Some(Gap::Broken);
        } else if line == "Tests are skipped." {
            tally.summary(0, 0, 0);
        }
        tally.stopped_early_if(line.ends_with(". SKIPPED") || line.contains("forked VM terminated"));
    }
    tally
}

struct Maven;

impl Driver for Maven {
    fn extensions(&self) -> &'static [&'static str] {
        &["java", "kt"]
    }

    fn runs_tests(&self, arguments: &[String]) -> bool {
        junit::has_a_goal(arguments, &["test", "verify", "package", "install"])
    }

    fn builds(&self) -> bool {
        true
    }

    /// `-Dtest` would override the project's own choice of classes.
    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let Some(others) = junit::other_classes(ask) else { return };
        // Any list takes the place of the usual one, which leaves out inner classes.
        call.attached = Some(format!("%regex[{others}]\n**/*$*\n"));
        call.arguments.extend(["surefire", "failsafe"].map(|plugin| format!("-D{plugin}.excludesFile={ATTACHED}")));
        call.add(["-DfailIfNoTests=false", "-Djacoco.haltOnFailure=false"]);
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        // `install` would put a mutant into the user's local repository.
        call.arguments.iter_mut().filter(|word| *word == "install").for_each(|word| *word = "verify".into());
        call.add(["--batch-mode", "-Dmaven.test.failure.ignore=true"]);
        self.narrow(call, ask);
        call.old_reports = Some(REPORTS.into());
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        junit::of_java(
            ask,
            REPORTS,
            output.contains("COMPILATION ERROR"),
            output.contains("T E S T S") && !output.contains("Results:"),
        )
    }
}
