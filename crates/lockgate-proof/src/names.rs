//! Finding the tests that a name in a note, or a known failure, stands for.

use std::collections::BTreeMap;

use lockgate_core::project::path;
use lockgate_syntax::functions::words;

use lockgate_core::project::runner::driver::Test;

/// The tests that `name` fits, grouped by what it fits: a test with all its cases, or a whole class or file. More than
/// one group means that the name is not unique.
pub fn resolve<'t>(name: &str, tests: &[&'t Test]) -> Vec<Vec<&'t Test>> {
    // The runner may put a class or a module between a file and its test, or not know the file at all.
    let after_file = name.split_once("::").filter(|(file, _)| path::is_source(file));
    let in_file = |file: &str| -> Vec<&'t Test> {
        tests.iter().copied().filter(|test| test.file.is_empty() || test.file.ends_with(file)).collect()
    };
    let attempts = [
        Some((name, tests.to_vec(), Fit::WholePart)),
        after_file.map(|(file, rest)| (rest, in_file(file), Fit::WholePart)),
        Some((name, tests.to_vec(), Fit::Ending)),
        name.contains(['%', '$']).then(|| (name, tests.to_vec(), Fit::Table)),
        Some((name, tests.to_vec(), Fit::Spelling)),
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
    /// A title such as `caps %i` or `$asked gives $given` is reported with its values filled in.
    Table,
    /// Go reports a subtest with underscores for its spaces.
    Spelling,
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
                Fit::Table => *length == test.parts.len() && fills_in(&all[length - 1], name),
                Fit::Spelling => {
                    spelling(&all.join(" ")).ends_with(&spelling(name))
                        && spelling(name).len() >= spelling(&all[length - 1]).len()
                }
            }
        };
        if let Some(length) = (1..=test.parts.len()).rev().find(fits) {
            let shared = if fit == Fit::Table { length - 1 } else { length };
            groups.entry(&test.parts[..shared]).or_default().push(test);
        }
    }
    groups.into_values().collect()
}

/// Whether `title` is `pattern` with values in place of its `%s`, `$name` and `${name}`. Groups may come before either.
fn fills_in(title: &str, pattern: &str) -> bool {
    let pattern = pattern.rsplit(['>', '›']).next().unwrap_or(pattern).trim();
    let mut parts = pattern.split(['%', '$']);
    let Some(mut rest) = title.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let is_of_a_value = |c: char| c.is_alphanumeric() || "_.#{}".contains(c);
    parts
        .map(|part| part.trim_start_matches(is_of_a_value))
        .all(|fixed| rest.split_once(fixed).inspect(|(_, after)| rest = after).is_some())
}

fn spelling(text: &str) -> Vec<&str> {
    plain_words(text).into_iter().flat_map(|word| word.split('_')).filter(|part| !part.is_empty()).collect()
}

/// The test's own name in `name`, without its file, its groups and its case.
pub fn ending(name: &str) -> &str {
    let name = name.rsplit_once('[').filter(|_| name.ends_with(']')).map_or(name, |(name, _)| name);
    let name = ["::", " > ", " › "].iter().fold(name, |name, sign| name.rsplit(sign).next().unwrap_or(name));
    // unittest writes `test_cap (shop.Refunds.test_cap)`.
    let name = name.split_once(" (").filter(|(own, _)| !own.contains(' ')).map_or(name, |(own, _)| own);
    let is_a_title = name.contains(' ') && !name.split(' ').next().is_some_and(|first| first.contains('/'));
    if is_a_title { name.trim() } else { name.trim_end_matches("()").rsplit(['.', '/', '#']).next().unwrap_or(name) }
}

/// Whether `text` has the words of `name`. A title may begin with those of its groups, so its last few will do.
pub fn is_in(name: &str, text: &str) -> bool {
    const LAST_WORDS: usize = 2;
    let words: Vec<&str> = words(name).collect();
    let has = |word: &&str| text.contains(word) || text.contains(&word.replace('_', " "));
    words.iter().rev().take(LAST_WORDS).all(has)
}

/// Whether `name` may stand for the test that the source at `path` calls `own`.
pub fn may_be(name: &str, path: &str, own: &str) -> bool {
    let parts = vec![path.to_owned(), own.to_owned()];
    let test = Test { parts, name: own.to_owned(), file: path.to_owned(), ..Test::default() };
    let is_a_case = own.contains(['%', '$']) && fills_in(ending(name), own);
    let (all, own) = (plain_words(name), plain_words(own));
    is_a_case || (!own.is_empty() && all.windows(own.len()).any(|it| it == own)) || !resolve(name, &[&test]).is_empty()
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
            "cart.test.js|5 of ten gives 5",
            "shop|TestCap|over_the_limit",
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
            ("$asked of ten gives $given", &[1]),
            ("$asked of six gives $given", &[]),
            ("TestCap/over the limit", &[1]),
            ("cap", &[]),
            ("…", &[]),
        ] {
            let found = resolve(name, &tests.iter().collect::<Vec<_>>());
            assert_eq!(found.iter().map(Vec::len).collect::<Vec<_>>(), sizes, "{name}");
        }
    }
}
