//! An unattended run as other commands meet it.

use std::fs::File;
use std::time::Duration;

use anyhow::Result;
use lockgate_core::facts::Error;
use lockgate_core::run::{Run, State};
use lockgate_core::unattended::{Journal, branch, is_unattended};
use lockgate_engine::view::{RunView, TaskCounts};
use lockgate_system::{env, files};

use super::{RUN_VARIABLE, brief};
use crate::call::Call;
use crate::world::World;

/// The lock that the command holds for as long as it runs. None if another has it.
pub(super) fn lock(world: &World, name: &str) -> Result<Option<File>> {
    let take = || files::private::try_lock(&world.store.path("runs").join(name).join("lock"));
    take()?.map_or_else(
        || {
            // `status` takes it for a moment, to see whether it is free.
            std::thread::sleep(Duration::from_millis(50));
            take()
        },
        |lock| Ok(Some(lock)),
    )
}

/// Adds to the view of an open, unattended run what its worktree cannot say from here.
pub fn complete_view(world: &World, view: &mut RunView) -> Result<()> {
    if view.branch != Some(branch(&view.name)) || view.next.is_some() {
        return Ok(());
    }
    let journal = Journal::of(&world.records_of(view.id)?);
    let done = journal.listed.iter().filter(|(id, _)| journal.notes.contains_key(id)).count();
    view.tasks = Some(TaskCounts { open: journal.listed.len() - done, done, deferred: 0, optional: 0 });
    if view.state == State::Working && lock(world, &view.name).is_ok_and(|lock| lock.is_some()) {
        (view.state, view.why) = (State::Blocked, "Its command is not running. `lockgate run` resumes it.".into());
    }
    Ok(())
}

/// The world in which a command that moves a run acts. An unattended run can be reached from the person's checkout, by
/// its `name` or as the only open one, and never from its own conversations.
pub fn world_to_move(call: &Call, name: Option<&str>, may_reach: bool) -> Result<World> {
    let world = call.world()?;
    let runs = world.store.board()?.runs;
    if env::variable(RUN_VARIABLE).is_some_and(|driven| runs.iter().any(|run| run.name() == driven)) {
        return Err(Error::Refused(brief::NOT_THE_AGENTS.into()).into());
    }
    let meant: Vec<&Run> = runs.iter().filter(|run| name.is_none_or(|name| run.name() == name)).collect();
    match meant[..] {
        // With no name, a command typed into a conversation is about that conversation's own work.
        [run] if may_reach && is_unattended(run) && (name.is_some() || call.conversation.is_none()) => {
            let there = Call { actor: call.actor, ..Call::at(run.worktree.as_str().into()) };
            Ok(there.world().ok().filter(|there| there.repo.worktree() == run.worktree).unwrap_or(world))
        }
        _ => Ok(world),
    }
}
