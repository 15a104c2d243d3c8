//! What a shell line or a skill plainly does: lockgate's own commands, reading only, or what a step denies.

use crate::Engine;
use lockgate_core::command::{self, COMMANDS, Who};
use lockgate_core::deeds;
use lockgate_core::event::Tool;
use lockgate_core::message::denial;
use lockgate_core::project::shell::{self, Simple};
use lockgate_core::run::Run;
use lockgate_core::workflow::{Gate, GateKind};

impl Engine<'_> {
    /// Where a run rests, other work goes fingerprint: only a command that names the run's branch is still its business.
    pub(crate) fn command_denial(&self, run: &Run, commands: &[Simple]) -> Option<String> {
        commands.iter().find_map(|command| {
            let entry = denied_by(run, command)?;
            let names_branch = run.branch.as_ref().is_some_and(|branch| command.words.contains(branch));
            (names_branch || !self.is_resting(run)).then(|| denial::command(run, entry))
        })
    }
}

/// Whether the call is one of lockgate's own for the agent, which must need no permission dialog.
pub fn permits_itself(tool: &Tool) -> bool {
    match tool {
        Tool::Shell { line } if line.trim_start().starts_with("lockgate ") => shell::sole(line)
            .is_some_and(|words| words.get(1).is_some_and(|word| command::unasked().any(|name| name == word))),
        Tool::Skill { name } => name.starts_with("lockgate:") && person_only_skill(name).is_none(),
        _ => false,
    }
}

/// Whether a shell line plainly writes nothing. It takes no baseline, so that what a person edits while the agent
/// answers a question is not laid to the agent.
fn only_reads(line: &str) -> bool {
    only_reads_or(line, |_| false)
}

/// Whether `tool` only runs tests, or waits. That is when a person has the time to edit a file.
pub(crate) fn only_tests(tool: &Tool) -> bool {
    matches!(tool, Tool::Shell { line } if only_reads_or(line, |it| it.is("sleep") || deeds::only_runs_tests(it)))
}

fn only_reads_or(line: &str, is_allowed: impl Fn(&Simple) -> bool) -> bool {
    const READERS: [&str; 13] =
        ["cat", "cd", "grep", "head", "ls", "pwd", "rg", "tail", "wc", "git diff", "git log", "git show", "git status"];
    let commands = shell::commands(line);
    let line = line.replace("2>&1", "").replace("2>/dev/null", "");
    let is_plain = !line.contains(['>', '<', '$', '`']) && !line.contains("--output") && !line.contains("--pre");
    let is_reader = |command: &Simple| {
        command.words.first().is_some_and(|program| !program.contains('/'))
            && READERS.iter().any(|reader| command.is(reader))
    };
    is_plain && !commands.is_empty() && commands.iter().all(|command| is_reader(command) || is_allowed(command))
}

/// Whether `command` plainly takes lockgate out of a host, or does away with its store.
pub(crate) fn turns_off(command: &Simple) -> bool {
    let has = |words: &[&str]| command.words.iter().take(5).any(|word| words.contains(&word.as_str()));
    let is_ours = |word: &String| ["lockgate", "lockgate-local"].contains(&word.split('@').next().unwrap_or(word));
    let unplugs = (command.is("claude") || command.is("gemini"))
        && has(&["disable", "uninstall", "remove", "rm"])
        && command.words.iter().any(is_ours);
    let is_needed = |word: &String| {
        let kept = ["lockgate/bin", "lockgate/bin/lockgate", "lockgate/bin/lockgate.exe", "share/lockgate"];
        let mut ends = [".git/lockgate", "hooks/lockgate.json"].iter().chain(&kept);
        word.contains(".git/lockgate/") || ends.any(|end| word.trim_end_matches(['/', '*']).ends_with(end))
    };
    unplugs || ((command.is("rm") || command.is("mv")) && command.words.iter().any(is_needed))
}

/// The entry of a `deny` list that `command` falls under.
fn denied_by<'r>(run: &'r Run, command: &Simple) -> Option<&'r str> {
    let workflow = run.workflow();
    let last_approval =
        workflow.gates().rev().find(|(_, gate)| matches!(gate, Gate::Approval { .. })).map(|(id, _)| id);
    let is_approved = last_approval.is_some_and(|id| {
        id.step < run.step || run.has_passed(id) || run.waiver(GateKind::Approval.name(), id.step).is_some()
    });
    let entries = || run.current().deny.iter().chain(workflow.deny.iter().filter(|_| !is_approved));
    let mut exceptions = entries().filter_map(|entry| entry.strip_prefix('!'));
    let is_excepted =
        exceptions.any(|words| words.split_whitespace().all(|word| command.words.iter().any(|it| it == word)));
    entries().find(|entry| !is_excepted && command.is(entry)).map(String::as_str)
}

/// The name of the skill, if its command is a person's. `gates` is, since a skill's arguments are not read.
pub(crate) fn person_only_skill(name: &str) -> Option<&'static str> {
    let name = command::named(name.trim_start_matches('/').strip_prefix("lockgate:")?)?;
    (name.who == Who::Person || name.words == "gates").then_some(name.words)
}

/// The row of the table of commands by which the agent may not run `line`.
pub(crate) fn refused_command(line: &Simple) -> Option<&'static str> {
    let mut refused = COMMANDS.iter().filter(|command| matches!(command.who, Who::Person | Who::Host));
    refused.find(|command| line.is(&format!("lockgate {}", command.words))).map(|command| command.words)
}

/// Whether `tool` may write files that it does not name.
pub(crate) fn may_write_anything(tool: &Tool) -> bool {
    match tool {
        Tool::Shell { line } => !permits_itself(tool) && !only_reads(line),
        Tool::Other => true,
        _ => false,
    }
}
