//! Which of a project's files use which. A file uses those that it imports, and those that it names in a string, as a
//! view names its template and Django's settings name their modules.
//!
//! The text is read by its lines and quotes, with no grammar, so that a whole project takes milliseconds. An alias is
//! resolved by the end of its path. Both err towards an edge too many.

mod mentions;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};

pub use self::mentions::{Mention, can_have_any, mentions};
use super::path;

/// The files that stand for their folder.
const INDEXES: &[&str] = &["index", "__init__"];

pub struct Graph {
    files: Vec<String>,
    places: HashMap<String, usize>,
    /// For each file, the places of those that it uses, and of those that use it.
    used: Vec<Vec<usize>>,
    users: Vec<Vec<usize>>,
}

/// The files by what an import may call them.
struct Names<'a> {
    files: &'a [String],
    /// By the last part of each [`keys`].
    by_ending: HashMap<&'a str, Vec<(&'a str, usize)>>,
    /// The folder of each JavaScript package, by its name.
    packages: HashMap<String, &'a str>,
}

impl Graph {
    /// `mentioned` gives the [`mentions`] of one of `files`.
    pub fn new(files: &[String], mentioned: &dyn Fn(&str) -> Vec<Mention>) -> Self {
        let all: Vec<Vec<Mention>> = files.iter().map(|file| mentioned(file)).collect();
        let names = Names::of(files, &all);
        let (mut used, mut users) = (Vec::new(), vec![Vec::new(); files.len()]);
        for (at, mentions) in all.iter().enumerate() {
            let mut found: Vec<usize> = mentions.iter().flat_map(|it| names.resolve(&files[at], it)).collect();
            found.sort_unstable();
            found.dedup();
            found.retain(|other| *other != at);
            found.iter().for_each(|other| users[*other].push(at));
            used.push(found);
        }
        Self { files: files.to_vec(), places: files.iter().cloned().zip(0..).collect(), used, users }
    }

    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// The files that use the one at `path` themselves.
    pub fn users_of(&self, path: &str) -> impl Iterator<Item = &str> {
        self.places.get(path).into_iter().flat_map(|at| &self.users[*at]).map(|at| self.files[*at].as_str())
    }

    /// The files that lead to any of `paths`, each with the number of steps. Those themselves have none.
    pub fn leading_to<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> HashMap<&str, usize> {
        self.walk(paths, &self.users)
    }

    /// The files to which any of `paths` leads, in the same way.
    pub fn reached_from<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> HashMap<&str, usize> {
        self.walk(paths, &self.used)
    }

    fn walk<'p>(&self, paths: impl IntoIterator<Item = &'p str>, edges: &[Vec<usize>]) -> HashMap<&str, usize> {
        let mut pending: VecDeque<_> =
            paths.into_iter().filter_map(|path| Some((*self.places.get(path)?, 0))).collect();
        let mut found = HashMap::new();
        while let Some((at, steps)) = pending.pop_front() {
            if !found.contains_key(self.files[at].as_str()) {
                found.insert(self.files[at].as_str(), steps);
                pending.extend(edges[at].iter().map(|next| (*next, steps + 1)));
            }
        }
        found
    }
}

/// A file's path, that path less its extension, and its folder if it stands for that.
fn keys(file: &str) -> Vec<&str> {
    let mut keys = vec![file];
    if path::is_source(file) {
        keys.push(&file[..file.len() - path::extension(file).len() - 1]);
        let stands_for_it = INDEXES.contains(&path::without_extension(file)) || is_of_a_go_package(file);
        keys.extend(stands_for_it.then(|| path::folder(file)));
    }
    keys
}

fn is_of_a_go_package(file: &str) -> bool {
    file.ends_with(".go") && !file.ends_with("_test.go")
}

impl<'a> Names<'a> {
    fn of(files: &'a [String], all: &[Vec<Mention>]) -> Self {
        let mut names = Self { files, by_ending: HashMap::new(), packages: HashMap::new() };
        for (at, file) in files.iter().enumerate() {
            keys(file).into_iter().for_each(|key| names.by_ending.entry(path::name(key)).or_default().push((key, at)));
            for mention in &all[at] {
                if let Mention::OwnName(name) = mention {
                    names.packages.insert(name.clone(), path::folder(file));
                }
            }
        }
        names
    }

