//! `lockgate recover`.

use anyhow::{Context, Result};
use lockgate_core::facts::Facts;
use lockgate_core::text;

use super::Output;
use crate::call::{self, Call};
use crate::continuity::locate::{self, Survey, Work};
use crate::continuity::{episodes, notes};
use crate::world::World;

/// How many episodes or pieces of work are named.
const NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Propose where this work stands, by its folder under .lifecycle/. Default: the newest, if the ledger has no run
    name: Option<String>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let (store, mut lines) = (call.world()?.store, Vec::new());
    if store.exists()
        && let Some(damage) = store.damage()?
    {
        let folder = store.set_aside(call::now())?;
        lines.push(format!("The ledger was damaged ({damage}). It is set aside in {}.", folder.display()));
    }
    let world = call.world()?;
    if world.store.exists() {
        world.store.verify_board()?;
        close_stranded(&world, &mut lines)?;
    }
    let Survey { mut unfinished, slices } = locate::survey(&world)?;
    let has_no_runs = world.store.board()?.last_run == 0;
    let chosen = match &args.name {
        Some(name) => Some(unfinished.iter().position(|work| work.request.name == *name).with_context(|| {
            format!(
                "{}\nThe documents show no unfinished work called `{name}` that the ledger lacks.",
                lines.join("\n")
            )
            .trim_start()
            .to_owned()
        })?),
        None => (has_no_runs && !unfinished.is_empty()).then_some(0),
    };
    if let Some(Work { request, grounds, .. }) = chosen.map(|place| unfinished.remove(place)) {
        let said = world.decide(|engine| engine.start(&request))?;
        lines.push(format!(
            "Found {grounds}.\n{}\nIf that is wrong, type /lockgate:abandon {}",
            said.text, request.name
        ));
    } else if lines.is_empty() {
        lines.push("There is nothing to recover.".into());
    }
    let other = |Work { request, grounds, .. }: &Work| {
        format!("Not in the ledger: {grounds}. To take it up, type /lockgate:recover {}", request.name)
    };
    lines.extend(unfinished.iter().take(NAMED).map(other));
    let left = slices.iter().filter(|slice| !slice.done).count();
    if has_no_runs && chosen.is_none() && left > 0 {
        let planned = text::count(slices.len(), "slice");
        lines.push(format!("The plan has {planned}, with {left} to do. /lockgate:next begins the next."));
    }
    if world.policy().is_ok_and(|policy| policy.differs && !policy.trusted) {
        lines.push("No check runs until lockgate.toml is trusted. Read it, then type /lockgate:trust.".into());
    }
    Ok(Output::said(lines.join("\n").into(), &world))
}

fn close_stranded(world: &World, lines: &mut Vec<String>) -> Result<()> {
    let (receipts, mut stranded) = (world.store.receipts()?, Vec::new());
    for open in episodes::open(world, &receipts)? {
        if !world.is_alive(&open.episode) || notes::age(world, open.seen)?.is_stale() {
            stranded.push(open);
        }
    }
    let closed = episodes::interrupt(world, &stranded)?;
    if !closed.is_empty() {
        let names = text::line(&closed.join(", "), NAMED * 38);
        lines.push(format!("Closed {} as interrupted: {names}.", text::count(closed.len(), "episode")));
    }
    let mishaps = episodes::mishaps(world, &receipts)?;
    if !mishaps.is_empty() {
        world.store.settle_receipts(&mishaps)?;
        lines.push(format!("Marked as dealt with: {} that failed or died.", text::count(mishaps.len(), "hook")));
    }
    Ok(())
}
