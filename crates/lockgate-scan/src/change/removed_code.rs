//! The names that a change took out of the product. A test that used one went with the code that it tested.

use std::collections::HashSet;

use super::Test;
use super::pairing::plain;
use super::withdrawn::Withdrawn;
use crate::file::{File, Parsed, Side};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Class, Shape, Span};
use lockgate_core::project::path;

const DECLARES: &[&str] = &["struct", "enum", "type", "interface", "class", "trait", "record", "def", "fn", "function"];

pub struct RemovedCode<'a> {
    names: HashSet<&'a str>,
    /// The plain names of the source files that were deleted.
    files: HashSet<String>,
    /// The folders of the packages that were deleted, manifest, source and all.
    packages: Vec<&'a str>,
    /// Weaker evidence, which only turns a hold into a nudge.
    pub withdrawn: Withdrawn<'a>,
}

/// The parts of a file that are the product: all but its tests and test modules.
pub fn product(parsed: &Parsed) -> Vec<Span> {
    parsed.without(|unit| parsed.is_for_tests(unit))
}

/// Whether a name is too particular to be a coincidence: `max_retries`, `maxRetries`, `--max-retries`.
fn is_compound(name: &str) -> bool {
    let bytes = name.trim_matches('_').as_bytes();
    let joint = |pair: &[u8]| {
        matches!(pair[0], b'_' | b'-' | b'.') || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    bytes.len() >= 6 && bytes.windows(2).any(joint)
}

/// The plain name of the source file that the file of `test` is named after.
pub fn subject(test: &Test) -> String {
    let stem = plain(path::stem(test.file.path));
    let subject = ["tests", "test", "spec"].iter().find_map(|end| stem.strip_suffix(end));
    subject.or(stem.strip_prefix("spec")).unwrap_or(&stem).to_owned()
}

impl<'a> RemovedCode<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        let (mut names, mut stems, mut kept) = (HashSet::new(), HashSet::new(), HashSet::new());
        let sources = || files.iter().filter(|file| !file.is_test_support());
        // A function whose body is still there was renamed, and its tests should have followed.
        let mut bodies = HashSet::new();
        for parsed in sources().filter_map(|file| file.after.parsed()) {
            kept.extend(product(parsed).into_iter().flat_map(|span| parsed.code.terms(span)).map(|token| token.text));
            bodies.extend(
                parsed.units.iter().filter(|it| it.role == Role::Function).map(|it| parsed.code.hash(it.body.clone())),
            );
        }
        let mut old_bodies = HashSet::new();
        let mut renamed = HashSet::new();
        for file in sources() {
            if !file.after.exists && !path::is_prose(file.path) {
                let generic = matches!(path::stem(file.path), "index" | "mod" | "lib" | "__init__" | "main");
                stems.insert(if generic {
                    path::folders(file.path).next().unwrap_or_default()
                } else {
                    path::stem(file.path)
                });
            }
            let Some(parsed @ Parsed { code, units, .. }) = file.before.parsed() else { continue };
            let spans = product(parsed);
            for at in spans.iter().cloned().flatten() {
                let token = &code.tokens[at];
                let global = code.is_any(at.wrapping_sub(1), &["const", "static", "var", "let"])
                    && !code.node_at(at).ancestors().any(|it| matches!(it.shape(), Shape::Function | Shape::Closure));
                let declared = token.class == Class::Word && (global || code.is_any(at.wrapping_sub(1), DECLARES));
                if declared || (matches!(token.class, Class::Word | Class::Text) && is_compound(token.text)) {
                    names.insert(token.text);
                }
            }
            let in_product =
                |at: usize| spans.get(spans.partition_point(|it| it.end <= at)).is_some_and(|it| it.contains(&at));
            for unit in units.iter().filter(|unit| unit.role != Role::Test && in_product(unit.at)) {
                names.insert(unit.name);
                let hash = code.hash(unit.body.clone());
                if kept.contains(unit.name) {
                    old_bodies.insert(hash);
                } else if unit.role == Role::Function && bodies.contains(&hash) {
                    renamed.insert((unit.name, hash));
                }
            }
        }
        let renamed =
            renamed.into_iter().filter(|(_, hash)| !old_bodies.contains(hash)).map(|(name, _)| name).collect();
        let withdrawn = Withdrawn::new(files, &renamed);
        kept.extend(renamed);
        names.retain(|name| !kept.contains(name));
        for file in sources().filter(|file| !file.before.exists) {
            stems.remove(path::stem(file.path));
        }
        stems.remove("");
        names.extend(stems.iter().filter(|stem| !kept.contains(**stem)));
        let manifests = files.iter().filter(|file| !file.after.exists && path::is_manifest(file.path));
        let packages = manifests.filter_map(|file| file.path.strip_suffix(path::name(file.path))).filter(|folder| {
            let inside = || files.iter().filter(|file| file.path.starts_with(folder));
            let is_source = |file: &File| {
                file.language.is_some() && !file.is_test_support() && stems.contains(path::stem(file.path))
            };
            inside().all(|file| !file.after.exists) && inside().any(is_source)
        });
        let packages = packages.collect();
        // A helper of the tests may have tests of its own.
        let is_helper = |file: &&File| {
            file.is_test_support()
                && !file.after.exists
                && file.before.parsed().is_some_and(|it| it.tests().next().is_none())
        };
        let helpers = files.iter().filter(is_helper).map(|file| path::stem(file.path)).filter(|stem| is_compound(stem));
        Self { names, packages, withdrawn, files: stems.into_iter().chain(helpers).map(plain).collect() }
    }

    pub fn is_used_in(&self, test: &Test, span: Span) -> bool {
        test.code.terms(span).any(|token| self.names.contains(token.text))
    }

    /// Takes out of `tests`, which all left one file, those that went with their code.
    pub fn excuse(&self, tests: &mut Vec<&Test>) {
        let (all, Some(first)) = (tests.len(), tests.first().copied()) else { return };
        let helpers = self.helpers_gone_with_it(first);
        let set_up = self.groups_gone_with_it(first);
        tests.retain(|test| !test.unit.parent.is_some_and(|group| set_up.contains(&group)));
        tests.retain(|test| !self.is_used_by(test) && !test.terms().any(|token| helpers.contains(token.text)));
        // The rest of a deleted file's tests reach the same code through its imports and helpers.
        let uses_deleted_file = || !self.files.is_empty() && self.is_used_in(first, first.code.all());
        if !first.file.after.exists && (tests.len() * 2 < all || uses_deleted_file()) {
            tests.clear();
        }
    }

    /// The functions and classes beside `test` that used removed code, and are gone too.
    fn helpers_gone_with_it<'t>(&self, test: &Test<'t>) -> HashSet<&'t str> {
        let units = |side: &'t Side<'t>| side.parsed().into_iter().flat_map(|parsed| &parsed.units);
        let kept: HashSet<&str> = units(&test.file.after).map(|unit| unit.name).collect();
        let declared = |unit: &&Unit| unit.role != Role::Test && test.code.class(unit.at) == Some(Class::Word);
        let gone = units(&test.file.before).filter(declared).filter(|unit| !kept.contains(unit.name));
        gone.filter(|unit| self.is_used_in(test, unit.whole.clone())).map(|unit| unit.name).collect()
    }

    /// The groups in the file of `test` whose own set-up used removed code, and which are gone too.
    fn groups_gone_with_it(&self, test: &Test) -> HashSet<usize> {
        let (Some(before), Some(after)) = (test.file.before.parsed(), test.file.after.parsed()) else {
            return HashSet::new();
        };
        let kept: HashSet<&str> = after.units.iter().map(|unit| unit.name).collect();
        let set_up_uses = |(index, group): &(usize, &Unit)| {
            let first_member = before.units[index + 1..].iter().find(|unit| unit.role != Role::Function);
            let end =
                first_member.map_or(group.body.end, |unit| unit.whole.start.clamp(group.body.start, group.body.end));
            !kept.contains(group.name) && self.is_used_in(test, group.body.start..end)
        };
        before
            .units
            .iter()
            .enumerate()
            .filter(|(_, unit)| unit.role == Role::Group)
            .filter(set_up_uses)
            .map(|(index, _)| index)
            .collect()
    }

    fn is_used_by(&self, test: &Test) -> bool {
        let folder = path::folders(test.file.path).next().map(plain).unwrap_or_default();
        let own_file_gone =
            !test.file.after.exists && (self.files.contains(&subject(test)) || self.files.contains(&folder));
        let mut title = [test.group, test.unit.name]
            .into_iter()
            .flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
        own_file_gone
            || self.packages.iter().any(|folder| test.file.path.starts_with(folder))
            || title.any(|word| is_compound(word) && self.names.contains(word))
            || self.names.contains(test.group)
            || self.is_used_in(test, test.unit.whole.clone())
    }
}
