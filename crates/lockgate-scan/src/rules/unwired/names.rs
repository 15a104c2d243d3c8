//! New functions and components whose names the product never uses.

use std::collections::{HashMap, HashSet};

use lockgate_core::project::path;
use lockgate_core::text;
use lockgate_syntax::Language;

use super::{is_an_entry, is_aside};
use crate::Project;
use crate::change::named;
use crate::file::{File, Parsed};
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use crate::suite::units::{Role, Unit};

/// Parts of the names of Python's decorators that wrap a function, and register it nowhere.
const WRAPPERS: &[&str] = &["require", "csrf", "cache", "api_view", "permission", "atomic", "authorize", "cors"];
/// How the names end of the classes, or of their bases, that only a table of routes or a view can bring into use.
const VIEWS: &[&str] = &["View", "ViewSet", "Form"];
const DECLARES: &[&str] = &["def", "class", "function", "const", "func", "fn"];

/// A name that a new line at the top level of a file declares.
struct Declared<'a> {
    file: &'a File<'a>,
    line: usize,
    name: &'a str,
}

/// `loose` are the files that nothing reaches. They have their own finding, and what they use is not judged.
pub fn check<'a>(
    all: &'a [File<'a>],
    written: &[(&'a File<'a>, Lines<'a>)],
    loose: &[&str],
    is_judged: &dyn Fn(&File) -> bool,
    project: &dyn Project,
    report: &mut Report,
) {
    let mut declared = Vec::new();
    for (file, new) in written.iter().filter(|(file, _)| file.is_product_code() && !loose.contains(&file.path)) {
        let at_the_top =
            new.iter().filter(|(line, text)| file.after.line(*line).is_some_and(|it| it.starts_with(text)));
        declared.extend(
            at_the_top.filter_map(|(line, text)| Some(Declared { file, line: *line, name: declared_on(text)? })),
        );
    }
    let has_a_test = |name: &str| {
        all.iter().any(|it| named(&[if it.is_test_support() { it.after.text } else { its_tests(it) }], name))
    };
    let mut unused = unused_in_the_change(declared, all, &has_a_test);
    unused.retain(|it| all.iter().all(|file| !named(&[file.before.text], it.name)) && is_judged(it.file));
    unused.retain(|it| waits_to_be_called(it) && is_called_by_name(it.file, project));
    let names: Vec<&str> = unused.iter().map(|it| it.name).collect();
    let Some(others) = (!names.is_empty()).then(|| project.files_with(&names)).flatten() else { return };
    for Declared { file, line, name } in unused {
        if !others.iter().any(|(path, text)| !is_aside(path) && named(&[text], name)) {
            report.add(Place::new(file, line), What::UnwiredName { name, has_a_test: has_a_test(name) }, "");
        }
    }
}

fn unused_in_the_change<'a>(
    mut declared: Vec<Declared<'a>>,
    all: &'a [File<'a>],
    has_a_test: &dyn Fn(&str) -> bool,
) -> Vec<Declared<'a>> {
    // For each name, the file of each place that has it. Its declaration is one of those.
    let mut places: HashMap<&str, Vec<&str>> = declared.iter().map(|it| (it.name, Vec::new())).collect();
    for file in all.iter().filter(|file| !declared.is_empty() && !is_aside(file.path)) {
        used_words(file).for_each(|word| places.get_mut(word).into_iter().for_each(|it| it.push(file.path)));
    }
    // A new file that others use may offer more than is used yet, as a generated component does.
    let serves_others = |it: &&Declared| {
        it.file.after.text.contains("export default") || places[it.name].iter().any(|path| *path != it.file.path)
    };
    let on_offer: HashSet<&str> =
        declared.iter().filter(|it| !it.file.before.exists).filter(serves_others).map(|it| it.file.path).collect();
    declared.retain(|it| places[it.name].len() <= 1 && (!on_offer.contains(it.file.path) || has_a_test(it.name)));
    declared
}

