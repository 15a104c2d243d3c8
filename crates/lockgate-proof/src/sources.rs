//! Questions about the project's files as they are today, beyond the change.

use std::cell::OnceCell;
use std::path::Path;

use lockgate_core::config;
use lockgate_syntax::functions::{Source, words};
use lockgate_syntax::{Language, MAX_SOURCE_BYTES};

use crate::change::read_source;
use lockgate_core::project::path::{self, Role};
use lockgate_core::project::runner::driver::Test;

/// How many files beside an untested one are broken, to show that the copy is what runs.
const NEIGHBOURS: usize = 40;

pub struct Sources<'a> {
    root: &'a Path,
    files: Vec<File<'a>>,
}

struct File<'a> {
    path: &'a str,
    role: Role,
    text: OnceCell<String>,
    source: OnceCell<Option<Source>>,
}

impl<'a> Sources<'a> {
    pub fn new(root: &'a Path, files: &'a [String], paths: &config::Paths) -> Self {
        let file =
            |path: &'a String| File { path, role: paths.role(path), text: OnceCell::new(), source: OnceCell::new() };
        Self { root, files: files.iter().filter(|path| !config::is_own(path)).map(file).collect() }
    }

    /// Empty for a file that is missing, too large or not text.
    fn text<'f>(&self, file: &'f File) -> &'f str {
        file.text.get_or_init(|| {
            let path = self.root.join(file.path);
            let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES as u64);
            is_small.then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default()
        })
    }

    fn source<'f>(&self, file: &'f File) -> Option<&'f Source> {
        file.source.get_or_init(|| read_source(file.path, file.role, self.text(file)).ok()).as_ref()
    }

    /// The tokens of `test`. Where its runner does not say which file has it, those of every test of its name.
    pub fn of_test(&self, test: &Test) -> Option<String> {
        let own = self.files.iter().find(|file| file.path == test.file);
        let may_have_it = |file: &&File| match own {
            Some(own) => file.path == own.path,
            None => (file.role == Role::Test || file.path.ends_with(".rs")) && self.text(file).contains(&test.name),
        };
        let tests = self.files.iter().filter(may_have_it).filter_map(|file| self.source(file)).flat_map(|it| &it.tests);
        let tokens: String = tests.filter(|it| it.name == test.name).map(|it| it.tokens.as_str()).collect();
        if tokens.is_empty() { own.map(|file| self.text(file).to_owned()) } else { Some(tokens) }
    }

    pub fn mentions(&self, path: &str, word: &str) -> bool {
        self.files.iter().any(|file| file.path == path && words(self.text(file)).any(|it| it == word))
    }

    /// Whether `name` is written anywhere in the product or its set-up, but for the one place that defines it.
    pub fn product_refers_to(&self, name: &str) -> bool {
        let is_product = |file: &&File| file.role != Role::Test && !path::is_prose(file.path);
        let mentions = |file: &File| {
            let code = self.source(file).map_or(self.text(file), |source| &source.product_tokens);
            words(code).filter(|word| *word == name).count()
        };
        let with_it = self.files.iter().filter(is_product).filter(|file| self.text(file).contains(name));
        with_it.flat_map(|file| 0..mentions(file)).nth(1).is_some()
    }

    /// The product's other files in the language of `path` that are nearest to it, within its own package or project.
    pub fn neighbours(&self, path: &str) -> Vec<(&str, &Source)> {
        let is_alike = |file: &&File| file.role == Role::Code && Language::of(file.path) == Language::of(path);
        let has = |folder: &str, name: &str| self.root.join(folder).join(name).exists();
        let mut folder = path::folder(path);
        loop {
            let beside = self
                .files
                .iter()
                .filter(is_alike)
                .filter(|it| it.path != path && path::within(folder, it.path).is_some());
            let sources = beside.filter_map(|file| Some((file.path, self.source(file)?)));
            let found: Vec<_> = sources.filter(|(_, source)| !source.functions.is_empty()).take(NEIGHBOURS).collect();
            let is_project =
                ["package.json", "pyproject.toml", "setup.py", "pom.xml"].iter().any(|name| has(folder, name));
            if !found.is_empty() || is_project || folder.is_empty() {
                return found;
            }
            folder = path::folder(folder);
        }
    }
}
