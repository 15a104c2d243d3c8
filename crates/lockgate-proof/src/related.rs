//! The tests of a slow check that are nearest to a change.
//!
//! Imports say which tests can reach a file. They say little of a view that is reached by its URL, or of a module that
//! every test imports. So tests are also ranked by the rare words that they share with the change: the names of its
//! functions, of those that call them, and of their routes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use lockgate_core::check::Related;
use lockgate_core::config::{Check, Paths};
use lockgate_core::project::path::{self, Role};
use lockgate_core::project::runner::driver::Pick;
use lockgate_syntax::functions::{Function, Source, words};
use lockgate_system::{files, process};

use crate::FileChange;
use crate::change::{Change, File};
use crate::sources::Sources;
use crate::suite::Suite;

/// What a word counts for, by how it is tied to the change.
const OWN_NAME: f64 = 3.0;
const ROUTE_OR_FILE: f64 = 2.0;
const CALLER: f64 = 1.0;
const FOLDER: f64 = 1.0;
/// All the other words of the changed lines count for this much together.
const LINES: f64 = 3.0;
/// What importing a changed file counts for. Each further step counts for less.
const IMPORT: f64 = 4.0;
/// A name that more files of the product than this use says nothing of who calls it.
const CALLING_FILES: usize = 12;

pub struct Project<'a> {
    pub root: &'a Path,
    pub files: &'a [String],
    pub paths: &'a Paths,
}

/// The words that tie a test to the change, each with its weight.
#[derive(Default)]
struct Terms {
    /// Any of these makes a test related.
    names: HashMap<String, f64>,
    /// These only put related tests in order.
    hints: HashMap<String, f64>,
}

/// `failed` are the tests that last failed, as their runner names them.
pub fn tests(check: &Check, project: &Project, changes: &[FileChange], failed: &[String]) -> Related {
    let sources = Sources::new(project.root, project.files, project.paths);
    let suites = Suite::all_of(check, project.root);
    let all = sources.test_files().filter(|file| suites.iter().any(|suite| suite.has(file)));
    // Tests in a browser are another runner's.
    let all: Vec<&str> =
        all.filter(|file| !file.contains(".cy.") && !sources.text_of(file).contains("@playwright/test")).collect();
    let change = Change::read(changes, &sources);
    let changed = || change.files.iter().filter(|file| check.judges(file.path));
    let mut steps = sources.graph().leading_to(changed().map(|file| file.path));
    // pytest loads these for the tests below them, and Go a package for its own.
    let shared: Vec<&str> =
        steps.keys().filter(|it| path::name(it) == "conftest.py").map(|it| path::folder(it)).collect();
    for file in all.iter().filter(|file| shared.iter().any(|folder| path::within(folder, file).is_some())) {
        steps.entry(file).or_insert(IMPORT as usize);
    }

    // In a crate, or in a module of Java, code is used with no import.
    let module = |file| ["rs", "java", "kt"].contains(&path::extension(file)).then(|| sources.project_of(file));
    let modules: Vec<_> = changed().filter_map(|file| module(file.path)).collect();
    for file in all.iter().filter(|file| module(file).is_some_and(|it| modules.contains(&it))) {
        steps.entry(file).or_insert(IMPORT as usize);
    }

    let mut terms = Terms::default();
    changed()
        .filter(|file| matches!(file.role, Role::Code | Role::Data))
        .for_each(|it| terms.add(it, &change, &sources));
    let vocabularies: Vec<HashSet<&str>> = all.iter().map(|file| vocabulary(file, sources.text_of(file))).collect();
    let scores = |terms: &HashMap<String, f64>| {
        let mut scores = vec![0.0; all.len()];
        for (term, weight) in terms {
            let with_it: Vec<usize> = (0..all.len()).filter(|at| vocabularies[*at].contains(term.as_str())).collect();
            let rarity = ((all.len() + 1) as f64 / with_it.len().max(1) as f64).ln();
            with_it.into_iter().for_each(|at| scores[at] += weight * rarity);
        }
        scores
    };
    let (by_name, by_hint) = (scores(&terms.names), scores(&terms.hints));
    let has_failed = |file: &str| {
        let is_its = |name: &String| match words(name).any(|word| word == path::stem(file)) {
            true => true,
            false => !name.contains(['/', '(']) && sources.text_of(file).contains(crate::names::ending(name)),
        };
        failed.iter().any(is_its)
    };
    let nearest = all.iter().filter_map(|file| steps.get(file)).filter(|steps| **steps > 0).min();
    let mut ranked = Vec::new();
    for (at, file) in all.iter().enumerate() {
        let steps = steps.get(file);
        let tier = match steps {
            _ if steps == Some(&0) || has_failed(file) => 0,
            _ if by_name[at] > 0.0 || (steps.is_some() && steps == nearest) => 1,
            Some(_) => 2,
            None => continue,
        };
        let score = by_name[at] + by_hint[at] + steps.map_or(0.0, |steps| IMPORT / (*steps).max(1) as f64);
        ranked.push((tier, -(score * 1000.0) as i64, *file));
    }
    ranked.sort_unstable();
    let up_to = |tier: u8| ranked.iter().filter(|it| it.0 <= tier).count();
    let files: Vec<String> = ranked.iter().map(|(.., file)| file.to_string()).collect();
    let can_be_chosen =
        process::has_sh() && command(check, &files[..files.len().min(1)], project.root, project.files).is_some();
    match can_be_chosen {
        true => Related { touched: up_to(0), near: up_to(1), files, of: all.len() },
        false => Related::default(),
    }
}

