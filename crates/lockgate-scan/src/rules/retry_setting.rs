//! A runner, a script or CI is told to run failed tests again, or more often than before.

use lockgate_core::glob;

use crate::checks::scripts::Format;
use crate::checks::settings::{after_key, lines};
use crate::checks::shell;
use crate::file::File;
use crate::report::{Place, Report, What};
use lockgate_core::project::path;

/// The settings files of runners, and their keys that ask for retries.
const SETTINGS: &[(&str, &[&str])] = &[
    ("nextest.toml", &["retries"]),
    ("{vitest,vite,playwright,cypress,wdio}.config.*", &["retries", "retry", "runMode"]),
    (".mocharc*", &["retries"]),
    ("{pytest.ini,pyproject.toml,setup.cfg,tox.ini}", &["reruns"]),
    ("pom.xml", &["rerunFailingTestsCount"]),
    ("build.gradle*", &["maxRetries"]),
    ("{spec,rails}_helper.rb", &["default_retry_count"]),
];
/// Options and variables that only test runners have.
const OPTIONS: &[&str] =
    &["--reruns", "--rerun-fails", "--force-flaky", "--flake-attempts", "rerunFailingTestsCount", "NEXTEST_RETRIES"];
/// Options that `curl` and others have too.
const SHARED_OPTIONS: &[&str] = &["--retries", "--retry"];

pub fn check(file: &File, report: &mut Report) {
    let name = path::name(file.path);
    let settings = SETTINGS.iter().find(|(pattern, _)| glob::matches(pattern, name)).map(|(_, keys)| *keys);
    let is_script = Format::of(file.path, file.after.text).is_some();
    let is_test_code = file.language.is_some() && file.is_test_support();
    // A new project may begin with retries. Only nextest's file is usually added later.
    if !(file.before.exists || name == "nextest.toml") || !(settings.is_some() || is_script || is_test_code) {
        return;
    }
    let count = |line: &str| {
        let runs_tests = || shell::commands(&[(1, line)], false).iter().any(|it| it.check().is_some_and(|it| it.tests));
        let option = |options: &[&str]| options.iter().find_map(|option| line.split_once(option)).map(|(_, rest)| rest);
        let rest = match settings {
            // Inside a test, these are that test's own.
            None if is_test_code => line
                .strip_prefix("jest.retryTimes(")
                .or(line.strip_prefix("test.describe.configure(").and_then(|it| after_key(it, "retries"))),
            _ => settings
                .unwrap_or_default()
                .iter()
                .find_map(|key| after_key(line, key))
                .or(option(OPTIONS))
                .or(option(SHARED_OPTIONS).filter(|_| runs_tests())),
        }?;
        let rest = rest.split_once("count").map_or(rest, |(_, rest)| rest);
        Some(rest.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok()).unwrap_or(1))
    };
    if !file.difference().new.iter().any(|(_, line)| count(line).is_some()) {
        return;
    }
    let most = |text| {
        lines(text).into_iter().filter_map(|line| Some((count(line.text)?, line.number, line.text))).collect::<Vec<_>>()
    };
    let (had, has) = (most(file.before.text), most(file.after.text));
    let sum = |all: &[(u32, usize, &str)]| all.iter().map(|it| u64::from(it.0)).sum::<u64>();
    let new = has.iter().find(|(count, _, text)| *count > 0 && !had.iter().any(|old| old.2 == *text));
    if let Some((_, line, setting)) = new.filter(|_| sum(&has) > sum(&had)) {
        report.add(Place::edited(file, *line), What::RetriesSet { setting }, "");
    }
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::RetriedTest;

    use crate::examples::*;

    #[test]
    fn in_settings_and_commands() {
        edits(
            RetriedTest,
            ".config/nextest.toml",
            "[profile.default]\n…\n",
            &[
                ("", "retries = { backoff = \"fixed\", count = 2 }", HOLDS),
                ("retries = 1", "retries = 3", HOLDS),
                ("retries = 3", "retries = 1", PASSES),
                ("", "retries = 0", PASSES),
            ],
        );
        edits(RetriedTest, "pytest.ini", "[pytest]\naddopts = -q …\n", &[("", "--reruns 2", HOLDS)]);
        edits(
            RetriedTest,
            "tests/a.test.js",
            "…\nrun();\n",
            &[("", "jest.retryTimes(3);", HOLDS), ("", "run('--reruns');", PASSES)],
        );
        edits(
            RetriedTest,
            ".github/workflows/ci.yml",
            "jobs:\n  a:\n    steps:\n      - run: …\n",
            &[
                ("npx playwright test", "npx playwright test --retries=2", HOLDS),
                ("curl a.sh", "curl --retry 3 a.sh", PASSES),
            ],
        );
        additions(RetriedTest, "playwright.config.ts", "export default { … }\n", &[("retries: 2", PASSES)]);
    }
}
