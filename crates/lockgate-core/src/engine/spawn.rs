//! A subagent is about to be spawned: who it works for, and the brief that it gets.

use super::{Engine, is_named};
use crate::board::{Role, Spawn};
use crate::entry::Entry;
use crate::event::{Brief, Model, Reply, Tool};
use crate::facts::{Answer, Effort, Error, Result};
use crate::gate::{Need, Unmet};
use crate::message::{brief, denial};
use crate::parse::agent::{self, Agent};
use crate::run::{Outcome, Run, State};
use crate::workflow::{Binds, Gate, GateId, REVIEWER};

/// The spawn that the agent asks for.
#[derive(Clone, Copy)]
pub(super) struct Ask<'a> {
    pub call: &'a str,
    pub agent: &'a str,
    pub prompt: &'a str,
}

impl Engine<'_> {
    pub(super) fn on_spawn(&mut self, call: &str, agent: &str, prompt: &str, from_subagent: bool) -> Result<Reply> {
        let ask = Ask { call, agent, prompt };
        let runs = self.owned();
        for run in &runs {
            if self.awaits_compaction(run)? {
                return Ok(Reply::refuse(denial::compact_first(run)));
            }
        }
        let scope = agent::scope(prompt).map(Self::scope_name);
        if let Some(run) = runs.iter().find(|run| run.start.pipeline && Some(run.name()) == scope.as_deref()) {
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

    fn spawn_in_scope(&mut self, run: &Run, ask: Ask) -> Result<Reply> {
        let source = run.workflow().source().map(|id| run.workflow().gate(id));
        let is_source = matches!(source, Some(Gate::Agent { agent }) if is_named(ask.agent, agent));
        let unmet = if run.state == State::Failed { None } else { self.first_need(run, Effort::Look)? };
        match unmet {
            Some(Unmet { gate: Some(id), need: Need::Spawn { agent, role, .. } }) if is_named(ask.agent, &agent) => {
                self.launch(run, id, role, ask)
            }
            None | Some(Unmet { need: Need::Unanswered { .. }, .. }) if is_source => {
                match self.facts.agent(ask.agent) {
                    Ok(Some(definition)) => self.begin_pipeline(run.name(), &definition, ask, Some(run)),
                    Ok(None) => Ok(Reply::default()),
                    Err(problem) => Ok(Reply::refuse(denial::malformed_agent(&problem.to_string()))),
                }
            }
            unmet => Ok(Reply::refuse(denial::wrong_agent(run, ask.agent, unmet.map(|unmet| unmet.need).as_ref()))),
        }
    }

    /// Starts the pipeline of `scope`, in place of the `old` one that could not go on.
    fn begin_pipeline(&mut self, scope: &str, definition: &Agent, ask: Ask, old: Option<&Run>) -> Result<Reply> {
        if let Some(reason) = self.unmet_conditions(definition, ask) {
            return Ok(Reply::refuse(reason));
        }
        if let Some(old) = old {
            let state = if old.state == State::Failed { State::Failed } else { State::Abandoned };
            self.turn.notices.push(crate::message::next::started_afresh(old));
            self.record(old.id, Entry::Ended { state, summary: old.why.clone() });
        }
        let run = self.start_pipeline(scope, definition, ask);
        self.launch(&run, GateId { step: 0, index: 0 }, Role::Source, ask)
    }

    fn unmet_conditions(&self, definition: &Agent, ask: Ask) -> Option<String> {
        match self.facts.judge(&brief::conditions(definition.conditions.as_ref()?), ask.prompt) {
            Answer::Yes(_) => None,
            Answer::No(why) => Some(denial::conditions(ask.agent, &why)),
            Answer::Silent(why) => Some(denial::conditions_unjudged(ask.agent, &why)),
        }
    }

    /// A spawn that a gate of a workflow wants. A review of the tree may be had at any time.
    fn spawn_for_workflow(&mut self, runs: &[Run], ask: Ask) -> Result<Option<Reply>> {
        let mut runs: Vec<Run> = runs.iter().filter(|run| !run.start.pipeline).cloned().collect();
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
                    if is_named(ask.agent, agent) =>
                {
                    true
                }
                Gate::Review { fixer: Some(fixer), .. } => is_named(ask.agent, fixer),
                _ => false,
            };
            if run.workflow().gates().any(|(_, gate)| spawns_it(gate))
                && let Some(Unmet { gate: Some(id), need: Need::Spawn { agent, role, .. } }) =
                    self.first_need(run, Effort::Look)?
                && is_named(ask.agent, &agent)
            {
                return self.launch(run, id, role, ask).map(Some);
            }
            let is_its_review = |gate: &Gate| matches!(gate, Gate::Review { agent, binds: Binds::Tree, .. } if is_named(ask.agent, agent));
            let reviews: Vec<GateId> =
                run.workflow().gates().filter(|(_, gate)| is_its_review(gate)).map(|(id, _)| id).collect();
            let Some(&id) = reviews.iter().find(|id| id.step >= run.step).or(reviews.last()) else { continue };
            let has_failed = self.standing_verdict(run, id, Binds::Tree)?.is_some_and(|it| it.outcome == Outcome::Fail);
            return Ok(Some(if has_failed || run.state == State::Failed {
                Reply::refuse(denial::verdict_stands(run))
            } else if self.is_reviewed_outside(ask.agent)? {
                Reply::refuse(denial::REVIEWED_OUTSIDE.into())
            } else {
                self.launch(run, id, Role::Verifier, ask)?
            }));
        }
        if ask.agent != REVIEWER {
            return Ok(None);
        }
        // With no run the critic only advises, on what is not yet committed.
        let base = self.facts.committed()?;
        let (changed, diff) = (self.facts.changed(&base)?, self.facts.diff(&base, brief::DIFF_BUDGET)?);
        let prompt = brief::advice(ask.prompt, &changed, &diff, &self.facts.rules(&[]));
        Ok(Some(Reply { brief: Some(Brief { prompt, model: self.critic_model()? }), ..Reply::default() }))
    }

    fn launch(&mut self, run: &Run, id: GateId, role: Role, ask: Ask) -> Result<Reply> {
        let binds = if let Gate::Review { binds, .. } = run.workflow().gate(id) { *binds } else { Binds::Artifact };
        let (on, documents) = self.subject(run, binds)?;
        let brief = match (role, binds) {
            (Role::Source, _) if run.artifact.is_none() => None,
            (Role::Verifier, Binds::Tree) => {
                let model = if ask.agent == REVIEWER { self.critic_model()? } else { Model::AsAsked };
                Some(Brief { prompt: self.critic_brief(run, id)?, model })
            }
            _ => Some(Brief { prompt: brief::role(run, role, ask.prompt), model: Model::AsAsked }),
        };
        let free = std::mem::take(&mut self.turn.review_requested);
        let spawn = Spawn { gate: Some((run.id, id)), on, documents, free, ..self.spawn(ask, role) };
        self.record(run.id, Entry::Spawned { spawn });
        self.turn.worked = true;
        Ok(Reply { brief, ..Reply::default() })
    }

    pub(super) fn spawn(&self, ask: Ask, role: Role) -> Spawn {
        Spawn {
            call: ask.call.into(),
            session: self.scene.session.clone().unwrap_or_default(),
            agent: ask.agent.into(),
            agent_id: None,
            role,
            gate: None,
            on: String::new(),
            documents: String::new(),
            free: false,
            lost: false,
        }
    }

    /// If `agent_id` made the artifact of an open pipeline, what it says next is the new artifact.
    pub(super) fn expect_source_again(&mut self, agent_id: &str) {
        for run in self.owned() {
            let Some(id) = run.workflow().source().filter(|id| run.start.pipeline || id.step == run.step) else {
                continue;
            };
            let Gate::Agent { agent } = run.workflow().gate(id) else { continue };
            if run.maker.as_deref() == Some(agent_id) && self.board.spawns.iter().all(|spawn| spawn.call != agent_id) {
                let spawn = self.spawn(Ask { call: agent_id, agent, prompt: "" }, Role::Source);
                let spawn = Spawn { agent_id: Some(agent_id.into()), gate: Some((run.id, id)), ..spawn };
                self.record(run.id, Entry::Spawned { spawn });
            }
        }
    }

    fn critic_model(&self) -> Result<Model> {
        Ok(self.facts.policy()?.config.review.model.clone().map_or(Model::Another, Model::Named))
    }

    /// All that the critic is told. None of it is the builder's prompt.
    pub(crate) fn critic_brief(&self, run: &Run, id: GateId) -> Result<String> {
        let mut paths: Vec<&String> =
            run.start.spec.iter().chain(run.approved.keys()).chain([&run.start.tasks]).collect();
        paths.sort_by_key(|path| (**path == run.start.tasks, *path));
        paths.dedup();
        let mut documents = Vec::new();
        for path in paths {
            documents.extend(self.document(path)?.ok().map(|text| (path.clone(), text)));
        }
        let mut changed = self.facts.changed(&run.start.base)?;
        changed.retain(|path| !crate::config::is_own(path));
        let earlier = run.evidence_of(id).filter(|evidence| evidence.outcome != Outcome::Unanswered);
        let since = earlier.map(|evidence| self.facts.diff(&evidence.on, brief::DIFF_BUDGET / 2)).transpose()?;
        Ok(brief::critic(&brief::Critic {
            run,
            documents,
            changed,
            diff: self.facts.diff(&run.start.base, brief::DIFF_BUDGET)?,
            earlier: earlier.zip(since),
            rules: self.facts.rules(&self.task_list(run)?.domains),
        }))
    }
}
