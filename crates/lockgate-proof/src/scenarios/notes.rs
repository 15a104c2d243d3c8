//! What the source alone says of a task's note, with no run.

use std::collections::HashSet;

use lockgate_core::project::path::Role;
use lockgate_core::project::runner::driver::Pick;
use lockgate_core::proof::Gap;
use lockgate_core::proof::notes::{self, Claim};
use lockgate_syntax::functions::{Test, words};

use super::Session;
use crate::names;

/// Before a test's name, these say that it does not run.
const SKIPS: &[&str] = &["Disabled", "Ignore", "expectedFailure", "ignore", "skip", "todo", "xfail"];

/// What a name in a note stands for.
pub enum Named {
    Wrong(Gap),
    /// A changed file that is no code, and so is proof enough.
    File,
    /// The tests that the change adds or alters in this file.
    TestsOf(String),
    Test,
}

impl Session<'_> {
    /// The names in a task's `proof` notes. A test's title may have commas in it.
    pub(super) fn names_in(&self, claim: &Claim) -> Vec<String> {
        let whole = claim.proofs.join(", ");
        match self.change.tests().iter().any(|(_, test)| whole.ends_with(&test.name) && test.name.contains(',')) {
            _ if claim.unproved.is_some() || whole.is_empty() => Vec::new(),
            true => vec![whole],
            false => claim.proofs.clone(),
        }
    }

    pub(super) fn named(&self, name: &str) -> Named {
        let path = name.trim_start_matches("./");
        let has_tests = |path: &str| self.change.tests().iter().any(|(file, _)| *file == path);
        let unread = self.request.unread.iter().find(|file| *file == path).map(|file| self.request.paths.role(file));
        let is_a_file = || self.request.scratch.files.iter().any(|file| file == path);
        match self.change.file(path).map(|file| file.role).or(unread) {
            Some(Role::Code) => Named::Wrong(Gap::ProductCode { path: name.into() }),
            Some(Role::Test) if has_tests(path) => Named::TestsOf(path.into()),
            Some(_) => Named::File,
            None if is_a_file() && self.request.paths.role(path) != Role::Test => {
                Named::Wrong(Gap::UnchangedFile { path: name.into() })
            }
            None if is_a_file() || self.is_written(name) || self.sources.may_have_a_test_called(name) => Named::Test,
            None => Named::Wrong(missing(name)),
        }
    }

    /// The changed tests that `name` may stand for.
    pub(super) fn written_as(&self, name: &str) -> Vec<&Test> {
        let tests = self.change.tests().into_iter();
        tests.filter(|(path, test)| names::may_be(name, path, &test.name)).map(|(_, test)| test).collect()
    }

    /// The weaker rule, for where the proof cannot tell: `name` is that of a new or changed test, which is not skipped.
    pub(super) fn is_written(&self, name: &str) -> bool {
        let runs = |test: &&Test| {
            let first = words(&test.name).next();
            !words(&test.tokens).take_while(|word| Some(*word) != first).any(|word| SKIPS.contains(&word))
        };
        let written = self.written_as(name);
        if !written.is_empty() {
            return written.iter().any(runs);
        }
        // The name of a class or a group, or of a test in a language whose tests are not read.
        let ending = names::ending(name);
        let has_it = |file: &&crate::change::File| match &file.new {
            Some(_) => self.change.tests().iter().any(|(path, _)| *path == file.path),
            None => file.role == Role::Test,
        };
        self.change.files.iter().filter(has_it).any(|file| {
            let is_an_old_test = file.new.iter().flat_map(|new| &new.tests).any(|test| test.name == ending);
            !is_an_old_test && file.after.is_some_and(|text| names::is_in(ending, text))
        })
    }

    /// The tests that the change adds or alters, and the old ones that its notes name.
    pub(super) fn focus_picks(&self) -> Vec<Pick> {
        let mut picks: Vec<Pick> = self.change.tests().iter().map(|(file, test)| Pick::of(file, &test.name)).collect();
        let names: HashSet<String> = self.request.claims.iter().flat_map(|claim| self.names_in(claim)).collect();
        for name in names.iter().filter(|name| matches!(self.named(name), Named::Test) && !self.is_written(name)) {
            picks.extend(self.sources.tests_called(name));
        }
        picks.sort();
        picks.dedup();
        picks
    }
}

/// The gap of a `name` that fits no test.
pub fn missing(name: &str) -> Gap {
    if notes::is_path(name) && name.contains('/') {
        Gap::UnchangedFile { path: name.into() }
    } else {
        Gap::Missing { test: name.into() }
    }
}
