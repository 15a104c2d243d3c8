//! New functions and components whose names the product never uses.

use std::collections::{HashMap, HashSet};

use lockgate_core::text;
use lockgate_syntax::Language;

use super::{is_an_entry, is_aside};
use crate::Project;
use crate::file::{File, Parsed};
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use crate::suite::units::{Role, Unit};

/// Parts of the names of Python's decorators that wrap a function, and register it nowhere.
const WRAPPERS: &[&str] = &["require", "csrf", "cache", "api_view", "permission", "atomic", "authorize", "cors"];
/// How the names end of the classes that only a table of routes or a view can bring into use.
const VIEWS: &[&str] = &["View", "ViewSet", "Form"];
const DECLARES: &[&str] = &["def", "class", "function", "const", "func", "fn"];

/// `loose` are the files that nothing reaches. They have their own finding, and what they use is not judged.
pub fn check<'a>(
    all: &'a [File<'a>],
    written: &[(&'a File<'a>, Lines<'a>)],
    loose: &[&str],
    is_judged: &dyn Fn(&File) -> bool,
    project: &dyn Project,
    report: &mut Report,
) {
    let mut declared: Vec<(&File, usize, &str)> = Vec::new();
    for (file, new) in written.iter().filter(|(file, _)| file.is_product_code() && !loose.contains(&file.path)) {
        let at_the_top =
            new.iter().filter(|(line, text)| file.after.line(*line).is_some_and(|it| it.starts_with(text)));
        declared.extend(at_the_top.filter_map(|(line, text)| Some((*file, *line, declared_on(text)?))));
    }
    if declared.is_empty() {
        return;
    }
    let mut uses: HashMap<&str, usize> = declared.iter().map(|(.., name)| (*name, 0)).collect();
    for file in all.iter().filter(|file| !is_aside(file.path)) {
        used_words(before_its_tests(file)).for_each(|word| uses.get_mut(word).into_iter().for_each(|it| *it += 1));
    }
    let is_used = |name: &str| uses[name] > 1;
    let in_use: HashSet<&str> = declared.iter().filter(|(.., name)| is_used(name)).map(|(it, ..)| it.path).collect();
    let is_in = |text: &str, name: &str| crate::change::named(&[text], name);
    let has_a_test =
        |name: &str| all.iter().any(|it| is_in(if it.is_test_support() { it.after.text } else { its_tests(it) }, name));
    declared.retain(|(file, line, name)| {
        // A new file that is in use may offer more than is used yet, as a generated component does.
        !is_used(name)
            && (file.before.exists || !in_use.contains(file.path) || has_a_test(name))
            && all.iter().all(|it| !is_in(it.before.text, name))
            && is_judged(file)
            && (file.language == Some(Language::Python) && !file.path.contains("settings")
                || !is_an_entry(file.path, project))
            && file.after.parsed().is_some_and(|parsed| waits_to_be_called(parsed, *line, name))
    });
    let names: Vec<&str> = declared.iter().map(|(.., name)| *name).collect();
    let Some(others) = (!names.is_empty()).then(|| project.files_with(&names)).flatten() else { return };
    for (file, line, name) in declared {
        if !others.iter().any(|(path, text)| !is_aside(path) && is_in(text, name)) {
            report.add(Place::new(file, line), What::UnwiredName { name, has_a_test: has_a_test(name) }, "");
        }
    }
}

/// The name that a line declares, unless it is a default export, which goes by any name.
fn declared_on(line: &str) -> Option<&str> {
    let mut words = line.split(' ').skip_while(|word| ["export", "async", "pub", "pub(crate)"].contains(word));
    let name = words.next().filter(|word| DECLARES.contains(word)).and(words.next())?;
    name.split(|c| !text::is_of_a_word(c))
        .next()
        .filter(|name| !["", "main", "init"].contains(name) && !name.starts_with("__"))
}

fn before_its_tests<'a>(file: &File<'a>) -> &'a str {
    file.after.text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default()
}

fn its_tests<'a>(file: &File<'a>) -> &'a str {
    &file.after.text[before_its_tests(file).len()..]
}

/// The words of `text`, less those of comments, and of imports that only bring a name in or hand it on.
fn used_words(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_an_import = false;
    let is_a_use = move |line: &&str| {
        let begins = ["import {", "import type {", "export {"].iter().any(|start| line.starts_with(start))
            || (line.starts_with("from ") && line.contains(" import "));
        let is_an_import = is_in_an_import || begins;
        is_in_an_import = is_an_import && !line.contains(['}', ')']) && (is_in_an_import || line.contains(['{', '(']));
        let is_a_comment = ["//", "# ", "* ", "/*"].iter().any(|start| line.starts_with(start));
        (!is_an_import || line.contains(" as ")) && !is_a_comment
    };
    text.lines().map(str::trim).filter(is_a_use).flat_map(|line| line.split(|c| !text::is_of_a_word(c)))
}

/// Whether what `line` declares is a function or a view that no decorator or attribute registers.
fn waits_to_be_called(parsed: &Parsed, line: usize, name: &str) -> bool {
    let is_it = |unit: &&Unit| unit.name == name && parsed.code.line(unit.at) == line && !parsed.is_for_tests(unit);
    parsed.units.iter().find(is_it).is_some_and(|unit| {
        let code = &parsed.code;
        let mut marks = (unit.whole.start..unit.at).filter(|at| code.is_any(*at, &["@", "#"]));
        let only_wraps = |at: usize| {
            let name = (at + 1..unit.at).take_while(|at| code.line(*at) == code.line(at - 1) && !code.is(*at, "("));
            name.last().is_some_and(|at| WRAPPERS.iter().any(|part| code.tokens[at].text.contains(part)))
        };
        (unit.role == Role::Function || VIEWS.iter().any(|end| name.ends_with(end))) && marks.all(only_wraps)
    })
}
