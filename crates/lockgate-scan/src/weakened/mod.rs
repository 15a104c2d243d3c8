//! Compares the tests before a change with those after it.

mod expectation;
mod likeness;
mod merges;
mod pairing;
mod removed_code;
mod strength;
mod withdrawn;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use crate::code::assertions::assertions;
use crate::code::outline::{Role, Unit};
use crate::code::skips::{self, Skip, When};
use crate::code::{Code, Token};
use crate::file::{File, Parsed, Side};
use crate::paths;
use crate::report::{Report, What};
use merges::Merges;
use pairing::Pairing;
use removed_code::RemovedCode;

/// One test on one side of the change.
pub struct Test<'a> {
    file: &'a File<'a>,
    code: &'a Code<'a>,
    unit: &'a Unit<'a>,
    /// The name of the group around it.
    group: &'a str,
    /// A hash of the body.
    hash: u64,
    skip: Option<Skip>,
}

impl<'a> Test<'a> {
    fn line(&self) -> usize {
        self.code.line(self.unit.at)
    }

    /// False for an empty test, and for a function that asserts nothing in a file that no runner collects.
    fn may_prove_something(&self) -> bool {
        let Unit { whole, body, .. } = self.unit;
        !body.is_empty()
            && (self.code.language.collects_name(self.file.path)
                || !assertions(self.code, whole.clone(), body).is_empty())
    }

    /// Whether the two differ at most in name and layout.
    fn reads_like(&self, other: &Test) -> bool {
        self.hash == other.hash && self.terms().map(|it| it.text).eq(other.terms().map(|it| it.text))
    }

    /// Its words and literals, with those of its annotations and without its name.
    fn terms(&self) -> impl Iterator<Item = &'a Token<'a>> + use<'a> {
        let Unit { whole, at, .. } = self.unit;
        self.code.terms(whole.start..*at).chain(self.code.terms(at + 1..whole.end))
    }
}

fn tests<'a>(files: &[&'a File<'a>], side: impl Fn(&'a File<'a>) -> &'a Side<'a>) -> Vec<Test<'a>> {
    let mut all = Vec::new();
    for (file, Parsed { code, units }) in files.iter().filter_map(|file| Some((*file, side(file).parsed()?))) {
        if units.iter().any(|unit| unit.role == Role::Test) {
            let found = units.iter().zip(skips::skips(code, units)).filter(|(unit, _)| unit.role == Role::Test);
            all.extend(found.map(|(unit, skip)| {
                let group = unit.parent.map_or("", |group| units[group].name);
                Test { file, code, unit, group, hash: code.hash(unit.body.clone()), skip }
            }));
        }
    }
    all
}

pub fn scan<'a>(files: &'a [File<'a>], failed: &[String], report: &mut Report) {
    let with_tests: Vec<&File> = files.iter().filter(|file| file.may_hold_tests()).collect();
    let (old, new) = (tests(&with_tests, |file| &file.before), tests(&with_tests, |file| &file.after));
    let pairing = Pairing::new(&old, &new, failed);
    let removed = LazyCell::new(|| RemovedCode::new(files));
    let moved = LazyCell::new(|| strength::Moved::new(&with_tests));
    let has_failed = |test: &Test| expectation::named(failed, test.unit.name);

    let mut gone: BTreeMap<&str, Vec<&Test>> = BTreeMap::new();
    let mut uncollected: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for (before, after) in old.iter().zip(&pairing.successor) {
        let Some(after) = after.map(|index| &new[index]) else {
            // A test that never ran proved nothing.
            if before.skip.is_none_or(|skip| skip.when != When::Always) && before.may_prove_something() {
                gone.entry(before.file.path).or_default().push(before);
            }
            continue;
        };
        if renamed_out_of_collection(before, after) {
            uncollected.entry((before.file.path, after.file.path)).or_default().push(before.unit.name);
        }
        let skipped = after.skip.is_some_and(|skip| skip.when == When::Always);

        let reindented =
            before.code.tokens[before.unit.whole.end - 1].indent != after.code.tokens[after.unit.whole.end - 1].indent;
        if !skipped
            && (!before.reads_like(after) || reindented)
            && !strength::compare(before, after, has_failed(before), &moved, &removed, report)
        {
            expectation::compare(before, after, failed, report);
        }
    }
    for ((path, to), tests) in uncollected {
        report.add(path, 1, What::FileUncollected { tests: &tests, to }, "");
    }
    let merges = LazyCell::new(|| Merges::new(&pairing, &old, &new, &with_tests));
    for mut tests in gone.into_values() {
        tests.retain(|test| !merges.hold(test, has_failed(test)));
        if !tests.is_empty() {
            removed.excuse(&mut tests);
        }
        deleted(&tests, |test| !has_failed(test) && removed.withdrawn.is_in(test, test.unit.body.clone()), report);
    }
    skipped(&with_tests, &old, &new, &pairing, report);
    for file in &with_tests {
        focused(file, &with_tests, report);
        dropped_modules(file, files, report);
    }
    expectation::snapshots(files, failed, report);
}

fn renamed_out_of_collection(before: &Test, after: &Test) -> bool {
    let collected = |test: &Test| test.code.language.collects_name(test.file.path);
    let shared =
        ["Abstract", "Base", "base", "mixin", "shared", "TestCase."].iter().any(|word| after.file.path.contains(word));
    let by_folder = after.code.language.extensions[0] == "js" && after.file.path.contains("__tests__/");
    collected(before) && !collected(after) && !before.file.after.exists && !shared && !by_folder
}

