//! What proving a change found: whether any test would notice if the work were not there.

pub mod notes;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::notes::Claim;
use crate::app;
use crate::config::{Check, ScratchSettings};
use crate::id::{Fingerprint, TreeId};

/// A test that is the only proof of this many tasks is worth a nudge.
const TASKS_FOR_ONE_TEST: usize = 3;

/// What is to be proved about the change since a tree.
pub struct Question<'a> {
    pub since: &'a TreeId,
    pub claims: &'a [Claim],
    /// Whether some test must notice the change as a whole, as for a fix.
    pub needs_a_test: bool,
    /// Whether a note that is plainly wrong is all the answer that is wanted. No test is run then.
    pub stops_at_a_wrong_note: bool,
    /// The checks that run the tests.
    pub checks: &'a [Check],
    pub budget: Duration,
    pub scratch: &'a ScratchSettings,
    /// The scenarios that the tasks name, if they name any.
    pub app: Option<app::Question<'a>>,
}

impl Question<'_> {
    /// Equal for two questions that have the same answer on the same files.
    pub fn fingerprint(&self) -> Fingerprint {
        let checks: Vec<_> = self.checks.iter().map(|it| (&it.run, &it.paths, &it.known_failures, &it.junit)).collect();
        let budget = self.budget.as_secs();
        let all = serde_json::json!([self.since, self.claims, self.needs_a_test, checks, budget, self.scratch]);
        let of_the_app = self.app.as_ref().map(|app| app.fingerprint().to_string());
        Fingerprint::of_text(&(all.to_string() + &of_the_app.unwrap_or_default()))
    }
}

/// A proof, with what it is about. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proved {
    pub tree: TreeId,
    /// The fingerprint of its question.
    pub asked: Fingerprint,
    pub proof: Proof,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    /// The ticked tasks.
    pub tasks: Vec<TaskProof>,
    /// The new and the changed functions, less those that no test could fairly be expected to check.
    pub functions: Vec<FunctionProof>,
    /// The tests of the base that fail on today's product.
    pub withdrawn: Vec<String>,
    pub mutants: Vec<MutantProof>,
    /// Whether some test notices the change as a whole. Only a fix is asked for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<TaskProof>,
    /// What else lockgate could not tell, and why.
    pub unknown: Vec<String>,
    /// The changed files of the product that no test or scenario is known to run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<String>,
    /// The budget was spent, so asking again gets further.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_short: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Unproved,
    /// lockgate cannot tell. It never holds, and is never called proved. A task has at least a new or changed test.
    #[default]
    Unknown,
    /// The task has an `unproved` note.
    Declared,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskProof {
    pub text: String,
    /// The task list that has it.
    pub path: String,
    pub line: usize,
    pub verdict: Verdict,
    /// The tests and paths that its note names.
    pub tests: Vec<String>,
    /// The scenarios that it names, where they were seen working.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<String>,
    /// Why it is unproved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// Why it is declared or unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What was seen of a task, as people are told it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    SeenWorking,
    /// A test fails without the work.
    Tested,
    /// It names only files, which have changed.
    Changed,
    Declared,
    NotProved,
}

impl TaskProof {
    pub fn standing(&self) -> Standing {
        let is_a_file = |name: &String| notes::is_path(name) && !crate::project::path::is_test(name);
        match self.verdict {
            Verdict::Proved if !self.seen.is_empty() => Standing::SeenWorking,
            Verdict::Proved if !self.tests.is_empty() && self.tests.iter().all(is_a_file) => Standing::Changed,
            Verdict::Proved => Standing::Tested,
            Verdict::Declared => Standing::Declared,
            Verdict::Unproved | Verdict::Unknown => Standing::NotProved,
        }
    }

    /// The change of a fix as a whole, before anything is known of it.
    pub fn of_a_fix() -> Self {
        Self { text: "The fix".into(), ..Self::default() }
    }
}

