//! What is tried on the copy, and in which order. What can hold comes first, in case the budget runs out.

mod functions;
mod mutants;
mod old_tests;
mod probe;
mod reach;
mod removal;
mod switched;
mod tasks;
mod witness;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use lockgate_core::proof::Proof;

use crate::Request;
use crate::change::Change;
use crate::lab::{Answer, Health, Lab};
use crate::sources::Sources;
use lockgate_core::project::runner::driver::{Pick, Test};

pub struct Session<'a> {
    request: &'a Request<'a>,
    change: &'a Change<'a>,
    sources: Sources<'a>,
    lab: Lab<'a>,
    /// The steady tests among those that the change adds or alters. They are the likeliest to notice.
    focus: Option<Vec<Test>>,
    /// The other steady tests that have noticed something of the change.
    witnesses: Vec<Test>,
    /// The functions whose copy is known to be what runs, by their places.
    seen_to_run: HashSet<(&'a str, usize)>,
    /// For each function, by its place, which form of its removal can be built.
    fits: HashMap<(&'a str, usize), usize>,
    marked: Option<Rc<reach::Marked<'a>>>,
    /// The tests that have been run on the marked change.
    asked: HashSet<Test>,
}

impl<'a> Session<'a> {
    pub fn new(request: &'a Request, change: &'a Change) -> Self {
        Self {
            request,
            change,
            sources: Sources::new(request.scratch.root, request.scratch.files, request.paths),
            lab: Lab::new(request, change),
            focus: None,
            witnesses: Vec::new(),
            seen_to_run: HashSet::new(),
            fits: HashMap::new(),
            marked: None,
            asked: HashSet::new(),
        }
    }

    pub fn prove(mut self) -> Proof {
        let changed = self.change.functions();
        let mut proof = Proof {
            unknown: self.change.product().filter_map(|file| file.problem.clone()).collect(),
            ..Proof::default()
        };
        let mut functions = self.try_functions_on_the_focus(&changed);
        proof.tasks = self.prove_tasks(&changed);
        self.try_functions_on_all_tests(&mut functions);
        proof.change = self.request.needs_a_test.then(|| self.prove_the_change(&changed, &functions));
        proof.functions = functions.iter().map(|function| self.function_proof(function)).collect();
        match self.withdrawn() {
            Ok(withdrawn) => proof.withdrawn = withdrawn,
            Err(why) => proof.unknown.push(format!("the old tests were not run, because {why}")),
        }
        proof.mutants = self.try_mutants(&functions);
        self.lab.close();
        proof
    }

    fn say(&mut self, what: &str) {
        self.lab.say(what);
    }

    fn focus(&mut self) -> Answer<Vec<Test>> {
        if let Some(focus) = &self.focus {
            return Ok(focus.clone());
        }
        let pick = |(file, test): (&str, &lockgate_syntax::functions::Test)| Pick {
            name: test.name.clone(),
            file: file.to_owned(),
            ..Pick::default()
        };
        let picks: Vec<Pick> = self.change.tests().into_iter().map(pick).collect();
        let mut focus = Vec::new();
        if !picks.is_empty() {
            self.say("Running the changed tests in the copy");
            let run = self.lab.vouch(&picks)?;
            focus = run.tests.iter().map(|(test, _)| test.clone()).collect();
            focus.retain(|test| self.lab.health(test) == Health::Steady && !run.is_cut_short);
        }
        Ok(self.focus.insert(focus).clone())
    }
}
