//! `lockgate checkpoint` and `lockgate handover`.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use lockgate_core::continuity::note::{CHECKPOINT_LINES, Handover, Sections};
use lockgate_core::{secrets, text};

use super::Output;
use crate::call::Call;
use crate::continuity::compose::Standing;
use crate::continuity::notes;
use crate::files;
use crate::world::World;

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
    let world = call.world()?;
    if let Some(Action::Show) = args.action {
        return show(&world);
    }
    let flag = |text: &Option<String>| own_words(text.as_deref().unwrap_or_default());
    let (objective, next_action) = (flag(&args.objective)?, flag(&args.next)?);
    let state = given(&args.text, objective.is_empty() && next_action.is_empty())?;
    let mut own = Sections { objective, state: String::new(), next_action };
    let Handover { mut header, mut sections } = standing(&world)?.handover;
    header.idle = false;
    header.by_agent = own != Sections::default() || !state.is_empty();
    match Sections::parse(&state) {
        Ok(whole) => sections = whole,
        Err(problem) if state.starts_with('#') => return Err(anyhow!("The handover was not written: {problem}.")),
        Err(_) if state.is_empty() => {}
        Err(_) => own.state = format!("{state}\n\n{}", sections.state),
    }
    let or = |own: String, composed: String| if own.is_empty() { composed } else { own };
    let sections = Sections {
        objective: or(own.objective, sections.objective),
        state: or(own.state, sections.state),
        next_action: or(own.next_action, sections.next_action),
    };
    let how = if header.by_agent { "" } else { " from the ledger alone, since no text was given" };
    world.append(notes::handover_entry(&Handover { header, sections }))?;
    Ok(Output::plain(format!("The handover is written{how}. `lockgate handover show` prints it.")))
}

fn show(world: &World) -> Result<Output> {
    let found = notes::find(world)?;
    let mut remarks: Vec<String> = found.malformed.iter().map(|why| format!("Passed over: {why}.")).collect();
    let Some(handover) = found.handover else {
        remarks.push("There is no handover to resume from on this branch.".into());
        return Ok(Output::plain(remarks.join("\n")));
    };
    let age = notes::age(world, handover.header.created_at)?;
    remarks.push(format!("{}, written {age}; {}.", age.band, notes::divergence(world, &handover)));
    Ok(Output::plain(format!("{}\n<!-- {} -->", handover.render(), remarks.join(" "))))
}

pub fn checkpoint(args: &CheckpointArgs, call: &Call) -> Result<Output> {
    let (world, body) = (call.world()?, given(&args.text, true)?);
    let lines = body.lines().count();
    ensure!(lines <= CHECKPOINT_LINES, "A checkpoint has {CHECKPOINT_LINES} lines at most, and this has {lines}.");
    let mut checkpoint = standing(&world)?.checkpoint();
    checkpoint.header.idle = false;
    if !body.is_empty() {
        (checkpoint.body, checkpoint.header.by_agent) = (body, true);
    }
    world.append(notes::checkpoint_entry(&checkpoint))?;
    Ok(Output::plain("The checkpoint is written."))
}

fn standing(world: &World) -> Result<Standing> {
    ensure!(world.store.exists(), "This repository has no ledger to keep a note in. /lockgate:init makes one.");
    Standing::of(world, Duration::from_secs(30))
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
    Ok(secrets::redact(text.trim()))
}

fn too_long() -> String {
    format!("The note is over the limit of {} KB. Put the rest in a file, and name that.", LIMIT >> 10)
}
