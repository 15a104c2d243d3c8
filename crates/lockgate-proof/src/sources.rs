//! Questions about the project's files as they are today, beyond the change.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use lockgate_core::project::imports::{self, Graph};
use lockgate_core::project::path::{self, Role};
use lockgate_core::project::runner::driver::{Pick, Test};
use lockgate_core::{config, glob, text};
use lockgate_syntax::functions::{self, Function, Source, words};
use lockgate_syntax::{Language, MAX_SOURCE_BYTES};

use crate::change::read_source;
use crate::names;

/// How many files beside an untested one are broken, to show that the copy is what runs.
const NEIGHBOURS: usize = 40;
/// Source with one of these in its path is there for the tests, if nothing else uses it.
const HELPERS: &[&str] = &["factor", "fake", "fixture", "mock", "stub", "test"];

pub struct Sources<'a> {
    root: &'a Path,
    all: &'a [String],
    paths: &'a config::Paths,
    files: BTreeMap<&'a str, File<'a>>,
    graph: OnceCell<Graph>,
}

struct File<'a> {
    path: &'a str,
    role: Role,
    text: OnceCell<String>,
    source: OnceCell<Option<Source>>,
}

impl<'a> Sources<'a> {
    pub fn new(root: &'a Path, all: &'a [String], paths: &'a config::Paths) -> Self {
        let file =
            |path: &'a String| File { path, role: paths.role(path), text: OnceCell::new(), source: OnceCell::new() };
        let files = all.iter().filter(|path| !config::is_own(path)).map(|path| (path.as_str(), file(path))).collect();
        Self { root, all, paths, files, graph: OnceCell::new() }
    }

    pub fn graph(&self) -> &Graph {
        let mentioned = |path: &str| match imports::can_have_any(path) {
            true => imports::mentions(path, self.text_of(path)),
            false => Vec::new(),
        };
        self.graph.get_or_init(|| Graph::new(self.all, &mentioned))
    }

    /// The part that the file at `path` has, where its name alone would leave that in doubt.
    pub fn role(&self, path: &str) -> Role {
        let may_help = |path: &str| HELPERS.iter().any(|word| path.to_lowercase().contains(word));
        match self.paths.role(path) {
            Role::Code if may_help(path) && !glob::any(&self.paths.product, path) => {
                let users = self.graph().leading_to([path]);
                let is_a_test = |user: &&str| self.paths.role(user) == Role::Test;
                let is_aside = |user: &&str| self.paths.role(user) != Role::Code || may_help(user);
                // The module that `test_factory.py` tests is the product's.
                let tests_it = |user: &&str| is_a_test(user) && path::stem(user).contains(path::stem(path));
                let helps = users.keys().any(is_a_test) && users.keys().all(is_aside) && !users.keys().any(tests_it);
                if helps { Role::Test } else { Role::Code }
            }
            role => role,
        }
    }

    pub fn text_of(&self, path: &str) -> &str {
        self.files.get(path).map_or("", |file| self.text(file))
    }

    /// Whether the file at `path` has tests of its own, and is not only there for them.
    pub fn has_tests(&self, path: &str) -> bool {
        if path.ends_with(".rs") {
            return !path::is_fixture(path)
                && ["#[test]", "::test]", "#[rstest]"].iter().any(|it| self.text_of(path).contains(it));
        }
        let declares_one =
            |text: &str| ["def test", "describe(", "it(", "test(", "func Test"].iter().any(|it| text.contains(it));
        let is_shared = ["conftest", "setupTests"].contains(&path::stem(path)) || path.contains(".setup.");
        let is_a_test = self.files.get(path).is_some_and(|file| file.role == Role::Test) && path::is_source(path);
        is_a_test
            && !is_shared
            && !path::is_fixture(path)
            && match path::extension(path) {
                "py" => path::names_a_test(path) && self.text_of(path).contains("test_"),
                _ => path::names_a_test(path) || declares_one(self.text_of(path)),
            }
    }

