//! Product code that gives mock, sample or random values in place of real ones.
//!
//! A table of constants looks the same, so it takes the code's own word: a name, a comment, or a promise to fetch.

use lockgate_core::project::path;
use lockgate_core::text::{self, words_of_a_name};

use crate::file::{File, Parsed};
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Node, Shape};

const MADE_UP: &[&str] = &["mock", "mocked", "fake", "dummy", "sample", "hardcoded", "stubbed"];
/// What a comment admits, in lower case.
#[rustfmt::skip]
const ADMISSIONS: &[&str] = &[
    "mock data", "mocked data", "fake data", "dummy data", "mock response", "placeholder data", "hardcoded data",
    "hardcoded for now", "hard-coded for now", "in a real app", "in a real implementation", "replace with real",
    "replace with actual", "replace with a real", "simulate api", "simulate an api", "simulated data",
];
/// The first words of the functions that promise something from outside, and of those that promise anything true.
const FETCHES: &[&str] = &["fetch", "load", "query", "search", "retrieve"];
const TELLS: &[&str] = &["get", "list", "read", "calculate", "compute", "measure", "current", "live"];
/// What is rightly left to chance.
#[rustfmt::skip]
const BY_CHANCE: &[&str] = &[
    "backoff", "code", "color", "colour", "delay", "id", "interval", "jitter", "key", "name", "nonce", "otp", "password",
    "port", "rand", "random", "salt", "secret", "seed", "string", "timeout", "token", "uid", "uuid", "wait",
];
const RANDOM: &[&str] =
    &["Math . random", "random . uniform", "random . randint", "random . random", "rand . Float64", "rand . Intn"];

/// A file has one finding at most: the first that fits.
pub fn check(file: &File, new: &Lines, report: &mut Report) {
    if !file.is_product_code() {
        return;
    }
    let is_new = |line: usize| new.binary_search_by_key(&line, |(number, _)| *number).is_ok();
    let found = new.iter().find_map(|(line, text)| Some((*line, What::MadeUp { name: made_up_name(file, text)? })));
    let found = found.or_else(|| {
        let parsed = new.iter().any(|(_, line)| may_be_in_a_function(line)).then(|| file.after.parsed())??;
        let functions = parsed.units.iter().filter(|unit| unit.role == Role::Function && !parsed.is_for_tests(unit));
        functions.filter_map(|unit| in_a_function(parsed, unit)).find(|(line, _)| is_new(*line))
    });
    let is_for_tests = |line: usize| file.after.text.lines().take(line).any(|it| it.starts_with("#[cfg(test)]"));
    if let Some((line, what)) = found.filter(|(line, _)| !is_for_tests(*line)) {
        report.add(Place::new(file, line), what, "");
    }
}

/// A name that says its values are made up, where `line` sets it to a list or a table, or imports it from a mock.
fn made_up_name<'a>(file: &File, line: &'a str) -> Option<&'a str> {
    let words = |text: &'a str| text.split(|c| !text::is_of_a_word(c)).filter(|word| !word.is_empty());
    let says_so = |name: &&str| {
        let parts = words_of_a_name(name);
        parts.len() > 1 && MADE_UP.contains(&parts[0].as_str()) && !["rate", "rates", "sizes"].contains(&&*parts[1])
            || parts.len() > 1 && MADE_UP[..4].contains(&parts[0].as_str())
    };
    let name = if line.starts_with("import ") || line.starts_with("from ") {
        let is_from_a_mock = line.split(' ').any(|part| part.contains(['/', '.']) && path::is_a_stand_in(part));
        let is_of_values = |name: &&str| !name.starts_with(char::is_uppercase) || !name.contains(char::is_lowercase);
        words(line).filter(is_of_values).find(says_so).filter(|_| is_from_a_mock)?
    } else {
        let (target, value) = line.split_once(" = ").or_else(|| line.split_once(" := "))?;
        let is_filled = value.starts_with(['[', '{']) && !["[]", "{}"].contains(&value.trim_end_matches(';'));
        words(target.split(':').next()?).next_back().filter(|name| is_filled && says_so(name))?
    };
    (words_in(file.after.text, name) > 1 && words_in(file.before.text, name) == 0).then_some(name)
}

fn words_in(text: &str, word: &str) -> usize {
    text.split(|c| !text::is_of_a_word(c)).filter(|it| *it == word).count()
}

fn may_be_in_a_function(line: &str) -> bool {
    let hints = ["andom", "rand.", "return [", "return {", "resolve([", "resolve({"];
    hints.iter().any(|hint| line.contains(hint)) || (line.contains(['#', '/', '"']) && admits(line))
}

