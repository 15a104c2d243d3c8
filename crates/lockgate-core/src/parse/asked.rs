//! What a person's prompt says about failing checks. Only plain English wording counts. Any other costs the agent a
//! hold at most, or leaves the person with a line that names the failure.

const NEGATIONS: &[&str] = &["don't", "don’t", "dont", "never", "ignore", "leave", "unrelated", "skip"];
const FIXES: &[&str] = &["fix", "repair", "mend", "resolve", "unbreak", "debug", "broke"];
const PASSES: &[&str] = &["pass", "passes", "passing", "green"];
/// What stands for the checks as a whole.
const CHECKS: &[&str] =
    &["tests", "test", "suite", "build", "ci", "check", "checks", "lint", "linter", "failure", "failures"];
/// Words that may stand between a verb and that.
const BETWEEN: &[&str] =
    &["the", "this", "that", "these", "those", "all", "our", "my", "failing", "broken", "red", "unit", "type"];

/// Whether `prompt` asks to have the `failed` tests of the check called `check`, or all checks, made to pass.
pub fn to_fix(prompt: &str, check: &str, failed: &[String]) -> bool {
    let names: Vec<String> = failed.iter().filter_map(|test| short_name(test)).collect();
    let is_whole = |word: &String| CHECKS.contains(&word.as_str()) || word.eq_ignore_ascii_case(check);
    sentences(prompt).filter(|words| !has_any(words, NEGATIONS)).any(|words| {
        let object_of = |verbs: &[&str]| {
            let mut verbs = words.iter().enumerate().filter(|(_, word)| verbs.contains(&word.as_str()));
            verbs.any(|(at, _)| {
                words[at + 1..].iter().find(|word| !BETWEEN.contains(&word.as_str())).is_some_and(is_whole)
            })
        };
        let (sentence, names_a_test) = (words.join(" "), words.iter().any(|word| word.starts_with("test_")));
        names.iter().any(|name| format!(" {sentence} ").contains(&format!(" {name} ")))
            || (!names_a_test && (object_of(FIXES) || (object_of(&["make", "get"]) && has_any(&words, PASSES))))
    })
}

/// Whether `prompt` asks for a test that fails, as the red step of test-first work.
pub fn for_a_failing_test(prompt: &str) -> bool {
    const CUES: &[&str] = &[
        "a failing test",
        "write failing test",
        "add failing test",
        "write the failing test",
        "only the failing test",
        "test that fails",
        "tests that fail",
        "test first",
        "tests first",
        "tdd",
        "red step",
        "red test",
        "red phase",
        "should fail",
        "only the test",
        "only a test",
        "only write",
        "just the test",
        "just write",
        "not implement",
        "don't implement",
        "not fix",
        "don't fix",
        "reproduc",
    ];
    let text = sentences(&prompt.replace('’', "'")).map(|words| words.join(" ")).collect::<Vec<_>>().join(" . ");
    let goes_on = ["then fix", "then implement", "then make", "and fix", "and make it pass", "and implement"]
        .iter()
        .any(|more| text.contains(more));
    !goes_on && CUES.iter().any(|cue| text.contains(cue))
}

/// Whether `prompt` reports that the product misbehaves, and neither names a failing test nor rules a new one out.
pub fn reports_a_bug(prompt: &str) -> bool {
    const SYMPTOMS: &[&str] = &[
        "bug",
        "crash",
        "crashes",
        "crashing",
        "regression",
        "traceback",
        "exception",
        "throws",
        "raises",
        "panics",
        "hangs",
        "incorrect",
        "incorrectly",
        "wrong",
    ];
    const NO_BEHAVIOUR: &[&str] =
        &["typo", "comment", "docs", "docstring", "readme", "indentation", "formatting", "that's"];
    const OTHER_WORK: &[&str] = &["add", "refactor", "make", "write", "implement", "create"];
    let all: Vec<String> = sentences(prompt).flatten().collect();
    let speaks_of_tests = all.iter().any(|word| word.starts_with("test") || CHECKS.contains(&word.as_str()));
    // These need no request beside them.
    let is_a_report = all.first().is_some_and(|it| it == "bug")
        || (has_any(&all, &["crashes", "traceback"]) && !has_any(&all, OTHER_WORK));
    (is_a_report || (has_any(&all, FIXES) && has_any(&all, SYMPTOMS)))
        && !speaks_of_tests
        && !has_any(&all, NO_BEHAVIOUR)
}

