//! The repository's files, as the detectors look at them.

use std::collections::{BTreeMap, BTreeSet};

use crate::project::path::{folder as parent, is_of_the_product};

/// How many folders deep a part may lie.
const DEPTH: usize = 3;

pub struct Repository<'a> {
    pub files: BTreeSet<&'a str>,
    /// Those that may hold a part of the product.
    pub folders: BTreeSet<&'a str>,
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// The folder of each JavaScript package, by its name.
    pub packages: BTreeMap<String, &'a str>,
}

impl Repository<'_> {
    /// Whether the project's CI or its pre-commit hooks name `tool`.
    pub fn automation_mentions(&self, tool: &str) -> bool {
        let is_automation = |file: &&&str| {
            file.starts_with(".github/workflows/") || [".pre-commit-config.yaml", ".gitlab-ci.yml"].contains(file)
        };
        let hidden = self.files.range(".".."/");
        hidden.filter(is_automation).filter_map(|file| (self.read)(file)).any(|text| has_word(&text, tool))
    }
}

#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub repository: &'a Repository<'a>,
    /// Empty for the root.
    pub path: &'a str,
}

/// `trufflehog` is not `ruff`.
pub fn has_word(text: &str, word: &str) -> bool {
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .any(|line| line.split(|c: char| !c.is_alphanumeric()).any(|other| other == word))
}

pub fn is_part(path: &str) -> bool {
    path.split('/').count() <= DEPTH && is_of_the_product(path)
}

impl<'a> Folder<'a> {
    pub fn join(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.repository.files.contains(&*self.join(name))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn read(&self, name: &str) -> Option<String> {
        self.has(name).then(|| (self.repository.read)(&self.join(name)))?
    }

    pub fn mentions(&self, name: &str, text: &str) -> bool {
        self.read(name).is_some_and(|content| content.contains(text))
    }

    /// This folder and those above it, nearest first.
    pub fn upwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |folder| {
            (!folder.path.is_empty()).then(|| Self { path: parent(folder.path), ..*folder })
        })
    }

    /// The files beneath, relative to this folder.
    pub fn files(&self) -> impl Iterator<Item = &'a str> {
        let prefix = self.join("");
        let first =
            self.repository.files.range::<str, _>((std::ops::Bound::Included(&*prefix), std::ops::Bound::Unbounded));
        first.map_while(move |file| file.strip_prefix(&prefix))
    }
}