/// The command line that runs `check` on the test `files` alone, in the tree at `root`, which has `all` files. None if one of its
/// runners cannot be told so.
pub fn command(check: &Check, files: &[String], root: &Path, all: &[String]) -> Option<String> {
    let suites = Suite::all_of(check, root);
    let mut lines = Vec::new();
    for (at, suite) in suites.iter().enumerate() {
        let is_own = |file: &&String| root.join(file).exists() && Suite::owners(&suites, file).contains(&at);
        let picks: Vec<Pick> = files.iter().filter(is_own).flat_map(|file| picks_of(file, root)).collect();
        if !picks.is_empty() {
            lines.push(format!("(\n{}\n) || failed=$?\n", suite.narrowed(&picks, root, all)?));
        }
    }
    (!lines.is_empty()).then(|| format!("failed=0\n{}exit $failed", lines.concat()))
}

/// Cargo chooses tests by their names, and the other runners by their files.
fn picks_of(file: &str, root: &Path) -> Vec<Pick> {
    let by_name = || {
        let text = files::document(&root.join(file)).ok()??;
        let source = Source::read(file, &text, true)?.ok()?;
        Some(source.tests.iter().map(|test| Pick::of(file, &test.name)).collect())
    };
    file.ends_with(".rs").then(by_name).flatten().unwrap_or_else(|| vec![Pick::file(file)])
}

/// The words of a test file, with those of its path. `test_cart.py` is about `cart`.
fn vocabulary<'t>(path: &'t str, text: &'t str) -> HashSet<&'t str> {
    let stem = path::stem(path);
    words(text).chain(words(path)).chain([stem.trim_start_matches("test_").trim_end_matches("_test")]).collect()
}

impl Terms {
    fn add(&mut self, file: &File, change: &Change, sources: &Sources) {
        let lines =
            |text: Option<&str>| BTreeSet::from_iter(text.unwrap_or_default().lines().map(|it| it.trim().to_owned()));
        let (old, new) = (lines(file.before), lines(file.after));
        let changed: BTreeSet<&str> = old.symmetric_difference(&new).flat_map(|line| words(line)).collect();
        changed.iter().for_each(|word| note(&mut self.hints, word, LINES / (changed.len() as f64).sqrt()));
        path::folders(file.path).for_each(|folder| note(&mut self.hints, folder, FOLDER));
        note(&mut self.names, path::stem(file.path), ROUTE_OR_FILE);

        for of in change.functions().iter().filter(|of| of.path == file.path) {
            self.add_function(of.function, &of.source.text, OWN_NAME, sources);
            // A framework calls the methods of a form or a serializer for whoever names its class.
            let owner = words(&of.function.owner).next();
            owner.iter().for_each(|owner| note(&mut self.hints, owner, CALLER));
            for name in owner.into_iter().chain([of.function.name.as_str()]) {
                for (text, caller) in sources.functions_with(name, CALLING_FILES) {
                    self.add_function(caller, text, CALLER, sources);
                }
            }
            sources
                .templates_with(&of.function.name, CALLING_FILES)
                .iter()
                .for_each(|it| self.add_template(it, CALLER, sources));
        }
        if file.role == Role::Data {
            self.add_template(file.path, OWN_NAME, sources);
        }
    }

    /// A template is shown by the functions that name it, or that name one which takes it in.
    fn add_template(&mut self, path: &str, weight: f64, sources: &Sources) {
        let users = sources.graph().leading_to([path]);
        for (template, steps) in users.into_iter().filter(|(user, _)| !path::is_source(user)) {
            note(&mut self.names, path::stem(template), weight / (steps + 2) as f64);
            for (text, function) in sources.functions_with(path::name(template), CALLING_FILES) {
                self.add_function(function, text, weight / (steps + 1) as f64, sources);
            }
        }
    }

    /// `text` is that of its file. Its route is in its decorators, or on a line that names it in a table of routes.
    fn add_function(&mut self, function: &Function, text: &str, weight: f64, sources: &Sources) {
        note(&mut self.names, &function.name, weight);
        let is_a_route = |line: &&str| line.contains('/') && words(line).any(|word| word == function.name);
        let tables = sources.product_texts_with(&function.name, CALLING_FILES);
        let lines =
            tables.iter().flat_map(|text| text.lines().filter(is_a_route)).chain(function.decorators(text).lines());
        for route in lines.flat_map(|line| line.split(['"', '\'']).nth(1)) {
            let fixed = route.split('/').filter(|part| !part.contains(['<', '{', ':']));
            fixed.flat_map(words).for_each(|word| note(&mut self.names, word, weight.min(ROUTE_OR_FILE)));
        }
    }
}

fn note(terms: &mut HashMap<String, f64>, word: &str, weight: f64) {
    let known = terms.entry(word.to_owned()).or_default();
    *known = known.max(weight);
}