/// What this module needs of `prompt`, without its words: for a person who has turned the keeping of prompts off.
pub fn gist(prompt: &str) -> String {
    let affirmed = sentences(prompt).filter(|words| !has_any(words, NEGATIONS));
    let tests = affirmed.flatten().filter(|word| word.starts_with("test_"));
    let cues = [
        (to_fix(prompt, "", &[]), "fix the tests"),
        (for_a_failing_test(prompt), "a failing test"),
        (reports_a_bug(prompt), "fix a bug"),
    ];
    cues.into_iter()
        .filter(|(is_asked, _)| *is_asked)
        .map(|(_, cue)| cue.into())
        .chain(tests)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A test's own name, without its file and its parameters, as a prompt would have it.
fn short_name(test: &str) -> Option<String> {
    let own = test.split('[').next()?.rsplit("::").next()?.rsplit(['>', '›']).next()?;
    Some(words(own).join(" ")).filter(|name| name.len() > 4)
}

fn sentences(text: &str) -> impl Iterator<Item = Vec<String>> {
    text.split(['\n', ';', '!', '?']).flat_map(|part| part.split(". ")).map(words)
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_'’".contains(c));
    words.map(|word| word.trim_matches('\'').to_lowercase()).filter(|word| !word.is_empty()).collect()
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_for_one_test_is_not_one_for_another() {
        assert!(!to_fix("Fix the failing test test_total", "unit", &["test_other".into()]));
    }

    #[test]
    fn a_gist_keeps_what_was_asked_and_none_of_the_rest() {
        assert_eq!(gist("Fix the failing tests for Acme"), "fix the tests");
        assert_eq!(gist("Acme wants test_total green. Leave test_other"), "test_total");
        assert_eq!(gist("Write a test that fails for Acme"), "a failing test");
    }

    #[test]
    fn a_fix_is_asked_for_by_name_or_for_all_checks() {
        let asks = |prompt| to_fix(prompt, "unit", &["tests/test_a.py::test_total[1]".into()]);
        for prompt in [
            "Make test_total pass",
            "Fix the failing tests.",
            "You broke the build!",
            "get CI green",
            "`tests/test_a.py::test_total` is red",
        ] {
            assert!(asks(prompt), "{prompt}");
        }
        for prompt in [
            "Make test_tax pass",
            "Fix the typo and add a test",
            "Add a cap. Ignore test_total",
            "Don't fix the tests",
            "Make it 3",
        ] {
            assert!(!asks(prompt), "{prompt}");
        }
    }

    #[test]
    fn a_bug_is_something_that_the_product_does_wrong() {
        let bugs = ["Bug: totals are off", "An empty order crashes", "The total is wrong. Fix it", "fix the login bug"];
        let others = [
            "Fix the title",
            "Fix the failing tests",
            "Fix this bug, no test needed",
            "Add a bug icon",
            "Add a linear regression",
            "Refactor total, so that it never crashes",
            "No, that's wrong. Fix it",
            "Fix the wrong docs",
        ];
        assert!(bugs.into_iter().all(|it| reports_a_bug(it) && reports_a_bug(&gist(it))));
        assert!(!others.into_iter().any(reports_a_bug));
    }

    #[test]
    fn a_red_step_is_a_failing_test_and_no_more() {
        for prompt in [
            "Write only a failing test for the cap",
            "TDD: the cap. Don’t implement it yet",
            "Reproduce the bug in a test",
        ] {
            assert!(for_a_failing_test(prompt), "{prompt}");
        }
        for prompt in ["Add the cap", "Fix the failing test", "Write a failing test, then fix it"] {
            assert!(!for_a_failing_test(prompt), "{prompt}");
        }
    }
}
