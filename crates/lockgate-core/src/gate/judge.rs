//! The `judge` gate: a headless model answers yes. No answer is no pass.

use super::{Need, Standing, evidence};
use crate::engine::Engine;
use crate::facts::{Answer, Effort, Result};
use crate::message::{self, brief};
use crate::run::{Evidence, Outcome, Run};
use crate::workflow::{Binds, GateId};

impl Engine<'_> {
    pub(super) fn judge_gate(
        &mut self,
        run: &Run,
        id: GateId,
        question: &str,
        binds: Binds,
        effort: Effort,
    ) -> Result<Standing> {
        match self.standing_verdict(run, id, binds)? {
            Some(Evidence { outcome: Outcome::Pass, .. }) => return Ok(None),
            Some(failing) => return Ok(Some(Need::Revision { findings: failing.detail.clone(), file: None })),
            None if effort == Effort::Look => return Ok(Some(Self::unrun(run, id, message::THE_JUDGE))),
            None => {}
        }
        let (on, documents) = self.subject(run, binds)?;
        let data = match binds {
            Binds::Artifact => brief::result(run),
            Binds::Tree => self.facts.diff(&run.start.base, brief::DIFF_BUDGET)?,
        };
        let (outcome, detail) = match self.facts.judge(question, &data) {
            Answer::Yes(why) => (Outcome::Pass, why),
            Answer::No(why) => (Outcome::Fail, brief::judged_no(question, &why)),
            Answer::Silent(why) => (Outcome::Unanswered, why),
        };
        let spends_round = outcome == Outcome::Fail;
        self.decide(run, Evidence { documents, detail, spends_round, ..evidence(run, id, outcome, "judge", on) })?;
        self.standing(&self.run(run.id), id, Effort::Look)
    }
}
