//! Spawns that belong to a pipeline: its source, and the agents that verify it.

use crate::Engine;
use crate::spawn::Ask;
use crate::start::NAME_LIMIT;
use lockgate_core::board::{Role, Spawn};
use lockgate_core::entry::Entry;
use lockgate_core::event::Reply;
use lockgate_core::facts::{Answer, Effort, Result};
use lockgate_core::gate::SpawnNeed;
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::id::{CallId, SubagentId};
use lockgate_core::message::{self, brief, denial};
use lockgate_core::parse::agent::Agent;
use lockgate_core::run::Start;
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use lockgate_core::workflow::Workflow;
use lockgate_core::workflow::{Gate, GateId};

impl Engine<'_> {
    /// `scope` as the name of a run. A long one is cut to a name that is itself a scope, and still its own.
    pub(crate) fn scope_name(scope: String) -> String {
        if scope.len() <= NAME_LIMIT {
            return scope;
        }
        format!("{}-{}", &scope[..scope.floor_char_boundary(NAME_LIMIT - 9)], &text::digest(&scope)[..8])
    }

    pub(crate) fn start_pipeline(&mut self, scope: &str, definition: &Agent, ask: Ask) -> Run {
        self.begin(Start {
            name: scope.into(),
            workflow_name: ask.agent.into(),
            pipeline: true,
            source: Some(text::clip(ask.prompt, 8 * 1024)),
            ..Start::bare(Workflow::pipeline(ask.agent, definition))
        })
    }

    pub(crate) fn spawn_in_scope(&mut self, run: &Run, ask: Ask) -> Result<Reply> {
        let source = run.workflow().source().map(|id| run.workflow().gate(id));
        let is_source = matches!(source, Some(Gate::Agent { agent }) if self.is_agent(ask.agent, agent, run));
        let unmet = if run.state == State::Failed { None } else { self.first_need(run, Effort::Look)? };
        match unmet {
            Some(Unmet { gate: Some(id), need: Need::Spawn(SpawnNeed { agent, role, .. }) })
                if self.is_agent(ask.agent, &agent, run) =>
            {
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
    pub(crate) fn begin_pipeline(
        &mut self,
        scope: &str,
        definition: &Agent,
        ask: Ask,
        old: Option<&Run>,
    ) -> Result<Reply> {
        if let Some(reason) = self.unmet_conditions(definition, ask) {
            return Ok(Reply::refuse(reason));
        }
        if let Some(old) = old {
            let state = if old.state == State::Failed { State::Failed } else { State::Abandoned };
            self.turn.notices.push(message::next::started_afresh(old));
            self.record(old.id, Entry::ended_unfinished(state, &old.why));
        }
        let run = self.start_pipeline(scope, definition, ask);
        self.launch(&run, GateId { step: 0, index: 0 }, Role::Source, ask)
    }

    pub(crate) fn unmet_conditions(&mut self, definition: &Agent, ask: Ask) -> Option<String> {
        let conditions = definition.conditions.as_ref()?;
        if ask.is_sealed {
            self.tell_once(message::conditions_unread(ask.agent));
            return None;
        }
        match self.facts.judge(&brief::conditions(conditions), ask.prompt) {
            Answer::Yes(_) => None,
            Answer::No(why) => Some(denial::conditions(ask.agent, &why)),
            Answer::Silent(why) => Some(denial::conditions_unjudged(ask.agent, &why)),
        }
    }

    /// If `agent_id` made the artifact of an open pipeline, what it says next is the new artifact.
    pub(crate) fn expect_source_again(&mut self, agent_id: &SubagentId) {
        for run in self.owned() {
            let Some(id) = run.workflow().source().filter(|id| run.is_pipeline() || id.step == run.step) else {
                continue;
            };
            let Gate::Agent { agent } = run.workflow().gate(id) else { continue };
            let call = &CallId::from(agent_id.as_str());
            if run.maker.as_ref() == Some(agent_id) && self.board.spawns.iter().all(|spawn| spawn.call != *call) {
                let spawn = self.spawn(Ask { call, agent, prompt: "", is_sealed: false }, Role::Source);
                let spawn = Spawn { agent_id: Some(agent_id.clone()), gate: Some((run.id, id)), ..spawn };
                self.record(run.id, Entry::Spawned { spawn });
            }
        }
    }
}
