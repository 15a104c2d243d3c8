//! Real agent hosts and scripted models, for lockgate's end-to-end tests.
//!
//! ```no_run
//! use lockgate_testkit::{Host, end_to_end, say, shell, spawn, write};
//!
//! # let binary = "";
//! // In a #[test], with `binary` = env!("CARGO_BIN_EXE_lockgate"):
//! end_to_end(binary, &[Host::Claude], |sandbox| {
//!     sandbox.write("lockgate.toml", "[checks]\ntest = \"true\"\n");
//!     sandbox.commit("Add a check");
//!     sandbox.lockgate(&["setup"]).success();
//!     sandbox.model().subagent("VERDICT", [say("VERDICT: PASS")]);
//!
//!     let mut chat = sandbox.conversation(Host::Claude).permission_mode("acceptEdits");
//!     let turn = chat.turn("Build refunds", [shell("lockgate start refunds"), write("a.py", "x = 1\n"), say("Done.")]);
//!     assert!(turn.results[1].failed, "{turn}");
//!
//!     let turn = chat.turn("/lockgate:approve", [spawn("lockgate:reviewer", "Review it"), say("Done.")]);
//!     assert!(turn.model_saw("is not done") && turn.person_saw("NOT DONE"), "{turn}");
//! });
//! ```
//!
//! | To | Use |
//! |---|---|
//! | start | [`end_to_end`]: installs the hosts, runs the test again in a network namespace, makes a [`Sandbox`] |
//! | act as the person | [`Sandbox::lockgate`], [`Sandbox::sh`], [`Sandbox::git`], [`Sandbox::write`], [`Sandbox::command`] |
//! | script the agent | [`say`], [`shell`], [`write()`], [`spawn`], [`spawn_in_background`], [`tool`], [`together`], [`hang`], [`refuse`] |
//! | script the others | [`Model::subagent`], [`Model::headless`] with [`answer`], [`Model::set_tokens`] |
//! | take turns | [`Conversation::turn`] (the prompt may be `/compact`), or [`Conversation::start`] and [`Running::kill`] |
//! | assert | [`Turn`] (print it with `{turn}`), [`Model::requests`] |
//! | drive the TUI | [`Conversation::tui`], with [`Model::main`] for the script |
//!
//! A queue that has run out answers `Done.`, so a held agent simply tries to stop again. Every wait has a deadline,
//! and every failure is a panic that shows what happened.
//!
//! The pinned CLIs are installed with `npm` on first use, into `hosts` under cargo's target folder, or into the
//! folder that `LOCKGATE_TEST_HOSTS` names. Only Claude Code can be kept from calling out, so a test of
//! another host says that it was skipped where no network namespace can be made.
#![cfg(unix)]

mod conversation;
mod install;
mod isolate;
mod model;
mod process;
mod sandbox;
mod script;
mod tui;

pub use conversation::{Conversation, Running, Turn};
pub use install::Host;
pub use isolate::end_to_end;
pub use model::{Caller, Model, Request, ToolResult};
pub use process::{Output, run, wait_until};
pub use sandbox::Sandbox;
pub use script::{Reply, answer, hang, refuse, say, shell, spawn, spawn_in_background, together, tool, write};
pub use serde_json::json;
pub use tui::Tui;

/// Says that the test of this thread is skipped for want of `tool`. In CI it fails instead.
pub fn skip_for_want_of(tool: &str) {
    use std::io::Write;
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    assert!(
        std::env::var_os("CI").is_none_or(|value| value.is_empty()),
        "{test} needs {tool}, and CI may skip nothing"
    );
    // Past the test harness's capture, which would hide it.
    _ = writeln!(std::io::stderr(), "SKIPPED {test}: it needs {tool}");
}
