//! Moving a run that `lockgate run` drives.

use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::finding::Finding;
use lockgate_core::gate::{Need, documents};
use lockgate_core::id::RunId;
use lockgate_core::run::{Run, State};
use lockgate_core::unattended::Happened;
use lockgate_core::workflow::Gate;

use crate::progress::Progress;
use crate::{Engine, Request};

/// How far an unattended run has got.
pub enum Reached {
    Needs(Box<Run>, Need),
    Failed(String),
    Done(String),
}

impl Engine<'_> {
    /// The documents that are the spec of the run that `request` would start.
    pub fn spec_for(&self, request: &Request) -> Result<Vec<String>> {
        self.spec_of(request)
    }

    /// The run, unless a person has ended it meanwhile.
    pub fn still_open(&self, id: RunId) -> Result<Run> {
        self.board.run(id).cloned().ok_or_else(|| Error::Unmet("the run was ended from elsewhere".into()))
    }

    pub fn record_unattended(&mut self, id: RunId, happened: Happened) -> Result<()> {
        // The critic's last conversation is counted after the run has ended with it.
        if !matches!(happened, Happened::Conversed { .. }) {
            self.still_open(id)?;
        }
        self.record(id, Entry::Unattended { happened });
        Ok(())
    }

    /// Says how the run stands. One that has failed stays so.
    pub fn show_unattended(&mut self, id: RunId, state: State, why: &str) {
        if self.board.run(id).is_some_and(|run| run.state != State::Failed) {
            self.set_state(id, state, why.into());
        }
    }

    /// Remembers what the scan found in one task, so that a person can waive it.
    pub fn show_findings(&mut self, id: RunId, findings: &[Finding]) -> Result<()> {
        let run = self.still_open(id)?;
        self.change_scan(Some(&run), |scan| {
            scan.shown.retain(|shown| findings.iter().all(|finding| finding.key != shown.key));
            scan.shown.extend(findings.iter().cloned());
        });
        Ok(())
    }

    /// Takes the list and the spec as approved, for the person who gave the command or has just edited them.
    pub fn agree_to_plan(&mut self, id: RunId) -> Result<()> {
        let run = self.still_open(id)?;
        if run.pinned.is_some() {
            let spec: Vec<String> =
                run.start.spec.iter().filter(|it| run.approved.contains_key(*it)).cloned().collect();
            let documents = documents::approvable(&spec, &run, self.facts)?;
            self.record(id, Entry::Approved { step: run.step, documents });
            return self.pin_tasks(&run, true);
        }
        if let Progress::Needs(run, unmet) = self.progress(id, Effort::Look, false)?
            && matches!(&unmet.need, Need::Approval { documents, .. } if documents.contains(&run.start.tasks))
        {
            self.approve(Some(run.name()), None)?;
        }
        // A workflow may have no approval.
        let run = self.still_open(id)?;
        if run.pinned.is_none() && run.current().gates.contains(&Gate::Tasks {}) {
            self.pin_tasks(&run, true)?;
        }
        Ok(())
    }

    /// Asks the gates of the whole run, and ends it if all are met. Nobody is there to hear a nudge, so it is kept for
    /// the critic and the report.
    pub fn conclude(&mut self, id: RunId) -> Result<Reached> {
        self.still_open(id)?;
        loop {
            match self.progress(id, Effort::Run, true)? {
                Progress::Needs(run, unmet) => match unmet.need {
                    Need::Nudges(nudges) => self.change_scan(Some(&run), |scan| scan.nudged.extend(nudges)),
                    need @ Need::ProofNudges(_) => self.note_proof_nudges(&run, &need),
                    need => return Ok(Reached::Needs(run, need)),
                },
                Progress::Failed(why) => return Ok(Reached::Failed(why)),
                Progress::Done(summary) => return Ok(Reached::Done(summary)),
                Progress::Ready => unreachable!("a run that may end is never left ready"),
            }
        }
    }
}