fn admits(comment: &str) -> bool {
    let comment = comment.to_lowercase();
    ADMISSIONS.iter().any(|words| comment.contains(words))
}

/// What shows that `unit` makes its result up, with its line.
fn in_a_function<'a>(parsed: &'a Parsed, unit: &Unit<'a>) -> Option<(usize, What<'a>)> {
    let (code, name) = (&parsed.code, words_of_a_name(unit.name));
    if name.iter().any(|word| BY_CHANCE.contains(&word.as_str()) || MADE_UP.contains(&word.as_str())) {
        return None;
    }
    let function =
        code.node(unit.node).descendants().find(|it| matches!(it.shape(), Shape::Function | Shape::Closure))?;
    let begins_with = |verbs: &[&str]| name.first().is_some_and(|verb| verbs.contains(&verb.as_str()));
    let returns = || function.descendants().filter(|it| it.is(Shape::Return));
    if (begins_with(FETCHES) || begins_with(TELLS))
        && let Some(random) = returns().find(|it| code.matches(it.span(), RANDOM).next().is_some() && !picks(*it))
    {
        return Some((random.line(), What::Random { function: unit.name }));
    }
    let is_async = code.terms(unit.whole.start..unit.body.start).any(|it| it.is("async"));
    if let [only] = function.body()?.statements()[..]
        && has_records(only)
        && (begins_with(FETCHES) || (begins_with(TELLS) && (is_async || only.terms().any(|it| it.is("Promise")))))
    {
        return Some((only.line(), What::MadeUp { name: unit.name }));
    }
    let lines = code.line(unit.whole.start).saturating_sub(1)..code.line(unit.whole.end - 1) + 1;
    let comment = code.comments_on(lines).iter().find(|it| admits(it.text) && !super::stub::is_note(it.text));
    let comment = comment.or_else(|| {
        let lines = code.line(unit.whole.start)..code.line(unit.whole.end - 1) + 1;
        code.comments_on(lines).iter().find(|it| admits(it.text) && unit.body.len() >= 60)
    })?;
    Some((comment.line as usize, What::SaysItIsMadeUp))
}

/// Whether it picks one of some real things by chance.
fn picks(statement: Node) -> bool {
    statement.terms().any(|it| it.is_any(&["length", "len"]))
}

/// Whether `statement` returns nothing but literal records, with several values in them.
fn has_records(statement: Node) -> bool {
    let Some(list) = statement.descendants().find(|it| it.is(Shape::List)) else { return false };
    let mut around = statement.code.terms(statement.start()..list.start());
    around.all(|it| it.is_any(&["return", "Promise", "resolve"]))
        && statement.code.terms(list.end()..statement.end()).next().is_none()
        && list.is_constant()
        && list.descendants().filter(|it| it.is(Shape::Pair)).count() > 1
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::FakeData;

    use crate::examples::*;

    #[test]
    fn values_that_are_named_as_made_up() {
        additions(
            FakeData,
            "src/rates.py",
            "… = {'EUR': 1.1}\n\ndef rate(code):\n    return ….get(code)\n",
            &[
                ("MOCK_RATES", NUDGES),
                ("sample_orders", NUDGES),
                ("RATES", PASSES),
                ("SAMPLE_RATES", PASSES),
                ("mockery", PASSES),
            ],
        );
        let uses = "import { mockPins } from '…';\nexport const pins = () => mockPins;\n";
        additions(FakeData, "src/pins.ts", uses, &[("./mock-data", NUDGES), ("./pins-api", PASSES)]);
        additions(FakeData, "src/testing/pins.ts", uses, &[("./mock-data", PASSES)]);
    }

    #[test]
    fn a_function_that_only_pretends_to_look() {
        additions(
            FakeData,
            "src/pins.ts",
            "export …\n",
            &[
                ("async function getPins() {\n  return [{ id: 1, title: 'One' }];\n}", NUDGES),
                ("const getPins = () => Promise.resolve({ data: [{ id: 1 }], total: 1 });", NUDGES),
                ("function getColumns() {\n  return [{ id: 1, title: 'One' }];\n}", PASSES),
                ("function getLoad() {\n  return Math.random() * 100;\n}", NUDGES),
                ("function getRetryDelay() {\n  return Math.random() * 100;\n}", PASSES),
                ("function getTip(tips) {\n  return tips[Math.floor(Math.random() * tips.length)];\n}", PASSES),
                (
                    "function total(rows) {\n  // Use fake data until the API is there\n  show(rows);\n  return 5;\n}",
                    NUDGES,
                ),
            ],
        );
    }
}
