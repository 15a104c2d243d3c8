//! Many faults in one start of a runner. The copy's functions have several forms, and a runtime inside the runner tries
//! them on each test in turn. This is what the runtime is told, and what it writes down.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::driver::{Ask, Call, Driver, Outcome, Test};

pub const JOURNAL: &str = "journal.jsonl";
/// After a failure, a test that takes fewer seconds than this is at once run with no fault again.
const QUICK: f64 = 0.05;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Plan {
    /// A form's number is its place here.
    pub forms: Vec<Form>,
    /// The forms that are turned on together, in order. Where a test fails with several, it gets each alone.
    pub groups: Vec<Vec<usize>>,
    /// The forms that are all turned on for a test that has noticed none of them.
    pub hollow: Vec<usize>,
    /// Whether even a test that notices nothing is to pass twice.
    pub vouches: bool,
    /// The tests that an earlier run has finished with, as the journal calls them.
    pub finished: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Form {
    /// Of its function.
    pub mark: usize,
    /// Tells it from other forms, from one plan to the next.
    #[serde(skip)]
    pub digest: u64,
    /// Once a test has noticed one form of a question, no form of it is tried again.
    pub question: usize,
    /// How many tests it is tried on at most, in one process.
    pub limit: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Journal {
    /// By what the runtime calls each.
    pub tests: BTreeMap<String, Examined>,
    /// The marks of the files that were loaded.
    pub loaded: BTreeSet<usize>,
    /// The marks that were passed outside any attempt: on loading, in shared set-up, or in another process.
    pub outside: BTreeSet<usize>,
    /// The forms that could not take the place of their functions.
    pub unfit: BTreeSet<usize>,
    /// The forms that have come to their limit.
    pub spent: BTreeSet<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Examined {
    pub test: Test,
    pub attempts: Vec<Attempt>,
    /// The runtime has followed the plan to its end.
    pub is_finished: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub on: Vec<usize>,
    pub entered: Vec<usize>,
    /// No earlier attempt of its test can have left anything behind.
    pub is_first: bool,
    /// None if it never ended.
    pub outcome: Option<Outcome>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    /// With the seconds of the test's longest attempt so far.
    Begins {
        test: String,
        on: Vec<usize>,
        took: Option<f64>,
    },
    Ends {
        test: String,
        outcome: Outcome,
        entered: Vec<usize>,
    },
    Finished(String),
    Loaded(usize),
    Outside(usize),
    Unfit(usize),
    Spent(usize),
}

/// A test as the runtime knows it: its file, the groups or the class around it, and its name.
#[derive(Deserialize)]
pub struct Named(pub String, pub Vec<String>, pub String);

impl Plan {
    /// What is left of it: the `open` forms, on the tests that are not `finished`.
    pub fn rest(&self, open: &BTreeSet<usize>, unfit: &BTreeSet<usize>, finished: &[String]) -> Self {
        let mut rest = Self { finished: finished.to_vec(), ..self.clone() };
        rest.groups.iter_mut().for_each(|group| group.retain(|form| open.contains(form)));
        rest.hollow.retain(|form| !unfit.contains(form));
        rest
    }

    /// Puts itself and the runtimes where the copy's files look for them.
    pub fn prepare(&self, call: &mut Call, ask: &Ask) {
        let mut plan = serde_json::json!(self);
        plan["quick"] = QUICK.into();
        call.files.extend([
            (ask.report("plan.json"), plan.to_string()),
            (ask.report("lockgate_trials.py"), include_str!("trials.py").into()),
            (ask.report("lockgate_trials.js"), include_str!("trials.js").into()),
        ]);
    }
}

fn lines(text: &str) -> impl Iterator<Item = Line> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

impl Journal {
    /// That of the run which `driver` has just made.
    pub fn read(driver: &dyn Driver, ask: &Ask) -> Self {
        let mut journal = Self::default();
        for line in lines(&ask.written(JOURNAL)) {
            match line {
                Line::Begins { test: key, on, .. } => {
                    let Some(test) = serde_json::from_str(&key).ok().and_then(|it| driver.examined(it, ask)) else {
                        continue;
                    };
                    let new = Examined { test, attempts: Vec::new(), is_finished: false };
                    let examined = journal.tests.entry(key).or_insert(new);
                    examined.attempts.push(Attempt {
                        on,
                        is_first: examined.attempts.is_empty(),
                        ..Attempt::default()
                    });
                    examined.is_finished = false;
                }
                Line::Ends { test, outcome, entered } => {
                    if let Some(attempt) = journal.tests.get_mut(&test).and_then(|it| it.attempts.last_mut()) {
                        (attempt.outcome, attempt.entered) = (Some(outcome), entered);
                    }
                }
                Line::Finished(test) => journal.tests.get_mut(&test).into_iter().for_each(|it| it.is_finished = true),
                Line::Loaded(mark) => _ = journal.loaded.insert(mark),
                Line::Outside(mark) => _ = journal.outside.insert(mark),
                Line::Unfit(form) => _ = journal.unfit.insert(form),
                Line::Spent(form) => _ = journal.spent.insert(form),
            }
        }
        journal
    }

    /// Adds what a later run, or another suite, has written.
    pub fn extend(&mut self, other: Self) {
        self.tests.extend(other.tests);
        self.loaded.extend(other.loaded);
        self.outside.extend(other.outside);
        self.unfit.extend(other.unfit);
        self.spent.extend(other.spent);
    }
}

/// For each attempt with a fault that the journal `text` leaves open, how long its test took before, if it has run.
pub fn open_attempts(text: &str) -> Vec<Option<Duration>> {
    let mut open = HashMap::new();
    for line in lines(text) {
        match line {
            Line::Begins { test, on, took } if !on.is_empty() => _ = open.insert(test, took),
            Line::Ends { test, .. } => _ = open.remove(&test),
            _ => {}
        }
    }
    open.into_values().map(|took| Duration::try_from_secs_f64(took?).ok()).collect()
}
