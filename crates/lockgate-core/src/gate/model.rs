//! The `judge` gate: a headless model answers yes. No answer is no pass.

use super::{Judgement, Need, Report, review};
use crate::facts::{Answer, Effort, Facts, Result};
use crate::message::brief;
use crate::run::{Evidence, Outcome, Run};
use crate::workflow::{Binds, GateId, GateKind};

pub(super) fn judge(
    question: &str,
    binds: Binds,
    id: GateId,
    run: &Run,
    facts: &dyn Facts,
    effort: Effort,
) -> Result<Judgement> {
    if let Some(verdict) = review::standing_verdict(binds, id, run, facts)? {
        return Ok(Judgement::needing(need_after(verdict)));
    }
    if !effort.runs() {
        return Ok(Judgement::unmet(review::not_asked(id, run)));
    }
    let (fingerprint, documents) = review::fingerprints(binds, run, facts)?;
    let data = match binds {
        Binds::Artifact => brief::result(run),
        Binds::Tree => facts.diff(&run.start.base, brief::DIFF_BUDGET)?,
    };
    let (outcome, detail) = match facts.judge(question, &data) {
        Answer::Yes(why) => (Outcome::Pass, why),
        Answer::No(why) => (Outcome::Fail, brief::judged_no(question, &why)),
        Answer::Silent(why) => (Outcome::Unanswered, why),
    };
    let blank = Evidence::new(run, id, outcome, "judge", fingerprint);
    let verdict = Evidence { documents, detail, uses_round: outcome == Outcome::Fail, ..blank };
    Ok(Judgement::needing(need_after(&verdict)).reporting(Report::Verdict(verdict)))
}

fn need_after(verdict: &Evidence) -> Option<Need> {
    match verdict.outcome {
        Outcome::Pass => None,
        Outcome::Fail => Some(Need::Revision { findings: verdict.detail.clone(), file: None }),
        _ => Some(Need::Unanswered { gate_kind: GateKind::Judge, why: verdict.detail.clone() }),
    }
}
