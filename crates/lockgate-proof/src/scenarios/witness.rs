//! Showing that the copy is what the tests run, before a scenario that survives is believed.

use lockgate_syntax::Language;
use lockgate_syntax::functions::{Source, apply, words};

use super::Session;
use super::probe::overlay;
use super::reach::Code;
use crate::Overlay;
use crate::change::Changed;
use crate::lab::{Answer, Health};
use lockgate_core::project::path::{self, Role};
use lockgate_core::project::runner::driver::Test;

/// With more failing tests than this, the rest are not run to see what they reach.
const FAILING_TESTS_RUN: usize = 3;

impl<'a> Session<'a> {
    /// A test that fails on the unchanged copy is no witness. But if it may be the one that checks `function`, nobody can
    /// say that none does.
    pub(super) fn rule_out_failing_tests(&mut self, of: Changed<'a>) -> Answer<()> {
        let failing = self.lab.tests().into_iter().filter(|test| self.lab.health(test) == Health::Failing);
        let failing: Vec<Test> = failing.cloned().collect();
        let written = self.change.tests();
        let name = &of.function.name;
        let has_callers = of.function.is_exported || self.sources.product_refers_to(name);
        for (number, test) in failing.iter().enumerate() {
            let source = self.sources.of_test(test);
            let is_about_it = written.iter().any(|(_, it)| it.name == test.name)
                || source.is_none_or(|source| words(&source).any(|word| word == name));
            // One that lacks a service fails before it gets to the code.
            let may_call_it = has_callers
                && (self.lab.lacked(test).is_some()
                    || number >= FAILING_TESTS_RUN
                    || self.sources.mentions(&test.file, path::without_extension(of.path))
                    || self.runs(test, Code::Function(of)) == Ok(true));
            if is_about_it || may_call_it {
                return Err(self.lab.why_it_fails(test));
            }
        }
        Ok(())
    }

    /// Breaks the file that has `function`, and requires the tests to fail.
    pub(super) fn show_that_the_copy_runs(&mut self, function: Changed<'a>) -> Answer<()> {
        let (path, language) = (function.path, function.source.language);
        // Rust can leave one function out of a file that it builds.
        let may_be_left_out = language == Language::Rust && function.source.product_tokens.contains("cfg ");
        if self.seen_to_run.iter().any(|place| *place == function.place() || place.0 == path && !may_be_left_out) {
            return Ok(());
        }
        // A file that no test loads is untested, if they load the copy of one beside it.
        let is_beside = |other: &&str| {
            self.sources.project_of(other) == self.sources.project_of(path)
                && other.ends_with(".py") == path.ends_with(".py")
        };
        if self.mark_of(function).is_some() && self.loaded.iter().any(is_beside) {
            return Ok(());
        }
        self.say(&format!("Checking that the tests run the copy of {path}"));
        let focus = self.focus()?;
        let broken = overlay([(function, std::slice::from_ref(&function.function.breakage))]);
        // A file that no test loads cannot fail them. If the files beside it do, the copy runs, and this one is
        // untested. A compiler reads every file, so one that it passes over is built only on other machines.
        let is_loaded_on_demand = !matches!(language, Language::Rust | Language::Go);
        let likely = self.test_likely_to_load(function).filter(|_| is_loaded_on_demand);
        let is_known_to_be_unloaded =
            self.has_loaded_all && self.mark_of(function).is_some() && function.source.can_mark_loading();
        // Breaking a file that no test loads costs the whole suite, so for such a file the others come first.
        let seems_unloaded = is_loaded_on_demand && !self.sources.is_imported_by_a_test(path);
        let is_shown = (seems_unloaded && self.is_far_from_the_tests(function)?)
            || (!is_known_to_be_unloaded && self.lab.fails_with(&broken, likely, &focus)?)
            || (is_loaded_on_demand
                && (self.is_far_from_the_tests(function)? || self.any_runs(self.sources.neighbours(path))?));
        if !is_shown {
            return Err(format!(
                "the tests pass even when `{}` in {path} is broken, so they do not run the copy of it",
                function.function.name
            ));
        }
        self.seen_to_run.insert(function.place());
        Ok(())
    }

    /// A test whose file names the function, or else its module. It spares a run of the whole suite.
    fn test_likely_to_load(&self, function: Changed) -> Option<Test> {
        let mut tests = Vec::from_iter(self.lab.passing_tests());
        tests.dedup_by_key(|test| &test.file);
        let naming = |word| tests.iter().find(|test| self.sources.mentions(&test.file, word)).copied().cloned();
        naming(&function.function.name).or_else(|| naming(path::without_extension(function.path)))
    }

    /// The same for a test that notices nothing of the change.
    pub(super) fn show_that_the_change_runs(&mut self, functions: &[Changed<'a>]) -> Answer<()> {
        for function in functions {
            self.show_that_the_copy_runs(*function)?;
        }
        let Some(file) = self.change.product().next().filter(|_| functions.is_empty()) else { return Ok(()) };
        let garbled =
            self.change.product().map(|file| (file.path.to_owned(), Some(b"(\"lockgate broke this\0".to_vec())));
        let focus = self.focus()?;
        match self.lab.fails_with(&garbled.collect(), None, &focus)?
            || (file.role == Role::Code && self.any_runs(self.sources.neighbours(file.path))?)
        {
            true => Ok(()),
            false => {
                Err(format!("the tests pass even when {} is broken, so they do not read the copy of it", file.path))
            }
        }
    }

    /// Whether the tests load the copy of what they import. One that names the function may reach it through a build instead.
    fn is_far_from_the_tests(&mut self, of: Changed) -> Answer<bool> {
        let mut tests = self.change.files.iter().filter(|file| file.role == Role::Test);
        let is_named = tests.any(|file| self.sources.mentions(file.path, &of.function.name));
        Ok(!is_named && self.any_runs(self.sources.imported_by_tests(of.path))?)
    }

    fn any_runs(&mut self, files: Vec<(&str, &Source)>) -> Answer<bool> {
        let mut broken = Overlay::new();
        for (path, source) in files {
            let breakage: Vec<_> = source.functions.iter().take(1).map(|function| function.breakage.clone()).collect();
            broken.insert(path.to_owned(), Some(apply(&source.text, &breakage).into_bytes()));
        }
        let focus = self.focus()?;
        Ok(!broken.is_empty() && self.lab.fails_with(&broken, None, &focus)?)
    }
}
