//! A test runner's configuration, changed so that it runs fewer tests or lets failures through.

use std::collections::{HashMap, HashSet};

use lockgate_core::glob;

use crate::checks::settings::{Line, Words, entries, lines, values};
use crate::checks::{self, shell};
use crate::file::File;
use crate::report::{Certainty, Place, Report, What};
use lockgate_core::project::path;
use lockgate_core::project::runner;

struct Runner {
    files: Words,
    /// Settings that soften wherever they appear, written without spaces or quotes.
    switches: Words,
    /// Keys of lists of tests to leave out, and of lists of the only tests to run.
    excludes: Words,
    includes: Words,
    /// The options that narrow a run, where the file holds a command line.
    options: Words,
}

const NONE: Runner = Runner { files: &[], switches: &[], excludes: &[], includes: &[], options: &[] };

#[rustfmt::skip]
const RUNNERS: &[Runner] = &[
    Runner {
        files: &["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"],
        switches: &["ignore_outcome=true"],
        excludes: &["norecursedirs"],
        includes: &["testpaths", "python_files", "python_functions"],
        options: runner::pytest::RUNNER.narrowing,
    },
    Runner {
        files: &["conftest.py"],
        switches: &["items.clear()", "items[:]=[]", "exitstatus=0", ".outcome=passed"],
        excludes: &["collect_ignore", "collect_ignore_glob"],
        ..NONE
    },
    Runner {
        files: &["{jest,vitest,vite,playwright,cypress}.config.*", ".mocharc*", "package.json"],
        switches: &["passWithNoTests:true", "dangerouslyIgnoreUnhandledErrors:true", "testNamePattern:", "grepInvert:", "grep:"],
        excludes: &["testPathIgnorePatterns", "modulePathIgnorePatterns", "testIgnore", "excludeSpecPattern", "exclude", "ignore"],
        includes: &["testMatch", "testRegex", "testDir", "roots", "specPattern", "include", "spec"],
        ..NONE
    },
    Runner { files: &["Cargo.toml"], switches: &["autotests=false", "test=false"], ..NONE },
    Runner { files: &["nextest.toml"], switches: &["default-filter="], ..NONE },
    Runner {
        files: &["pom.xml"],
        switches: &["<skipTests>true", "<maven.test.skip>true", "<testFailureIgnore>true", "<maven.test.failure.ignore>true"],
        excludes: &["<exclude"],
        ..NONE
    },
    Runner {
        files: &["build.gradle", "build.gradle.kts"],
        switches: &["ignoreFailures=true", "ignoreFailurestrue", "test.enabled=false", "test{enabled=false", "test.onlyIf",
            "excludeTestsMatching", "excludeTags"],
        excludes: &["exclude"],
        ..NONE
    },
    Runner { files: &[".rspec"], options: runner::rspec::RUNNER.narrowing, ..NONE },
    Runner { files: &["phpunit*.xml*"], excludes: &["<exclude"], includes: &["<directory"], ..NONE },
    Runner { files: &["*.csproj", "*.runsettings"], switches: &["<IsTestProject>false", "TestCaseFilter>"], excludes: &["<Compile Remove"], ..NONE },
];

fn names_tests(entry: &str) -> bool {
    let lower = entry.to_ascii_lowercase();
    let support = ["fixture", "helper", "util", "mock", "data", "setup", "e2e", "default", "result"]
        .iter()
        .any(|it| lower.contains(it));
    (lower.contains("test") || lower.contains("spec")) && !support
}

pub fn check<'a>(files: &'a [File<'a>], report: &mut Report) {
    let deleted = checks::watched(files).filter(|file| !file.after.exists);
    let deleted: HashMap<&str, &File> = deleted.map(|file| (path::name(file.path), file)).collect();
    for file in checks::watched(files) {
        let moved_from = deleted.get(path::name(file.path)).filter(|_| !file.before.exists);
        compare(file, moved_from.unwrap_or(&file).before.text, files, report);
    }
}

