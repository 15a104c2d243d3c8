//! Learning rules with a model, now or in the background.

use crate::call::Call;
use crate::world::World;
use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use lockgate_core::config::Judge;
use lockgate_rules::Library;
use lockgate_system::env;
use serde_json::Value;
use std::ffi::OsStr;

use lockgate_system::process::Program;

const DEADLINE: SignedDuration = SignedDuration::from_mins(5);

/// Starts `lockgate ARGUMENTS` to outlive this hook and its host.
pub fn detach(library: &Library, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
    let data = std::path::absolute(&library.data)?;
    // It must not keep a worktree in use that the host is about to remove.
    let program =
        Program::new(env::program()?).args(arguments).arg("--detached").env("LOCKGATE_HOME", &data).current_dir(&data);
    program.detach().context("background learning cannot be started")
}

/// Whether lockgate is paused everywhere, or in the repository of `world`.
pub(crate) fn is_paused(library: &Library, world: Option<&World>) -> Result<bool> {
    Ok(!library.settings()?.stop_gate || world.map_or(Ok(false), World::is_paused_here)?)
}

/// Rules belong to the person, so no project's config chooses the model. There is none during a pause.
pub fn model(call: &Call) -> Result<impl Fn(&str, &str, &Value) -> Result<Value> + use<>> {
    let library = call.library()?;
    ensure!(!is_paused(&library, call.world().ok().as_ref())?, lockgate_rules::PAUSED);
    let settings = library.privacy_settings()?;
    let command = settings.learner().into();
    let judge = Judge { model: settings.learn_model, command, timeout: DEADLINE, ..Judge::default() };
    Ok(move |system: &str, prompt: &str, schema: &Value| {
        lockgate_hosts::claude::model::ask(&judge, system, prompt, schema)
    })
}

/// The domains that the task list of the run in hand names.
pub fn domains_in_hand(call: &Call) -> Vec<String> {
    let list = || {
        let world = call.world().ok()?;
        lockgate_core::gate::documents::task_list(&world.run_in_hand().ok()??, &world).ok()
    };
    list().map(|list| list.domains).unwrap_or_default()
}
