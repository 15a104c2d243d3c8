//! The `proof` gate: a tick counts only when a test would notice the work missing.

use std::collections::BTreeSet;

use super::{Judgement, Need, NotRun, Report, Subject, Work, app, documents};
use crate::config;
use crate::facts::{Effort, Facts, Result};
use crate::message;
use crate::proof::notes::{self, Claim};
use crate::proof::{Gap, Proof, Proved, Question, TaskProof, Verdict};
use crate::run::{Outcome, Run, RunKind};
use crate::workflow::GateKind;

/// The tasks of the subject's list that this change ticked. It does not answer for those that were ticked before it.
pub fn claims(subject: &Subject, facts: &dyn Facts) -> Result<Vec<Claim>> {
    let Some(path) = subject.task_list else { return Ok(Vec::new()) };
    let mut claims = notes::claims_of(path, documents::read_task_list(path, facts)?.unwrap_or_default());
    let changed = facts.changed(subject.base)?;
    // Git may ignore a run's own folder, and then a new list does not show as changed.
    let is_own = config::is_own(path) && matches!(subject.work, Work::Run { .. });
    claims.retain(|claim| is_own || changed.contains(&claim.path));
    let files: BTreeSet<String> = claims.iter().map(|claim| claim.path.clone()).chain([path.to_owned()]).collect();
    for file in files {
        let before = notes::claims(&file, &facts.text_before(subject.base, &file)?.unwrap_or_default());
        claims.retain(|claim| before.iter().all(|earlier| earlier.text != claim.text));
    }
    app::Shelf::of(subject, facts)?.sort_out(&mut claims);
    Ok(claims)
}

/// Those that the subject brings, or else [`claims`]. A fix has none.
pub(super) fn claims_to_judge(subject: &Subject, facts: &dyn Facts) -> Result<Vec<Claim>> {
    match (subject.claims, subject.work) {
        (Some(claims), _) => {
            let mut claims = claims.to_vec();
            app::Shelf::of(subject, facts)?.sort_out(&mut claims);
            Ok(claims)
        }
        (None, Work::Run { run, .. }) if run.kind() == RunKind::Fix => Ok(Vec::new()),
        (None, _) => claims(subject, facts),
    }
}

/// With `fix`, one test must notice the whole change, and there is no task list.
pub(super) fn judge(fix: bool, subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Judgement> {
    let claims = if fix && subject.claims.is_none() { Vec::new() } else { claims_to_judge(subject, facts)? };
    let run = if let Work::Run { run, .. } = subject.work { Some(run) } else { None };
    let began_late = run.is_some_and(|run| run.start.step > 0);
    let (policy, tree) = (facts.policy()?, facts.tree()?);
    let is_work = |path: &String| {
        let is_document =
            claims.iter().any(|claim| claim.path == *path) || run.is_some_and(|run| run.start.spec.contains(path));
        !config::is_own(path) && !is_document
    };
    let claims_work = fix || !claims.is_empty();
    if claims_work && !began_late && !facts.changed(subject.base)?.iter().any(is_work) && !was_merged(run, facts)? {
        let need = Need::NoChange { ticked: claims.len() };
        return Ok(Judgement::unmet(need.clone()).observing(tree, message::short(&need)));
    }
    let of_the_app =
        app::question(subject, &claims, &policy.config, facts)?.ok().flatten().filter(|it| !it.scenarios.is_empty());
    let Some(settings) = &policy.config.proof else {
        // The `app` gate judges a fix's scenarios.
        let need = (fix && of_the_app.is_none() && !facts.touches_a_test(subject.base)?).then_some(Need::Tests);
        return Ok(Judgement::needing(need).observing(tree, message::proof::NOT_SET_UP.into()));
    };
    // A missing note needs no test run to be seen. `verify` goes on, to report on every task.
    if let Some(need) = missing_notes(&claims).filter(|_| effort != Effort::RunAll) {
        return Ok(Judgement::unmet(need.clone()).observing(tree, message::short(&need)));
    }
    let checks = settings.checks(&policy.config);
    let question = Question {
        since: subject.base,
        claims: &claims,
        needs_a_test: fix,
        stops_at_a_wrong_note: effort != Effort::RunAll,
        checks: &checks,
        budget: settings.budget.unsigned_abs(),
        scratch: &policy.config.scratch,
        app: of_the_app,
    };
    let asked = question.fingerprint();
    // What holds only for want of time is taken up where it stopped.
    let stands = |earlier: &Proved| !earlier.proof.is_cut_short || earlier.proof.is_met() || !effort.runs();
    let earlier = run.and_then(|run| run.proof.as_ref()).filter(|earlier| earlier.asked == asked && stands(earlier));
    let proved = match earlier {
        Some(earlier) if facts.changed(&earlier.tree)?.iter().all(|path| !is_work(path)) => (**earlier).clone(),
        _ if !effort.runs() => return Ok(Judgement::unmet(Need::NotRun(NotRun::Gate(GateKind::Proof)))),
        _ => {
            let proof = facts.prove(&question)?;
            Proved { tree: tree.clone(), asked, proof: if began_late { without_blame(proof) } else { proof } }
        }
    };
    let mut nudges = message::proof::nudges(&proved.proof);
    nudges.retain(|nudge| run.is_some_and(|run| !run.proof_nudges.contains(&nudge.key())));
    let need = match proved.proof.is_met() {
        false => Some(Need::Proof(Box::new(proved.proof.clone()))),
        true => (!nudges.is_empty()).then_some(Need::ProofNudges(nudges)),
    };
    let detail = message::proof::clause(&proved.proof);
    Ok(Judgement::needing(need).observing(tree, detail).reporting(Report::Proof(Box::new(proved))))
}

fn missing_notes(claims: &[Claim]) -> Option<Need> {
    let bare =
        claims.iter().filter(|claim| claim.proofs.is_empty() && claim.scenarios.is_empty() && claim.unproved.is_none());
    let task = |claim: &Claim| TaskProof {
        text: claim.text.clone(),
        path: claim.path.clone(),
        line: claim.line,
        verdict: Verdict::Unproved,
        gap: Some(Gap::NoNote),
        ..TaskProof::default()
    };
    let proof = Proof { tasks: bare.map(task).collect(), ..Proof::default() };
    (!proof.is_met()).then(|| Need::Proof(Box::new(proof)))
}

/// Whether the gate was met on the code as it is. Once that is merged and pulled, it counts as upstream's.
fn was_merged(run: Option<&Run>, facts: &dyn Facts) -> Result<bool> {
    let evidence = run
        .iter()
        .flat_map(|run| &run.evidence)
        .rfind(|it| it.gate_kind == GateKind::Proof && it.outcome == Outcome::Pass);
    evidence.map_or(Ok(false), |it| Ok(facts.changed(&it.fingerprint.tree())?.iter().all(|path| config::is_own(path))))
}

/// Work that was there before the run cannot be taken out, so a test of it cannot be said not to notice.
fn without_blame(mut proof: Proof) -> Proof {
    let is_doubtful = |gap: &mut Gap| {
        matches!(gap, Gap::DoesNotNotice { .. } | Gap::NotNew { .. } | Gap::Untold { .. } | Gap::UnchangedFile { .. })
    };
    for task in &mut proof.tasks {
        if task.gap.take_if(is_doubtful).is_some() {
            (task.verdict, task.reason) = (Verdict::Unknown, Some(message::proof::BEGAN_LATE.into()));
        }
    }
    proof
}
