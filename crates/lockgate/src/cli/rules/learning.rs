//! `lockgate learn` and `lockgate bootstrap`, which call a model.

use std::ffi::OsStr;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use jiff::SignedDuration;
use lockgate_core::config::Judge;
use lockgate_core::text::count;
use lockgate_rules::{Library, Progress};
use serde_json::Value;

use crate::call::{self, Call, MARKER};
use crate::cli::output::{self, Output};
use crate::{exec, host, platform};

const DEADLINE: SignedDuration = SignedDuration::from_mins(5);

#[derive(clap::Args)]
pub struct LearnArgs {
    /// Do what is due, and keep the outcome for the next conversation
    #[arg(long, hide = true)]
    detached: bool,
}

#[derive(clap::Args)]
pub struct BootstrapArgs {
    /// Claude Code's transcripts. Default: ~/.claude/projects
    folder: Option<PathBuf>,
    /// Only count the prompts and the model calls that it would take
    #[arg(long)]
    dry_run: bool,
    /// Keep the outcome for the next conversation
    #[arg(long, hide = true)]
    detached: bool,
}

pub fn learn(args: &LearnArgs, call: &Call) -> Result<Output> {
    let library = call.library()?;
    let model = model(&library)?;
    if args.detached {
        return library.background(&model).map(|()| Output::default());
    }
    let _progress = exec::progress("learning from your prompts".into());
    Ok(Output::plain(library.learn(&model)?.to_string()))
}

pub fn bootstrap(args: &BootstrapArgs, call: &Call) -> Result<Output> {
    let library = call.library()?;
    let folder = match &args.folder {
        Some(folder) => call.cwd.join(folder),
        None => host::claude::folder()?.join("projects"),
    };
    let model = model(&library)?;
    if args.detached {
        return library.bootstrap_in_background(&folder, &model).map(|()| Output::default());
    }
    if args.dry_run || call.by_hook {
        let mut left = Progress::default();
        library.bootstrap(&folder, None, &mut |progress| left = progress)?;
        let work = format!("{}, in {}", count(left.prompts, "prompt"), count(left.calls, "model call"));
        // A hook can show nothing until it ends, and the conversation would wait for it.
        return Ok(Output::plain(match () {
            () if left.calls == 0 => format!("Nothing is left to read in {}.", count(left.transcripts, "transcript")),
            () if args.dry_run => format!("It would read {work}."),
            () if library.is_learning()? => format!("Learning is under way. Still to read: {work}."),
            () => {
                detach(&library, ["bootstrap".as_ref(), folder.as_os_str()])?;
                format!("Reading {work}, in the background. Type /lockgate:bootstrap again to see how far it is.")
            }
        }));
    }
    let (bar, mut calls) = (exec::progress("reading transcripts".into()), 0);
    let mut report = |progress: Progress| {
        bar.set_message(progress.to_string());
        if std::mem::replace(&mut calls, progress.calls) < progress.calls && !std::io::stderr().is_terminal() {
            output::say(&progress.to_string());
        }
    };
    Ok(Output::plain(library.bootstrap(&folder, Some(&model), &mut report)?.to_string()))
}

/// Starts `lockgate ARGUMENTS` to outlive this hook and its host. The marker keeps the hooks of all below it idle.
pub fn detach(library: &Library, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
    let (mut command, data) = (Command::new(call::program()?), std::path::absolute(&library.data)?);
    // It must not keep a worktree in use that the host is about to remove.
    command.args(arguments).arg("--detached").env(MARKER, "1").env("LOCKGATE_HOME", &data).current_dir(&data);
    platform::detach(command).context("background learning cannot be started")
}

/// Rules belong to the person, so no project's config chooses the model.
fn model(library: &Library) -> Result<impl Fn(&str, &str, &Value) -> Result<Value> + use<>> {
    let settings = library.settings()?;
    let judge =
        Judge { model: settings.learn_model, command: settings.learn_command, timeout: DEADLINE, ..Judge::default() };
    Ok(move |system: &str, prompt: &str, schema: &Value| exec::model::ask(&judge, system, prompt, schema))
}
