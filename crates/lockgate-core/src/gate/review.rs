//! The `review` gate: a critic's passing verdict on the tree or the artifact as it now is.

use super::agent::spawn_need;
use super::{Judgement, Need, NotRun, Report, documents};
use crate::board::{Board, Role};
use crate::config::{self, Vendor};
use crate::facts::{Effort, Facts, Result};
use crate::id::Fingerprint;
use crate::message::{self, brief};
use crate::parse::verdict;
use crate::run::{Evidence, Outcome, Run};
use crate::workflow::{Binds, GateId, GateKind, REVIEWER};
use crate::writes::Author;

pub(super) fn judge(
    agent: &str,
    fixer: Option<&str>,
    binds: Binds,
    id: GateId,
    (run, board): (&Run, &Board),
    facts: &dyn Facts,
    effort: Effort,
) -> Result<Judgement> {
    let need_after = |verdict: &Evidence| match (verdict.outcome, fixer) {
        (Outcome::Pass, _) => None,
        (Outcome::Fail, Some(fixer)) => Some(spawn_need(fixer, Role::Fixer, id, (run, board), facts)),
        (Outcome::Fail, None) => Some(Need::Revision {
            findings: verdict.detail.clone(),
            file: (binds == Binds::Tree).then(|| run.review_file()),
        }),
        _ => Some(Need::Unanswered { gate_kind: GateKind::Review, why: verdict.detail.clone() }),
    };
    if let Some(verdict) = standing_verdict(binds, id, run, facts)? {
        return Ok(Judgement::needing(need_after(verdict)));
    }
    let vendor = if binds == Binds::Tree { outside_critic(agent, facts)? } else { None };
    Ok(match vendor {
        None => Judgement::unmet(spawn_need(agent, Role::Verifier, id, (run, board), facts)),
        Some(_) if !effort.runs() => Judgement::unmet(not_asked(id, run)),
        Some(vendor) => match outside_review(vendor, id, run, facts)? {
            Some(verdict) => Judgement::needing(need_after(&verdict)).reporting(Report::Verdict(verdict)),
            None => Judgement::unmet(Need::NotRun(NotRun::Gate(GateKind::Review))),
        },
    })
}

/// The gate's verdict, while what it judged is unchanged. A pass outlives a change to docs; a failure, none.
pub fn standing_verdict<'r>(binds: Binds, id: GateId, run: &'r Run, facts: &dyn Facts) -> Result<Option<&'r Evidence>> {
    let Some(evidence) = run.evidence_of(id) else { return Ok(None) };
    let stands = match (evidence.outcome, binds) {
        (Outcome::Pass, Binds::Artifact) => id.step < run.step || evidence.fingerprint == run.artifact_fingerprint(),
        (Outcome::Fail, _) if run.is_verdict_answered => false,
        (Outcome::Fail, Binds::Artifact) => evidence.fingerprint == run.artifact_fingerprint(),
        (Outcome::Pass, Binds::Tree) => !documents::code_changed(&evidence.fingerprint.tree(), facts)?,
        (Outcome::Fail, Binds::Tree) => {
            documents::is_untouched(&evidence.fingerprint.tree(), &evidence.documents, run, facts)?
        }
        _ => false,
    };
    Ok(stands.then_some(evidence))
}

/// The fingerprints, of the tree or artifact and of the documents, that a verdict given now is about.
pub fn fingerprints(binds: Binds, run: &Run, facts: &dyn Facts) -> Result<(Fingerprint, Fingerprint)> {
    Ok(match binds {
        Binds::Tree => (facts.tree()?.into(), documents::fingerprint(run, facts)?),
        Binds::Artifact => (run.artifact_fingerprint(), Fingerprint::default()),
    })
}

/// The vendor whose CLI lockgate runs in place of `agent`, if there is one.
pub fn outside_critic(agent: &str, facts: &dyn Facts) -> Result<Option<Vendor>> {
    Ok(if agent == REVIEWER { facts.policy()?.config.review.cli } else { None })
}

