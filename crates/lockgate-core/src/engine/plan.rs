//! The plan gate: a long plan needs the gater's pass before plan mode is left.

use super::progress::MESSAGE_LIMIT;
use super::spawn::Ask;
use super::{Engine, is_named};
use crate::board::{PlanReview, Report, Role, Spawn};
use crate::entry::Entry;
use crate::event::{Brief, Model, Reply};
use crate::facts::Result;
use crate::message::{brief, denial};
use crate::parse::document::canonical;
use crate::parse::verdict::{self, Verdict};
use crate::text;

/// A plan is denied this many times at most.
const TRIES: u32 = 3;

impl Engine<'_> {
    fn plan(&self) -> Option<PlanReview> {
        self.scene.session.as_ref().and_then(|session| self.board.plans.get(session)).cloned()
    }

    pub(super) fn on_leave_plan(&mut self, plan: &str) -> Result<Reply> {
        let settings = self.facts.policy()?.config.plan.clone();
        if !settings.review || self.board.pipelines_off || plan.trim().lines().count() <= settings.lines {
            return Ok(Reply::default());
        }
        let (last, digest) = (self.plan().unwrap_or_default(), text::digest(canonical(plan)));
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

    pub(super) fn spawn_gater(&mut self, ask: Ask) -> Option<Reply> {
        let plan = self.plan().filter(|plan| is_named(ask.agent, "gater") && plan.tries > 0)?;
        if plan.passed == Some(false) {
            return Some(Reply::refuse(denial::PLAN_VERDICT_STANDS.into()));
        }
        self.note(Entry::Spawned { spawn: Spawn { on: plan.digest, ..self.spawn(ask, Role::Verifier) } });
        Some(Reply {
            brief: Some(Brief { prompt: brief::plan(&plan.text), model: Model::AsAsked }),
            ..Reply::default()
        })
    }

    pub(super) fn settle_plan(&mut self, spawn: &Spawn, report: &Report) {
        if let Some(plan) = self.plan().filter(|plan| plan.digest == spawn.on && plan.passed != Some(false)) {
            let passed = verdict::parse(&report.message).map(|verdict| verdict == Verdict::Pass);
            self.note(Entry::Plan { plan: Some(PlanReview { passed, ..plan }) });
        }
    }
}
