//! The whole change taken out at once, in the two ways that count for a task.

use std::collections::HashSet;

use lockgate_syntax::functions::{Edit, apply, words};

use super::Session;
use super::functions::removals;
use super::reach::Code;
use crate::Overlay;
use crate::change::{Changed, File};
use crate::lab::Answer;
use lockgate_core::project::path::{self, Role};
use lockgate_core::project::runner::driver::{Outcome, Test};

/// What a test did when the change was taken out.
#[derive(Clone, Default)]
pub struct Evidence {
    pub noticed: bool,
    /// It ran, and passed, with every new function emptied and every changed one given its old body.
    passed_hollow: bool,
    /// It ran, and passed, on the product as it was at the base.
    passed_before: bool,
    /// It failed, and this is why lockgate cannot tell whether the change made it.
    doubt: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scenario {
    Hollow,
    Before,
    /// As before, but new functions and types are still there, so that a test that names them can be loaded.
    BeforeWithNewNames,
    /// Today's product, on the database as it was.
    WithoutMigrations,
}

impl<'a> Session<'a> {
    /// The evidence for each group of steady tests. A group notices if any of its tests does. Where `one_is_enough`,
    /// the search ends at the first group that does.
    pub(super) fn take_the_change_out(
        &mut self,
        changed: &[Changed<'a>],
        groups: &[Vec<Test>],
        one_is_enough: bool,
    ) -> Answer<Vec<Evidence>> {
        let known = |group: &Vec<Test>| Evidence {
            noticed: group.iter().any(|it| self.noticing.contains(it)),
            ..Evidence::default()
        };
        let mut evidence: Vec<Evidence> = groups.iter().map(known).collect();
        let scenarios = self.scenarios(changed);
        // With one function, its own trial has already run the first scenario.
        for ((scenario, overlay), is_new_run) in scenarios.iter().flat_map(|it| [(it, false), (it, true)]) {
            if one_is_enough && evidence.iter().any(|it| it.noticed) {
                break;
            }
            let scenario = *scenario;
            let is_open = |it: &Evidence| {
                !it.noticed && (matches!(scenario, Scenario::Hollow | Scenario::Before) || !it.passed_before)
            };
            let open = || groups.iter().zip(&evidence).filter(|(_, evidence)| is_open(evidence));
            let tests: Vec<Test> = open().flat_map(|(group, _)| group).cloned().collect();
            if tests.is_empty() {
                continue;
            }
            let known = |test: &Test| match scenario == Scenario::Hollow && self.idle.contains(test) {
                true => Some(Outcome::Passed),
                false => self.lab.known_outcome(overlay, test),
            };
            let mut outcomes: Vec<_> = tests.iter().map(known).collect();
            if is_new_run && outcomes.contains(&None) {
                self.say("Taking the whole change out");
                outcomes = self.lab.outcomes(overlay, &tests)?;
            }
            let mut outcomes = outcomes.into_iter();
            for (group, evidence) in groups.iter().zip(&mut evidence).filter(|(_, evidence)| is_open(evidence)) {
                for (test, outcome) in group.iter().zip(outcomes.by_ref()) {
                    let mut passed = outcome == Some(Outcome::Passed);
                    let is_fair = match scenario {
                        Scenario::Before => !self.names_something_new(test, changed),
                        // A model that has a new column fails every test of the database.
                        Scenario::WithoutMigrations => self.names_what_is_migrated(test),
                        Scenario::Hollow | Scenario::BeforeWithNewNames => true,
                    };
                    if outcome == Some(Outcome::Failed) && is_fair && !evidence.noticed {
                        let code = if scenario == Scenario::Hollow { Code::AnyFunction } else { Code::AnyOfTheChange };
                        match self.runs(test, code) {
                            // A failure that is not of the code's making says as much as a pass.
                            Ok(has_run_it) => (evidence.noticed, passed) = (has_run_it, !has_run_it),
                            Err(why) => evidence.doubt = Some(why),
                        }
                    }
                    evidence.passed_hollow |= passed && scenario == Scenario::Hollow;
                    evidence.passed_before |= passed && scenario == Scenario::Before;
                }
            }
        }
        Ok(evidence)
    }

    /// Whether `group` can be said not to notice, and if not, why lockgate cannot tell.
    pub(super) fn believe_no_notice(
        &mut self,
        changed: &[Changed<'a>],
        group: &[Test],
        evidence: Evidence,
    ) -> Answer<()> {
        if let Some(why) = evidence.doubt {
            return Err(why);
        }
        let unread = |of: &Changed| Some(format!("{} does not parse at line {}", of.path, of.function.error_line?));
        let problem =
            self.change.product().find_map(|file| file.problem.clone()).or_else(|| changed.iter().find_map(unread));
        if let Some(problem) = problem.filter(|_| !evidence.passed_before) {
            return Err(problem);
        }
        if !evidence.passed_before && !evidence.passed_hollow {
            return Err("the test does not build or load without the change".into());
        }
        let (values, is_checked) = (self.change.new_values(), |it: &&Changed| it.needs_proof());
        let functions: HashSet<&str> = changed.iter().filter(is_checked).map(|it| it.function.name.as_str()).collect();
        let source: String = group.iter().filter_map(|test| self.sources.of_test(test)).collect();
        if let Some(value) = words(&source).find(|word| values.contains(word))
            && !evidence.passed_before
            && !words(&source).any(|word| functions.contains(word))
        {
            return Err(format!(
                "the test is about `{value}`, which is new and is no function, so it cannot be taken out"
            ));
        }
        self.show_that_the_change_runs(changed)
    }

    /// Such a test fails on the old product whatever it checks, since the name is missing.
    fn names_something_new(&self, test: &Test, changed: &[Changed]) -> bool {
        let source = self.sources.of_test(test).unwrap_or_default();
        let new_modules = self.change.product().filter(|file| file.before.is_none() && file.role == Role::Code);
        let imports = words(&source).any(|word| ["import", "import_module", "require"].contains(&word));
        let modules = new_modules.filter(|_| imports).map(|file| path::without_extension(file.path));
        let functions = changed.iter().filter(|it| it.was.is_none()).map(|it| it.function.name.as_str());
        let names: HashSet<&str> = functions.chain(modules).collect();
        words(&source).any(|word| names.contains(word))
    }

    fn migrations(&self) -> impl Iterator<Item = &File<'a>> {
        self.change.product().filter(|file| path::is_a_migration(file.path))
    }

    /// Whether `test` has a name that is new to the product, and that a migration has too.
    fn names_what_is_migrated(&self, test: &Test) -> bool {
        let migrated: String = self.migrations().filter_map(|file| file.after).collect::<String>().to_lowercase();
        let (values, source) = (self.change.new_values(), self.sources.of_test(test).unwrap_or_default());
        words(&source).any(|word| values.contains(word) && migrated.contains(&word.to_lowercase()))
    }

    fn scenarios(&self, changed: &[Changed<'a>]) -> Vec<(Scenario, Overlay)> {
        let hollow = |turn: usize, is_wanted: &dyn Fn(Option<&usize>) -> bool| {
            let edits = |of: &Changed<'a>| {
                let (fit, mut ways) = (self.fits.get(&of.place()), removals(*of));
                ways.truncate(turn + 1);
                Some((*of, ways.pop().filter(|_| is_wanted(fit))?.into_iter().nth(fit.copied().unwrap_or(0))?))
            };
            changed.iter().filter(|of| of.function.error_line.is_none()).filter_map(edits).collect::<Vec<_>>()
        };
        let overlay =
            |edits: Vec<(Changed<'a>, Vec<Edit>)>| super::probe::overlay(edits.iter().map(|(of, it)| (*of, &it[..])));
        let known_to_fit = hollow(0, &|fit| fit.is_some());
        let mut scenarios = vec![
            (Scenario::Hollow, overlay(hollow(0, &|_| true))),
            // Predicates give the other answer.
            (Scenario::Hollow, overlay(hollow(1, &|_| true))),
            (Scenario::Hollow, overlay(known_to_fit.clone())),
            (Scenario::Before, self.before()),
            (Scenario::BeforeWithNewNames, self.before_with_new_names(&known_to_fit)),
        ];
        let undone = self.migrations().map(|file| (file.path.to_owned(), file.before.map(Vec::from)));
        scenarios.push((Scenario::WithoutMigrations, undone.collect()));
        if self.examined_focus.is_some() {
            // The tests that are still open have passed the first of them there.
            scenarios.sort_by_key(|(scenario, _)| *scenario != Scenario::Before);
        }
        let mut seen = HashSet::new();
        scenarios.retain(|(scenario, overlay)| {
            !overlay.is_empty() && (seen.insert(overlay.clone()) || *scenario == Scenario::Before)
        });
        scenarios
    }

    /// Today's tests, and the product as it was at the base.
    pub(super) fn before(&self) -> Overlay {
        let content = |file: &File| match (&file.old, &file.new) {
            (Some(old), new) => Some(old.with_tests_of(new.as_ref()).into_bytes()),
            _ => file.before.map(Vec::from),
        };
        self.change.product().map(|file| (file.path.to_owned(), content(file))).collect()
    }

    fn before_with_new_names(&self, hollow: &[(Changed, Vec<Edit>)]) -> Overlay {
        let mut overlay = Overlay::new();
        for file in self.change.product() {
            let Some(new) = &file.new else {
                if file.role == Role::Data && !path::is_a_migration(file.path) {
                    overlay.insert(file.path.to_owned(), file.before.map(Vec::from));
                }
                continue;
            };
            let mut edits: Vec<Edit> =
                hollow.iter().filter(|(of, _)| of.path == file.path).flat_map(|(_, it)| it.clone()).collect();
            for (old, was) in file.old.iter().flat_map(|old| old.values.iter().map(move |was| (old, was))) {
                let mut namesakes = new.values.iter().filter(|value| value.name == was.name);
                if let (Some(value), None) = (namesakes.next(), namesakes.next())
                    && value.tokens != was.tokens
                {
                    edits.push(Edit::replace(value.place.clone(), &old.text[was.place.clone()]));
                }
            }
            if !edits.is_empty() {
                overlay.insert(file.path.to_owned(), Some(apply(&new.text, &edits).into_bytes()));
            }
        }
        overlay
    }
}
