//! `lockgate checkpoint` and `lockgate handover`.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use lockgate_app::handover;
use lockgate_core::continuity::note::Sections;
use lockgate_core::text;

use super::Output;
use lockgate_app::call::Call;
use lockgate_system::files;

/// The most bytes of a note's own text.
const LIMIT: usize = 16 << 10;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Where the work stands; or Markdown with the headings Objective, Current State and Next Action. Default:
    /// standard input
    text: Vec<String>,
    /// What the work is for. Default: from the run
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// The one thing to do next. Default: from the run
    #[arg(long, value_name = "TEXT")]
    next: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the handover that a conversation would resume from, as Markdown
    Show,
}

#[derive(clap::Args)]
pub struct CheckpointArgs {
    /// What must outlast compaction, in 40 lines at most. Default: standard input
    #[arg(allow_hyphen_values = true)]
    text: Vec<String>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    if let Some(Action::Show) = args.action {
        return handover::show(&call.world()?).map(Output::plain);
    }
    let flag = |text: &Option<String>| own_words(text.as_deref().unwrap_or_default());
    let (objective, next_action) = (flag(&args.objective)?, flag(&args.next)?);
    let state = given(&args.text, objective.is_empty() && next_action.is_empty())?;
    let has_own_words = handover::write(call, Sections { objective, state, next_action })?;
    let how = if has_own_words { "" } else { " from the ledger alone, since no text was given" };
    Ok(Output::plain(format!("The handover is written{how}. `lockgate handover show` prints it.")))
}

pub fn checkpoint(args: &CheckpointArgs, call: &Call) -> Result<Output> {
    handover::checkpoint(call, given(&args.text, true)?).map(|()| Output::plain("The checkpoint is written."))
}

/// The text of `words`, or with none and `or_input` what is piped in.
fn given(words: &[String], or_input: bool) -> Result<String> {
    let is_piped = words == ["-"] || (words.is_empty() && or_input && !std::io::stdin().is_terminal());
    if !is_piped {
        return own_words(&words.join(" "));
    }
    own_words(&text::decode(&files::read_up_to(std::io::stdin().lock(), LIMIT as u64)?.with_context(too_long)?))
}

fn own_words(text: &str) -> Result<String> {
    ensure!(text.len() <= LIMIT, too_long());
    Ok(text.trim().into())
}

fn too_long() -> String {
    format!("The note is over the limit of {} KB. Put the rest in a file, and name that.", LIMIT >> 10)
}