/// Why a task is unproved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Gap {
    /// The task has no note.
    NoNote,
    /// No test was added or changed, and no old one notices.
    NoTest,
    /// The check runs no test of this name.
    Missing {
        test: String,
    },
    /// The name fits all of `matches`.
    Ambiguous {
        test: String,
        matches: Vec<String>,
    },
    /// The test also passes without the work.
    DoesNotNotice {
        test: String,
    },
    /// The test is skipped, flaky or a known failure.
    Unreliable {
        test: String,
    },
    /// No product code changed, and neither did the test.
    NotNew {
        test: String,
    },
    /// The proof cannot tell, for this reason, and the test is not even new or changed. For a fix there is no name.
    Untold {
        test: String,
        why: String,
    },
    ProductCode {
        path: String,
    },
    UnchangedFile {
        path: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FunctionProof {
    pub name: String,
    /// Its class, type or object.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub owner: String,
    pub path: String,
    pub line: usize,
    pub new: bool,
    pub verdict: Verdict,
    /// Tests that notice it. The search ends at the first, so there may be more.
    pub tests: Vec<String>,
    /// It is new and not exported, and no product code refers to it.
    pub only_tests_use: bool,
    /// Why it is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl FunctionProof {
    pub fn full_name(&self) -> String {
        if self.owner.is_empty() { self.name.clone() } else { format!("{}.{}", self.owner, self.name) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MutantProof {
    pub path: String,
    pub line: usize,
    /// The function that it is in.
    pub function: String,
    pub change: String,
    pub verdict: MutantVerdict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MutantVerdict {
    Caught,
    Survived,
    Unknown,
}

impl Proof {
    /// Takes in what `visit` has shown of the scenarios that `claims` name. Any that is seen working shows a fix.
    pub fn add_what_was_seen(&mut self, claims: &[Claim], visit: &app::Visit) {
        for task in self.tasks.iter_mut().filter(|task| task.verdict == Verdict::Proved) {
            let is_its = |claim: &&Claim| claim.path == task.path && claim.line == task.line;
            let names = claims.iter().find(is_its).map_or(&[][..], |claim| &claim.scenarios);
            match names.iter().find(|name| !visit.has_seen(std::slice::from_ref(name))) {
                None => task.seen = names.to_vec(),
                // What holds a scenario is the `app` gate's to say.
                Some(name) if task.tests.is_empty() => {
                    (task.verdict, task.reason) = (Verdict::Unknown, Some(format!("`{name}` was not seen working")));
                }
                Some(_) => {}
            }
        }
        let seen = visit.scenarios.iter().filter(|tried| tried.verdict == app::Verdict::Seen).map(|it| it.name.clone());
        let seen: Vec<String> = seen.collect();
        if let Some(change) = self.change.as_mut().filter(|_| !seen.is_empty()) {
            *change = TaskProof { verdict: Verdict::Proved, seen, gap: None, reason: None, ..change.clone() };
        }
    }

    /// Whether nothing holds.
    pub fn is_met(&self) -> bool {
        self.unproved_tasks().next().is_none() && self.held_functions().next().is_none()
    }

    pub fn unproved_tasks(&self) -> impl Iterator<Item = &TaskProof> {
        self.tasks.iter().chain(&self.change).filter(|task| task.verdict == Verdict::Unproved)
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.tasks.iter().filter(|task| task.verdict == verdict).count()
    }

    /// The new functions that can be emptied with no test noticing, and that no `unproved` note names.
    pub fn untested_functions(&self) -> impl Iterator<Item = &FunctionProof> {
        let declared = self.tasks.iter().filter(|task| task.verdict == Verdict::Declared);
        let words = declared.flat_map(|task| &task.reason).flat_map(|reason| reason.split(ends_a_name));
        let excused: Vec<&str> = words.collect();
        let is_untested = |function: &&FunctionProof| function.new && function.verdict == Verdict::Unproved;
        self.functions.iter().filter(is_untested).filter(move |function| !excused.contains(&function.name.as_str()))
    }

    /// The untested functions that hold. They do so only where there are tasks, since only a task can excuse one.
    pub fn held_functions(&self) -> impl Iterator<Item = &FunctionProof> {
        self.untested_functions().filter(|_| !self.tasks.is_empty())
    }

    pub fn survivors(&self) -> impl Iterator<Item = &MutantProof> {
        self.mutants.iter().filter(|mutant| mutant.verdict == MutantVerdict::Survived)
    }

    /// Each test that is the only proof of three or more tasks, with their number.
    pub fn overworked_tests(&self) -> Vec<(&str, usize)> {
        let mut counts = std::collections::BTreeMap::<&str, usize>::new();
        for task in self.tasks.iter().filter(|task| task.verdict == Verdict::Proved) {
            if let [only] = &task.tests[..]
                && !notes::is_path(only)
            {
                *counts.entry(only).or_default() += 1;
            }
        }
        counts.into_iter().filter(|(_, tasks)| *tasks >= TASKS_FOR_ONE_TEST).collect()
    }
}

fn ends_a_name(c: char) -> bool {
    !c.is_alphanumeric() && !"_$#".contains(c)
}