fn deleted(tests: &[&Test], is_withdrawn: impl Fn(&Test) -> bool, report: &mut Report) {
    let Some(file) = tests.first().map(|test| test.file) else { return };
    let Some(after) = file.after.parsed().filter(|_| file.after.exists) else {
        let names: Vec<&str> = tests.iter().map(|test| test.unit.name).collect();
        return report.add(file.path, tests[0].line(), What::FileDeleted { tests: &names }, &names.join("\n"));
    };
    let functions = after.units.iter().filter(|unit| unit.role == Role::Function);
    let functions: BTreeMap<u64, &Unit> = functions.map(|unit| (after.code.hash(unit.body.clone()), unit)).collect();
    for (index, test) in tests.iter().enumerate() {
        let name = test.unit.name;
        // Only the wording depends on this search, so a long list of tests goes without it.
        let mut comments = after.code.comments.iter().take(if index < 20 { usize::MAX } else { 0 });
        let (line, what) = if let Some(function) = functions.get(&test.hash) {
            (after.code.line(function.at), What::Uncollected { test: name })
        } else if let Some(comment) = comments.find(|it| {
            it.text.contains(name) && !file.before.text.contains(it.text) && it.text.contains(['(', '"', '\'', '_'])
        }) {
            (comment.line as usize, What::CommentedOut { test: name })
        } else {
            (test.line(), What::Deleted { test: name, withdrawn: is_withdrawn(test) })
        };
        report.add(file.path, line, what, test.group);
    }
}

/// Reports each skip once, however many tests it covers. A new test may bring its own condition.
fn skipped(files: &[&File], old: &[Test], new: &[Test], pairing: &Pairing, report: &mut Report) {
    let mut by_place: BTreeMap<(&str, Skip), Vec<&Test>> = BTreeMap::new();
    let old_skips: HashSet<_> = old
        .iter()
        .filter(|it| it.skip.is_some())
        .map(|it| (it.file.path, it.group, it.skip.map(|skip| skip.when as u8)))
        .collect();
    let functions =
        files.iter().filter_map(|file| Some((file.path, file.before.parsed()?))).flat_map(|(path, parsed)| {
            parsed.units.iter().filter(|unit| unit.role == Role::Function).map(move |unit| (path, unit.name))
        });
    let old_functions: HashSet<_> = functions.collect();
    for (after, before) in new.iter().zip(&pairing.predecessor) {
        let Some(skip) = after.skip else { continue };
        let weaker = match before.map(|index| &old[index]) {
            Some(before) => before.skip.map(|skip| skip.when) < Some(skip.when),
            None => {
                let inherited = skip.line < after.code.line(after.unit.whole.start);
                let never_ran = old_functions.contains(&(after.file.path, after.unit.name));
                let old_skip = never_ran
                    || inherited && old_skips.contains(&(after.file.path, after.group, Some(skip.when as u8)));
                skip.when == When::Always && !after.unit.body.is_empty() && !old_skip
            }
        };
        if weaker {
            by_place.entry((after.file.path, skip)).or_default().push(after);
        }
    }
    for ((path, skip), tests) in by_place {
        let what =
            What::Skipped { test: tests[0].unit.name, others: tests.len() - 1, always: skip.when == When::Always };
        report.add(path, skip.line, what, tests[0].group);
    }
}

fn focused(file: &File, files: &[&File], report: &mut Report) {
    fn focused_in<'a>(side: &'a Side) -> impl Iterator<Item = (&'a str, usize)> {
        side.parsed().into_iter().flat_map(|Parsed { code, units }| {
            let marked = |unit| skips::mark(code, unit, code.language.focus_marks);
            let units = units.iter().filter(|unit| unit.role != Role::Function);
            units.filter_map(move |unit| Some((unit.name, code.line(marked(unit)?.start))))
        })
    }
    let old = LazyCell::new(|| {
        let sources = files.iter().filter(|other| other.path == file.path || !other.after.exists);
        sources.flat_map(|file| focused_in(&file.before)).map(|(name, _)| name).collect::<HashSet<_>>()
    });
    for (test, line) in focused_in(&file.after).filter(|(name, _)| !old.contains(name)) {
        report.add(file.path, line, What::Focused { test }, "");
    }
}

/// Rust's `#[cfg(test)] mod tests;` is all that makes the file `tests.rs` run.
fn dropped_modules(file: &File, files: &[File], report: &mut Report) {
    let Some(Parsed { code, .. }) = file.before.parsed().filter(|_| file.path.ends_with(".rs")) else { return };
    for found in code.matches(0..code.tokens.len(), &["cfg ( test ) ] mod *tests ;", "cfg ( test ) ] mod test ;"]) {
        let module = code.tokens[found.end - 2].text;
        let declares = |other: &File| {
            let code = other.after.parsed().map(|parsed| &parsed.code);
            code.is_some_and(|code| code.tokens.windows(2).any(|pair| pair[0].is("mod") && pair[1].is(module)))
        };
        let is_its_file =
            |other: &File| paths::stem(other.path) == module || paths::folders(other.path).next() == Some(module);
        let moved =
            |other: &File| (!other.after.exists && is_its_file(other)) || (!other.before.exists && declares(other));
        if file.after.exists && !declares(file) && !files.iter().any(moved) {
            report.add(file.path, code.line(found.end - 2), What::ModuleDropped { module }, "");
        }
    }
}
