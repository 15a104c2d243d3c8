//! The `checks` gate: the project's trusted commands pass on the tree as it is.

use super::{Need, Standing};
use crate::check::Exit;
use crate::config::When;
use crate::engine::Engine;
use crate::facts::{Effort, Result};
use crate::message;
use crate::run::Run;
use crate::workflow::GateId;

impl Engine<'_> {
    pub(super) fn checks_gate(&mut self, run: &Run, id: GateId, fast: bool, effort: Effort) -> Result<Standing> {
        let policy = self.facts.policy()?;
        if policy.differs && !policy.trusted {
            return Ok(Some(Need::Trust));
        }
        let mut changed = self.facts.changed(&run.start.base)?;
        let in_lane = Self::is_lane(run);
        changed.retain(|path| !in_lane || policy.config.is_code(path));
        let (mut notes, mut fingerprints) = (Vec::new(), Vec::new());
        for check in &policy.config.checks {
            // A run that was begun late, on work already there, cannot tell which parts that work touched.
            let always = !in_lane && (check.paths.is_empty() || run.start.step > 0);
            let is_due = always || changed.iter().any(|path| check.judges(path));
            if !is_due || (fast && check.when == When::Done) || run.waiver(&check.name, id.step).is_some() {
                continue;
            }
            let Some(result) = self.facts.check(check, effort)? else {
                return Ok(Some(Need::Unrun { what: message::check_name(&check.name) }));
            };
            let (meets, note) = (result.meets(check), message::check_outcome(check, &result));
            fingerprints.push(result.fingerprint.clone());
            if meets || check.advisory || (in_lane && result.is_told(check, &self.lane().told)) {
                if in_lane {
                    self.note_lane_check(check, &result, &note);
                }
                notes.push(note);
                continue;
            }
            if result.exit == Exit::Failed {
                let named = &result.reading.failed;
                let failed = if named.is_empty() { vec![result.reading.excerpt.clone()] } else { named.clone() };
                self.change_scan(run, |scan| scan.failed_tests = failed);
            }
            let on = result.fingerprint.clone();
            return self.observe(run, id, on, note, Some(Need::Check { result: Box::new(result) }));
        }
        fingerprints.dedup();
        let detail =
            if notes.is_empty() { message::no_checks(policy.config.checks.is_empty()) } else { notes.join(", ") };
        self.observe(run, id, fingerprints.join(" "), detail, None)
    }
}