/// None if the code changed while it was reviewed.
fn outside_review(vendor: Vendor, id: GateId, run: &Run, facts: &dyn Facts) -> Result<Option<Evidence>> {
    let (fingerprint, documents) = fingerprints(Binds::Tree, run, facts)?;
    let brief = critic_brief(id, run, facts)?;
    let mut answer = facts.outside_review(&brief);
    if answer.as_ref().is_ok_and(|report| verdict::parse(report).is_none()) {
        answer = facts.outside_review(&format!("{brief}\n\n{}", message::ASK_FOR_VERDICT));
    }
    let (outcome, detail) = match answer {
        Ok(report) => match verdict::parse(&report) {
            Some(_) if documents::code_changed(&fingerprint.tree(), facts)? => return Ok(None),
            Some(verdict) => (verdict.into(), report),
            None => (Outcome::Unanswered, message::NO_VERDICT.into()),
        },
        Err(why) => (Outcome::Unanswered, why),
    };
    let blank = Evidence::new(run, id, outcome, &format!("{vendor:?} CLI"), fingerprint);
    Ok(Some(Evidence { documents, detail, uses_round: outcome == Outcome::Fail, ..blank }))
}

/// What a gate needs while only a model call that was not made, or not answered, can meet it.
pub(super) fn not_asked(id: GateId, run: &Run) -> Need {
    let gate_kind = run.workflow().gate(id).kind();
    match run.evidence_of(id) {
        Some(Evidence { outcome: Outcome::Unanswered, detail, .. }) => {
            Need::Unanswered { gate_kind, why: detail.clone() }
        }
        _ => Need::NotRun(NotRun::Gate(gate_kind)),
    }
}

/// All that the critic is told. None of it is the builder's prompt.
pub fn critic_brief(id: GateId, run: &Run, facts: &dyn Facts) -> Result<String> {
    let list = documents::task_list(run, facts)?;
    let mut paths: Vec<&String> =
        run.start.spec.iter().chain(run.slice()).chain(run.approved.keys()).chain([&run.start.tasks]).collect();
    paths.extend(list.tasks.iter().filter_map(|task| task.file.as_ref()));
    paths.sort_by_key(|path| (**path == run.start.tasks, *path));
    paths.dedup();
    let mut texts = Vec::new();
    for path in paths {
        texts.extend(documents::read(path, facts)?.ok().map(|text| (path.clone(), text)));
    }
    let mut changed = facts.changed(&run.start.base)?;
    changed.retain(|path| !config::is_own(path));
    let earlier = run.evidence_of(id).filter(|evidence| evidence.outcome != Outcome::Unanswered);
    let since = earlier.map_or_else(|| run.start.base.clone(), |evidence| evidence.fingerprint.tree());
    let mut checks = Vec::new();
    for check in &facts.policy()?.config.checks {
        checks.push((check.clone(), facts.check(check, Effort::Look)?));
    }
    Ok(brief::critic(&brief::Critic {
        run,
        checks,
        documents: texts,
        by_others: saved_by_others(&changed, facts),
        changed,
        diff: facts.diff(&since, brief::DIFF_BUDGET)?,
        earlier,
        last_words: facts.last_words(),
        rules: facts.rules(&list.domains),
        list,
    }))
}

/// Those of `paths` that a person or another conversation saved last.
fn saved_by_others(paths: &[String], facts: &dyn Facts) -> Vec<String> {
    let (own, others) = (facts.own_writes(), facts.other_writers());
    let is_anothers = |path: &&String| {
        facts.written_at(path).is_some_and(|time| own.author(path, time, &others) != Author::ThisConversation)
    };
    paths.iter().filter(is_anothers).cloned().collect()
}

impl From<verdict::Verdict> for Outcome {
    fn from(verdict: verdict::Verdict) -> Self {
        match verdict {
            verdict::Verdict::Pass => Self::Pass,
            verdict::Verdict::Revise => Self::Fail,
        }
    }
}
