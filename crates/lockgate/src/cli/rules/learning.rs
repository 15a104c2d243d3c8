//! `lockgate learn` and `lockgate bootstrap`, which call a model.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use lockgate_app::learn::{detach, model};
use lockgate_core::text::count;
use lockgate_rules::Progress;
use lockgate_system::progress::Progress as Spinner;

use crate::cli::output::{self, Output};
use lockgate_app::call::Call;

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
    let model = model(call)?;
    if args.detached {
        return library.background(&model).map(|()| Output::default());
    }
    let _progress = Spinner::show("learning from your prompts");
    Ok(Output::plain(library.learn(&model)?.to_string()))
}

pub fn bootstrap(args: &BootstrapArgs, call: &Call) -> Result<Output> {
    let library = call.library()?;
    let folder = match &args.folder {
        Some(folder) => call.cwd.join(folder),
        None => lockgate_hosts::claude::folder()?.join("projects"),
    };
    let model = model(call)?;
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
    let (bar, mut calls) = (Spinner::show("reading transcripts"), 0);
    let mut report = |progress: Progress| {
        bar.update(&progress.to_string());
        if std::mem::replace(&mut calls, progress.calls) < progress.calls && !std::io::stderr().is_terminal() {
            output::say(&progress.to_string());
        }
    };
    Ok(Output::plain(library.bootstrap(&folder, Some(&model), &mut report)?.to_string()))
}
