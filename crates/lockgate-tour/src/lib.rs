//! Starts a product in a scratch copy, and uses it: with a change, and where there is something to compare, without.
//!
//! One confined process, the *visitor*, starts the apps and the browser. So they reach only each other, and end with it.
//!
//! This crate is a part of the `lockgate` program, and is released with it.

mod compare;
mod plan;
mod side;
pub mod visitor;

use std::collections::BTreeMap;
use std::path::Path;

use lockgate_core::app::scenario::Scenario;
use lockgate_core::app::{Question, Visit};
use lockgate_scratch::{Overlay, Scratch};

pub use self::side::{BROWSER, browser};

pub struct Request<'a> {
    pub question: &'a Question<'a>,
    /// The changed files.
    pub changed: &'a [String],
    /// The names of the new files, and the words that are new in any. Pages whose paths end in one are opened first.
    pub new_words: &'a [String],
    /// The names of the other changed files. Their pages are opened first too, and are not new.
    pub old_names: &'a [String],
    /// The keys of the faults that the base is known to have.
    pub old_faults: &'a [String],
    /// What takes the change out, or why nothing does. It is asked for only when there is something to compare.
    pub before: &'a dyn Fn() -> Result<Overlay, String>,
    /// The folder that is to have the pictures.
    pub pictures: &'a Path,
    pub progress: &'a dyn Fn(&str),
}

/// Faults that the running apps can turn on, one at a time.
#[derive(Default)]
pub struct Faults {
    /// Today's files, with code that asks [`is_on`].
    pub files: Overlay,
    pub numbers: Vec<usize>,
}

/// By the number of a fault, the name of a scenario that is seen to notice it. Of any other fault, only a start of its
/// own can tell.
pub type Noticing = BTreeMap<usize, String>;

/// It never fails: whatever goes wrong is `unknown`, with the reason. The `faults` are tried if that takes no other start.
pub fn visit(request: &Request, faults: &Faults, copy: &mut Scratch) -> (Visit, Noticing) {
    compare::visit(request, faults, copy)
}

/// The name of the first of `scenarios` that fails with `overlay`, in an app that still starts.
pub fn first_to_notice(
    request: &Request,
    scenarios: &[Scenario],
    overlay: &Overlay,
    copy: &mut Scratch,
) -> Option<String> {
    let plan = plan::Plan { scenarios: scenarios.to_vec(), is_expected_to_fail: true, ..side::plan(request, copy) };
    let account = side::run(request, &plan, overlay, copy).ok()?;
    let failed =
        scenarios.iter().zip(account.played).find(|(_, it)| it.unknown.is_none() && it.sight.failure.is_some());
    failed.map(|(scenario, _)| scenario.name.clone())
}

/// An expression of JavaScript that is true while the fault `number` is on, in a page and on a server of `copy`.
pub fn is_on(number: usize, copy: &Scratch) -> String {
    let file = serde_json::json!(copy.reports.join(plan::FAULT).to_string_lossy());
    // Bundlers and type checkers both let `Reflect.get` be.
    let on_a_server =
        format!("Reflect.get(globalThis, 'process')?.getBuiltinModule?.('fs').readFileSync({file}, 'utf8')");
    format!("((Reflect.get(globalThis, '{}') ?? {on_a_server}) === '{number}')", plan::FAULT)
}

/// Tries all the `faults` on `scenarios`, in a single start.
pub fn noticing_in_one_start(
    request: &Request,
    scenarios: &[Scenario],
    faults: &Faults,
    copy: &mut Scratch,
) -> Noticing {
    if faults.numbers.is_empty() {
        return Noticing::new();
    }
    let plan =
        plan::Plan { scenarios: scenarios.to_vec(), faults: faults.numbers.clone(), ..side::plan(request, copy) };
    side::run(request, &plan, &faults.files, copy).map(|account| account.noticing).unwrap_or_default()
}
