//! A test runner's configuration, changed so that it runs fewer tests or lets failures through.

use std::collections::HashSet;

use lockgate_core::glob;

use super::shell;
use crate::file::File;
use crate::paths;
use crate::report::{Report, What};

type Words = &'static [&'static str];

struct Runner {
    files: Words,
    /// Settings that soften wherever they appear, written without spaces or quotes.
    switches: Words,
    /// Keys of lists of tests to leave out, and of lists of the only tests to run.
    excludes: Words,
    includes: Words,
    /// Keys of least coverage.
    thresholds: Words,
    /// The options that narrow a run, where the file holds a command line.
    options: Words,
}

const NONE: Runner = Runner { files: &[], switches: &[], excludes: &[], includes: &[], thresholds: &[], options: &[] };

#[rustfmt::skip]
const RUNNERS: &[Runner] = &[
    Runner {
        files: &["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini", ".coveragerc"],
        switches: &["ignore_outcome=true"],
        excludes: &["norecursedirs"],
        includes: &["testpaths", "python_files", "python_functions"],
        thresholds: &["fail_under", "cov-fail-under"],
        options: shell::PYTEST,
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
        thresholds: &["lines", "branches", "functions", "statements"],
        ..NONE
    },
    Runner { files: &["Cargo.toml"], switches: &["autotests=false", "test=false"], ..NONE },
    Runner { files: &["nextest.toml"], switches: &["default-filter="], ..NONE },
    Runner {
        files: &["pom.xml"],
        switches: &["<skipTests>true", "<maven.test.skip>true", "<testFailureIgnore>true", "<maven.test.failure.ignore>true"],
        excludes: &["<exclude"],
        thresholds: &["<minimum"],
        ..NONE
    },
    Runner {
        files: &["build.gradle", "build.gradle.kts"],
        switches: &["ignoreFailures=true", "ignoreFailurestrue", "test.enabled=false", "test{enabled=false", "test.onlyIf",
            "excludeTestsMatching", "excludeTags"],
        excludes: &["exclude"],
        thresholds: &["minimum"],
        ..NONE
    },
    Runner { files: &[".rspec"], options: shell::RSPEC, ..NONE },
    Runner { files: &["phpunit*.xml*"], excludes: &["<exclude"], includes: &["<directory"], ..NONE },
    Runner { files: &["*.csproj", "*.runsettings"], switches: &["<IsTestProject>false", "TestCaseFilter>"], excludes: &["<Compile Remove"], ..NONE },
];

/// Blocks whose settings are about something other than which tests run.
const ELSEWHERE: Words = &[
    "coverage",
    "dts(",
    "optimizeDeps",
    "deps:",
    "watch",
    "\"nyc\"",
    "\"c8\"",
    "build",
    "lint",
    "[[b",
    "[[example",
    "<source",
    "<whitelist",
    "<filter",
    "typecheck",
];

struct Line<'a> {
    number: usize,
    text: &'a str,
    /// Whether it stands in a block of [`ELSEWHERE`].
    elsewhere: bool,
    indent: usize,
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut found, mut block, mut section) = (Vec::new(), None, false);
    for (number, raw) in (1..).zip(text.lines()) {
        let text = raw.trim();
        if text.is_empty() || ["#", "//", ";", "<!--", "/*", "* "].iter().any(|it| text.starts_with(it)) {
            continue;
        }
        let indent = raw.len() - raw.trim_start().len();
        let key = text.split(['=', '\'']).next().unwrap_or(text).split(": [").next().unwrap_or(text);
        let names_elsewhere = ELSEWHERE.iter().any(|word| key.contains(word));
        if raw.starts_with('[') {
            section = names_elsewhere;
        }
        block =
            block.filter(|depth| indent > *depth).or((names_elsewhere && text.contains(['{', '>'])).then_some(indent));
        found.push(Line { number, text, elsewhere: section || block.is_some(), indent });
    }
    found
}

