//! A tool is about to run: deny early where the call is plain, and take the turn's baseline.

use super::{Engine, is_named};
use crate::board::Role;
use crate::entry::Entry;
use crate::event::{Reply, Tool};
use crate::facts::{Effort, Result};
use crate::gate::{Need, Unmet};
use crate::glob;
use crate::message::{denial, next};
use crate::parse::shell::{self, Simple};
use crate::run::{Run, State};
use crate::workflow::Gate;

/// The commands that only a person may give.
pub const PERSON_ONLY: [&str; 14] = [
    "init", "trust", "approve", "complete", "reject", "waive", "abandon", "park", "pause", "unpause", "recover",
    "import", "unblock", "setup",
];

/// The agent's own commands. They run nothing that a person has not trusted, and write no file of the agent's choice.
pub const NO_DIALOG: [&str; 20] = [
    "start",
    "next",
    "resume",
    "advance",
    "blocked",
    "verdict",
    "checkpoint",
    "handover",
    "status",
    "guide",
    "log",
    "tasks",
    "check",
    "doctor",
    "rules",
    "learn",
    "bootstrap",
    "lint-spec",
    "agents",
    "workflow",
];

/// Whether the call is one of lockgate's own for the agent, which must need no permission dialog.
pub fn permits_itself(tool: &Tool) -> bool {
    match tool {
        Tool::Shell { line } if line.trim_start().starts_with("lockgate ") => {
            shell::sole(line).is_some_and(|words| words.get(1).is_some_and(|word| NO_DIALOG.contains(&word.as_str())))
        }
        Tool::Skill { name } => name.starts_with("lockgate:") && person_only_skill(name).is_none(),
        _ => false,
    }
}

/// Whether a shell line plainly writes nothing. It takes no baseline, so that what a person edits while the agent
/// answers a question is not laid to the agent.
fn only_reads(line: &str, commands: &[Simple]) -> bool {
    const READERS: [&str; 13] =
        ["cat", "cd", "grep", "head", "ls", "pwd", "rg", "tail", "wc", "git diff", "git log", "git show", "git status"];
    let line = line.replace("2>&1", "").replace("2>/dev/null", "");
    let is_plain = !line.contains(['>', '<', '$', '`']) && !line.contains("--output") && !line.contains("--pre");
    let is_reader = |command: &Simple| {
        command.words.first().is_some_and(|program| !program.contains('/'))
            && READERS.iter().any(|reader| command.is(reader))
    };
    is_plain && !commands.is_empty() && commands.iter().all(is_reader)
}

fn person_only_skill(name: &str) -> Option<&'static str> {
    let name = name.trim_start_matches('/').strip_prefix("lockgate:")?;
    PERSON_ONLY.into_iter().chain(["gates", "review"]).find(|command| *command == name)
}

fn person_only_command(command: &Simple) -> Option<&'static str> {
    let asks_for_help = command.words.iter().any(|word| word == "--help" || word == "-h");
    PERSON_ONLY
        .into_iter()
        .chain(["hook", "gates off", "review"])
        .chain([
            "rules confirm",
            "rules undo",
            "rules keep",
            "rules scope",
            "rules reword",
            "rules drop",
            "rules merge",
        ])
        .find(|name| !asks_for_help && command.is(&format!("lockgate {name}")))
}

/// Whether `command` plainly takes lockgate out of a host, or does away with its store.
fn turns_off(command: &Simple) -> bool {
    let has = |words: &[&str]| command.words.iter().take(5).any(|word| words.contains(&word.as_str()));
    let is_ours = |word: &String| ["lockgate", "lockgate-local"].contains(&word.split('@').next().unwrap_or(word));
    let unplugs = (command.is("claude") || command.is("gemini"))
        && has(&["disable", "uninstall", "remove", "rm"])
        && command.words.iter().any(is_ours);
    let is_store = |word: &String| word.ends_with(".git/lockgate") || word.contains(".git/lockgate/");
    unplugs || ((command.is("rm") || command.is("mv")) && command.words.iter().any(is_store))
}

