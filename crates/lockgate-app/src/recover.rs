//! Setting a damaged ledger aside, closing stranded episodes, and finding where work stands.

use crate::call::Call;
use crate::continuity::locate::{self, Survey, Work};
use crate::continuity::{episodes, notes};
use crate::world::World;
use anyhow::{Context, Result};
use lockgate_core::facts::Facts;
use lockgate_core::id::RunId;
use lockgate_core::text;
use lockgate_system::env;

/// How many episodes or pieces of work are named.
const NAMED: usize = 10;

/// Gives what the person is told. `name` is the work to take up, by its folder.
pub fn run(name: Option<&str>, call: &Call) -> Result<String> {
    let (store, mut lines) = (call.world()?.store, Vec::new());
    if store.unwritable().is_some() {
        store.make_writable();
        if let Some(why) = store.unwritable() {
            anyhow::bail!("{why}. If another user owns the store, as after `sudo lockgate`, take it back with chown.");
        }
        lines.push("The store could not be written, and now can.".to_owned());
    }
    if store.exists()
        && let Some(damage) = store.damage()?
    {
        let folder = store.set_aside(env::now())?;
        lines.push(format!("The ledger was damaged ({damage}). It is set aside in {}.", folder.display()));
    }
    let world = call.world()?;
    if world.store.exists() {
        world.store.verify_board()?;
        close_stranded(&world, &mut lines)?;
        let trees = world.trees()?;
        for name in world.transact(|engine| engine.rebase_lost(|tree| trees.is_lost(tree)))? {
            lines.push(format!(
                "The tree that {name} began on was lost. Its change is now measured from the last commit."
            ));
        }
        world.transact(|engine| engine.refresh())?;
        world.warnings.take();
    }
    let Survey { mut unfinished, slices } = locate::survey(&world)?;
    let has_no_runs = world.store.board()?.last_run == RunId::default();
    let chosen = match name {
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
        let said = world.transact(|engine| engine.start(&request))?;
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
    lines.extend(world.warnings.take());
    Ok(lines.join("\n"))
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
