//! A slice's own acceptance criteria, which its last step asks for.

use super::{Need, documents};
use crate::facts::{Facts, Result};
use crate::parse::tasks::{self, Mark};
use crate::run::Run;
use crate::workflow::GateKind;

/// What is needed because boxes in the file of the run's slice are open.
pub(super) fn need(run: &Run, facts: &dyn Facts) -> Result<Option<Need>> {
    let is_asked = run.step + 1 == run.workflow().steps.len() && run.waiver(GateKind::Tasks.name(), run.step).is_none();
    let Some(path) = run.slice().filter(|_| is_asked) else { return Ok(None) };
    let list = tasks::parse(&documents::read(path, facts)?.unwrap_or_default());
    let open: Vec<_> = list.tasks.into_iter().filter(|task| task.mark == Mark::Open).collect();
    Ok((!open.is_empty()).then(|| Need::Criteria { path: path.clone(), open }))
}
