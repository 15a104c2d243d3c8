//! A tool is about to run: deny early where the call is plain, and take the turn's baseline.

use crate::shell::{may_write_anything, permits_itself, person_only_skill, refused_command, turns_off};
use crate::spawn::Ask;
use crate::{Engine, is_named};
use lockgate_core::board::Role;
use lockgate_core::entry::Entry;
use lockgate_core::event::{Reply, Tool};
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::SpawnNeed;
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::id::SubagentId;
use lockgate_core::message;
use lockgate_core::message::{denial, next};
use lockgate_core::project::shell::{self, Simple};
use lockgate_core::run::State;

impl Engine<'_> {
    pub(crate) fn on_tool(&mut self, name: &str, from_subagent: bool, tool: &Tool) -> Result<Reply> {
        let commands = if let Tool::Shell { line } = tool { shell::commands(line) } else { Vec::new() };
        let persons = match tool {
            Tool::Read => return Ok(Reply::default()),
            Tool::Skill { name } => person_only_skill(name),
            _ => commands.iter().filter(|command| command.is("lockgate")).find_map(refused_command),
        };
        let mut reply = match persons {
            Some(command) => Reply::refuse(denial::person_only(command)),
            None if self.is_paused() => Reply::default(),
            None if commands.iter().any(turns_off) => Reply::refuse(denial::TURNS_OFF.into()),
            None => self.guard(name, from_subagent, tool, &commands)?,
        };
        if let Some(reason) = &reply.refusal {
            let run = self.here().rev().find(|run| self.owns(run)).cloned();
            self.record_in(run.as_ref(), Entry::Denied { what: reason.lines().next().unwrap_or_default().into() });
            return Ok(reply);
        }
        reply.permit = permits_itself(tool);
        if may_write_anything(tool) || matches!(tool, Tool::Edit { paths } if !paths.is_empty()) {
            self.before_write(tool);
            if self.turn.baseline.is_some() {
                commands.iter().for_each(|command| self.turn.deeds.note_command(command, self.scene.worktree.as_str()));
            }
        }
        Ok(reply)
    }

    fn guard(&mut self, name: &str, from_subagent: bool, tool: &Tool, commands: &[Simple]) -> Result<Reply> {
        let mut reply = Reply::default();
        match tool {
            Tool::Spawn { call, agent, prompt, is_sealed } => {
                return self.on_spawn(Ask { call, agent, prompt, is_sealed: *is_sealed }, from_subagent);
            }
            Tool::LeavePlan { plan } => return self.on_leave_plan(plan),
            Tool::Message { to } => return Ok(self.on_message(to)),
            Tool::Skill { name } if !from_subagent => self.note_invoked(name),
            Tool::Edit { paths } => {
                if !from_subagent && let Some(run) = self.follow_conversation(paths)? {
                    reply.tell_agent(message::owed::followed(&run));
                    reply.tell_person(message::owed::followed(&run));
                }
                if let Some(run) = self.take_over(|_| Ok(paths.clone()))? {
                    reply.tell_person(next::taken_over(&run));
                    reply.tell_agent(self.new_guide(&run).unwrap_or_default());
                }
            }
            _ => {}
        }
        let is_lockgates =
            !commands.is_empty() && commands.iter().all(|command| command.is("lockgate") || command.is("cd"));
        if !from_subagent
            && !is_lockgates
            && let Some(reason) = self.awaited_step_denial(name, tool)?
        {
            reply.refusal = Some(reason);
        } else if let Tool::Edit { paths } = tool {
            reply.refusal = self.edit_denial(paths);
        } else {
            reply.refusal = self.here().filter(|run| self.owns(run)).find_map(|run| self.command_denial(run, commands));
        }
        if reply.refusal.is_none() {
            reply.refusal = self.push_denial(commands)?;
        }
        Ok(reply)
    }

    /// While a pipeline's step awaits its spawn or its command, the main agent may do nothing else that writes.
    pub(crate) fn awaited_step_denial(&mut self, name: &str, tool: &Tool) -> Result<Option<String>> {
        let mut denials = Vec::new();
        for run in self.owned().iter().filter(|run| run.state != State::Failed) {
            // Any other workflow has work of its own in the step, and is limited only while its command runs.
            if !run.is_pipeline() && !run.invoked {
                continue;
            }
            let Some(Unmet { need, .. }) = self.first_need(run, Effort::Look)? else { continue };
            match (&need, tool) {
                (Need::Command { command, .. }, Tool::Skill { name }) if is_named(name, command) => return Ok(None),
                (_, Tool::Skill { .. }) if permits_itself(tool) => {}
                (Need::Command { tools, invoked: true, .. }, _) if allows(tools, name, tool) => return Ok(None),
                (Need::Command { .. } | Need::Spawn(SpawnNeed { is_running: false, .. }), _) => {
                    denials.push(denial::awaited(run, &need))
                }
                _ => {}
            }
        }
        Ok(denials.into_iter().next())
    }

    /// A critic hears from lockgate alone. A source that is woken again makes a new result.
    fn on_message(&mut self, to: &SubagentId) -> Reply {
        let mut spawns = self.board.spawns.iter();
        if spawns.any(|spawn| spawn.agent_id.as_ref() == Some(to) && spawn.role == Role::Verifier) {
            return Reply::refuse(denial::MESSAGE_TO_CRITIC.into());
        }
        self.expect_source_again(to);
        Reply::default()
    }
}

/// Whether a command step's `tools` has `tool`, by the host's `name` for it or by Claude Code's. `Bash(git:*)` counts as
/// `Bash`.
fn allows(tools: &[String], name: &str, tool: &Tool) -> bool {
    let is_it = |listed: &str| {
        listed == name || matches!((listed, tool), ("Bash", Tool::Shell { .. }) | ("Edit" | "Write", Tool::Edit { .. }))
    };
    tools.is_empty() || tools.iter().any(|listed| is_it(listed.split('(').next().unwrap_or_default().trim()))
}
