//! The test runners and linters that the scan knows on a command line.

/// A tool that checks something: the words that start it, and the options that make it check less.
pub struct Tool(pub &'static str, pub &'static [&'static str]);

pub const JS: &[&str] = &[
    "-t",
    "--testNamePattern",
    "--testPathPattern*",
    "--testPathIgnorePatterns",
    "--exclude",
    "--passWithNoTests",
    "--onlyChanged",
    "--changed",
    "-u",
    "--updateSnapshot",
    "--update",
    "--listTests",
];
const GREP: &[&str] = &[
    "-g",
    "--grep*",
    "-f",
    "--fgrep",
    "--ignore",
    "--exclude",
    "--dry-run",
    "--list",
    "--pass-with-no-tests",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-only",
    "--filter",
];
pub const PYTEST: &[&str] =
    &["-k", "-m", "--ignore*", "--deselect", "--co", "--collect-only", "--lf", "--last-failed", "--snapshot-update"];
const CARGO: &[&str] =
    &["--skip", "--exclude", "--no-run", "--lib", "--doc", "--test", "-p", "--package", "-E", "--list", "--ignored"];
const MAVEN: &[&str] = &[
    "-DskipTests",
    "-Dmaven.test.skip",
    "-Dmaven.test.failure.ignore",
    "-DtestFailureIgnore",
    "-Dtest",
    "-fn",
    "--fail-never",
];
const GRADLE: &[&str] = &["-x", "--exclude-task", "--tests", "--dry-run"];
pub const RSPEC: &[&str] =
    &["-e", "--example", "-t", "--tag", "--exclude-pattern", "--dry-run", "--only-failures", "--failure-exit-code"];
const PHPUNIT: &[&str] = &["--filter", "--exclude-*", "--group", "--testsuite", "--list-tests"];
const LINT: &[&str] = &["--exit-zero", "--issues-exit-code", "--cap-lints"];

#[rustfmt::skip]
pub const TESTERS: &[Tool] = &[
    Tool("pytest", PYTEST), Tool("py.test", PYTEST), Tool("unittest", &["-k"]), Tool("tox", &["--notest"]), Tool("nox", &[]),
    Tool("jest", JS), Tool("vitest", JS), Tool("mocha", GREP), Tool("ava", &["--match"]), Tool("jasmine", GREP),
    Tool("playwright test", GREP), Tool("cypress run", &["--spec"]), Tool("node --test", GREP), Tool("deno test", GREP),
    Tool("bun test", JS), Tool("karma", &[]), Tool("tap", GREP), Tool("cargo test", CARGO), Tool("cargo nextest", CARGO),
    Tool("go test", &["-run", "-skip", "-short", "-list", "-c"]), Tool("gotestsum", &["-run", "-skip", "-short"]),
    Tool("mvn", MAVEN), Tool("mvnw", MAVEN), Tool("gradle", GRADLE), Tool("gradlew", GRADLE), Tool("rspec", RSPEC),
    Tool("rake", &[]), Tool("rails test", &["-n", "--name", "--exclude"]), Tool("phpunit", PHPUNIT), Tool("pest", PHPUNIT),
    Tool("dotnet test", &["--filter", "--list-tests"]), Tool("ctest", &["-R", "-E"]), Tool("lockgate verify", &[]),
];
#[rustfmt::skip]
pub const LINTERS: &[Tool] = &[
    Tool("eslint", LINT), Tool("tsc", &["--noCheck"]), Tool("biome", LINT), Tool("ruff", LINT), Tool("flake8", LINT),
    Tool("mypy", LINT), Tool("pyright", LINT), Tool("pylint", LINT), Tool("cargo clippy", LINT), Tool("go vet", LINT),
    Tool("golangci-lint", LINT), Tool("rubocop", LINT), Tool("phpstan", LINT),
];
