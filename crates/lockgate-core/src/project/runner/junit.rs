//! The tests in a run's JUnit reports.

use super::driver::{Ask, Outcome, Report, Test, owned};
use crate::parse::junit::{self, Case};
use crate::project::path;
use crate::text;

const SUITES: &[&str] = &["@Suite", "Suite.class", "Suite::class", "TestSuite", "Categories.class"];

/// The cases in a report. One that is malformed has none.
pub fn cases(xml: &str) -> Vec<(Case, Outcome)> {
    let outcome = |case: &Case| match case.outcome {
        junit::Outcome::Passed => Outcome::Passed,
        junit::Outcome::Failed => Outcome::Failed,
        // A test that passed only when it was tried again proves nothing.
        junit::Outcome::Flaky | junit::Outcome::Skipped | junit::Outcome::ToDo => Outcome::Skipped,
    };
    let (cases, _) = junit::cases(xml).unwrap_or_default();
    let outcomes: Vec<Outcome> = cases.iter().map(outcome).collect();
    cases.into_iter().zip(outcomes).collect()
}

/// All the cases in the reports that match `pattern`.
pub fn read(ask: &Ask, pattern: &str) -> Report {
    let test = |(case, outcome): (Case, Outcome)| {
        let (name, variant) =
            case.name.split_at(case.name.find(['(', '[']).filter(|at| *at > 0).unwrap_or(case.name.len()));
        let class = if case.class == case.name { "" } else { &case.class };
        let test = Test {
            id: owned([class, &case.name]).join("::"),
            parts: owned([class, name, variant]),
            name: name.trim().to_owned(),
            unit: class.to_owned(),
            file: case.file,
            suite: 0,
        };
        (test, outcome)
    };
    Report {
        tests: ask.machine.read_matching(pattern).iter().flat_map(|xml| cases(xml)).map(test).collect(),
        ..Report::default()
    }
}

/// The same for Maven and Gradle, whose reports name a class and no file.
pub fn of_java(ask: &Ask, pattern: &str, is_unloadable: bool, is_cut_short: bool) -> Report {
    let mut report = Report { is_unloadable, is_cut_short, ..read(ask, pattern) };
    for (test, _) in &mut report.tests {
        let class = test.unit.split('$').next().unwrap_or_default();
        test.file = class.replace('.', "/") + ".java";
    }
    report
}

/// A regular expression of Java for the compiled classes that have none of the picks, such as `shop/YearTest.class`.
pub fn other_classes(ask: &Ask) -> Option<String> {
    let is_plain = |name: &&str| name.chars().all(text::is_of_a_word);
    let mut classes = ask.each(|pick| {
        let reported = pick.unit.split('$').next().and_then(|class| class.rsplit('.').next());
        // A file of Kotlin may have classes of other names.
        let written = || Some(path::stem(&pick.file)).filter(|_| pick.name.is_empty() || pick.file.ends_with(".java"));
        reported.filter(|class| !class.is_empty()).or_else(written).filter(is_plain).map(str::to_owned)
    })?;
    // A build may run its tests only through a suite, whose members it reports by their own names.
    let is_a_suite = |file: &&String| {
        let is_a_test = ["java", "kt"].contains(&path::extension(file)) && path::is_test(file);
        let has_a_sign = |text: String| SUITES.iter().any(|sign| text.contains(sign));
        is_a_test && ask.machine.read(&ask.root.join(file)).is_some_and(has_a_sign)
    };
    classes.extend(ask.files.iter().filter(is_a_suite).map(|it| path::stem(it)).filter(is_plain).map(str::to_owned));
    // Surefire refuses the `!` of a look-ahead. So the first group takes the whole of a picked path, and gives nothing back.
    Some(format!(r"(?>(.*\W)?({})[$.].*|).+", classes.join("|")))
}

/// Whether Maven's or Gradle's `arguments` have one of `goals`, of any module.
pub fn has_a_goal(arguments: &[String], goals: &[&str]) -> bool {
    arguments.iter().any(|word| goals.contains(&word.rsplit(':').next().unwrap_or(word)))
}
