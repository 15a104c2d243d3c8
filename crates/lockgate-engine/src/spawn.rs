//! A subagent is about to be spawned: who it works for, and the brief that it gets.

use crate::Engine;
use lockgate_core::board::{Role, Spawn};
use lockgate_core::entry::Entry;
use lockgate_core::event::{Brief, Model, Reply, Tool};
use lockgate_core::facts::{BranchChange, Effort, Error, Result};
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::gate::{SpawnNeed, review};
use lockgate_core::id::{CallId, Fingerprint, SubagentId};
use lockgate_core::message::{brief, denial};
use lockgate_core::parse::agent::{self};
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::workflow::{Binds, Gate, GateId, REVIEWER};

/// The spawn that the agent asks for.
#[derive(Clone, Copy)]
pub(crate) struct Ask<'a> {
    pub call: &'a CallId,
    pub agent: &'a str,
    pub prompt: &'a str,
    pub is_sealed: bool,
}

impl Engine<'_> {
    pub(crate) fn on_spawn(&mut self, ask: Ask, from_subagent: bool) -> Result<Reply> {
        let Ask { agent, prompt, .. } = ask;
        // A host with no ids of its own gives an earlier spawn's again. One that was cancelled there sent no event.
        // One that reported with no verdict has ended too, where the host cannot ask it again.
        let is_at_work = |id: &SubagentId| self.turn.asked_again.iter().all(|report| report.agent_id != *id);
        match self.board.spawns.iter().find(|spawn| spawn.call == *ask.call) {
            Some(earlier) if earlier.agent_id.as_ref().is_some_and(is_at_work) && !earlier.lost => {
                return Ok(Reply::refuse(denial::still_at_work(agent)));
            }
            Some(_) => self.on_spawn_failed(ask.call),
            None => {}
        }
        let runs = self.owned();
        for run in &runs {
            if self.awaits_compaction(run)? {
                return Ok(Reply::refuse(denial::compact_first(run)));
            }
        }
        let scope = agent::scope(prompt).map(Self::scope_name);
        if let Some(run) = runs.iter().find(|run| run.is_pipeline() && Some(run.name()) == scope.as_deref()) {
            return self.spawn_in_scope(run, ask);
        }
        if let Some(reply) = self.spawn_gater(ask) {
            return Ok(reply);
        }
        if let Some(reply) = self.spawn_for_workflow(&runs, ask)? {
            return Ok(reply);
        }
        let definition = match if self.board.pipelines_off { Ok(None) } else { self.facts.agent(agent) } {
            Err(Error::Invalid(problem)) => return Ok(Reply::refuse(denial::malformed_agent(&problem))),
            other => other?,
        };
        if let Some(definition) = definition.as_ref().filter(|definition| !definition.verification.is_empty()) {
            let Some(scope) = scope else { return Ok(Reply::refuse(denial::needs_scope(agent))) };
            return self.begin_pipeline(&scope, definition, ask, None);
        }
        if !from_subagent && let Some(reason) = self.awaited_step_denial("Agent", &Tool::Other)? {
            return Ok(Reply::refuse(reason));
        }
        Ok(Reply {
            refusal: definition.and_then(|definition| self.unmet_conditions(&definition, ask)),
            ..Reply::default()
        })
    }

    /// A spawn that a gate of a workflow wants. A review of the tree may be had at any time.
    fn spawn_for_workflow(&mut self, runs: &[Run], ask: Ask) -> Result<Option<Reply>> {
        let mut runs: Vec<Run> = runs.iter().filter(|run| !run.is_pipeline()).cloned().collect();
        if runs.is_empty()
            && ask.agent == REVIEWER
            && let Some(run) = self.orphan()
        {
            self.record(run.id, Entry::Taken);
            runs.push(self.run(run.id));
        }
        runs.sort_by_key(|run| (!ask.prompt.contains(run.name()), std::cmp::Reverse(run.name().len())));
        for run in &runs {
            let spawns_it = |gate: &Gate| match gate {
                Gate::Agent { agent } | Gate::Review { agent, binds: Binds::Artifact, .. }
                    if self.is_agent(ask.agent, agent, run) =>
                {
                    true
                }
                Gate::Review { fixer: Some(fixer), .. } => self.is_agent(ask.agent, fixer, run),
                _ => false,
            };
            if run.workflow().gates().any(|(_, gate)| spawns_it(gate))
                && let Some(Unmet { gate: Some(id), need: Need::Spawn(SpawnNeed { agent, role, .. }) }) =
                    self.first_need(run, Effort::Look)?
                && self.is_agent(ask.agent, &agent, run)
            {
                return self.launch(run, id, role, ask).map(Some);
            }
            let is_its_review = |gate: &Gate| matches!(gate, Gate::Review { agent, binds: Binds::Tree, .. } if self.is_agent(ask.agent, agent, run));
            let reviews: Vec<GateId> =
                run.workflow().gates().filter(|(_, gate)| is_its_review(gate)).map(|(id, _)| id).collect();
            let Some(&id) = reviews.iter().find(|id| id.step >= run.step).or(reviews.last()) else { continue };
            let has_failed = review::standing_verdict(Binds::Tree, id, run, self.facts)?
                .is_some_and(|it| it.outcome == Outcome::Fail);
            return Ok(Some(if has_failed || run.state == State::Failed {
                Reply::refuse(denial::verdict_stands(run))
            } else if review::outside_critic(ask.agent, self.facts)?.is_some() {
                Reply::refuse(denial::REVIEWED_OUTSIDE.into())
            } else {
                self.launch(run, id, Role::Verifier, ask)?
            }));
        }
        if ask.agent != REVIEWER {
            return Ok(None);
        }
        // With no run the critic only advises: on the branch, or where that has no base, on what is not committed.
        let (base, changed, diff) = match self.facts.branch_change(brief::DIFF_BUDGET)? {
            Some(BranchChange { base, paths, patch }) => (Some(base), paths, patch),
            None => {
                let last = self.facts.committed()?;
                (None, self.facts.changed(&last)?, self.facts.diff(&last, brief::DIFF_BUDGET)?)
            }
        };
        let request = Some(self.request().join("\n\n")).filter(|words| !words.is_empty()).unwrap_or(ask.prompt.into());
        let prompt = brief::advice(base.as_deref(), &request, &changed, &diff, &self.facts.rules(&[]));
        Ok(Some(Reply { brief: Some(Brief { prompt, model: self.critic_model()? }), ..Reply::default() }))
    }

    pub(crate) fn launch(&mut self, run: &Run, id: GateId, role: Role, ask: Ask) -> Result<Reply> {
        let binds = if let Gate::Review { binds, .. } = run.workflow().gate(id) { *binds } else { Binds::Artifact };
        let (fingerprint, documents) = review::fingerprints(binds, run, self.facts)?;
        let brief = match (role, binds) {
            (Role::Source, _) if run.artifact.is_none() => None,
            (Role::Verifier, Binds::Tree) => {
                let model = if ask.agent == REVIEWER { self.critic_model()? } else { Model::AsAsked };
                Some(Brief { prompt: review::critic_brief(id, run, self.facts)?, model })
            }
            _ => Some(Brief { prompt: brief::role(run, role, ask.prompt), model: Model::AsAsked }),
        };
        let free = std::mem::take(&mut self.turn.review_requested);
        let spawn = Spawn { gate: Some((run.id, id)), fingerprint, documents, free, ..self.spawn(ask, role) };
        self.record(run.id, Entry::Spawned { spawn });
        self.turn.worked = true;
        Ok(Reply { brief, ..Reply::default() })
    }

    pub(crate) fn spawn(&self, ask: Ask, role: Role) -> Spawn {
        Spawn {
            call: ask.call.clone(),
            conversation: self.scene.conversation.clone().unwrap_or_default(),
            agent: ask.agent.into(),
            agent_id: None,
            role,
            gate: None,
            fingerprint: Fingerprint::default(),
            documents: Fingerprint::default(),
            free: false,
            lost: false,
        }
    }

    fn critic_model(&self) -> Result<Model> {
        Ok(self.facts.policy()?.config.review.model.clone().map_or(Model::Another, Model::Named))
    }
}
