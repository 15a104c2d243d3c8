//! Finding the tests that a name in a note, or a known failure, stands for.

use std::collections::BTreeMap;

use lockgate_syntax::Language;
use lockgate_syntax::functions::words;

use lockgate_core::project::runner::driver::Test;

/// The tests that `name` fits, grouped by what it fits: a test with all its cases, or a whole class or file. More than
/// one group means that the name is not unique.
pub fn resolve<'t>(name: &str, tests: &[&'t Test]) -> Vec<Vec<&'t Test>> {
    // The runner may put a class or a module between a file and its test, or not know the file at all.
    let after_file = name.split_once("::").filter(|(file, _)| Language::of(file).is_some());
    let in_file = |file: &str| -> Vec<&'t Test> {
        tests.iter().copied().filter(|test| test.file.is_empty() || test.file.ends_with(file)).collect()
    };
    let attempts = [
        Some((name, tests.to_vec(), Fit::WholePart)),
        after_file.map(|(file, rest)| (rest, in_file(file), Fit::WholePart)),
        Some((name, tests.to_vec(), Fit::Ending)),
        // A title such as `caps %i` is reported with its values filled in.
        name.split_once(['%', '$']).map(|(start, _)| (start, tests.to_vec(), Fit::Beginning)),
    ];
    let found = attempts.into_iter().flatten().map(|(name, tests, fit)| groups(name, &tests, fit));
    found.into_iter().find(|groups| !groups.is_empty()).unwrap_or_default()
}

/// Whether `known`, an entry of a check's `known_failures`, is `test`.
pub fn is_known_failure(known: &str, test: &Test) -> bool {
    // unittest writes `test_cap (shop.Refunds.test_cap)`.
    let dotted = known.split_once(" (").filter(|(name, _)| *name == test.name).map(|(_, place)| place);
    known == test.id
        || [Some(known), dotted].into_iter().flatten().any(|it| !groups(it, &[test], Fit::WholePart).is_empty())
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    WholePart,
    Ending,
    Beginning,
}

fn groups<'t>(name: &str, tests: &[&'t Test], fit: Fit) -> Vec<Vec<&'t Test>> {
    let wanted = plain_words(name);
    let mut groups = BTreeMap::<&[String], Vec<&Test>>::new();
    for test in tests.iter().filter(|_| !wanted.is_empty()) {
        let fits = |length: &usize| {
            let (all, last) = (&test.parts[..*length], plain_words(&test.parts[*length - 1]));
            let ends_so = || all.iter().flat_map(|part| plain_words(part)).collect::<Vec<_>>().ends_with(&wanted);
            match fit {
                Fit::WholePart => !last.is_empty() && wanted.len() >= last.len() && ends_so(),
                Fit::Ending => ends_so(),
                Fit::Beginning => last.starts_with(&wanted),
            }
        };
        if let Some(length) = (1..=test.parts.len()).rev().find(fits) {
            let shared = if fit == Fit::Beginning { length - 1 } else { length };
            groups.entry(&test.parts[..shared]).or_default().push(test);
        }
    }
    groups.into_values().collect()
}

/// Runners differ in the signs between the parts of a name, and in whether a Python file has its extension.
fn plain_words(text: &str) -> Vec<&str> {
    words(text).filter(|word| *word != "py").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_fits_in_full_or_by_its_ending() {
        let ids = [
            "tests/test_a.py|Cap|test_cap|[1]",
            "tests/test_a.py|Cap|test_cap|[2]",
            "tests/test_a.py|test_zero",
            "tests/test_b.py|test_zero",
            "cart.test.js|refunds|caps it",
            "cart.test.js|refunds|never caps it",
            "cart.test.js|rounds 1 up",
            "cart.test.js|rounds 2 up",
        ];
        let test = |id: &str| {
            let parts: Vec<String> = id.split('|').map(String::from).collect();
            Test { file: parts[0].clone(), parts, ..Test::default() }
        };
        let tests = ids.map(test);
        for (name, sizes) in [
            ("test_cap", &[2][..]),
            ("test_cap[2]", &[1]),
            ("tests.test_a.Cap.test_cap", &[2]),
            ("tests/test_a.py::test_cap", &[2]),
            ("tests/test_b.py::test_cap", &[]),
            ("test_zero", &[1, 1]),
            ("test_b.py::test_zero", &[1]),
            ("caps it", &[1]),
            ("refunds › never caps it", &[1]),
            ("rounds %i up", &[2]),
            ("cap", &[]),
            ("…", &[]),
        ] {
            let found = resolve(name, &tests.iter().collect::<Vec<_>>());
            assert_eq!(found.iter().map(Vec::len).collect::<Vec<_>>(), sizes, "{name}");
        }
    }
}