impl Engine<'_> {
    pub(super) fn on_tool(&mut self, name: &str, from_subagent: bool, tool: &Tool) -> Result<Reply> {
        let commands = if let Tool::Shell { line } = tool { shell::commands(line) } else { Vec::new() };
        let persons = match tool {
            Tool::Read => return Ok(Reply::default()),
            Tool::Skill { name } => person_only_skill(name),
            _ => commands.iter().filter(|command| command.is("lockgate")).find_map(person_only_command),
        };
        let mut reply = match persons {
            Some(command) => Reply::refuse(denial::person_only(command)),
            None if self.is_paused() => Reply::default(),
            None if commands.iter().any(turns_off) => Reply::refuse(denial::TURNS_OFF.into()),
            None => self.guard(name, from_subagent, tool, &commands)?,
        };
        if let Some(reason) = &reply.refusal {
            let run = self.here().rev().find(|run| self.owns(run)).map_or(super::lane::ID, |run| run.id);
            self.record(run, Entry::Denied { what: reason.lines().next().unwrap_or_default().into() });
            return Ok(reply);
        }
        reply.permit = permits_itself(tool);
        let can_write = match tool {
            Tool::Edit { paths } => !paths.is_empty(),
            Tool::Shell { line } => !reply.permit && !only_reads(line, &commands),
            Tool::Other => true,
            _ => false,
        };
        if can_write && !self.is_paused() && (!self.board.trusted.is_empty() || self.here().next().is_some()) {
            // The tree shows every edit but those to files that git ignores, as it may the run's folder.
            self.turn.worked |=
                matches!(tool, Tool::Edit { paths } if paths.iter().any(|path| crate::config::is_own(path)));
            self.turn.edited |= matches!(tool, Tool::Edit { .. });
            if self.turn.baseline.is_none() {
                self.turn.baseline = Some(self.facts.tree()?);
            }
        }
        Ok(reply)
    }

    fn guard(&mut self, name: &str, from_subagent: bool, tool: &Tool, commands: &[Simple]) -> Result<Reply> {
        let mut reply = Reply::default();
        match tool {
            Tool::Spawn { call, agent, prompt } => return self.on_spawn(call, agent, prompt, from_subagent),
            Tool::LeavePlan { plan } => return self.on_leave_plan(plan),
            Tool::Message { to } => return Ok(self.on_message(to)),
            Tool::Skill { name } if !from_subagent => self.note_invoked(name),
            Tool::Edit { paths } => {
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
        Ok(reply)
    }

    /// Where a run rests, other work goes on: only a command that names the run's branch is still its business.
    fn command_denial(&self, run: &Run, commands: &[Simple]) -> Option<String> {
        commands.iter().find_map(|command| {
            let entry = denied_by(run, command)?;
            let names_branch = run.branch.as_ref().is_some_and(|branch| command.words.contains(branch));
            (names_branch || !self.rests(run)).then(|| denial::command(run, entry))
        })
    }

    fn edit_denial(&mut self, paths: &[String]) -> Option<String> {
        let runs = self.owned();
        paths.iter().find_map(|path| {
            if glob::matches(".git/lockgate", path) || runs.iter().any(|run| *path == run.review_file()) {
                return Some(denial::lockgates_own(path));
            }
            runs.iter().find(|run| Self::forbids(run, &runs, path)).map(|run| denial::edit(run, path))
        })
    }

    pub(crate) fn may_edit(run: &Run, path: &str) -> bool {
        let Some(patterns) = &run.current().edit else { return run.confirmed };
        glob::any(&patterns.iter().flat_map(|pattern| run.paths(pattern)).collect::<Vec<_>>(), path)
    }

    /// Whether `run` forbids editing `path`, and no other of `all` has a right to: by name, or by a person's approval.
    pub(super) fn forbids(run: &Run, all: &[Run], path: &str) -> bool {
        let has_right =
            |other: &Run| Self::may_edit(other, path) && (other.current().edit.is_some() || other.pinned.is_some());
        !Self::may_edit(run, path)
            && !glob::matches(&format!("{}/rules", crate::config::FOLDER), path)
            && !all.iter().any(has_right)
    }

    /// While a pipeline's step awaits its spawn or its command, the main agent may do nothing else that writes.
    pub(super) fn awaited_step_denial(&mut self, name: &str, tool: &Tool) -> Result<Option<String>> {
        let mut denials = Vec::new();
        for run in self.owned().iter().filter(|run| run.state != State::Failed) {
            // Any other workflow has work of its own in the step, and is limited only while its command runs.
            if !run.start.pipeline && !run.invoked {
                continue;
            }
            let Some(Unmet { need, .. }) = self.first_need(run, Effort::Look)? else { continue };
            match (&need, tool) {
                (Need::Command { command, .. }, Tool::Skill { name }) if is_named(name, command) => return Ok(None),
                (_, Tool::Skill { .. }) if permits_itself(tool) => {}
                (Need::Command { tools, invoked: true, .. }, _) if allows(tools, name) => return Ok(None),
                (Need::Command { .. } | Need::Spawn { running: false, .. }, _) => {
                    denials.push(denial::awaited(run, &need))
                }
                _ => {}
            }
        }
        Ok(denials.into_iter().next())
    }

    /// A critic hears from lockgate alone. A source that is woken again makes a new result.
    fn on_message(&mut self, to: &str) -> Reply {
        let mut spawns = self.board.spawns.iter();
        if spawns.any(|spawn| spawn.agent_id.as_deref() == Some(to) && spawn.role == Role::Verifier) {
            return Reply::refuse(denial::MESSAGE_TO_CRITIC.into());
        }
        self.expect_source_again(to);
        Reply::default()
    }
}

/// Whether a command step's `tools` has the one called `name`. `Bash(git:*)` counts as `Bash`.
fn allows(tools: &[String], name: &str) -> bool {
    tools.is_empty() || tools.iter().any(|tool| tool.split('(').next().is_some_and(|tool| tool.trim() == name))
}

/// The entry of a `deny` list that `command` falls under.
fn denied_by<'r>(run: &'r Run, command: &Simple) -> Option<&'r str> {
    let workflow = run.workflow();
    let last_approval =
        workflow.gates().rev().find(|(_, gate)| matches!(gate, Gate::Approval { .. })).map(|(id, _)| id);
    let is_approved = last_approval
        .is_some_and(|id| id.step < run.step || run.has_passed(id) || run.waiver("approval", id.step).is_some());
    let entries = || run.current().deny.iter().chain(workflow.deny.iter().filter(|_| !is_approved));
    let mut exceptions = entries().filter_map(|entry| entry.strip_prefix('!'));
    let is_excepted =
        exceptions.any(|words| words.split_whitespace().all(|word| command.words.iter().any(|it| it == word)));
    entries().find(|entry| !is_excepted && command.is(entry)).map(String::as_str)
}