/// Whether whoever uses a function of `file` must write its name. A framework need not, nor code that imports it whole.
fn is_called_by_name(file: &File, project: &dyn Project) -> bool {
    match file.language {
        Some(Language::Python) => !file.path.contains("settings") && !file.path.contains(".conf."),
        Some(Language::Go | Language::Rust) => true,
        _ if is_an_entry(file.path, project) => false,
        _ => project.graph().is_some_and(|graph| {
            let users = graph.users_of(file.path).filter(|user| !is_aside(user)).filter_map(|user| project.text(user));
            let name = if path::stem(file.path) == "index" {
                path::name(path::folder(file.path))
            } else {
                path::stem(file.path)
            };
            let imports = |text: String| {
                text.lines().filter(|line| line.contains(&format!("/{name}"))).map(String::from).collect::<Vec<_>>()
            };
            let imports: Vec<String> = users.flat_map(imports).collect();
            let is_whole = |line: &String| line.contains("* as ") || line.contains("import(");
            imports.iter().any(|line| line.contains("from ") || line.contains("require("))
                && !imports.iter().any(is_whole)
        }),
    }
}

/// The name that a line declares, unless it is a default export, which goes by any name.
fn declared_on(line: &str) -> Option<&str> {
    let mut words = line.split(' ').skip_while(|word| ["export", "async", "pub", "pub(crate)"].contains(word));
    let is_a_function = line.contains("=>") || line.contains("function");
    let name = match line.trim_start_matches("module.").strip_prefix("exports.") {
        Some(name) => is_a_function.then_some(name)?,
        None => words.next().filter(|word| DECLARES.contains(word)).and(words.next())?,
    };
    let name = name.split(|c| !text::is_of_a_word(c)).next()?;
    let is_for_tests = text::words_of_a_name(name).iter().any(|word| word.starts_with("test"));
    (!["", "main", "init"].contains(&name) && !name.starts_with("__") && !is_for_tests).then_some(name)
}

fn before_its_tests<'a>(file: &File<'a>) -> &'a str {
    file.after.text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default()
}

fn its_tests<'a>(file: &File<'a>) -> &'a str {
    &file.after.text[before_its_tests(file).len()..]
}

/// The words of the product's part of `file`, less those of comments, of a class that names itself, and of imports that only bring a name in or hand it on.
fn used_words<'a>(file: &File<'a>) -> impl Iterator<Item = &'a str> {
    let comments: &[&str] = if file.language == Some(Language::Python) { &["#"] } else { &["//", "* ", "/*"] };
    let mut is_in_an_import = false;
    let is_a_use = move |line: &&str| {
        let begins = ["import {", "import type {", "export {"].iter().any(|start| line.starts_with(start))
            || (line.starts_with("from ") && line.contains(" import "));
        let is_an_import = is_in_an_import || begins;
        is_in_an_import = is_an_import && !line.contains(['}', ')']) && (is_in_an_import || line.contains(['{', '(']));
        let is_a_comment = comments.iter().any(|start| line.starts_with(start));
        (!is_an_import || line.contains(" as ")) && !is_a_comment && !line.contains("super(")
    };
    before_its_tests(file)
        .lines()
        .map(str::trim)
        .filter(is_a_use)
        .flat_map(|line| line.split(|c| !text::is_of_a_word(c)))
}

/// Whether it is a function or a view that no decorator or attribute registers.
fn waits_to_be_called(Declared { file, line, name }: &Declared) -> bool {
    if file.after.line(*line).is_some_and(|text| text.contains("exports.")) {
        return true;
    }
    let Some(parsed @ Parsed { code, units, .. }) = file.after.parsed() else { return false };
    let is_it = |unit: &&Unit| unit.name == *name && code.line(unit.at) == *line && !parsed.is_for_tests(unit);
    units.iter().find(is_it).is_some_and(|unit| {
        let mut marks = (unit.whole.start..unit.at).filter(|at| code.is_any(*at, &["@", "#"]));
        let only_wraps = |at: usize| {
            let name = (at + 1..unit.at).take_while(|at| code.line(*at) == code.line(at - 1) && !code.is(*at, "("));
            name.last().is_some_and(|at| WRAPPERS.iter().any(|part| code.tokens[at].text.contains(part)))
        };
        let is_a_view = code.terms(unit.at..unit.body.start).any(|it| VIEWS.iter().any(|end| it.text.ends_with(end)));
        (unit.role == Role::Function || is_a_view) && marks.all(only_wraps)
    })
}
