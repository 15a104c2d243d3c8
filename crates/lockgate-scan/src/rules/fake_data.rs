//! Product code that gives mock, sample or random values in place of real ones.
//!
//! A table of constants looks the same, so it takes the code's own word: a name, a comment, a throw of the dice, or a promise to fetch.

use lockgate_core::project::path;
use lockgate_core::text::{self, words_of_a_name};

use crate::file::File;
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Node, Shape};

const MADE_UP: &[&str] = &["mock", "mocked", "fake", "dummy", "hardcoded", "stubbed", "placeholder", "simulated"];
/// What a comment calls made up. A name may also call these a sample.
const VALUES: &[&str] = &["data", "values", "response", "result", "results", "numbers", "stats"];
/// What else a comment admits, as words in a row less their articles.
#[rustfmt::skip]
const ADMISSIONS: &[&str] = &[
    "hardcoded for now", "hard coded for now", "in real app", "in real implementation", "replace with real", "replace with actual",
    "simulate api", "simulate request", "simulate network",
];
/// With one of these, a comment speaks of what the code does not do.
const DENIALS: &[&str] = &[
    "avoid", "instead", "never", "no", "not", "don", "removed", "replaced", "replaces", "test", "tests", "testing",
    "without",
];
/// The first words of the functions that promise something from outside, and of those that may.
const FETCHES: &[&str] = &["fetch", "query", "search", "retrieve"];
const TELLS: &[&str] = &["get", "list", "load", "read"];
/// What is rightly left to chance.
#[rustfmt::skip]
const BY_CHANCE: &[&str] = &[
    "angle", "backoff", "chance", "code", "color", "colour", "delay", "dice", "duration", "id", "interval", "jitter", "key", "len", "length",
    "name", "nonce", "opacity", "otp", "password", "pick", "port", "rand", "roll", "salt", "sample", "secret", "seed", "shuffle", "shuffled",
    "size", "sleep", "string", "timeout", "token", "uid", "uuid", "wait", "width", "x", "y",
];
const RANDOM: &[&str] =
    &["Math.random(", "random.uniform(", "random.randint(", "random.random(", "rand.Float64(", "rand.Intn("];

/// A file has one finding at most: the first that fits.
pub fn check<'a>(file: &'a File<'a>, new: &Lines<'a>, report: &mut Report) {
    if !file.is_product_code() {
        return;
    }
    let on_a_line = |(line, text): &(usize, &'a str)| {
        let what = match made_up_name(file, text) {
            Some(name) => What::MadeUp { name },
            None if admits(text) => What::SaysItIsMadeUp,
            None if is_random(file, *line, text) => What::Random,
            None => return None,
        };
        Some((*line, what))
    };
    let is_for_tests = |line: usize| file.after.text.lines().take(line).any(|it| it.starts_with("#[cfg(test)]"));
    let found = new.iter().find_map(on_a_line).or_else(|| pretended_fetch(file, new));
    if let Some((line, what)) = found.filter(|(line, _)| !is_for_tests(*line)) {
        report.add(Place::new(file, line), what, "");
    }
}

/// A name that says its values are made up, where `line` sets it to a list or a table, or imports it from a mock.
fn made_up_name<'a>(file: &File, line: &'a str) -> Option<&'a str> {
    let words = |text: &'a str| text.split(|c| !text::is_of_a_word(c)).filter(|word| !word.is_empty());
    let says_so = |name: &&str| match &words_of_a_name(name)[..] {
        [first, second, ..] if first == "sample" => !["rate", "rates", "sizes"].contains(&second.as_str()),
        [first, _, ..] => MADE_UP.contains(&first.as_str()) && first != "placeholder",
        _ => false,
    };
    let name = if line.starts_with("import ") || line.starts_with("from ") {
        let is_from_a_mock = line.split(' ').any(|part| part.contains(['/', '.']) && path::is_a_stand_in(part));
        let is_of_values = |name: &&str| !name.starts_with(char::is_uppercase) || !name.contains(char::is_lowercase);
        words(line).filter(is_of_values).find(says_so).filter(|_| is_from_a_mock)?
    } else {
        let (target, value) = line.split_once(" = ").or_else(|| line.split_once(" := "))?;
        let value = value.trim_start_matches(['&', 'b']).trim_start_matches("vec!");
        let is_text = value.starts_with(['"', '\'']) && target.to_lowercase().contains("data");
        let is_filled = is_text
            || value.strip_prefix(['[', '{']).is_some_and(|rest| {
                rest.trim_start().chars().next().is_none_or(|c| c.is_numeric() || "'\"{(".contains(c))
                    || rest.contains(": ")
            });
        words(target.split(':').next()?).next_back().filter(|name| is_filled && says_so(name))?
    };
    (words_in(file.after.text, name) > 1 && words_in(file.before.text, name) == 0).then_some(name)
}