    fn resolve(&self, from: &str, mention: &Mention) -> Vec<usize> {
        match mention {
            Mention::OwnName(_) => Vec::new(),
            Mention::Folder => self.exactly(path::folder(from)),
            Mention::Import(name) | Mention::File(name) if name.starts_with('.') => {
                self.script(&path::join(path::folder(from), name), |path| self.exactly(path))
            }
            Mention::Import(name) => self.package(name).unwrap_or_else(|| self.aliased(from, name)),
            Mention::File(name) => self.nearest(from, name.trim_start_matches('/'), |_| true),
            Mention::Module(name) => self.module(from, name),
            Mention::Pattern(pattern) => {
                let pattern = format!("./{}", path::join(path::folder(from), pattern));
                (0..self.files.len()).filter(|at| crate::glob::matches(&pattern, &self.files[*at])).collect()
            }
        }
    }

    /// TypeScript is imported by the name that it will have as JavaScript.
    fn script(&self, name: &str, find: impl Fn(&str) -> Vec<usize>) -> Vec<usize> {
        let bare = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|extension| name.strip_suffix(extension));
        Some(find(name)).filter(|found| !found.is_empty()).or_else(|| bare.map(&find)).unwrap_or_default()
    }

    /// A package of the workspace or a Go module, or a path inside one.
    fn package(&self, name: &str) -> Option<Vec<usize>> {
        let (own, folder) = path::upwards(name).find_map(|own| Some((own, self.packages.get(own)?)))?;
        let inside = &name[own.len()..];
        let places = ["", "src", "lib", "src/lib"].map(|source| path::join(folder, &format!("{source}{inside}")));
        Some(places.iter().flat_map(|place| self.script(place, |path| self.exactly(path))).collect())
    }

    /// `@/lib/api`, `~/lib/api`, `$lib/api`, `@lib/api` and `lib/api` are all a path that ends in `lib/api`.
    fn aliased(&self, from: &str, name: &str) -> Vec<usize> {
        let bare = name.trim_start_matches(['@', '~', '#', '$', '/']);
        let is_a_script = |file: &str| !file.ends_with(".py") && !file.ends_with(".go");
        // A single word is a package, unless it is at the top of the sources.
        let ending = if bare == name && !name.contains('/') { format!("src/{name}") } else { bare.to_owned() };
        let after_the_alias = bare.split_once('/').filter(|_| bare != name).map(|(_, rest)| format!("src/{rest}"));
        let endings = [ending].into_iter().chain(after_the_alias);
        let found = endings.map(|ending| self.script(&ending, |ending| self.nearest(from, ending, is_a_script)));
        found.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// A dotted name of Python or Java, with the packages that it is in. What follows the last module is a name in it.
    fn module(&self, from: &str, name: &str) -> Vec<usize> {
        let bare = name.trim_start_matches('.');
        let (levels, as_a_path) = (name.len() - bare.len(), bare.replace('.', "/"));
        let base = path::upwards(path::folder(from)).nth(levels.saturating_sub(1)).unwrap_or_default();
        let find = |part: &str| match levels {
            0 if part.is_empty() => Vec::new(),
            0 => self.nearest(from, part, |file| self.is_called(from, file, part)),
            _ => self.exactly(&path::join(base, part)),
        };
        path::upwards(&as_a_path).flat_map(find).collect()
    }

    /// Whether `from` can import `file` by the name `part`. Above that, there must be no package that it leaves out.
    fn is_called(&self, from: &str, file: &str, part: &str) -> bool {
        let above = keys(file).into_iter().find_map(|key| key.strip_suffix(part)).unwrap_or_default();
        let is_in_a_package = !above.is_empty() && !self.exactly(&format!("{above}__init__.py")).is_empty();
        match path::extension(file) {
            "py" => !is_in_a_package || above.trim_end_matches('/') == path::folder(from),
            "java" | "kt" => part.contains('/'),
            _ => false,
        }
    }

    fn exactly(&self, key: &str) -> Vec<usize> {
        let alike = self.by_ending.get(path::name(key)).into_iter().flatten();
        alike.filter(|(other, _)| *other == key).map(|(_, at)| *at).collect()
    }

    /// Of the files that `may_be_it` and whose paths have this `ending`, those that share most folders with `from`.
    fn nearest(&self, from: &str, ending: &str, may_be_it: impl Fn(&str) -> bool) -> Vec<usize> {
        let alike = self.by_ending.get(path::name(ending)).into_iter().flatten();
        let mut found: Vec<usize> = alike
            .filter(|(key, at)| path::is_called(key, ending) && may_be_it(&self.files[*at]))
            .map(|(_, at)| *at)
            .collect();
        let shared = |at: &usize| from.split('/').zip(self.files[*at].split('/')).take_while(|(a, b)| a == b).count();
        let most = found.iter().map(shared).max();
        found.retain(|at| Some(shared(at)) == most);
        found
    }
}