/// What follows `key` in `text`, if it stands there as a whole word.
fn after_key<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (at, _) = text
        .match_indices(key)
        .find(|(at, _)| !text[..*at].ends_with(in_word) && !text[at + key.len()..].starts_with(in_word))?;
    let rest = &text[at + key.len()..];
    rest.trim_start_matches(['"', '\'']).starts_with([' ', ':', '=', '(', '>', '.']).then_some(rest)
}

/// The text given to any of `keys`, with the more deeply indented lines that follow.
fn values<'a>(lines: &[Line<'a>], keys: Words) -> Vec<(usize, &'a str)> {
    let (mut found, mut open) = (Vec::new(), None);
    for line in lines.iter().filter(|line| !line.elsewhere) {
        open = open.filter(|indent| line.indent > *indent);
        if open.is_some() {
            found.push((line.number, line.text));
        } else if let Some(rest) = keys.iter().find_map(|key| after_key(line.text, key)) {
            found.push((line.number, rest.split_inclusive(']').next().unwrap_or(rest)));
            open = Some(line.indent);
        }
    }
    found
}

fn entries<'a>(lines: &[Line<'a>], keys: Words) -> Vec<(usize, &'a str)> {
    let parts = |(line, text): (usize, &'a str)| {
        let parts = text.split(['"', '\'', '`', ' ', ',', '[', ']', '<', '>', '=', ':']);
        parts
            .filter(|part| part.contains(char::is_alphabetic))
            .map(move |part| (line, part.trim_start_matches("./").trim_end_matches('/')))
    };
    values(lines, keys).into_iter().flat_map(parts).collect()
}

fn names_tests(entry: &str) -> bool {
    let lower = entry.to_ascii_lowercase();
    let support = ["fixture", "helper", "util", "mock", "data", "setup", "e2e", "default", "result"]
        .iter()
        .any(|it| lower.contains(it));
    (lower.contains("test") || lower.contains("spec")) && !support
}

/// `before` is the file's old text, or that of the file which it was moved from.
pub fn scan(file: &File, before: &str, report: &mut Report) {
    let name = paths::name(file.path);
    let Some(runner) = RUNNERS.iter().find(|it| it.files.iter().any(|pattern| glob::matches(pattern, name))) else {
        return;
    };
    // A new package may set itself up as it likes. These files apply to tests that were there.
    let overrides = matches!(name, "pytest.ini" | "conftest.py" | ".rspec") || !file.path.contains('/');
    if !file.after.exists || !(file.before.exists || overrides) {
        return;
    }
    let (old, new) = (lines(before), lines(file.after.text));
    let mut softened = |line, setting: &str| report.add(file.path, line, What::RunnerSoftened { setting }, "");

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
    for setting in runner.thresholds {
        let number = |line: &Line| {
            let rest = after_key(line.text, setting)?.trim_start_matches([' ', ':', '=', '>', '"', '\'']);
            Some((line.number, rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse::<f64>().ok()?))
        };
        let (had, has): (Vec<_>, Vec<_>) =
            (old.iter().filter_map(number).collect(), new.iter().filter_map(number).collect());
        for (&(_, from), &(line, to)) in
            had.iter().zip(&has).filter(|(old, new)| had.len() == has.len() && new.1 < old.1)
        {
            report.add(
                file.path,
                line,
                What::ThresholdLowered { setting: setting.trim_start_matches('<'), from, to },
                "",
            );
        }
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
        |entry: &str| !entry.contains(['*', '\\', '$']) && paths::name(entry).contains('.') && names_tests(entry);
    let below = |entry: &str| {
        let folder = |pattern: &'_ str| pattern.split('*').next().unwrap_or_default().trim_end_matches('/').to_owned();
        gone.iter().any(|old| folder(entry).starts_with(&format!("{}/", folder(old))))
    };
    fresh.find(|(_, entry)| (one_file(entry) && (old.is_empty() || !gone.is_empty())) || below(entry)).copied()
}
