//! The base's tests on today's product: which promises did the change withdraw?

use std::collections::BTreeSet;

use lockgate_syntax::functions::words;

use super::Session;
use crate::Overlay;
use crate::change::{File, tests_not_in};
use crate::lab::{Answer, Health, picks};
use lockgate_core::project::path::Role;
use lockgate_core::project::runner::driver::{Pick, Test};

impl Session<'_> {
    pub(super) fn withdrawn(&mut self) -> Answer<Vec<String>> {
        let (mut overlay, mut altered, mut needs_all) = (Overlay::new(), Vec::new(), false);
        for file in &self.change.files {
            if file.role == Role::Test {
                overlay.insert(file.path.to_owned(), file.before.map(Vec::from));
            } else if let Some(new) =
                file.new.as_ref().filter(|new| new.has_test_parts() || file.old.iter().any(|old| old.has_test_parts()))
            {
                overlay.insert(file.path.to_owned(), Some(new.with_tests_of(file.old.as_ref()).into_bytes()));
            } else {
                continue;
            }
            let has_tests = file.old.as_ref().is_some_and(|old| !old.tests.is_empty());
            let is_set_up_altered = file.role == Role::Test && loses_set_up(file);
            needs_all |= is_set_up_altered && !has_tests;
            let Some(old) = &file.old else { continue };
            let tests = tests_not_in(old, file.new.as_ref().filter(|_| !is_set_up_altered));
            altered.extend(tests.iter().map(|it| Pick::of(file.path, &it.name)));
        }
        if self.change.product().next().is_none() || (altered.is_empty() && !needs_all) {
            return Ok(Vec::new());
        }
        self.say("Running the old tests on today's code");
        self.focus()?;
        let run = self.lab.run(&overlay, Some(&altered[..]).filter(|_| !needs_all), false)?;
        let failed: Vec<Test> = run.failed().cloned().collect();
        let untried: Vec<Test> = failed.iter().filter(|it| self.lab.health(it) == Health::Untried).cloned().collect();
        if !untried.is_empty() {
            self.lab.run(&Overlay::new(), Some(&picks(&untried)), false)?;
        }
        let withdrawn = failed.iter().filter(|test| matches!(self.lab.health(test), Health::Steady | Health::Untried));
        let mut names: BTreeSet<String> = withdrawn.map(|test| test.id.clone()).collect();
        if let Some(why) = &run.unloadable {
            if self.focus()?.is_empty() && self.lab.run_all_unchanged()?.unloadable.is_some() {
                return Err(format!("the unchanged copy does not load ({why})"));
            }
            let has_run = |file: &str| {
                run.tests.iter().any(|(test, _)| altered.iter().any(|it| it.file == file && it.name == test.name))
            };
            let files = altered.iter().map(|pick| &pick.file).filter(|file| !has_run(file));
            names.extend(files.map(|file| format!("the old tests of {file}, which no longer build or load")));
        }
        Ok(names.into_iter().collect())
    }
}

/// Whether anything that the old tests of a file shared is altered or gone. Additions cannot withdraw a promise.
fn loses_set_up(file: &File) -> bool {
    let Some(before) = file.before else { return false };
    let (Some(old), Some(new)) = (&file.old, &file.new) else {
        return !file.after.is_some_and(|after| after.starts_with(before));
    };
    let mut kept = words(&new.product_tokens);
    !words(&old.product_tokens).all(|word| kept.any(|it| it == word))
}
