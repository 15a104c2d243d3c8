//! What a finished run keeps when it is opened again. This is a stored format: the board has no finished runs, so the
//! entry has to carry it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Evidence, Pinned, Run, ScanState, Start, Waiver, Words};
use crate::entry::Record;
use crate::id::{RunId, TreeId};
use crate::workflow::GateKind;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    start: Start,
    started_at: Timestamp,
    skipped: BTreeMap<usize, String>,
    evidence: Vec<Evidence>,
    approved: BTreeMap<String, (usize, String)>,
    pinned: Option<Pinned>,
    waivers: Vec<Waiver>,
    scan: ScanState,
    proof_nudges: BTreeSet<String>,
    words: Vec<Words>,
    files: Vec<String>,
}

impl Kept {
    /// What `run` keeps, to go on at `step`, on `branch`, with its change measured from `base`.
    pub fn of(run: &Run, step: usize, branch: Option<String>, base: TreeId) -> Self {
        Self {
            start: Start { base, branch, ..(*run.start).clone() },
            started_at: run.started_at,
            skipped: run.skipped.clone().into_iter().filter(|(skipped, _)| *skipped < step).collect(),
            evidence: run.evidence.iter().filter(|evidence| evidence.gate.step < step).cloned().collect(),
            approved: run.approved.clone().into_iter().filter(|(_, (at, _))| *at < step).collect(),
            pinned: run.pinned.clone(),
            // The critic is to see that the new point is dealt with.
            waivers: run.waivers.iter().filter(|waiver| waiver.gate != GateKind::Review.name()).cloned().collect(),
            scan: ScanState { seen: Vec::new(), ..run.scan.clone() },
            proof_nudges: run.proof_nudges.clone(),
            words: run.words.clone(),
            files: run.files.clone(),
        }
    }

    pub fn run(&self, id: RunId, record: &Record) -> Run {
        let Self { start, started_at, skipped, evidence, approved, pinned, waivers, scan, proof_nudges, words, files } =
            self.clone();
        let run = Run::new(id, start, record);
        Run {
            confirmed: true,
            started_at,
            skipped,
            evidence,
            approved,
            pinned,
            waivers,
            scan,
            proof_nudges,
            words,
            files,
            ..run
        }
    }
}
