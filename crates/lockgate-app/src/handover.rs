//! Leaving a checkpoint or a handover on request, and finding the last one.

use crate::call::Call;
use crate::continuity::compose::WorkState;
use crate::continuity::notes;
use crate::world::World;
use anyhow::{Result, anyhow, ensure};
use lockgate_core::continuity::note::{CHECKPOINT_LINES, Handover, Sections};
use std::time::Duration;

/// Writes a handover with the caller's `own` words, where it has any. Gives whether it had.
pub fn write(call: &Call, mut own: Sections) -> Result<bool> {
    let (world, state) = (call.world()?, std::mem::take(&mut own.state));
    let Handover { mut header, mut sections } = work_state(&world)?.handover;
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
    let by_agent = header.by_agent;
    world.append(notes::handover_entry(&Handover { header, sections })).map(|()| by_agent)
}

/// The handover that a conversation would resume from, as Markdown, with how far to trust it.
pub fn show(world: &World) -> Result<String> {
    let found = notes::find(world)?;
    let mut remarks: Vec<String> = found.malformed.iter().map(|why| format!("Passed over: {why}.")).collect();
    let Some(handover) = found.handover else {
        remarks.push("There is no handover to resume from on this branch.".into());
        return Ok(remarks.join("\n"));
    };
    let age = notes::age(world, handover.header.created_at)?;
    remarks.push(format!("{}, written {age}; {}.", age.band, notes::divergence(world, &handover)));
    Ok(format!("{}\n<!-- {} -->", handover.render(), remarks.join(" ")))
}

pub fn checkpoint(call: &Call, body: String) -> Result<()> {
    let world = call.world()?;
    let lines = body.lines().count();
    ensure!(lines <= CHECKPOINT_LINES, "A checkpoint has {CHECKPOINT_LINES} lines at most, and this has {lines}.");
    let mut checkpoint = work_state(&world)?.checkpoint();
    checkpoint.header.idle = false;
    if !body.is_empty() {
        (checkpoint.body, checkpoint.header.by_agent) = (body, true);
    }
    world.append(notes::checkpoint_entry(&checkpoint))
}

fn work_state(world: &World) -> Result<WorkState> {
    ensure!(world.store.exists(), "This repository has no ledger to keep a note in. /lockgate:init makes one.");
    WorkState::of(world, Duration::from_secs(30))
}
