//! The plugin's hooks, where something that cannot use them runs them.
//!
//! Copilot CLI loads Claude Code's plugins. It drops a hook's `args`, as Claude Code did before 2.1.139, and both take
//! the exit code of a usage error for a refusal.

use std::io::Read;

use lockgate_system::env::variable;
use serde_json::Value;

use crate::Host;
use crate::copilot::Copilot;

/// Whether this is such a hook. `host` is the one that its arguments name.
pub fn is_stray(has_no_arguments: bool, host: Option<&dyn Host>) -> bool {
    (has_no_arguments && is_plugin_hook()) || (host.is_some_and(|host| host.name() == "claude") && is_run_by_copilot())
}

/// Whether Copilot CLI runs this hook. A Claude Code that a hook of Copilot CLI's has started has both variables.
fn is_run_by_copilot() -> bool {
    variable("COPILOT_PROJECT_DIR").is_some() && variable("CLAUDECODE").is_none()
}

/// Whether this process is a plugin's hook. The agent's shell does not have the variable.
pub fn is_plugin_hook() -> bool {
    variable("CLAUDE_PLUGIN_ROOT").is_some()
}

/// What the person is told as a conversation starts, unless lockgate has hooks of its own there.
pub fn answer(input: impl Read) -> Option<Value> {
    let event: Value = serde_json::from_reader(std::io::BufReader::new(input)).ok()?;
    let (host, why): (&dyn Host, _) = match is_run_by_copilot() {
        _ if event["hook_event_name"] != "SessionStart" => return None,
        true if Copilot.installed().is_some() => return None,
        true => (&Copilot, "this plugin is for Claude Code. Run `lockgate setup copilot` in a terminal".into()),
        false => (&super::Claude, format!("this Claude Code is too old. Update it to {} or later", super::OLDEST)),
    };
    Some(host.notice(&format!("lockgate: NOTHING IS CHECKED, because {why}, and start a new conversation.")))
}
