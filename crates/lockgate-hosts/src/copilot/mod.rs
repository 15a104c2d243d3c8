//! GitHub Copilot CLI.

mod background;
mod conversation;
mod events;
mod plan_mode;
mod replies;
mod session;
mod setup;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lockgate_core::event::Reply;
use lockgate_core::message::Wording;
use lockgate_core::redacted::Redacted;
use lockgate_system::env::{self, variable};
use lockgate_system::version::Version;
use serde_json::{Value, json};

use self::session::Session;
use super::{Delivery, Host, OWN_CRITIC, Shell};
use crate::agents::Homes;
use crate::headless::Review;

/// The tools of a critic. Which of the two searches there is depends on the model.
const READERS: [&str; 4] = ["view", "grep", "rg", "glob"];

pub struct Copilot;

/// The user's Copilot CLI folder.
fn folder() -> Result<PathBuf> {
    variable("COPILOT_HOME").map_or_else(|| Ok(env::home()?.join(".copilot")), |folder| Ok(folder.into()))
}

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    // It added `--trust-folder`.
    fn oldest(&self) -> Version {
        Version(1, 0, 100)
    }

    fn read(&self, event: &Value) -> Result<Delivery> {
        events::read(event)
    }

    fn write(&self, event: &Value, reply: &Reply<Redacted>) -> Option<Value> {
        replies::write(event, reply)
    }

    fn notice(&self, text: &str) -> Value {
        json!({"type": "progress", "message": text})
    }

    // Its hooks have `COPILOT_CLI` too. A subagent's shell has an id that no event names.
    fn shell(&self) -> Option<Shell> {
        let id = variable("COPILOT_AGENT_SESSION_ID")?;
        Some(Shell { conversation: session::exists(&id).then(|| id.into()) })
    }

    fn project_folder(&self) -> Option<PathBuf> {
        variable("COPILOT_PROJECT_DIR").map(PathBuf::from)
    }

    fn context_tokens(&self, transcript: &Path) -> Option<u64> {
        Session::at(transcript).context_tokens()
    }

    fn wording(&self) -> Wording {
        Wording { critic: OWN_CRITIC, ..Wording::TERMINAL }
    }

    // It has every vendor's models, but only under their full names.
    fn model_families(&self) -> &'static [&'static str] {
        &["claude-", "gpt", "gemini"]
    }

    fn agent_homes(&self) -> Homes {
        Homes { project: &[".github", ".claude"], user: folder().ok() }
    }

    fn review(&self, review: &Review) -> Result<String> {
        conversation::review(review)
    }

    fn builder(&self) -> &dyn crate::conversation::Builder {
        self
    }

    fn install(&self) -> Result<String> {
        setup::install()
    }

    fn remove(&self) -> Result<String> {
        setup::remove()
    }

    fn has_hooks(&self) -> bool {
        folder().is_ok_and(|folder| folder.join(setup::HOOKS_FILE).exists())
    }

    fn installed(&self) -> Option<String> {
        setup::installed()
    }
}
