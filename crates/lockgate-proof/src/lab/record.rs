//! What runs of the tests have shown, and which tests can be believed.

use lockgate_core::project::runner::driver::{Outcome, Test};
use lockgate_core::project::runner::trials::Journal;

/// What the suites said of one scenario.
#[derive(Default)]
pub struct Run {
    pub tests: Vec<(Test, Outcome)>,
    /// Why some tests could not be built or loaded.
    pub unloadable: Option<String>,
    /// They could not be built, so none ran.
    pub is_unbuilt: bool,
    /// A test hung, or took its process down.
    pub is_cut_short: bool,
    /// A runner was stopped.
    pub has_hung: bool,
    /// That was at the end of the budget.
    pub is_out_of_time: bool,
    pub journal: Journal,
    /// The run failed with the words of a file that was broken on purpose.
    pub met_the_breakage: bool,
    /// The numbers of the marks that it passed.
    pub marks: Vec<usize>,
    /// What the confinement refused it, with the setting that would allow that.
    pub lacked: Option<String>,
    /// The error that its output names.
    pub complaint: Option<String>,
}

impl Run {
    pub fn failed(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|(_, outcome)| *outcome == Outcome::Failed).map(|(test, _)| test)
    }

    /// Of two tests with one name, a failure is the one that counts.
    pub fn outcome(&self, test: &Test) -> Option<Outcome> {
        let outcomes = self.tests.iter().filter(|(it, _)| it == test).map(|(_, outcome)| *outcome);
        outcomes.max_by_key(|outcome| *outcome == Outcome::Failed)
    }
}

/// What a test is worth as a witness.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    /// It passed twice on today's code, and never failed on the unchanged copy.
    Steady,
    /// It is skipped, flaky or a known failure.
    Unreliable,
    /// It fails on the unchanged copy, which may lack something that the worktree has.
    Failing,
    Untried,
}

/// How one test has done on the unchanged copy.
#[derive(Clone, Default)]
pub struct Record {
    pub passes: usize,
    /// It passed without the rest of the suite, as it will be run in a scenario.
    pub passes_alone: bool,
    pub has_failed: bool,
    /// It has been reported by a run of the copy as it is, and not only by one with forms in it.
    pub has_run_plainly: bool,
    /// Two runs in a row disagreed.
    pub is_flaky: bool,
    /// What was refused in a run in which it failed or was skipped.
    pub lacked: Option<String>,
    /// The error of a run in which only it failed.
    pub complaint: Option<String>,
}

impl Record {
    pub fn health(&self) -> Health {
        match self {
            Self { passes: 0, has_run_plainly: false, .. } => Health::Untried,
            // A test may skip itself when it finds no database.
            Self { passes: 0, lacked: Some(_), .. } => Health::Failing,
            Self { is_flaky: true, .. } | Self { passes: 0, has_failed: false, .. } => Health::Unreliable,
            Self { has_failed: true, .. } => Health::Failing,
            _ if self.passes_alone && self.passes > 1 => Health::Steady,
            _ => Health::Untried,
        }
    }
}
