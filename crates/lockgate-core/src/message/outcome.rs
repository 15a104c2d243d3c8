//! What evidence shows, and what a finished run comes to.

use crate::finding::Kind;
use crate::run::{Deferred, Evidence, Outcome, Run};
use crate::text;
use crate::workflow::GateKind;

/// A gate's evidence, in one line.
pub fn evidence(evidence: &Evidence) -> String {
    let by = text::line(&evidence.author, 80);
    match (evidence.outcome, evidence.gate_kind) {
        _ if evidence.is_lockgates_own() || evidence.gate_kind == GateKind::Compact => {
            text::line(&evidence.detail, 300)
        }
        (Outcome::Pass, GateKind::Approval) => format!("approved by {by}"),
        (Outcome::Pass, GateKind::Agent) => format!("{by} ran"),
        (Outcome::Pass, GateKind::Judge) => "the judge said yes".into(),
        (Outcome::Fail, GateKind::Judge) => "the judge said no".into(),
        (Outcome::Pass, GateKind::Command) => format!("{by} reported a pass of its command"),
        (Outcome::Fail, GateKind::Command) => format!("{by} reported that its command wants a revision"),
        (Outcome::Pass, of) => format!("{of} passed by {by}"),
        (Outcome::Fail, of) => format!("{of} failed by {by}"),
        _ => text::line(&evidence.detail, 300),
    }
}

/// The findings of the reviews that passed: worth fixing, and not enough to fail.
pub fn critics_remarks(run: &Run) -> Vec<String> {
    let passed = run.evidence.iter().filter(|it| it.gate_kind == GateKind::Review && it.outcome == Outcome::Pass);
    let is_finding = |line: &&str| {
        let rest = line.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase().replace(['*', '_', '`'], "");
        let after =
            rest.strip_prefix("medium").filter(|after| after.starts_with([']', ':', ')']) || after.starts_with(" —"));
        after
            .map(|after| after.trim_matches(|c: char| !c.is_alphanumeric()))
            .is_some_and(|it| !["", "none"].contains(&it))
    };
    let lines = passed.flat_map(|review| review.detail.lines()).filter(is_finding);
    lines.map(|line| text::line(crate::parse::markdown::past_markers(line).unwrap_or(line), 400)).collect()
}

/// The same for the person, with where the rest is.
pub(super) fn remarks_for_the_person(run: &Run) -> Option<String> {
    let remarks = critics_remarks(run);
    (!remarks.is_empty())
        .then(|| format!("The critic passed it, with remarks ({}):\n{}", run.review_file(), super::lines(remarks, 900)))
}

/// What the person reads once a run is done: its proof, and all that was left out of it.
pub fn summary(run: &Run, deferred: &[Deferred], unverified: &[String]) -> String {
    let mut proof: Vec<&Evidence> = run.evidence.iter().filter(|it| it.outcome == Outcome::Pass).collect();
    proof.retain(|it| {
        ![GateKind::File, GateKind::Slices, GateKind::Approval, GateKind::Compact, GateKind::Tests]
            .contains(&it.gate_kind)
    });
    proof.retain(|it| it.gate_kind != GateKind::Proof || run.proof.is_some() || run.kind() == crate::run::RunKind::Fix);
    proof.retain(|it| it.gate_kind != GateKind::App || run.visit.is_some());
    proof.retain(|it| run.waiver(it.gate_kind.name(), it.gate.step).is_none());
    proof.sort_by_key(|it| (run.workflow().gate(it.gate).final_rank(), it.gate));
    let is_latest = |it: &Evidence| {
        !it.is_lockgates_own() || !proof.iter().any(|later| later.gate_kind == it.gate_kind && later.gate > it.gate)
    };
    let proof: Vec<String> = proof.iter().filter(|it| is_latest(it)).map(|it| evidence(it)).collect();
    let passed = format!("{}{}.", if proof.is_empty() { "" } else { ": " }, proof.join("; "));
    let not_proved = run.proof.as_ref().map(|proved| super::proof::not_proved(&proved.proof)).unwrap_or_default();
    let mut lines = match not_proved.is_empty() {
        true => vec![format!("lockgate: {} is done{passed}", run.name())],
        false => {
            let head = format!("lockgate: {} is done, but not all of it is proved.", run.name());
            [vec![head], not_proved, vec![format!("Checked{passed}")]].concat()
        }
    };
    let has_a_proof_gate = run.workflow().gates().any(|(_, gate)| gate.kind() == GateKind::Proof);
    let was_seen = run.visit.as_ref().is_some_and(|visited| !visited.visit.scenarios.is_empty());
    if has_a_proof_gate && run.proof.is_none() && !was_seen && run.waiver(GateKind::Proof.name(), run.step).is_none() {
        lines.push(super::proof::NO_PROOF.into());
    }
    let not_run = run.proof.iter().map(|proved| &proved.proof.not_run).filter(|paths| !paths.is_empty());
    lines.extend(not_run.map(|paths| super::statement::not_run(paths)));
    lines.extend((!unverified.is_empty()).then(|| super::statement::not_verified(unverified)));
    lines.extend(deferred.iter().map(|Deferred { task, why }| format!("Deferred: {task} — {why}")));
    lines.extend(run.proof.iter().flat_map(|proved| super::proof::for_the_person(&proved.proof)));
    lines.extend(run.visit.iter().flat_map(|visited| super::app::for_the_person(visited)));
    lines.extend(remarks_for_the_person(run));
    lines.extend(run.waivers.iter().map(|waiver| format!("Waived: {} — {}", waiver.gate, waiver.why)));
    lines
        .extend(run.skipped.iter().map(|(step, why)| format!("Skipped: {} — {why}", run.workflow().steps[*step].name)));
    let expectations = run.scan.nudged.iter().filter(|nudge| nudge.kind == Kind::ChangedExpectation);
    lines.extend(expectations.map(|nudge| format!("Changed expectation: {nudge}")));
    let made_up = run.scan.nudged.iter().filter(|nudge| nudge.kind == Kind::FakeData);
    lines.extend(made_up.map(|nudge| format!("Looks like made-up data: {nudge}")));
    text::printable(&lines.join("\n"))
}
