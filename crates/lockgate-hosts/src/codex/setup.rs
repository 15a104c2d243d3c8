//! Installing into Codex's own folder: the hooks, the skill, and a rule for the sandbox.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockgate_core::command;
use lockgate_system::env;
use serde_json::json;

use super::{Codex, hooks_file};
use crate::install::{self, LONG, SKILL, VERSION};
use lockgate_system::env::variable;
use lockgate_system::files;

/// Each event, its matcher, and its deadline in seconds. Codex gives an end no more than three.
const HOOKS: [(&str, Option<&str>, u64); 9] = [
    ("SessionStart", None, 60),
    ("UserPromptSubmit", None, LONG),
    ("PreToolUse", Some("^(Bash|apply_patch|mcp__.*|.*(spawn_agent|send_input|send_message|followup_task))$"), 600),
    ("PostToolUse", Some("^(Bash|mcp__.*|.*(spawn|wait)_agent)$"), 600),
    ("SubagentStart", None, 60),
    ("SubagentStop", None, LONG),
    ("Stop", None, LONG),
    ("PreCompact", None, 60),
    ("SessionEnd", None, 3),
];

/// Codex shows the model a skill's name and not its description, so the name says when to use it.
const SKILL_NAME: &str = "lockgate-build-or-implement-a-feature";
const RULES: &str = "rules/lockgate.rules";
const STAMP: &str = "# Written by `lockgate setup`, version ";

pub fn install() -> Result<String> {
    let (folder, was_there) = (folder()?, installed().is_some());
    let group = |(event, matcher, timeout)| Ok((event, install::hook(&Codex, event, matcher, timeout)?));
    let groups = HOOKS.into_iter().map(group).collect::<Result<Vec<_>>>()?;
    let changed = edit_hooks(&folder, |text| hooks_file::with(text, &groups))?;
    let alone = "- Run each `lockgate` command alone, with no `&&`, pipe, `$` or backtick: only then may it leave the sandbox.\n";
    files::replace(&skill(&folder).join("SKILL.md"), SKILL.file(&Codex, SKILL_NAME, "") + alone)?;
    let rule = format!(
        "{STAMP}{VERSION}\n# The agent's own commands write to .git/lockgate, which the sandbox keeps read-only.\n\
         prefix_rule(pattern = {}, decision = \"allow\")\n",
        json!(["lockgate", command::unasked().collect::<Vec<_>>()])
    );
    files::replace(&folder.join(RULES), rule)?;
    let trust = "Codex skips hooks that you have not reviewed, and `codex exec` does so silently: start `codex`, and trust \
                 lockgate's when it asks, or under /hooks. ";
    Ok(format!(
        "Codex: the hooks and the skill are {}, with a rule that lets the agent's own lockgate commands run outside the \
         sandbox ({}). {}{}",
        if was_there { "upgraded" } else { "installed" },
        folder.join(RULES).display(),
        if changed { trust } else { "" },
        install::next_step()
    ))
}

pub fn remove() -> Result<String> {
    let folder = folder()?;
    let had_files = install::remove(&folder.join(RULES))? | install::remove(&skill(&folder))?;
    let was_there = edit_hooks(&folder, hooks_file::without)? || had_files;
    Ok(format!("Codex: lockgate {}.", if was_there { "is removed" } else { "was not installed" }))
}

pub fn installed() -> Option<String> {
    let read = |name: &str| files::document(&folder().ok()?.join(name)).ok()?;
    let hooks = read("hooks.json")?;
    let version = read(RULES)?.lines().next()?.strip_prefix(STAMP)?.into();
    (hooks_file::without(&hooks).ok()? != hooks).then_some(version)
}

pub fn folder() -> Result<PathBuf> {
    variable("CODEX_HOME").map_or_else(|| Ok(env::home()?.join(".codex")), |folder| Ok(folder.into()))
}

fn skill(folder: &Path) -> PathBuf {
    folder.join("skills").join(SKILL_NAME)
}

/// Gives whether the file has changed.
fn edit_hooks(folder: &Path, edit: impl Fn(&str) -> Result<String>) -> Result<bool> {
    let path = folder.join("hooks.json");
    let bytes = files::bytes(&path).with_context(|| format!("{} cannot be read", path.display()))?;
    let unusable = || format!("{} is left as it is, since Codex could not use it either. Fix it first", path.display());
    let old = String::from_utf8(bytes.unwrap_or_default()).with_context(unusable)?;
    let old = if old.trim().is_empty() { hooks_file::EMPTY } else { &old };
    let new = edit(old).with_context(unusable)?;
    match new.as_str() {
        _ if new == old => return Ok(false),
        hooks_file::EMPTY if !path.is_symlink() => drop(install::remove(&path)?),
        _ => files::rewrite(&path, new)?,
    }
    Ok(true)
}
