//! The `review` gate: a subagent's passing verdict on the tree or the artifact as it now is.

use super::{Need, Standing, evidence};
use crate::board::Role;
use crate::engine::Engine;
use crate::facts::{Effort, Result};
use crate::message;
use crate::parse::verdict;
use crate::run::{Evidence, Outcome, Run};
use crate::workflow::{Binds, GateId, REVIEWER};

impl Engine<'_> {
    pub(super) fn review_gate(
        &mut self,
        run: &Run,
        id: GateId,
        agent: &str,
        fixer: &Option<String>,
        binds: Binds,
        effort: Effort,
    ) -> Result<Standing> {
        let stale = run.evidence_of(id).is_some_and(|evidence| evidence.outcome != Outcome::Unanswered);
        Ok(match (self.standing_verdict(run, id, binds)?, fixer) {
            (Some(Evidence { outcome: Outcome::Pass, .. }), _) => None,
            (Some(_), Some(fixer)) => Some(self.spawn_need(run, id, fixer, Role::Fixer, false)),
            (Some(failing), None) => {
                let file = (binds == Binds::Tree).then(|| run.review_file());
                Some(Need::Revision { findings: failing.detail.clone(), file })
            }
            (None, _) if binds == Binds::Tree && self.is_reviewed_outside(agent)? => {
                return self.outside_review(run, id, effort);
            }
            (None, _) => Some(self.spawn_need(run, id, agent, Role::Verifier, stale)),
        })
    }

    /// The gate's verdict, while what it judged is unchanged. A pass outlives a change to docs; a failure, none.
    pub(crate) fn standing_verdict<'r>(&self, run: &'r Run, id: GateId, binds: Binds) -> Result<Option<&'r Evidence>> {
        let Some(evidence) = run.evidence_of(id) else { return Ok(None) };
        let stands = match (evidence.outcome, binds) {
            (Outcome::Pass, Binds::Artifact) => id.step < run.step || evidence.on == run.artifact_fingerprint(),
            (Outcome::Fail, Binds::Artifact) => evidence.on == run.artifact_fingerprint(),
            (Outcome::Pass, Binds::Tree) => !self.code_changed(&evidence.on)?,
            (Outcome::Fail, Binds::Tree) => self.is_untouched(run, &evidence.on, &evidence.documents)?,
            _ => false,
        };
        Ok(stands.then_some(evidence))
    }

    /// The fingerprints, of the tree or artifact and of the documents, that a verdict given now is about.
    pub(crate) fn subject(&self, run: &Run, binds: Binds) -> Result<(String, String)> {
        Ok(match binds {
            Binds::Tree => (self.facts.tree()?, self.documents_fingerprint(run)?),
            Binds::Artifact => (run.artifact_fingerprint(), String::new()),
        })
    }

    /// Whether lockgate runs a vendor's CLI in place of `agent`.
    pub(crate) fn is_reviewed_outside(&self, agent: &str) -> Result<bool> {
        Ok(agent == REVIEWER && self.facts.policy()?.config.review.cli.is_some())
    }

    fn outside_review(&mut self, run: &Run, id: GateId, effort: Effort) -> Result<Standing> {
        if effort == Effort::Look {
            return Ok(Some(Self::unrun(run, id, message::THE_REVIEW)));
        }
        let (on, documents) = self.subject(run, Binds::Tree)?;
        let brief = self.critic_brief(run, id)?;
        let mut answer = self.facts.outside_review(&brief);
        if answer.as_ref().is_ok_and(|report| verdict::parse(report).is_none()) {
            answer = self.facts.outside_review(&format!("{brief}\n\n{}", message::ASK_FOR_VERDICT));
        }
        let by = format!("{:?} CLI", self.facts.policy()?.config.review.cli.expect("the caller saw it"));
        let (outcome, detail) = match answer {
            Ok(report) => match verdict::parse(&report) {
                Some(_) if self.code_changed(&on)? => {
                    return Ok(Some(Need::Unrun { what: message::THE_REVIEW.into() }));
                }
                Some(verdict) => (verdict.into(), report),
                None => (Outcome::Unanswered, message::NO_VERDICT.into()),
            },
            Err(why) => (Outcome::Unanswered, why),
        };
        let spends_round = outcome == Outcome::Fail;
        self.decide(run, Evidence { documents, detail, spends_round, ..evidence(run, id, outcome, &by, on) })?;
        self.standing(&self.run(run.id), id, Effort::Look)
    }

    /// What a gate needs while only a model call that was not made, or not answered, can meet it.
    pub(super) fn unrun(run: &Run, id: GateId, what: &str) -> Need {
        match run.evidence_of(id) {
            Some(Evidence { outcome: Outcome::Unanswered, detail, .. }) => Need::Unanswered { why: detail.clone() },
            _ => Need::Unrun { what: what.into() },
        }
    }
}

impl From<verdict::Verdict> for Outcome {
    fn from(verdict: verdict::Verdict) -> Self {
        match verdict {
            verdict::Verdict::Pass => Self::Pass,
            verdict::Verdict::Revise => Self::Fail,
        }
    }
}