fn words_in(text: &str, word: &str) -> usize {
    text.split(|c| !text::is_of_a_word(c)).filter(|it| *it == word).count()
}

/// Whether the comment on `line` says that values are made up.
fn admits(line: &str) -> bool {
    let Some(at) = ["// ", "# ", "/* ", "\"\"\""].iter().find_map(|sign| line.find(sign)) else { return false };
    let mut words = words_of_a_name(&line[at..line.floor_char_boundary(at + 300)]);
    words.retain(|word| !["a", "an", "the"].contains(&word.as_str()));
    let is_any = |word: &String, all: &[&str]| all.contains(&word.as_str());
    let phrase = words.join(" ");
    (words.windows(2).any(|pair| is_any(&pair[0], MADE_UP) && is_any(&pair[1], VALUES))
        || ADMISSIONS.iter().any(|it| phrase.contains(it)))
        && !words.iter().any(|word| is_any(word, DENIALS))
}

/// Whether `text` makes a number up, in a file that had no use for chance, and nothing near it says why.
fn is_random(file: &File, line: usize, text: &str) -> bool {
    let has_one = |text: &str| RANDOM.iter().any(|call| text.contains(call));
    if !has_one(text) || has_one(file.before.text) {
        return false;
    }
    let function = || {
        let parsed = file.after.parsed()?;
        let has_it = |unit: &&Unit| (parsed.code.line(unit.at)..=parsed.code.line(unit.whole.end - 1)).contains(&line);
        parsed.units.iter().rfind(has_it).map(|unit| unit.name)
    };
    let rest = RANDOM.iter().fold(text.to_owned(), |rest, call| rest.replace(call, " "));
    let near = words_of_a_name(&format!("{rest} {} {}", function().unwrap_or_default(), path::name(file.path)));
    !near.iter().any(|word| word.starts_with("random") || BY_CHANCE.contains(&word.as_str()))
}

/// A new function that promises to look something up, and only returns literal records.
fn pretended_fetch<'a>(file: &'a File<'a>, new: &Lines) -> Option<(usize, What<'a>)> {
    let may_have_one =
        |line: &str| ["return [", "return {", "resolve([", "resolve({"].iter().any(|it| line.contains(it));
    let parsed = new.iter().any(|(_, line)| may_have_one(line)).then(|| file.after.parsed())??;
    let pretends = |unit: &Unit<'a>| {
        let mut nodes = parsed.code.node(unit.node).descendants();
        let function = nodes.find(|it| matches!(it.shape(), Shape::Function | Shape::Closure))?;
        let [only] = function.body()?.statements()[..] else { return None };
        let begins_with =
            |verbs: &[&str]| words_of_a_name(unit.name).first().is_some_and(|verb| verbs.contains(&verb.as_str()));
        let is_async = parsed.code.terms(unit.whole.start..unit.body.start).any(|it| it.is("async"));
        let promises = begins_with(FETCHES)
            || only.terms().any(|it| it.is("Promise"))
            || (begins_with(TELLS) && is_async && parsed.code.is(only.start() + 1, "["));
        let is_new = new.iter().any(|(line, _)| *line == only.line());
        (promises && is_new && has_records(only)).then_some((only.line(), What::MadeUp { name: unit.name }))
    };
    parsed.units.iter().filter(|unit| unit.role == Role::Function && !parsed.is_for_tests(unit)).find_map(pretends)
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
        let rust = "const …: &[u8] = b\"abc\";\nfn size() -> usize {\n    ….len()\n}\n";
        additions(FakeData, "src/stats.rs", rust, &[("MOCK_DATA", NUDGES), ("DUMMY_HASH", PASSES)]);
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
                ("async function getHealth() {\n  return { ok: true, version: 1 };\n}", PASSES),
                (
                    "function total(rows) {\n  // Replaces the mock data with the real query\n  return sum(rows);\n}",
                    PASSES,
                ),
                ("function rank(row) {\n  row.score = Math.random() * 5;\n}", NUDGES),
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
