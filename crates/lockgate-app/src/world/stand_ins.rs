//! Scenarios that stand in for the tests which a proof finds missing.

use std::collections::BTreeMap;

use anyhow::Result;
use lockgate_core::app::scenario::Scenario;
use lockgate_core::app::{Question, Visit};
use lockgate_core::facts::Facts;
use lockgate_core::project::path;
use lockgate_core::proof::{Proof, Verdict};
use lockgate_proof::NewFunction;
use lockgate_scratch::Scratch;
use lockgate_tour::Faults;

use super::World;

/// New functions, each with the name of a scenario that fails when it is emptied.
type Noticed = Vec<(NewFunction, String)>;

/// More functions than this are not tried before the proof has asked for them.
const AHEAD: usize = 12;

impl World {
    /// Proves each untested function of `proof` that a scenario which is seen working notices.
    pub(super) fn try_scenarios_on(&self, proof: &mut Proof, question: &Question, visit: &Visit) -> Result<()> {
        let is_seen = |it: &&Scenario| visit.has_seen(std::slice::from_ref(&it.name));
        let seen: Vec<_> = question.scenarios.iter().filter(is_seen).cloned().collect();
        let untested: Vec<NewFunction> = proof.untested_functions().map(NewFunction::from).collect();
        if seen.is_empty() || untested.is_empty() {
            return Ok(());
        }
        let noticed = self.try_on_fresh_starts(&untested, question, &seen)?;
        for own in &mut proof.functions {
            if let Some((_, scenario)) = noticed.iter().find(|(it, _)| *it == NewFunction::from(&*own)) {
                (own.verdict, own.tests) = (Verdict::Proved, vec![scenario.clone()]);
            }
        }
        self.keep_stand_ins(question, &[self.stand_ins(question)?, noticed].concat())
    }

    fn try_on_fresh_starts(
        &self,
        functions: &[NewFunction],
        question: &Question,
        seen: &[Scenario],
    ) -> Result<Noticed> {
        // Following the scenarios so often pays only where a start is slow.
        let shares_a_start = functions.len() > 1 && question.starts_slowly();
        self.with_the_apps(question, |request, copy| {
            let faults = self.switches_for(if shares_a_start { functions } else { &[] }, copy);
            let known = lockgate_tour::noticing_in_one_start(request, seen, &faults, copy);
            let with_its_scenario = |(at, function): (usize, &NewFunction)| {
                let alone = || {
                    (request.progress)(&format!("Trying `{}` emptied", function.name));
                    let ways = function.emptied(&self.text_of(&function.path));
                    ways.iter().find_map(|it| lockgate_tour::first_to_notice(request, seen, it, copy))
                };
                Some((function.clone(), known.get(&at).cloned().or_else(alone)?))
            };
            functions.iter().enumerate().filter_map(with_its_scenario).collect()
        })
    }

    /// The new functions that a proof is likely to find untested, since no test imports their files.
    pub(super) fn likely_to_be_untested(&self, question: &Question) -> Result<Vec<NewFunction>> {
        let config = &self.policy_in_force()?.config;
        if config.proof.is_none() || question.scenarios.is_empty() || !question.starts_slowly() {
            return Ok(Vec::new());
        }
        let (graph, changes) = (self.graph()?, self.texts(question.since)?);
        let mut found = NewFunction::all_of(&changes, &self.repo.root, &self.repo.files()?, &config.paths);
        found.retain(|it| !graph.leading_to([it.path.as_str()]).into_keys().any(path::is_test));
        found.truncate(AHEAD);
        Ok(found)
    }

    /// One fault for each of `functions`, which empties it.
    pub(super) fn switches_for(&self, functions: &[NewFunction], copy: &Scratch) -> Faults {
        let mut by_file = BTreeMap::<&str, Vec<_>>::new();
        for (number, function) in functions.iter().enumerate() {
            by_file.entry(&function.path).or_default().push((function, lockgate_tour::is_on(number, copy)));
        }
        let mut faults = Faults::default();
        for (path, own) in by_file {
            if let Some(text) = lockgate_proof::emptied_while(path, &self.text_of(path), &own) {
                faults.files.insert(path.to_owned(), Some(text));
                faults.numbers.extend(own.iter().flat_map(|(it, _)| functions.iter().position(|other| other == *it)));
            }
        }
        faults
    }

    /// What is known of the visit that answers `question`.
    pub(super) fn stand_ins(&self, question: &Question) -> Result<Noticed> {
        Ok(self.trees()?.cached(&self.name_of_stand_ins(question)?).unwrap_or_default())
    }

    /// They stand for as long as the visit does, since each new visit replaces them.
    pub(super) fn keep_stand_ins(&self, question: &Question, noticed: &Noticed) -> Result<()> {
        self.trees()?.cache(&self.name_of_stand_ins(question)?, noticed)
    }

    fn name_of_stand_ins(&self, question: &Question) -> Result<String> {
        Ok(format!("stand-ins-of-{}", self.name_of_visit(question)?))
    }

    fn text_of(&self, path: &str) -> String {
        self.read(path).ok().flatten().unwrap_or_default()
    }
}