    /// As [`Self::has_tests`], by its syntax and not by its looks.
    pub fn declares_a_test(&self, path: &str) -> bool {
        self.files.get(path).and_then(|file| self.source(file)).is_some_and(|source| !source.tests.is_empty())
    }

    /// Whether imports lead to the file at `path` from a test, in any number of steps.
    pub fn is_imported_by_a_test(&self, path: &str) -> bool {
        self.graph().leading_to([path]).into_keys().any(|user| self.paths.role(user) == Role::Test)
    }

    pub fn test_files(&self) -> impl Iterator<Item = &'a str> {
        self.files.keys().copied().filter(|path| self.has_tests(path))
    }

    /// The files in which a test can be. A Rust file may have its own.
    fn that_may_have_tests(&self) -> impl Iterator<Item = &File<'a>> {
        self.files.values().filter(|file| file.role == Role::Test || file.path.ends_with(".rs"))
    }

    /// False only where no runner could report a test of this `name`.
    pub fn may_have_a_test_called(&self, name: &str) -> bool {
        let ending = names::ending(name);
        // A runner may also find examples in the product and its docs, and add a number or a case to a name.
        let beginnings =
            ending.match_indices(['_', ' ', '-']).map(|(at, _)| &ending[..at]).filter(|it| it.len() > "tests".len());
        let is_made_up =
            |text: &str| ["parameterized", ".each", "${", "setattr(", "macro_rules"].iter().any(|it| text.contains(it));
        let makes_it = |text: &str| is_made_up(text) && beginnings.clone().any(|it| names::is_in(it, text));
        self.files.values().any(|file| names::is_in(ending, file.path))
            || self
                .files
                .values()
                .filter(|file| path::is_source(file.path))
                .any(|file| names::is_in(ending, self.text(file)))
            || self.that_may_have_tests().any(|file| makes_it(self.text(file)))
    }

    /// The tests in the source that `name` may stand for.
    pub fn tests_called(&self, name: &str) -> Vec<Pick> {
        let files = self.that_may_have_tests().filter(|file| self.text(file).contains(names::ending(name)));
        let tests =
            files.flat_map(|file| self.source(file).into_iter().flat_map(|it| &it.tests).map(|it| (file.path, it)));
        tests
            .filter(|(path, test)| names::may_be(name, path, &test.name))
            .map(|(path, it)| Pick::of(path, &it.name))
            .collect()
    }

    fn product_files_with(&self, role: Role, word: &str, most: usize) -> Vec<&File<'a>> {
        let has_it = |text: &str| {
            text.match_indices(word).any(|(at, _)| {
                !text[..at].ends_with(text::is_of_a_word) && !text[at + word.len()..].starts_with(text::is_of_a_word)
            })
        };
        let found: Vec<_> = self
            .files
            .values()
            .filter(|it| it.role == role && imports::can_have_any(it.path) && has_it(self.text(it)))
            .collect();
        if found.len() > most { Vec::new() } else { found }
    }

    /// The texts of the product's files that have `word`. There are none if more than `most` have.
    pub fn product_texts_with(&self, word: &str, most: usize) -> Vec<&str> {
        self.product_files_with(Role::Code, word, most).into_iter().map(|file| self.text(file)).collect()
    }

    /// In the same way, the paths of the templates that have it.
    pub fn templates_with(&self, word: &str, most: usize) -> Vec<&str> {
        self.product_files_with(Role::Data, word, most).into_iter().map(|file| file.path).collect()
    }

    /// In the same way, the functions that have it, each with the text of its file.
    pub fn functions_with(&self, word: &str, most: usize) -> Vec<(&str, &Function)> {
        let sources = self.product_files_with(Role::Code, word, most).into_iter().filter_map(|file| self.source(file));
        let all = sources.flat_map(|source| source.functions.iter().map(|function| (source.text.as_str(), function)));
        let has_it =
            |tokens: &str| if word.contains('.') { tokens.contains(word) } else { words(tokens).any(|it| it == word) };
        all.filter(|(_, function)| has_it(&function.tokens)).collect()
    }

    /// The folder of the package or project that has the file at `path`.
    pub fn project_of<'p>(&self, path: &'p str) -> &'p str {
        let has = |folder: &str, name: &str| self.files.contains_key(path::join(folder, name).as_str());
        let manifests =
            ["Cargo.toml", "package.json", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts"];
        let is_one = |folder: &&str| manifests.iter().any(|it| has(folder, it));
        path::upwards(path::folder(path)).find(is_one).unwrap_or_default()
    }

    /// Empty for a file that is missing, too large or not text.
    fn text<'f>(&self, file: &'f File) -> &'f str {
        file.text.get_or_init(|| {
            let path = self.root.join(file.path);
            let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES as u64);
            is_small.then(|| std::fs::read(path).ok()).flatten().map(|bytes| text::decode(&bytes)).unwrap_or_default()
        })
    }

    fn source<'f>(&self, file: &'f File) -> Option<&'f Source> {
        file.source.get_or_init(|| read_source(file.path, file.role, self.text(file)).ok()).as_ref()
    }

    /// The tokens of `test`. Where its runner does not say which file has it, those of every test of its name.
    pub fn of_test(&self, test: &Test) -> Option<String> {
        let own = self.files.get(test.file.as_str());
        let may_have_it = |file: &&File| match own {
            Some(own) => file.path == own.path,
            None => (file.role == Role::Test || file.path.ends_with(".rs")) && self.text(file).contains(&test.name),
        };
        let tests =
            self.files.values().filter(may_have_it).filter_map(|file| self.source(file)).flat_map(|it| &it.tests);
        let tokens: String = tests.filter(|it| it.name == test.name).map(|it| it.tokens.as_str()).collect();
        if tokens.is_empty() { own.map(|file| self.text(file).to_owned()) } else { Some(tokens) }
    }

    pub fn mentions(&self, path: &str, word: &str) -> bool {
        words(self.text_of(path)).any(|it| it == word)
    }

    /// Whether `name` is written anywhere in the product or its set-up, but for the one place that defines it.
    pub fn product_refers_to(&self, name: &str) -> bool {
        let is_product = |file: &&File| file.role != Role::Test && !path::is_prose(file.path);
        let mentions = |file: &File| {
            let code = self.source(file).map_or(self.text(file), |source| &source.product_tokens);
            words(code).filter(|word| *word == name).count()
        };
        let with_it = self.files.values().filter(is_product).filter(|file| self.text(file).contains(name));
        with_it.flat_map(|file| 0..mentions(file)).nth(1).is_some()
    }

    /// The product's other files in the language of `path` that are nearest to it, within its own package or project.
    pub fn neighbours(&self, path: &str) -> Vec<(&str, &Source)> {
        let folders = path::upwards(path::folder(path));
        let beside = |folder| self.alike(path, |other| other != path && path::within(folder, other).is_some());
        folders.map(beside).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// In the same way, those that tests import.
    pub fn imported_by_tests(&self, path: &str) -> Vec<(&str, &Source)> {
        let steps = self.graph().reached_from(self.test_files());
        self.alike(path, |other| steps.contains_key(other))
    }

    fn alike(&self, path: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<(&str, &Source)> {
        let is_python = |path: &str| Language::of(path) == Some(Language::Python);
        let project = self.project_of(path);
        let is_alike = |file: &&File| {
            let is_of_its_kind = functions::supports(file.path) && is_python(file.path) == is_python(path);
            file.role == Role::Code && is_of_its_kind && path::within(project, file.path).is_some()
        };
        let files = self.files.values().filter(|file| is_wanted(file.path)).filter(is_alike);
        let sources = files.filter_map(|file| Some((file.path, self.source(file)?)));
        sources.filter(|(_, source)| !source.functions.is_empty()).take(NEIGHBOURS).collect()
    }
}
