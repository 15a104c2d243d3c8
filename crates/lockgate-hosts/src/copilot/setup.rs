//! Installing into Copilot CLI's own folder, in files that are lockgate's alone.

use anyhow::Result;
use lockgate_system::files;
use serde_json::{Value, json};

use super::{Copilot, READERS, events, folder};
use crate::OWN_CRITIC;
use crate::install::{self, LONG, Lines, REVIEWER, SKILL, VERSION};

/// Each event, its matcher, and its deadline in seconds.
const HOOKS: [(&str, Option<&str>, u64); 9] = [
    ("SessionStart", None, 60),
    ("UserPromptSubmit", None, LONG),
    ("PreToolUse", Some(events::WATCHED), 600),
    ("PostToolUse", Some(events::ENDS_WATCHED), 60),
    ("PostToolUseFailure", Some(events::ENDS_WATCHED), 60),
    ("SubagentStop", None, LONG),
    ("Stop", None, LONG),
    ("PreCompact", None, 60),
    ("SessionEnd", None, 60),
];

pub const HOOKS_FILE: &str = "hooks/lockgate.json";
const SKILL_FOLDER: &str = "skills/lockgate";
const CRITIC_FILE: &str = "agents/lockgate-reviewer.agent.md";

pub fn install() -> Result<String> {
    let (folder, was_there) = (folder()?, installed().is_some());
    let mut hooks = json!({});
    for (event, matcher, seconds) in HOOKS {
        let Lines { posix, powershell } = install::lines(&Copilot, event)?;
        hooks[event] = json!([{"type": "command", "bash": posix, "powershell": powershell, "timeoutSec": seconds}]);
        matcher.into_iter().for_each(|matcher| hooks[event][0]["matcher"] = json!(matcher));
    }
    let skill = SKILL.file(&Copilot, "lockgate", "");
    files::replace(&folder.join(SKILL_FOLDER).join("SKILL.md"), skill)?;
    let critic = REVIEWER.file(&Copilot, OWN_CRITIC, &format!("tools: {}\n", json!(READERS)));
    files::replace(&folder.join(CRITIC_FILE), critic)?;
    let file = json!({"version": 1, "lockgate": VERSION, "hooks": hooks});
    files::replace(&folder.join(HOOKS_FILE), format!("{file:#}\n"))?;
    Ok(format!(
        "Copilot CLI: the hooks, the skill and the critic are {} in {}. Start `copilot` anew. {}",
        if was_there { "upgraded" } else { "installed" },
        folder.display(),
        install::next_step()
    ))
}

pub fn remove() -> Result<String> {
    let (folder, mut was_there) = (folder()?, false);
    for path in [HOOKS_FILE, SKILL_FOLDER, CRITIC_FILE] {
        was_there |= install::remove(&folder.join(path))?;
    }
    Ok(format!("Copilot CLI: lockgate {}.", if was_there { "is removed" } else { "was not installed" }))
}

pub fn installed() -> Option<String> {
    let read = |name: &str| serde_json::from_str::<Value>(&files::document(&folder().ok()?.join(name)).ok()??).ok();
    let is_off = |name: &str| read(name).is_some_and(|file| file["disableAllHooks"] == true);
    let version = read(HOOKS_FILE)?["lockgate"].as_str()?.into();
    (!is_off(HOOKS_FILE) && !is_off("settings.json")).then_some(version)
}
