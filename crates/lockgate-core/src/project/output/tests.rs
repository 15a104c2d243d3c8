//! The samples are the runners' own output on toy projects, but for `dotnet`, `gradle` and `maven`, which were written
//! to the formats of their newer versions.

use super::*;
use crate::parse::junit;

macro_rules! samples {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("samples/", $name, ".txt")))),*] };
}

const SAMPLES: &[(&str, &str)] = samples!(
    "cargo" "cargo-workspace" "nextest" "pytest" "pytest-collection" "pytest-cov" "pytest-rsx" "pytest-error-rsx"
    "pytest-v" "pytest-subtests" "pytest-exit" "unittest" "unittest-import" "jest" "jest-import" "jest-bail"
    "jest-twice" "jest-junit-both" "vitest" "vitest-import" "vitest-bail" "vitest-workspaces" "mocha" "mocha-bail"
    "mocha-hook" "node-tap" "node-spec" "node-import" "node-names" "node-names-spec" "node26-names" "tsc" "go"
    "go-fatal" "maven" "maven-modules" "maven-fae" "gradle" "gradle-modules" "gradle-continue" "rspec" "dotnet"
    "phpunit" "phpunit-stop"
);

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

fn read(output: &str) -> Reading {
    super::read(&Run { output, root: "/src/shop", ..Run::default() }).1
}

fn passes(code: i32, output: &str) -> bool {
    super::read(&Run { output, code: Some(code), ..Run::default() }).0
}

#[test]
fn each_runner_is_read() {
    let show = |(name, output): &(&str, &str)| {
        let reading = read(output);
        let failed: Vec<&str> = reading.failed.iter().map(|test| reading.full_name(test)).collect();
        let Reading { excerpt, tests, skipped, gap, .. } = &reading;
        format!("## {name}: tests {tests:?}, skipped {skipped}, gap {gap:?}, failed {failed:?}\n{excerpt}\n")
    };
    insta::assert_snapshot!(SAMPLES.iter().map(show).collect::<Vec<_>>().join("\n"));
}

