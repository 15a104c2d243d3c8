//! Installing as an extension and a policy, so that no file of the user's is edited.

use std::path::PathBuf;

use anyhow::Result;
use lockgate_core::command;
use lockgate_system::env;
use serde_json::{Value, json};

use super::{Gemini, READERS, events};
use crate::OWN_CRITIC;
use crate::install::{self, LONG, REVIEWER, SKILL, VERSION};
use lockgate_system::env::variable;
use lockgate_system::files;

/// Each event, its matcher, and its deadline in seconds.
const HOOKS: [(&str, Option<&str>, u64); 7] = [
    ("SessionStart", None, 60),
    ("BeforeAgent", None, LONG),
    ("BeforeTool", Some(events::WATCHED), 600),
    ("AfterTool", Some("^(invoke_agent|run_shell_command|mcp_.*|(enter|exit)_plan_mode)$"), 600),
    ("AfterAgent", None, LONG),
    ("PreCompress", Some("manual"), 60),
    ("SessionEnd", None, 60),
];

const EXTENSION: &str = "extensions/lockgate";
const MANIFEST: &str = "gemini-extension.json";
/// An extension's own policy may not allow anything.
const POLICY: &str = "policies/lockgate.toml";

pub fn install() -> Result<String> {
    let (folder, was_there) = (folder()?, installed().is_some());
    let mut hooks = json!({});
    for (event, matcher, seconds) in HOOKS {
        hooks[event] = json!([install::hook(&Gemini, event, matcher, seconds * 1000)?]);
        hooks[event][0]["hooks"][0]["name"] = json!("lockgate");
    }
    let manifest = json!({"name": "lockgate", "version": VERSION, "description": "Stops a coding agent from calling work done before it is"});
    for (path, content) in [
        ("hooks/hooks.json", format!("{:#}\n", json!({"hooks": hooks}))),
        ("skills/lockgate/SKILL.md", SKILL.file(&Gemini, "lockgate", "")),
        ("agents/reviewer.md", REVIEWER.file(&Gemini, OWN_CRITIC, &format!("tools: {}\n", json!(READERS)))),
        (MANIFEST, format!("{manifest:#}\n")),
    ] {
        files::replace(&folder.join(EXTENSION).join(path), content)?;
    }
    let allow = "decision = \"allow\"\npriority = 100";
    let policy = format!(
        "# Written by `lockgate setup`: the agent's own lockgate commands, and its skill, need no dialog.\n\
         [[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\n{allow}\n\n\
         [[rule]]\ntoolName = \"activate_skill\"\nargsPattern = '\"name\":\"lockgate\"'\n{allow}\n",
        json!(command::unasked().map(|name| format!("lockgate {name}")).collect::<Vec<_>>())
    );
    files::replace(&folder.join(POLICY), policy)?;
    Ok(format!(
        "Gemini CLI: the extension is {}, with a policy that spares the agent's own lockgate commands a dialog ({}). \
         Start `gemini` anew, and trust the project's folder when it asks. {}",
        if was_there { "upgraded" } else { "installed" },
        folder.join(POLICY).display(),
        install::next_step()
    ))
}

pub fn remove() -> Result<String> {
    let was_there = install::remove(&folder()?.join(EXTENSION))? | install::remove(&folder()?.join(POLICY))?;
    Ok(format!("Gemini CLI: the extension {}.", if was_there { "is removed" } else { "was not installed" }))
}

pub fn installed() -> Option<String> {
    let manifest = files::document(&folder().ok()?.join(EXTENSION).join(MANIFEST)).ok()??;
    Some(serde_json::from_str::<Value>(&manifest).ok()?["version"].as_str()?.into())
}

pub fn folder() -> Result<PathBuf> {
    Ok(variable("GEMINI_CLI_HOME").map_or_else(env::home, |home| Ok(home.into()))?.join(".gemini"))
}
