//! Scenarios that stand in for the tests which a proof finds missing.

use std::collections::BTreeMap;

use anyhow::Result;
use lockgate_core::app::scenario::Scenario;
use lockgate_core::app::{Question, Visit};
use lockgate_core::config::When;
use lockgate_core::facts::Facts;
use lockgate_core::proof::{FunctionProof, Proof, Verdict};
use lockgate_scratch::{Overlay, Scratch};
use lockgate_tour::Request;

use super::World;

impl World {
    /// Proves each untested function of `proof` that a scenario which is seen working notices.
    pub(super) fn try_scenarios_on(&self, proof: &mut Proof, question: &Question, visit: &Visit) -> Result<()> {
        let is_seen = |it: &&Scenario| visit.has_seen(std::slice::from_ref(&it.name));
        let seen: Vec<_> = question.scenarios.iter().filter(is_seen).cloned().collect();
        let untested: Vec<FunctionProof> = proof.untested_functions().cloned().collect();
        if seen.is_empty() || untested.is_empty() {
            return Ok(());
        }
        // Following the scenarios so often pays only where a start is slow.
        let shares_a_start = untested.len() > 1 && question.apps.iter().any(|app| app.when == When::Done);
        self.with_the_apps(question, |request, copy| {
            let known = if shares_a_start { self.in_one_start(&untested, &seen, request, copy) } else { Vec::new() };
            for (at, function) in untested.iter().enumerate() {
                let alone = || {
                    (request.progress)(&format!("Trying `{}` emptied", function.name));
                    let ways = lockgate_proof::emptied(function, &self.text_of(&function.path));
                    ways.iter().find_map(|it| lockgate_tour::first_to_notice(request, &seen, it, copy))
                };
                if let Some(name) = known.get(at).cloned().flatten().or_else(alone)
                    && let Some(own) = proof.functions.iter_mut().find(|it| *it == function)
                {
                    (own.verdict, own.tests) = (Verdict::Proved, vec![name]);
                }
            }
        })
    }

    fn in_one_start(
        &self,
        functions: &[FunctionProof],
        scenarios: &[Scenario],
        request: &Request,
        copy: &mut Scratch,
    ) -> Vec<Option<String>> {
        let mut by_file = BTreeMap::<&str, Vec<_>>::new();
        for (number, function) in functions.iter().enumerate() {
            by_file.entry(&function.path).or_default().push((function, lockgate_tour::is_on(number, copy)));
        }
        let switched = |(path, own): (&str, Vec<_>)| {
            Some((path.to_owned(), Some(lockgate_proof::emptied_while(path, &self.text_of(path), &own)?)))
        };
        match by_file.into_iter().filter_map(switched).collect::<Overlay>() {
            none if none.is_empty() => Vec::new(),
            overlay => lockgate_tour::noticing_in_one_start(request, scenarios, &overlay, functions.len(), copy),
        }
    }

    fn text_of(&self, path: &str) -> String {
        self.read(path).ok().flatten().unwrap_or_default()
    }
}