#[test]
fn windows_paths_and_line_ends_change_no_failures_name() {
    for (name, output) in SAMPLES {
        let on_windows = output.replace("/src/shop/", r"C:\shop\").replace('\n', "\r\n");
        let reading = super::read(&Run {
            output: &crate::text::decode(on_windows.as_bytes()),
            root: r"C:\shop",
            ..Run::default()
        })
        .1;
        let usual = read(output);
        assert_eq!((reading.failed, reading.full_names), (usual.failed, usual.full_names), "{name}");
    }
}

#[test]
fn colour_changes_no_reading() {
    for (name, output) in SAMPLES {
        let coloured = output.replace(' ', "\u{1b}[0m \u{1b}[1;31m").replace('\n', "\u{1b}[K\n\u{1b}[2m");
        assert_eq!(read(&coloured), read(output), "{name}");
    }
}

#[test]
fn names_are_not_trusted_when_more_went_wrong() {
    for (name, from, to, gap) in [
        ("cargo-workspace", "1 failed", "2 failed", Gap::Unnamed),
        ("cargo-workspace", "   Doc-tests web", "error: could not compile `web`", Gap::Broken),
        ("cargo-workspace", "error: 4 targets failed:", "", Gap::StoppedEarly),
        ("nextest", "2 tests run", "2/5 tests run", Gap::StoppedEarly),
        ("pytest", "2 failed, 1 passed in 0.04s", "", Gap::StoppedEarly),
        ("pytest", "1 passed", "1 error", Gap::Unnamed),
        ("pytest-cov", "Required test coverage of 50% reached", "FAIL Required test coverage of 50% not", Gap::Broken),
        ("go", "ok  \tshop/pay\t0.005s", "FAIL\tshop/pay [build failed]", Gap::Broken),
        ("go", "ok  \tshop/pay", "FAIL\tshop/pay", Gap::Broken),
        ("maven-fae", "project pay: There are test failures.", "project pay: style violations", Gap::Broken),
        ("rspec", "1 failure", "1 failure, 1 error occurred outside of examples", Gap::Broken),
    ] {
        assert!(read(sample(name)).all_named, "{name}");
        let changed = read(&sample(name).replace(from, to));
        assert_eq!((changed.all_named, changed.gap), (false, Some(gap)), "{name}: {to}");
    }
    assert!(read("FAILED test_total").all_named && !read("it broke").all_named);
    let run = Run { output: sample("pytest"), ..Run::default() };
    assert_eq!(super::read(&Run { is_cut: true, ..run }).1.gap, Some(Gap::Unread));
    assert_eq!(super::read(&Run { code: Some(137), ..run }).1.gap, Some(Gap::StoppedEarly));
}

#[test]
fn the_command_and_the_settings_show_what_the_output_does_not() {
    let (stopped, more) = (Some(Gap::StoppedEarly), Some(Gap::MoreCommands));
    let make = "make: *** [Makefile:2: test] Error 1";
    for (command, name, echo, file, expected) in [
        ("npx mocha", "mocha-bail", "", (".mocharc.yml", "bail: false"), None),
        ("npx mocha --bail", "mocha-bail", "", ("", ""), stopped),
        ("node_modules/.bin/mocha -b", "mocha-bail", "", ("", ""), stopped),
        ("npm test", "mocha-bail", "> shop@1.0.0 test\n> mocha --bail", ("", ""), stopped),
        ("cd web && npx mocha", "mocha-bail", "", ("web/.mocharc.json", r#"{"bail": true}"#), stopped),
        ("npm test", "mocha-bail", "", ("package.json", r#"{"mocha": {"bail": true}}"#), stopped),
        ("sh t.sh", "go", "", ("t.sh", "go test -failfast ./..."), stopped),
        ("python -m unittest -f", "unittest", "", ("", ""), stopped),
        ("rspec", "rspec", "", (".rspec", "--color\n--fail-fast\n"), stopped),
        ("rspec", "rspec", "", ("spec/spec_helper.rb", "# config.fail_fast = true"), None),
        ("gradle test", "gradle-modules", "", ("", ""), stopped),
        ("gradle --continue test", "gradle-continue", "", ("", ""), None),
        ("sh unit.sh && sh api.sh", "pytest", "", ("", ""), more),
        ("pytest; ruff check", "pytest", "", ("", ""), more),
        ("npm test", "jest", "> shop@1.0.0 test\n> jest && eslint .", ("", ""), more),
        ("sh t.sh", "pytest", "", ("t.sh", "set -e\npytest\nmypy .\n"), more),
        ("make test", "pytest", make, ("Makefile", "test:\n\t@pytest\n\tmypy .\n"), more),
        ("make test", "pytest", make, ("Makefile", "test:\n\t@pytest \\\n\t  -q\n\t@echo ok\nall:\n\tcc\n"), None),
        ("cd web && npm run build && CI=1 npm test | tee log", "jest", "> tsc && jest", ("", ""), None),
    ] {
        let output = &format!("{}\n{echo}", sample(name));
        let read = &|path: &str| (path == file.0).then(|| file.1.to_owned());
        assert_eq!(super::read(&Run { command, output, read, ..Run::default() }).1.gap, expected, "{command} {file:?}");
    }
}

#[test]
fn a_name_that_two_tests_share_stands_for_neither() {
    for name in ["node-names", "node-names-spec", "node26-names"] {
        assert_eq!(read(sample(name)).failed[..2], ["test/a.js › legacy › returns 200", "inner"], "{name}");
    }
    assert_eq!(read(sample("cargo")).failed, ["total"]);
    assert_eq!(read(&format!("test total ... ok\n{}", sample("cargo"))).failed, ["--lib › total"]);
    assert_eq!(read(sample("jest-twice")).failed, ["j/a.test.js › old", "j/a.test.js › old #2"]);
    let (failures, totals) = sample("jest").split_once("Test Suites:").unwrap();
    let repeated = format!("{failures}Summary of all failing tests\n{failures}Test Suites:{totals}");
    assert_eq!(read(&repeated).failed, read(sample("jest")).failed);
}

#[test]
fn a_reported_failure_outweighs_exit_0() {
    for (name, output) in SAMPLES.iter().filter(|(name, _)| *name != "tsc") {
        assert!(!passes(0, output), "{name}");
    }
    assert!(!passes(0, "FAILED test_total"));
    assert!(passes(0, "FAILED test_total\n3 passed in 0.1s") && passes(0, "FAILED login") && passes(0, "0 failed"));
}

#[test]
fn a_runner_that_finds_no_test_has_not_failed() {
    for (code, output) in [
        (5, "no tests ran in 0.00s"),
        (5, "3 deselected in 0.01s"),
        (2, "no tests ran in 0.00s\nmake: *** [Makefile:2: test] Error 5"),
        (5, "Ran 0 tests in 0.000s\n\nNO TESTS RAN"),
        (1, "No test files found, exiting with code 1"),
        (1, "No tests found, exiting with code 1"),
        (1, "Error: No test files found: \"test\""),
        (4, "     Summary [   0.001s] 0 tests run: 0 passed, 6 skipped\nerror: no tests to run"),
    ] {
        assert!(passes(code, output) && read(output).tests == Some(0), "{output}");
    }
    assert!(!passes(4, "no tests ran in 0.00s\nERROR: file or directory not found: tests"));
    assert!(!passes(1, "No tests found, exiting with code 0\nit broke") && !passes(5, "it broke"));
}

#[test]
fn a_run_of_only_skipped_tests_is_told_from_one_that_passed() {
    for skipped in [
        "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 1 filtered out; finished in 0.00s",
        "1 skipped in 0.01s",
        "Ran 1 test in 0.000s\n\nOK (skipped=1)",
        "Tests:       1 skipped, 1 todo, 2 total",
        "      Tests  1 skipped (1)",
        "  0 passing (3ms)\n  1 pending",
        "# tests 1\n# pass 0\n# fail 0\n# skipped 1",
        "--- SKIP: TestS (0.00s)\nPASS\nok  \tshop/skip\t0.014s",
        "[WARNING] Tests run: 4, Failures: 0, Errors: 0, Skipped: 4",
        "1 example, 0 failures, 1 pending",
        "Tests: 1, Assertions: 0, Skipped: 1.",
    ] {
        assert!(read(skipped).every_test_was_skipped(), "{skipped}");
        for passed in ["2 passed in 0.1s", "ok  \tshop/pay\t0.005s"] {
            assert!(!read(&format!("{skipped}\n{passed}")).every_test_was_skipped(), "{skipped}");
        }
    }
    let maven = |command| super::read(&Run { command, output: "[INFO] Tests are skipped.", ..Run::default() }).1.tests;
    assert_eq!((maven("mvn test"), maven("mvn package -DskipTests")), (Some(0), None));
    assert!(!read("s.\nRan 1 test in 0.000s\n\nOK (skipped=1)").every_test_was_skipped());
    assert_eq!(read("ok  \tshop/pay\t0.005s\nNo tests found, exiting with code 0").tests, None);
}

#[test]
fn reports_give_the_names_and_the_output_can_still_doubt_them() {
    let report = |path: &str, cases: &str| (path.to_owned(), junit::parse(&format!("<testsuite>{cases}</testsuite>")));
    let failing = "<testcase name='old'><failure/></testcase>";
    let read = |output, reports: &[_]| super::read(&Run { output, reports, code: Some(0), ..Run::default() });

    let (passed, reading) = read("", &[report("a.xml", failing), report("b.xml", "<testcase name='old'/>")]);
    assert_eq!((passed, reading.all_named, reading.tests), (false, true, Some(2)));
    assert_eq!(reading.failed, ["a.xml › old"]);
    assert_eq!(read(sample("jest-junit-both"), &[report("a.xml", failing)]).1.gap, Some(Gap::Broken));
    assert_eq!(read("2 failed in 0.1s", &[report("a.xml", failing)]).1.gap, Some(Gap::Unnamed));
    assert_eq!(read("", &[report("a.xml", failing), report("b.xml", "<testcase>")]).1.gap, Some(Gap::Unread));
    let (passed, reading) = read("", &[report("a.xml", "<testcase>")]);
    assert!(!passed && reading.excerpt.starts_with("a.xml, line 1: not a JUnit report"));
    assert!(read("2 passed in 0.1s", &[report("a.xml", "<testcase>")]).0);
}

#[test]
fn totals_are_summed_and_zero_is_told_from_unknown() {
    let passed = "test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 9 filtered out; finished in 0.00s\n";
    assert_eq!(read(&format!("{passed}{passed}=== 2 passed, 1 warning in 0.1s ===")).tests, Some(12));
    for none in
        ["no tests ran in 0.01s", "Ran 0 tests in 0.000s", "  0 passing (1ms)", "# tests 0", "?   \ta\t[no test files]"]
    {
        assert_eq!(read(none).tests, Some(0), "{none}");
    }
    for unknown in
        ["", "All 3 files are fine", "ok  \ta\t0.1s\n?   \tb\t[no test files]", "# tests follow", "# fail fast"]
    {
        assert_eq!(read(unknown).tests, None, "{unknown}");
    }
}

#[test]
fn the_signature_follows_the_failure_and_nothing_else() {
    for (name, from, to, same) in [
        ("cargo", "(22227) panicked at src/lib.rs:1:71", "(9) panicked at src/lib.rs:40:5", true),
        ("cargo", "test adds ... ok", "test new_error ... ok", true),
        ("nextest", "[   0.141s] (2/2)", "[  11.002s] (1/2)", true),
        ("pytest", "0x7f3198", "0x55aa01", true),
        ("jest", " (5 ms)", "", true),
        ("node-tap", "not ok 2", "not ok 7", true),
        ("mocha", "1) refunds", "3) refunds", true),
        ("tsc", "(1,7)", "(20,3)", true),
        ("maven", "0.007 s", "1.2 s", true),
        ("maven", ":12", ":31", true),
        ("go", ":4:", ":15:", true),
        ("cargo", "left: 2", "left: 4", false),
        ("pytest", "test_total", "test_sum", false),
        ("jest", "no card", "no bank", false),
        ("jest", "Received:\n      2", "Received:\n      4", false),
        ("go", "got 2", "got 4", false),
        ("tsc", "'string'", "'null'", false),
    ] {
        let changed = sample(name).replace(from, to);
        assert_ne!(changed, sample(name));
        assert_eq!(read(&changed).signature == read(sample(name)).signature, same, "{name}: {to}");
    }
    let same = |one: &str, other: &str| read(one).signature == read(other).signature;
    assert!(same("FAILED a\nFAILED b", "\u{1b}[31mFAILED\u{1b}[0m b\nFAILED a"));
    assert!(same(
        "2026-01-02T10:11:12Z error in /tmp/a1/x, job 1b9d6bcd-bbfd-4b2d on localhost:4001 after 12ms",
        "2026-03-04T09:00:59Z error in /tmp/zz/x, job ab8dfbbd-4bed-11aa on localhost:5123 after 1.5s"
    ));
    assert!(!same("too few apples", "too few pears"));
}

#[test]
fn the_failure_is_found_in_a_flood() {
    let flood: String = (0..2000).map(|n| format!("warning: unused thing {n}\n\n")).collect();
    let excerpt = read(&format!("{flood}error[E0308]: mismatched types\n --> src/cart.rs:3:5\n{flood}")).excerpt;
    assert!(excerpt.starts_with("error[E0308]: mismatched types\n--> src/cart.rs:3:5"), "{excerpt}");
    assert!(read(&format!("{flood}the last word")).excerpt.ends_with("the last word"));
    let many: String = (0..300).map(|n| format!("FAILED test_{n}_x\n")).collect();
    assert!(read(&many).excerpt.contains(" more failed: test_"));
}

#[test]
fn any_output_gives_a_short_printable_excerpt() {
    const PIECES: &[&str] = &[
        "\nFAILED ",
        "\n--- FAIL: ",
        "\n  1) ",
        "\n  2 failing\n",
        "\nnot ok 1",
        "\nfailures:\n    ",
        "\u{1b}",
        "[",
        "]",
        "\nSUBFAILED",
        "::",
        "\n=== FAILURES ===\n_ ",
        "\nℹ tests 1\n✖ ",
        "\nmake: *** [",
        "0x",
        "12",
        ":",
        ".",
        "ms",
        "a.rs",
        "error",
        " - ",
        "99999999999999999999 passed in 0.1s",
    ];
    crate::parse::for_any_text(PIECES, |text| {
        let reading = read(&format!("{text}{}", text.replace(' ', &"é".repeat(90))));
        assert!(reading.excerpt.len() <= 1000 && reading.excerpt == crate::text::printable(&reading.excerpt));
    });
}
