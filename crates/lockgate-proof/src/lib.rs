//! Takes a change out again in a scratch copy, and sees which tests notice. It needs no model and no coverage tool.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

mod cache;
mod change;
mod lab;
mod names;
mod new_function;
pub mod related;
mod renames;
mod roll_call;
mod scenarios;
mod sources;
mod suite;

use std::path::Path;
use std::time::Duration;

use lockgate_core::config::{Check, Paths};
pub use lockgate_core::project::FileChange;
use lockgate_core::proof::Proof;
use lockgate_core::proof::notes::Claim;
use lockgate_scratch::{Overlay, Setup};

pub use self::new_function::{NewFunction, emptied_while};
pub use self::roll_call::roll_call;

pub struct Request<'a> {
    /// The worktree, and where it is copied to. That folder also keeps the runs from one proof to the next.
    pub scratch: Setup<'a>,
    pub paths: &'a Paths,
    pub changes: &'a [FileChange],
    /// The other changed files: those that are binary, generated or very large. They stay as they are in every scenario.
    pub unread: &'a [String],
    /// The ticked tasks.
    pub claims: &'a [Claim],
    /// Whether some test must notice the change as a whole, as for a fix.
    pub needs_a_test: bool,
    /// Whether a note that is plainly wrong is all the answer that is wanted.
    pub stops_at_a_wrong_note: bool,
    /// The new functions that a scenario of the app notices, each with its name. Only the changed tests are tried on them.
    pub stand_ins: &'a [(NewFunction, String)],
    /// The checks that run the tests.
    pub checks: &'a [Check],
    /// Those of them that have passed on these very files at the first try, by name, and how long each took.
    pub passed: &'a [(String, Duration)],
    /// What is not reached in this time is unknown.
    pub budget: Duration,
    /// Is told what is being tried, each time that a runner starts.
    pub progress: &'a dyn Fn(&str),
}

/// Proves a change. It never fails: whatever goes wrong makes a verdict `unknown`, with the reason.
pub fn prove(request: &Request) -> Proof {
    let sources = sources::Sources::new(request.scratch.root, request.scratch.files, request.paths);
    scenarios::Session::new(request, &change::Change::read(request.changes, &sources), &sources).prove()
}

/// The Python environment that `check` runs in, in the worktree at `root`.
pub fn python_environment(check: &Check, root: &Path) -> Option<std::path::PathBuf> {
    suite::Suite::all_of(check, root).iter().find_map(|suite| suite.venv(root))
}

/// Whether `run`, a check's command line at `root`, starts a test runner that a proof can read by itself.
pub fn names_a_runner(run: &str, root: &Path) -> bool {
    suite::Suite::all_of(&Check::new("", run), root).iter().any(|suite| suite.names_its_runner)
}
