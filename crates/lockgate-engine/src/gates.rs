//! Asking the gates, and keeping in the ledger what they saw.

use lockgate_core::check::Exit;
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::step;
use lockgate_core::gate::{
    self, GateResult, Judgement, Judgements, Need, Report, Subject, Unmet, Until, documents, tasks,
};
use lockgate_core::id::Fingerprint;
use lockgate_core::message;
use lockgate_core::parse::tasks::Mark;
use lockgate_core::run::{Evidence, Outcome, Pinned, Run, ScanState};
use lockgate_core::workflow::{Gate, GateId};

use crate::{Engine, is_named};

impl Engine<'_> {
    /// The first thing that keeps the current step of `run` from closing.
    pub(crate) fn first_need(&mut self, run: &Run, effort: Effort) -> Result<Option<Unmet>> {
        let step = step::judge(&self.run(run.id), &self.board, self.facts, effort)?;
        self.keep_step(run, step)
    }

    pub(crate) fn first_unmet_gate(&mut self, run: &Run, effort: Effort) -> Result<Option<Unmet>> {
        let step = step::judge_gates(&self.run(run.id), &self.board, self.facts, effort)?;
        self.keep_step(run, step)
    }

    /// What one gate of `run` needs, if it is unmet.
    pub(crate) fn ask_gate(&mut self, run: &Run, id: GateId, effort: Effort) -> Result<Option<Need>> {
        let run = self.run(run.id);
        let subject = Subject::of_run(&run, &self.board);
        let judged = gate::judge_all([(id, run.workflow().gate(id))], &subject, self.facts, effort, Until::FirstNeed)?;
        Ok(self.keep_step(&run, judged)?.map(|unmet| unmet.need))
    }

    fn keep_step(&mut self, run: &Run, step: Judgements) -> Result<Option<Unmet>> {
        for (id, judgement) in step.gates {
            self.keep(run, id, judgement)?;
        }
        Ok(step.unmet)
    }

    /// Records what is new in `judgement`.
    fn keep(&mut self, run: &Run, id: GateId, judgement: Judgement) -> Result<()> {
        self.remember_for_the_scan(Some(run), &judgement);
        if let Some(evidence) = observed_evidence(run, id, &judgement)
            && self.run(run.id).evidence_of(id) != Some(&evidence)
        {
            self.record(run.id, Entry::Evidence { evidence });
        }
        match judgement.report {
            Report::Verdict(verdict) => self.record_verdict(run, verdict)?,
            Report::Proof(proved) if self.run(run.id).proof.as_deref() != Some(&proved) => {
                self.record(run.id, Entry::Proved { proved });
            }
            Report::App(visited) if self.run(run.id).visit.as_deref() != Some(&visited) => {
                self.record(run.id, Entry::Visited { visited });
            }
            _ => {}
        }
        Ok(())
    }

    /// Keeps the scan's own state, and the tests that have just failed, whose expectations it watches.
    pub(crate) fn remember_for_the_scan(&mut self, run: Option<&Run>, judgement: &Judgement) {
        match (&judgement.report, &judgement.result) {
            (Report::Scan(report), _) => {
                self.tell_of_what_was_asked(&report.nudges, &report.state.asked_for);
                // The checks of the same judgement may have named other failures since.
                self.change_scan(run, |scan| {
                    *scan = ScanState { failed_tests: scan.failed_tests.clone(), ..report.state.clone() }
                });
            }
            (_, GateResult::Unmet(Need::Check { result })) if result.exit == Exit::Failed => {
                let named = &result.reading.failed;
                let failed = if named.is_empty() { vec![result.reading.excerpt.clone()] } else { named.clone() };
                self.change_scan(run, |scan| scan.failed_tests = failed);
            }
            _ => {}
        }
    }

    /// Notes that the agent has been given `need`, if it is a proof's nudges, which are said once.
    pub(crate) fn note_proof_nudges(&mut self, run: &Run, need: &Need) {
        if let Need::ProofNudges(nudges) = need {
            self.record(run.id, Entry::ProofNudged { keys: nudges.iter().map(|nudge| nudge.key()).collect() });
        }
    }

    /// Changes what the scan remembers of `run`, or else of the quick lane.
    pub(crate) fn change_scan(&mut self, run: Option<&Run>, change: impl FnOnce(&mut ScanState)) {
        let Some(run) = run.map(|run| self.run(run.id)) else { return self.change_lane(|lane| change(&mut lane.scan)) };
        let mut scan = run.scan.clone();
        change(&mut scan);
        if scan != run.scan {
            self.record(run.id, Entry::Scanned { scan });
        }
    }

    /// Remembers the tests as they are at this Stop, so that one written in the run cannot quietly go again.
    pub(crate) fn remember_tests(&mut self, run: &Run) -> Result<()> {
        let seen = gate::scan::trees_to_remember(&Subject::of_run(&self.run(run.id), &self.board), self.facts)?;
        self.change_scan(Some(run), |scan| scan.seen = seen);
        Ok(())
    }

    /// Takes the list as it now stands. Its deferrals count as accepted only where a person did this.
    pub(crate) fn pin_tasks(&mut self, run: &Run, by_person: bool) -> Result<()> {
        let list = documents::task_list(run, self.facts)?;
        let pinned = Pinned {
            step: (0..=run.step).find(|step| run.writes_tasks(*step)).unwrap_or(0),
            tasks: tasks::required(&list).cloned().collect(),
            deferred: if by_person { list.count(Mark::Deferred) } else { 0 },
            closed: Vec::new(),
            declared: tasks::declared(&list).filter(|_| by_person).map(|task| task.text.clone()).collect(),
        };
        self.record(run.id, Entry::Pinned { pinned });
        Ok(())
    }

    /// Notes that the slash command `name` is being run, for the run that has waited longest for it. One run of a
    /// command answers one run.
    pub(crate) fn note_invoked(&mut self, name: &str) {
        let waits_for_it = |run: &Run| {
            let wanted = run.workflow().gates().find_map(|(id, gate)| match gate {
                Gate::Command { command, .. } if id.step == run.step && !run.has_passed(id) => Some(command),
                _ => None,
            });
            !run.invoked && wanted.is_some_and(|command| is_named(name, command))
        };
        if let Some(run) = self.owned().into_iter().find(waits_for_it) {
            self.record(run.id, Entry::Invoked);
        }
    }

    /// Whether compaction is all that `run` waits for.
    pub(crate) fn awaits_compaction(&mut self, run: &Run) -> Result<bool> {
        let has_gate = run.current().gates.contains(&Gate::Compact {});
        Ok(has_gate && matches!(self.first_need(run, Effort::Look)?, Some(Unmet { need: Need::Compaction, .. })))
    }

    /// Meets the `compact` gate of `run`, if the work ahead of it is done: an earlier compaction has not made room for
    /// what follows.
    pub(crate) fn note_compaction(&mut self, run: &Run) -> Result<()> {
        for id in step::asked(run).into_iter().filter(|_| run.current().gates.contains(&Gate::Compact {})) {
            if *run.workflow().gate(id) == (Gate::Compact {}) {
                let passed = Evidence::new(run, id, Outcome::Pass, "host", Fingerprint::default());
                self.record(
                    run.id,
                    Entry::Evidence { evidence: Evidence { detail: message::COMPACTED.into(), ..passed } },
                );
            } else if self.ask_gate(run, id, Effort::Look)?.is_some() {
                break;
            }
        }
        Ok(())
    }
}

/// What lockgate read off the files in `judgement`, as evidence.
pub(crate) fn observed_evidence(run: &Run, id: GateId, judgement: &Judgement) -> Option<Evidence> {
    let (fingerprint, detail) = judgement.observed.clone()?;
    let outcome = if judgement.result == GateResult::Met { Outcome::Pass } else { Outcome::Fail };
    Some(Evidence { detail, ..Evidence::new(run, id, outcome, Evidence::LOCKGATE, fingerprint) })
}