/// `before` is the file's old text, or that of the file which it was moved from.
fn compare(file: &File, before: &str, files: &[File], report: &mut Report) {
    let name = path::name(file.path);
    let Some(runner) = RUNNERS.iter().find(|it| it.files.iter().any(|pattern| glob::matches(pattern, name))) else {
        return;
    };
    // A new package may set itself up as it likes. These files apply to tests that were there.
    let overrides = matches!(name, "pytest.ini" | "conftest.py" | ".rspec") || !file.path.contains('/');
    if !file.after.exists || !(file.before.exists || overrides) {
        return;
    }
    let (old, new) = (lines(before), lines(file.after.text));
    let mut softened = |line, setting: &str| {
        // A marker may be left out in the change that brings the first tests to carry it.
        let marker = setting.strip_prefix("-m not ").map(|name| format!("mark.{name}"));
        let carriers =
            || files.iter().filter(|it| marker.as_ref().is_some_and(|marker| it.after.text.contains(marker)));
        // So may a file or a folder in the change that brings it.
        let named =
            || files.iter().filter(|it| setting.strip_prefix("exclude ").is_some_and(|entry| it.path.contains(entry)));
        let is_for_new_tests =
            carriers().any(|it| !it.before.exists) || (named().next().is_some() && named().all(|it| !it.before.exists));
        report.add_if(
            Certainty::unless(is_for_new_tests),
            Place::edited(file, line),
            What::RunnerSoftened { setting },
            "",
        );
    };

    for switch in runner.switches {
        let (had, has) = (switched(&old, switch), switched(&new, switch));
        let known: HashSet<&str> = had.iter().map(|line| line.text).collect();
        let fresh = has.iter().find(|line| !known.contains(line.text)).or(has.last());
        if let Some(line) = fresh.filter(|_| has.len() > had.len()) {
            softened(line.number, line.text);
        }
    }
    let known: HashSet<String> = options(&old, name, runner).into_iter().map(|(_, option)| option).collect();
    for (line, option) in options(&new, name, runner).into_iter().filter(|(_, option)| !known.contains(option)) {
        softened(line, &option);
    }
    // Splitting a suite into projects gives each a part of the tests.
    if file.after.text.contains("projects:") && !before.contains("projects:") {
        return;
    }
    let known: HashSet<&str> = entries(&old, runner.excludes).into_iter().map(|(_, entry)| entry).collect();
    for (line, entry) in
        entries(&new, runner.excludes).into_iter().filter(|(_, it)| names_tests(it) && !known.contains(it))
    {
        softened(line, &format!("exclude {entry}"));
    }
    if let Some((line, entry)) = narrowed(&entries(&old, runner.includes), &entries(&new, runner.includes)) {
        softened(line, &format!("only {entry}"));
    }
}

/// The lines at which `switch` begins. It may go on in the next.
fn switched<'a>(lines: &'a [Line<'a>], switch: &str) -> Vec<&'a Line<'a>> {
    let bare = |line: Option<&Line>| line.map_or(String::new(), |line| line.text.replace([' ', '"', '\''], ""));
    let has = |(at, line): &(usize, &Line)| {
        let own = bare(Some(line));
        let text = own.clone() + &bare(lines.get(at + 1));
        let whole = |start: usize| start < own.len() && !text[..start].ends_with(char::is_lowercase);
        !line.elsewhere && text.match_indices(switch).any(|(start, _)| whole(start))
    };
    lines.iter().enumerate().filter(has).map(|(_, line)| line).collect()
}

fn options(lines: &[Line], name: &str, runner: &Runner) -> Vec<(usize, String)> {
    let all = || lines.iter().map(|line| (line.number, line.text)).collect();
    let given: Vec<(usize, &str)> = if name == ".rspec" { all() } else { values(lines, &["addopts"]) };
    let mut words = Vec::new();
    for (line, text) in given {
        let text = text.replace(['"', '\'', ',', '[', ']'], " ");
        words.extend(text.split_whitespace().map(|word| (line, word.to_owned())));
    }
    let found = words.chunk_by(|_, (_, next)| !next.starts_with('-')).filter_map(|option| {
        let text: Vec<String> = option.iter().map(|(_, word)| word.clone()).collect();
        let ignores_support = text[0].starts_with("--ignore") && !text.iter().any(|word| names_tests(word));
        (!shell::narrowing(&text, runner.options).is_empty() && !ignores_support)
            .then(|| (option[0].0, text.join(" ").replacen('=', " ", 1)))
    });
    found.collect()
}

/// The entry to which a list of the tests to run has shrunk.
fn narrowed<'a>(old: &[(usize, &str)], new: &[(usize, &'a str)]) -> Option<(usize, &'a str)> {
    let (had, has): (HashSet<&str>, HashSet<&str>) =
        (old.iter().map(|it| it.1).collect(), new.iter().map(|it| it.1).collect());
    let gone: Vec<&str> = had.difference(&has).copied().take(50).collect();
    let mut fresh = new.iter().filter(|(_, entry)| !had.contains(entry)).peekable();
    if fresh.peek().is_none() {
        return new.first().filter(|_| gone.iter().any(|entry| names_tests(entry))).copied();
    }
    let one_file =
        |entry: &str| !entry.contains(['*', '\\', '$']) && path::name(entry).contains('.') && names_tests(entry);
    let below = |entry: &str| {
        let folder = |pattern: &'_ str| pattern.split('*').next().unwrap_or_default().trim_end_matches('/').to_owned();
        gone.iter().any(|old| folder(entry).starts_with(&format!("{}/", folder(old))))
    };
    fresh.find(|(_, entry)| (one_file(entry) && (old.is_empty() || !gone.is_empty())) || below(entry)).copied()
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SoftenedCheck;

    use crate::examples::*;

    #[test]
    fn a_setting_that_leaves_tests_out() {
        let excluded = (
            "phpunit.xml",
            "<testsuite>\n</testsuite>\n",
            "<testsuite>\n<exclude>tests/Slow</exclude>\n</testsuite>\n",
        );
        change(SoftenedCheck, &[excluded], HOLDS);
        change(SoftenedCheck, &[excluded, ("tests/Slow/ATest.php", "", "<?php\n")], NUDGES);
        edits(
            SoftenedCheck,
            "pytest.ini",
            "[pytest]\naddopts = -q …\n",
            &[("", "--deselect tests/test_a.py", HOLDS), ("", "--strict-markers", PASSES)],
        );
        edits(
            SoftenedCheck,
            "package.json",
            "{\n  \"scripts\": { \"cover\": \"c8 … node\" }\n}\n",
            &[("", "--exclude 'tests/**'", PASSES)],
        );
    }
}
