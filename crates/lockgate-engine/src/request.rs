//! What the person has asked for, which decides whose a failure is and which tests may be weakened.

use std::collections::BTreeSet;

use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::Check;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::finding::Finding;
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::id::TreeId;
use lockgate_core::message::owed;
use lockgate_core::parse::asked;
use lockgate_core::parse::request::tests_to_weaken;
use lockgate_core::project::path;
use lockgate_core::run::Run;
use lockgate_core::workflow::{Gate, GateKind};
use lockgate_core::{text, typed_secrets};

use crate::Engine;

/// The most bytes of a prompt that are kept while its turn lasts.
const REQUEST_LIMIT: usize = 2000;

impl Engine<'_> {
    /// Remembers `prompt` for this turn, or only its gist unless `may_keep_words`. The tests that it asks to have removed
    /// or weakened are remembered until a run ends.
    pub fn note_request(&mut self, prompt: &str, may_keep_words: bool) {
        if self.is_paused() {
            return;
        }
        let words = text::clip(prompt, REQUEST_LIMIT);
        let request = typed_secrets::redact(&if may_keep_words { words } else { asked::gist(&words) });
        self.turn.request = text::clip(&format!("{request}\n{}", self.turn.request), 2 * REQUEST_LIMIT);
        // The ledger keeps no word of a prompt.
        let names: Vec<String> = tests_to_weaken(prompt).iter().map(text::digest).collect();
        for run in if names.is_empty() { Vec::new() } else { self.owned() } {
            self.change_scan(Some(&run), |scan| scan.asked_for.extend(names.iter().cloned()));
        }
        self.change_scan(None, |scan| scan.asked_for = names.into_iter().collect());
    }

    /// Tells the person of each of `nudges` that would have held, had their prompt not named its test or its file.
    pub(crate) fn tell_of_what_was_asked(&mut self, nudges: &[Finding], asked_for: &BTreeSet<String>) {
        for nudge in nudges {
            let mut names = nudge.message.split('`').chain([path::name(&nudge.path)]);
            if names.any(|name| asked_for.contains(&text::digest(name))) {
                self.tell_once(owed::asked_for(nudge));
            }
        }
    }

    /// `known_failures` excuses no test that the person has asked to have fixed.
    pub(crate) fn is_asked_to_fix(&self, check: &Check, result: &CheckResult) -> bool {
        !check.advisory
            && result.exit == Exit::Failed
            && asked::to_fix(&self.turn.request, &check.name, &result.reading.failed)
    }

    /// Whether the person reported a bug, and `changed` has code and no test, in a project that has tests.
    pub(crate) fn is_an_untested_fix(&self, changed: &[String], base: &TreeId) -> Result<bool> {
        let policy = self.facts.policy()?;
        // A test that failed until now is a test of the fix.
        if !asked::reports_a_bug(&self.turn.request)
            || !self.lane().scan.failed_tests.is_empty()
            || changed.iter().all(|path| policy.config.paths.role(path) != path::Role::Code)
            || self.facts.touches_a_test(base)?
        {
            return Ok(false);
        }
        let mut has_tests = policy.config.proof.is_some();
        for check in &policy.config.checks {
            has_tests |= self.facts.check(check, Effort::Look)?.is_some_and(|result| result.reading.tests > Some(0));
        }
        Ok(has_tests)
    }

    /// Such a test that still fails, once the checks of `run`'s step have been met.
    pub(crate) fn unfixed_request(&self, run: &Run) -> Result<Option<Unmet>> {
        let mut gates = run.workflow().gates();
        let checks = gates.find(|(id, gate)| id.step == run.step && matches!(gate, Gate::Checks { .. }));
        let Some((id, _)) = checks.filter(|_| run.waiver(GateKind::Checks.name(), run.step).is_none()) else {
            return Ok(None);
        };
        let policy = self.facts.policy()?;
        let may_be_excused = |it: &&Check| !it.known_failures.is_empty() && run.waiver(&it.name, run.step).is_none();
        for check in policy.config.checks.iter().filter(may_be_excused) {
            if let Some(result) = self.facts.check(check, Effort::Look)?.filter(|it| self.is_asked_to_fix(check, it)) {
                return Ok(Some(Unmet { gate: Some(id), need: Need::Check { result: Box::new(result) } }));
            }
        }
        Ok(None)
    }
}
