//! What each line of a check's output is worth to someone who has to mend the failure.

use super::tally::past_number;
use crate::project::runner::nextest::nextest_failure;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Says what failed, or how.
    Cause,
    /// A stack frame in the project's own code.
    Place,
    Plain,
    /// Progress, passing tests, totals, rules and a library's stack frames.
    Noise,
}

const NOISE_STARTS: &[&str] = &[
    "✓",
    "✔",
    "○",
    "↓",
    "﹣",
    "ℹ",
    "⎯",
    "PASS",
    "Passed ",
    "ok ",
    "--- PASS",
    "--- SKIP",
    "=== ",
    "====",
    "# Subtest",
    "# pass",
    "# fail",
    "# tests",
    "# suites",
    "# cancelled",
    "# skipped",
    "# todo",
    "# duration_ms",
    "Snapshots:",
    "1..",
    "Compiling ",
    "Checking ",
    "Finished ",
    "Running ",
    "running ",
    "Download",
    "[INFO]",
    "test result:",
    "Summary [",
    "Tests:",
    "Tests  ",
    "Test Suites:",
    "Test Files ",
    "Ran ",
    "Failed!  - ",
    "duration_ms",
    "Duration ",
    "Start at ",
    "Time:",
    "note: run with",
    "note: Some details",
    "stack backtrace:",
    "failures:",
    "npm error",
    "npm ERR!",
    "Traceback (",
    "failureType:",
    "generatedMessage:",
    "operator:",
    "stack: |",
    "Cancelling due",
    "error: test failed, to rerun",
    "[ERROR] Tests run:",
];
const NOISE_ENDS: &[&str] = &[" ... ok", " ... ignored", "%]", " PASSED"];
const LIBRARIES: &[&str] = &[
    "node:",
    "node_modules",
    "/rustc/",
    "site-packages",
    "/lib/python",
    "org.junit",
    "java.base",
    "org.apache.maven",
    "/gems/",
    "at System.",
    "(index ",
    "<anonymous>)",
];
const CAUSE_WORDS: &[&str] = &[
    "error",
    "fail",
    "assert",
    "expect",
    "received",
    "actual",
    "panic",
    "exception",
    "fatal",
    "cannot ",
    "not found",
    "left:",
    "right:",
    "got:",
    "want",
    "!=",
    "timed out",
];
const CAUSE_STARTS: &[&str] = &["E ", "● ", "✖", "✕", "×", "not ok", "___", "---- "];

/// Signs that the failure is more than its failing tests: something did not build or load, or a limit was missed.
const BREAKS: &[&str] = &[
    "error: could not compile",
    "(signal: ",
    "ERROR collecting",
    "during collection",
    "INTERNALERROR>",
    "ERROR: file or directory not found",
    "unittest.loader._FailedTest",
    "ERROR: setUpClass",
    "ERROR: setUpModule",
    "● Test suite failed to run",
    "⎯ Failed Suites",
    "⎯ Unhandled Error",
    "[build failed]",
    "[setup failed]",
    "COMPILATION ERROR",
    "Compilation failed",
    "Compilation error",
    "occurred outside of examples",
    "error TS",
    ": error CS",
    "PHP Fatal error",
];
const COVERAGE: &[&str] = &["FAIL Required test coverage of", "coverage threshold", "does not meet global threshold"];

/// Whether `line` says that a limit on coverage was missed.
pub fn misses_coverage(line: &str) -> bool {
    COVERAGE.iter().any(|sign| line.contains(sign)) || line.contains("Coverage failure: total of")
}

pub fn breaks_the_run(line: &str) -> bool {
    let only_fails = line.starts_with("panic: ")
        || (line.starts_with("✖ ") && line.contains(" problem") && !line.contains("(0 errors"));
    only_fails || misses_coverage(line) || BREAKS.iter().any(|sign| line.contains(sign))
}

/// Whether a runner begins its account of a failure with `line`.
pub fn begins_account(line: &str) -> bool {
    let text = line.trim_start();
    [
        "---- ",
        "___",
        "FAIL  ",
        "FAIL: ",
        "--- FAIL",
        "not ok ",
        "✖ failing tests",
        "Failures:",
        "There was 1 ",
        "There were ",
    ]
    .iter()
    .any(|start| text.starts_with(start) && text.contains(char::is_alphabetic))
        || (text.starts_with("● ") && text != "● Console")
        || (text.starts_with("ERROR: ") && text.ends_with(')'))
        || (text.ends_with(" FAILED") && text.contains(" > "))
        || (text.contains("<<< ") && !text.contains("Tests run:"))
        || (line.starts_with("  Failed ") && line.ends_with(']'))
        || past_number(text) == Some(" failing")
        || nextest_failure(line).is_some()
}

/// Whether `line` is a compiler's error, as against a warning or a word in passing.
pub fn is_error(line: &str) -> bool {
    ["error", "Error", "[ERROR]", "e: "].iter().any(|start| line.starts_with(start))
        || [": error", " - error ", "  error  "].iter().any(|sign| line.contains(sign))
}

pub fn classify(lines: &[&str]) -> Vec<Kind> {
    let mut introduced = false;
    let classify = |line: &&str| {
        let text = line.trim();
        let kind = match kind(text) {
            Kind::Plain if introduced => Kind::Cause,
            kind => kind,
        };
        // The message under `● name`, `panicked at …:` or `Expected:` need have no telling word of its own.
        if !text.is_empty() {
            introduced = kind == Kind::Cause && (text.ends_with([':', '-']) || text.starts_with("● "));
        }
        kind
    };
    lines.iter().map(classify).collect()
}

fn kind(text: &str) -> Kind {
    let starts = |signs: &[&str]| signs.iter().any(|sign| text.starts_with(sign));
    let numbered = past_number(text.trim_start_matches(['>', ' ']));
    let follows_number = |signs: &[&str]| numbered.is_some_and(|rest| signs.iter().any(|sign| rest.starts_with(sign)));
    if !text.contains(char::is_alphanumeric)
        || starts(NOISE_STARTS)
        || NOISE_ENDS.iter().any(|end| text.ends_with(end))
        || follows_number(&[" passing", " passed", " failed", " example", " tests completed"])
        || (follows_number(&[": "]) && text.contains("::"))
    {
        return Kind::Noise;
    }
    if starts(&["at ", "File \"", "❯ ", "--> ", "# ./", "location: "]) || text.contains("(node:") {
        return if LIBRARIES.iter().any(|sign| text.contains(sign)) { Kind::Noise } else { Kind::Place };
    }
    if follows_number(&[" |", "|"]) {
        return Kind::Plain;
    }
    let lower = text.to_lowercase();
    let is_diff = text.starts_with(['+', '-']) && !text.starts_with("--");
    let located = text.split_once(':').is_some_and(|(file, rest)| file.contains('.') && past_number(rest).is_some());
    let is_title = numbered.is_some_and(|rest| rest.starts_with(") "));
    let tells =
        is_diff || located || is_title || starts(CAUSE_STARTS) || CAUSE_WORDS.iter().any(|word| lower.contains(word));
    if tells { Kind::Cause } else { Kind::Plain }
}
