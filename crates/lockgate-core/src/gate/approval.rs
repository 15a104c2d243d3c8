//! The `approval` gate: a person said yes. `documents` tells when what they approved has changed.

use super::{Judgement, Need, documents};
use crate::facts::Facts;
use crate::run::Run;
use crate::workflow::GateId;

pub(super) fn judge(patterns: &[String], id: GateId, run: &Run, facts: &dyn Facts) -> Judgement {
    if run.has_passed(id) {
        return Judgement::MET;
    }
    let paths = patterns.iter().flat_map(|pattern| documents::paths(pattern, run, facts));
    let documents = paths.filter(|path| facts.exists(path)).collect();
    Judgement::unmet(Need::Approval { step: run.workflow().steps[id.step].name.clone(), documents })
}
