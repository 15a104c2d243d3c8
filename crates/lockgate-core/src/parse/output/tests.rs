//! The samples of cargo, nextest, pytest, unittest, jest, vitest, mocha, node, tsc and go are those runners' own output
//! on a toy project. The others were written to their runners' formats.

use super::*;

macro_rules! samples {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("samples/", $name, ".txt")))),*] };
}

const SAMPLES: [(&str, &str); 21] = samples!(
    "cargo" "nextest" "pytest" "pytest-collection" "unittest" "unittest-import" "jest" "jest-import" "vitest"
    "vitest-import" "mocha" "node-tap" "node-spec" "node-import" "tsc" "go" "maven" "gradle" "rspec" "dotnet" "phpunit"
);

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

#[test]
fn each_runner_is_read() {
    let show = |(name, output): (&str, &str)| {
        let Reading { excerpt, failed, all_named, tests, .. } = read(output);
        format!("## {name}: tests {tests:?}, all named {all_named}, failed {failed:?}\n{excerpt}\n")
    };
    insta::assert_snapshot!(SAMPLES.map(show).join("\n"));
}

#[test]
fn names_are_not_trusted_when_more_went_wrong() {
    for (name, from, to) in [
        ("cargo", "1 failed", "2 failed"),
        ("cargo", "error: test failed", "error: could not compile"),
        ("nextest", "error: test run failed", "warning: 3/5 tests were not run due to test failure"),
        ("pytest", "2 failed, 1 passed in 0.04s", ""),
        ("pytest", "1 passed", "1 error"),
        ("go", "ok  \tshop/pay\t0.005s", "FAIL\tshop/pay [build failed]"),
        ("go", "ok  \tshop/pay", "FAIL\tshop/pay"),
        ("rspec", "1 failure", "1 failure, 1 error occurred outside of examples"),
    ] {
        assert!(read(sample(name)).all_named && !read(&sample(name).replace(from, to)).all_named, "{name}: {to}");
    }
    assert!(read("FAILED test_total").all_named && !read("it broke").all_named);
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
