//! Finding the JUnit reports of a run, and the tests in them.

use std::io;
use std::path::{Path, PathBuf};

use lockgate_core::parse::junit::{self, Case};
use lockgate_core::{glob, text};

use super::{Outcome, Report, Test, owned};

/// The cases in the report at `path`. A report that is missing or malformed has none.
pub fn cases(path: &Path) -> Vec<(Case, Outcome)> {
    let outcome = |case: &Case| match case.outcome {
        junit::Outcome::Passed => Outcome::Passed,
        junit::Outcome::Failed => Outcome::Failed,
        // A test that passed only when it was tried again proves nothing.
        junit::Outcome::Flaky | junit::Outcome::Skipped | junit::Outcome::ToDo => Outcome::Skipped,
    };
    let (cases, _) = junit::cases(&text::decode(&std::fs::read(path).unwrap_or_default())).unwrap_or_default();
    let outcomes: Vec<Outcome> = cases.iter().map(outcome).collect();
    cases.into_iter().zip(outcomes).collect()
}

/// All the cases in the reports under `root` that match `pattern`.
pub fn read(root: &Path, pattern: &str) -> Report {
    let test = |(case, outcome): (Case, Outcome)| {
        let (name, variant) =
            case.name.split_at(case.name.find(['(', '[']).filter(|at| *at > 0).unwrap_or(case.name.len()));
        let class = if case.class == case.name { "" } else { &case.class };
        let test = Test {
            id: owned([class, &case.name]).join("::"),
            parts: owned([class, name, variant]),
            name: name.trim().to_owned(),
            unit: class.to_owned(),
            file: case.file,
            suite: 0,
        };
        (test, outcome)
    };
    Report {
        tests: reports(root, pattern).iter().flat_map(|path| cases(path)).map(test).collect(),
        ..Report::default()
    }
}

/// Removes the reports of an earlier run, which say nothing about the next.
pub fn clear(root: &Path, pattern: &str) -> io::Result<()> {
    reports(root, pattern).iter().try_for_each(std::fs::remove_file)
}

/// No link is followed, so every file found is the copy's own.
fn reports(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = pending.pop() {
        for entry in std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
            let path = crate::paths::join(&folder, &entry.file_name().to_string_lossy());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => pending.push(path),
                Ok(kind) if kind.is_file() && glob::matches(pattern, &path) => found.push(entry.path()),
                _ => {}
            }
        }
    }
    found.sort();
    found
}
