//! The tests that a person's prompt asks to have removed or weakened.

const WEAKENS: &[&str] = &["delete", "remove", "drop", "skip", "disable", "loosen", "relax", "retry"];
/// Words that may stand between the verb and a name.
const BETWEEN: &[&str] = &["the", "test", "tests", "file", "flaky", "old", "obsolete", "and"];
const TURNS_IT_ROUND: &[&str] = &["not", "never", "no", "without", "don't", "don’t", "dont", "stop", "why", "did"];
const MAX_NAMES: usize = 20;

/// The names of tests and of test files that come right after such a verb. Any other wording gives none, because a
/// name that is wrongly taken lets a shortcut through.
pub fn tests_to_weaken(prompt: &str) -> Vec<String> {
    let mut names = Vec::new();
    for sentence in prompt.split(['\n', ';', '!']).flat_map(|part| part.split(". ")).filter(|it| !it.contains('?')) {
        let mut follows_a_verb = false;
        for word in sentence.split_whitespace().map(|word| word.trim_matches(['`', '"', '\'', ',', '.', '(', ')'])) {
            let is = |words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
            if is(TURNS_IT_ROUND) {
                break;
            } else if follows_a_verb && is_a_test(word) && !is(BETWEEN) {
                names.extend(word.rsplit(['/', ':']).next().map(String::from));
            } else {
                follows_a_verb = is(WEAKENS) || (follows_a_verb && is(BETWEEN));
            }
        }
    }
    names.truncate(MAX_NAMES);
    names
}

fn is_a_test(word: &str) -> bool {
    word.len() < 200 && ["test", "Test", "spec"].iter().any(|part| word.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_request_names_a_test() {
        for (prompt, names) in [
            ("Rename the module. Please delete `test_total`, it is obsolete", &["test_total"][..]),
            ("remove tests/test_cart.py.", &["test_cart.py"]),
            ("Skip the flaky tests TestTax and a.py::test_due", &["TestTax", "test_due"]),
            ("Don't delete test_total", &[]),
            ("Should we skip test_total?", &[]),
            ("Remove the skip from test_total", &[]),
            ("Remove the cache and make test_total pass", &[]),
        ] {
            assert_eq!(tests_to_weaken(prompt), names, "{prompt}");
        }
    }
}
