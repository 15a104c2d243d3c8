//! The `scan` and `tests` gates: what the change does to the project's tests and checks.

use super::{Need, Standing};
use crate::engine::Engine;
use crate::entry::Entry;
use crate::facts::Result;
use crate::finding::{Finding, Kind, Level};
use crate::message;
use crate::run::{Run, ScanState};
use crate::workflow::GateId;

/// How many trees of earlier Stops are kept before they are compared, and dropped if nothing is missing from them.
const SEEN_TREES: usize = 4;

impl Engine<'_> {
    pub(super) fn scan_gate(&mut self, run: &Run, id: GateId) -> Result<Standing> {
        let (mut findings, seen) = self.findings(run)?;
        let told = if Self::is_lane(run) { self.lane().told } else { Vec::new() };
        let mut nudges = Vec::new();
        self.change_scan(run, |scan| {
            if Self::is_lane(run) {
                scan.waived.retain(|key| findings.iter().any(|finding| finding.key == *key));
                scan.nudged.retain(|nudge| findings.iter().any(|finding| finding.key == nudge.key));
            }
            findings.retain(|finding| !scan.waived.contains(&finding.key));
            nudges = findings.extract_if(.., |finding| finding.level == Level::Nudge).collect();
            nudges.retain(|nudge| scan.nudged.iter().all(|said| said.key != nudge.key));
            (scan.seen, scan.shown) = (seen, findings.clone());
        });
        let detail = message::findings_count(findings.len());
        findings.retain(|finding| !told.contains(&finding.key));
        let need = match (findings.is_empty(), nudges.is_empty()) {
            (false, _) => Some(Need::Findings(findings)),
            (true, false) => Some(Need::Nudges(nudges)),
            (true, true) => None,
        };
        self.observe(run, id, self.facts.tree()?, detail, need)
    }

    pub(super) fn tests_gate(&mut self, run: &Run, id: GateId) -> Result<Standing> {
        let touched = self.facts.touches_a_test(&run.start.base)?;
        self.observe(run, id, self.facts.tree()?, message::tests_touched(touched), (!touched).then_some(Need::Tests))
    }

    /// Remembers the tests as they are at this Stop, so that one written in the run cannot quietly go again.
    pub(crate) fn remember_tests(&mut self, run: &Run) -> Result<()> {
        let tree = self.facts.tree()?;
        let mut seen = self.scan_state(run).seen;
        if seen.len() >= SEEN_TREES {
            seen = self.findings(run)?.1;
        } else if tree != run.start.base && !seen.contains(&tree) {
            seen.push(tree);
        }
        self.change_scan(run, |scan| scan.seen = seen);
        Ok(())
    }

    /// The findings, and the trees that are still worth comparing with.
    fn findings(&self, run: &Run) -> Result<(Vec<Finding>, Vec<String>)> {
        let (scan, in_lane, now) = (self.scan_state(run), Self::is_lane(run), self.facts.tree()?);
        let is_open = |finding: &Finding| finding.level == Level::Hold && !scan.waived.contains(&finding.key);
        let mut all = self.facts.scan(&run.start.base, &scan.failed_tests)?;
        let mut keep = Vec::new();
        if in_lane && all.iter().any(is_open) {
            keep.push(run.start.base.clone());
        }
        for tree in scan.seen.iter().filter(|tree| **tree != run.start.base && **tree != now) {
            let mut found = self.facts.scan(tree, &scan.failed_tests)?;
            // The lane only carries on what it has shown: the rest may be a person's work between turns.
            found.retain(|finding| match in_lane {
                true => scan.shown.iter().any(|shown| shown.key == finding.key),
                false => finding.kind.weakens_a_test() || finding.kind == Kind::ChangedExpectation,
            });
            found.retain(|finding| all.iter().all(|known| known.key != finding.key));
            let is_unsaid = |finding: &Finding| scan.nudged.iter().all(|said| said.key != finding.key);
            if found.iter().any(|finding| is_open(finding) || (finding.level == Level::Nudge && is_unsaid(finding))) {
                keep.push(tree.clone());
            }
            all.append(&mut found);
        }
        if !in_lane && now != run.start.base {
            keep.push(now);
        }
        Ok((all, keep))
    }

    pub(crate) fn scan_state(&self, run: &Run) -> ScanState {
        self.board.run(run.id).map_or_else(|| self.lane().scan, |run| run.scan.clone())
    }

    pub(crate) fn change_scan(&mut self, run: &Run, change: impl FnOnce(&mut ScanState)) {
        if Self::is_lane(run) {
            return self.change_lane(|lane| change(&mut lane.scan));
        }
        let mut scan = self.scan_state(run);
        change(&mut scan);
        if scan != self.scan_state(run) {
            self.record(run.id, Entry::Scanned { scan });
        }
    }
}
