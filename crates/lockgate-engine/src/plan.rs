//! The plan gate: a long plan needs the gater's pass before plan mode is left.

use crate::progress::MESSAGE_LIMIT;
use crate::spawn::Ask;
use crate::{Engine, is_named};
use lockgate_core::board::{PlanReview, Report, Role, Spawn};
use lockgate_core::entry::Entry;
use lockgate_core::event::{Brief, Model, Reply};
use lockgate_core::facts::Result;
use lockgate_core::id::Fingerprint;
use lockgate_core::message::{brief, denial};
use lockgate_core::parse::document::canonical;
use lockgate_core::parse::verdict::{self, Verdict};
use lockgate_core::text;

/// A plan is denied this many times at most.
const TRIES: u32 = 3;

impl Engine<'_> {
    fn plan(&self) -> Option<PlanReview> {
        self.scene.conversation.as_ref().and_then(|conversation| self.board.plans.get(conversation)).cloned()
    }

    pub(crate) fn on_leave_plan(&mut self, plan: &str) -> Result<Reply> {
        let settings = self.facts.policy()?.config.plan.clone();
        if !settings.review || self.board.pipelines_off || plan.trim().lines().count() <= settings.lines {
            return Ok(Reply::default());
        }
        let (last, digest) = (self.plan().unwrap_or_default(), Fingerprint::of_text(&canonical(plan)));
        let passed = last.passed.filter(|_| last.digest == digest);
        if passed == Some(true) {
            // The person may yet send the plan back: the pass stays for this text, and another gets new tries.
            self.note(Entry::Plan { plan: Some(PlanReview { tries: 0, ..last }) });
            return Ok(Reply::default());
        }
        if last.tries >= TRIES {
            self.note(Entry::Plan { plan: None });
            self.note(Entry::NotDone { what: denial::PLAN_UNREVIEWED.into() });
            return Ok(Reply { to_person: Some(denial::PLAN_UNREVIEWED.into()), ..Reply::default() });
        }
        let text = text::clip(plan, MESSAGE_LIMIT);
        self.note(Entry::Plan { plan: Some(PlanReview { text, digest, tries: last.tries + 1, passed }) });
        let gater = if matches!(self.facts.agent("gater"), Ok(Some(_))) { "gater" } else { "lockgate:gater" };
        Ok(Reply::refuse(denial::plan(gater, passed.is_some(), last.tries + 1, TRIES)))
    }

    pub(crate) fn spawn_gater(&mut self, ask: Ask) -> Option<Reply> {
        let plan = self.plan().filter(|plan| is_named(ask.agent, "gater") && plan.tries > 0)?;
        if plan.passed == Some(false) {
            return Some(Reply::refuse(denial::PLAN_VERDICT_STANDS.into()));
        }
        self.note(Entry::Spawned { spawn: Spawn { fingerprint: plan.digest, ..self.spawn(ask, Role::Verifier) } });
        Some(Reply {
            brief: Some(Brief { prompt: brief::plan(&plan.text), model: Model::AsAsked }),
            ..Reply::default()
        })
    }

    pub(crate) fn settle_plan(&mut self, spawn: &Spawn, report: &Report) {
        if let Some(plan) = self.plan().filter(|plan| plan.digest == spawn.fingerprint && plan.passed != Some(false)) {
            let passed = verdict::parse(&report.message).map(|verdict| verdict == Verdict::Pass);
            self.note(Entry::Plan { plan: Some(PlanReview { passed, ..plan }) });
        }
    }
}
