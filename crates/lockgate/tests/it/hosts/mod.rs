//! Codex, Gemini CLI and Copilot CLI: their events through the hook, their setup, and the real programs against scripted models.

mod copilot;
mod critics;
mod pipelines;
mod quirks;
mod real;
mod replies;
mod setup;

use lockgate_testkit::{Conversation, Host, Sandbox, say, shell, write};
use serde_json::Value;

use crate::support::{SPEC, SPEC_FILE, TASKS, TASKS_FILE, assert_has};

/// Words of the critic's brief.
const RUBRIC: &str = "How to review";

/// A project whose check fails while the word BROKEN is under `src/`, with lockgate in each of the sandbox's hosts.
fn set_up(sandbox: &Sandbox, more_config: &str) {
    sandbox.write("lockgate.toml", &format!("[checks]\ntest = \"! grep -rs BROKEN src\"\n{more_config}"));
    sandbox.write("src/app.py", "def total():\n    return 1\n");
    sandbox.commit("Add a check");
    assert_has(&sandbox.lockgate(&["setup"]).success(), "installed");
    sandbox.lockgate(&["trust"]).success();
}

/// A conversation that may edit the project. Codex has its default sandbox, and the other shells have leave to run
/// little but what setup allows.
fn open(sandbox: &Sandbox, host: Host) -> Conversation<'_> {
    let chat = sandbox.conversation(host);
    match host {
        Host::Claude => chat.permission_mode("acceptEdits"),
        Host::Codex => chat.args(&["--dangerously-bypass-hook-trust"]),
        Host::Gemini => chat.permission_mode("auto_edit"),
        Host::Copilot => chat.args(&["--allow-tool=write", "--allow-tool=shell(rm)"]),
    }
}

/// The state and the step of the newest run, as `working build`.
fn state(sandbox: &Sandbox) -> String {
    let status: Value = serde_json::from_str(&sandbox.lockgate(&["status", "--json"]).success()).unwrap();
    format!("{} {}", status["runs"][0]["state"].as_str().unwrap(), status["runs"][0]["step"].as_str().unwrap())
}

/// The run `refunds` waits for its approval.
fn draft(chat: &mut Conversation) {
    let script = [shell("lockgate start refunds"), write(SPEC_FILE, SPEC), write(TASKS_FILE, TASKS), say("Planned.")];
    let turn = chat.turn("Build refunds", script);
    assert!(turn.results.iter().all(|result| !result.failed), "{turn}");
}

fn ticked() -> String {
    TASKS.replace("[ ]", "[x]")
}
