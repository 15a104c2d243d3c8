//! The `scan` and `tests` gates: what the change does to the project's tests and checks.

use super::{Judgement, Need, Report, Subject, Work};
use crate::facts::{Effort, Facts, Result};
use crate::finding::{Finding, Kind, Level};
use crate::id::TreeId;
use crate::message;
use crate::run::ScanState;

/// How many trees of earlier Stops are kept before they are compared, and dropped if nothing is missing from them.
const SEEN_TREES: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub struct ScanReport {
    /// What to remember for the next time. Its `shown` are the findings that keep the gate unmet.
    pub state: ScanState,
    /// Those that have yet to be said.
    pub nudges: Vec<Finding>,
}

pub(super) fn judge(subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Judgement> {
    let (mut findings, seen) = findings(subject, facts)?;
    let stopped = super::stopped::findings(&findings, subject, facts, effort)?;
    findings.extend(stopped);
    super::listed::weigh_unwired(&mut findings, subject, facts)?;
    findings.extend(super::listed::missing_files(subject, facts)?);
    let mut state = subject.scan.clone();
    // The quick lane never ends, so it forgets what is gone.
    if let Work::Turn = subject.work {
        state.waived.retain(|key| findings.iter().any(|finding| finding.key == *key));
        state.nudged.retain(|nudge| findings.iter().any(|finding| finding.key == nudge.key));
    }
    // The summary names made-up data, so that is forgotten once it is gone.
    state.nudged.retain(|nudge| nudge.kind != Kind::FakeData || findings.iter().any(|it| it.key == nudge.key));
    findings.retain(|finding| !state.waived.contains(&finding.key));
    let mut nudges: Vec<Finding> = findings.extract_if(.., |finding| finding.level == Level::Nudge).collect();
    nudges.retain(|nudge| state.nudged.iter().all(|said| said.key != nudge.key));
    (state.seen, state.shown) = (seen, findings.clone());
    let has_nudges = !nudges.is_empty() || !state.nudged.is_empty();
    let detail = if findings.is_empty() && has_nudges {
        message::ONLY_NUDGES.into()
    } else {
        message::findings_count(findings.len())
    };
    let need = need(findings, nudges.clone());
    Ok(Judgement::needing(need).observing(facts.tree()?, detail).reporting(Report::Scan(ScanReport { state, nudges })))
}

/// What is needed where the scan has found these.
pub fn need(findings: Vec<Finding>, nudges: Vec<Finding>) -> Option<Need> {
    match (findings.is_empty(), nudges.is_empty()) {
        (false, _) => Some(Need::Findings(findings)),
        (true, false) => Some(Need::Nudges(nudges)),
        (true, true) => None,
    }
}

pub(super) fn judge_tests(subject: &Subject, facts: &dyn Facts) -> Result<Judgement> {
    let touched = facts.touches_a_test(subject.base)?;
    Ok(Judgement::needing((!touched).then_some(Need::Tests)).observing(facts.tree()?, message::tests_touched(touched)))
}

/// The trees to compare with from now on, so that a test that was written in the run cannot quietly go again.
pub fn trees_to_remember(subject: &Subject, facts: &dyn Facts) -> Result<Vec<TreeId>> {
    let (tree, mut seen) = (facts.tree()?, subject.scan.seen.clone());
    if seen.len() >= SEEN_TREES {
        return Ok(findings(subject, facts)?.1);
    }
    seen.extend((tree != *subject.base && !seen.contains(&tree)).then_some(tree));
    Ok(seen)
}

/// The findings, and the trees that are still worth comparing with.
fn findings(subject: &Subject, facts: &dyn Facts) -> Result<(Vec<Finding>, Vec<TreeId>)> {
    let (scan, in_lane, now) = (subject.scan, matches!(subject.work, Work::Turn), facts.tree()?);
    let is_open = |finding: &Finding| finding.level == Level::Hold && !scan.waived.contains(&finding.key);
    let mut all = facts.scan(subject.base, scan)?;
    let mut keep = Vec::new();
    if in_lane && all.iter().any(is_open) {
        keep.push(subject.base.clone());
    }
    for tree in scan.seen.iter().filter(|tree| *tree != subject.base && **tree != now) {
        let mut found = facts.scan(tree, scan)?;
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
    if !in_lane && now != *subject.base {
        keep.push(now);
    }
    Ok((all, keep))
}
