//! What is tried on the copy, and in which order. What can hold comes first, in case the budget runs out.

mod basis;
mod functions;
mod mutants;
mod notes;
mod old_tests;
mod probe;
mod reach;
mod removal;
mod selection;
mod tasks;
mod trials;
mod witness;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use lockgate_core::proof::Proof;

use crate::Request;
use crate::change::{Change, Changed};
use crate::lab::{Answer, Health, Lab, picks};
use crate::sources::Sources;
use lockgate_core::project::runner::driver::Test;

pub struct Session<'a> {
    request: &'a Request<'a>,
    change: &'a Change<'a>,
    /// Its functions.
    changed: Vec<Changed<'a>>,
    sources: &'a Sources<'a>,
    lab: Lab<'a>,
    /// The steady tests among those that the change adds or alters, or its notes name. They are the likeliest to notice.
    focus: Option<Vec<Test>>,
    /// All of those, steady or not, if one start of the runner has tried the faults on them.
    examined_focus: Option<Vec<Test>>,
    /// The tests that failed there with some of the change taken out.
    noticing: HashSet<Test>,
    /// Those that passed there, and ran no changed function.
    idle: HashSet<Test>,
    /// The other steady tests that have noticed something of the change.
    witnesses: Vec<Test>,
    /// By its place, the mark of each function that can have several forms in one start.
    marks: HashMap<(&'a str, usize), usize>,
    /// The marks that each test has been seen to pass there.
    entered: HashMap<Test, HashSet<usize>>,
    /// The files whose copy was loaded there, and whether that was by all the tests.
    loaded: HashSet<&'a str>,
    has_loaded_all: bool,
    /// The lab has been told what has been edited since the last proof.
    has_remembered: bool,
    /// The functions whose copy is known to be what runs, by their places.
    seen_to_run: HashSet<(&'a str, usize)>,
    /// For each function, by its place, which form of its removal can be built.
    fits: HashMap<(&'a str, usize), usize>,
    marked: Option<Rc<reach::Marked<'a>>>,
    /// The tests that have been run on the marked change.
    asked: HashSet<Test>,
}

impl<'a> Session<'a> {
    pub fn new(request: &'a Request, change: &'a Change, sources: &'a Sources) -> Self {
        let (changed, lab) = (change.functions(), Lab::new(request, change));
        let can_have_forms =
            |of: &&Changed| of.source.can_have_forms() && of.function.can_be_marked() && lab.can_examine(of.path);
        Self {
            marks: changed.iter().filter(can_have_forms).map(Changed::place).zip(0..).collect(),
            request,
            change,
            changed,
            sources,
            lab,
            focus: None,
            examined_focus: None,
            noticing: HashSet::new(),
            idle: HashSet::new(),
            witnesses: Vec::new(),
            entered: HashMap::new(),
            loaded: HashSet::new(),
            has_loaded_all: false,
            has_remembered: false,
            seen_to_run: HashSet::new(),
            fits: HashMap::new(),
            marked: None,
            asked: HashSet::new(),
        }
    }

    pub fn prove(mut self) -> Proof {
        let wrong = self.tasks_with_wrong_notes();
        if self.request.stops_at_a_wrong_note && !wrong.is_empty() {
            return Proof { tasks: wrong, ..Proof::default() };
        }
        let changed = self.changed.clone();
        let mut proof = Proof {
            unknown: self.change.product().filter_map(|file| file.problem.clone()).collect(),
            ..Proof::default()
        };
        let mut functions = functions::Tried::all(&changed);
        let mut mutants = mutants::Chosen::default();
        // It is not yet known which functions are tested, and a mutant costs little in this start.
        mutants.keep_to(functions.iter().filter(|tried| tried.is_open()));
        self.share_a_build(&functions);
        self.examine_the_focus(functions::open_probes(&mut functions).chain(mutants.probes()).collect());
        self.try_functions_on_the_focus(&mut functions);
        proof.tasks = self.prove_tasks(&changed);
        self.let_scenarios_stand_in(&mut functions);
        functions::put_in_layers(&mut functions);

        mutants.keep_to(functions.iter().filter(|tried| tried.noticed_by().is_some()));
        self.survey(functions::open_probes(&mut functions).chain(mutants.probes()).collect());
        self.try_functions_on_all_tests(&mut functions);
        proof.change = self.request.needs_a_test.then(|| self.prove_the_change(&changed, &functions));
        proof.functions = functions.iter().map(|function| self.function_proof(function)).collect();
        match self.withdrawn() {
            Ok(withdrawn) => proof.withdrawn = withdrawn,
            Err(why) => proof.unknown.push(format!("the old tests were not run, because {why}")),
        }

        mutants.keep_to(functions.iter().filter(|tried| tried.noticed_by().is_some()));
        proof.mutants = self.try_mutants(mutants);
        proof.is_cut_short = self.lab.is_out_of_time();
        self.lab.close();
        proof
    }

    /// Tells the lab of the edits that scenarios are likely to be made of.
    fn share_a_build(&mut self, functions: &[functions::Tried<'a>]) {
        if !self.changed.iter().any(|of| of.source.can_switch(of.function, &[])) {
            return;
        }
        let mut forms = self.marked().map(|marked| marked.edits.clone()).unwrap_or_default();
        for of in &self.changed {
            forms.extend(functions::removals(*of).into_iter().flatten().map(|edits| (*of, edits)));
        }
        let mutants = mutants::ranked(functions.iter().map(|tried| tried.of)).into_iter().take(mutants::LIKELY);
        forms.extend(mutants.map(|(of, mutant)| (of, vec![mutant.edit.clone()])));
        self.lab.share_a_build(forms);
    }

    fn say(&mut self, what: &str) {
        self.lab.say(what);
    }

    fn focus(&mut self) -> Answer<Vec<Test>> {
        if let Some(focus) = &self.focus {
            return Ok(focus.clone());
        }
        let mut focus = self.examined_focus.clone().unwrap_or_default();
        let untried: Vec<Test> =
            focus.iter().filter(|test| self.lab.health(test) == Health::Untried).cloned().collect();
        let picks = if self.examined_focus.is_some() { picks(&untried) } else { self.focus_picks() };
        if !picks.is_empty() {
            self.say("Running the changed tests in the copy");
            let run = self.lab.vouch(&picks)?;
            focus.extend(run.tests.iter().filter(|_| !run.is_cut_short).map(|(test, _)| test.clone()));
        }
        let mut seen = HashSet::new();
        focus.retain(|test| self.lab.health(test) == Health::Steady && seen.insert(test.clone()));
        Ok(self.focus.insert(focus).clone())
    }
}
