//! `lockgate statusline`. The host asks often, so this reads the board and a task list, and starts no process.

use std::io::{self, IsTerminal, Write};

use anstream::ColorChoice;
use anyhow::Result;
use lockgate_core::facts::Facts;
use lockgate_core::parse::tasks;
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::text;
use lockgate_core::view::TaskCounts;
use lockgate_core::workflow::{Gate, GateId};
use serde_json::Value;

use super::output::{BAD, NOTE, paint};
use crate::call::{self, Call};
use crate::files;
use crate::world::World;

pub fn main() -> u8 {
    let stdin = Some(io::stdin()).filter(|stdin| !stdin.is_terminal());
    let bytes = stdin.and_then(|stdin| files::read_up_to(stdin, files::DOCUMENT_LIMIT).ok().flatten());
    let input: Value = serde_json::from_str(&text::decode(&bytes.unwrap_or_default())).unwrap_or_default();
    let cwd = input["workspace"]["current_dir"].as_str().or(input["cwd"].as_str()).map(Into::into);
    let mut call = Call::at(cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default());
    call.session = input["session_id"].as_str().map(String::from);
    // The host reads through a pipe, and still shows colour.
    let is_hosts = call.session.is_some() && call::variable("NO_COLOR").is_none();
    let mut stdout =
        anstream::AutoStream::new(io::stdout(), if is_hosts { ColorChoice::AlwaysAnsi } else { ColorChoice::Auto });
    let line = call.world().map_or(Ok(None), |world| line(&world));
    if let Some(line) = line.unwrap_or_else(|_| Some(paint(BAD, "cannot be read; see /lockgate:doctor"))) {
        _ = writeln!(stdout, "lockgate: {line}");
    }
    0
}

/// Nothing where no work is in hand.
fn line(world: &World) -> Result<Option<String>> {
    let (board, worktree) = (world.store.board()?, world.repo.worktree());
    let is_own = |run: &Run| run.owner.is_some() && run.owner == world.call.session;
    let here = board.runs.iter().filter(|run| run.worktree == worktree && !run.parked);
    let run =
        here.filter(|run| is_own(run) || !run.start.pipeline).max_by_key(|run| (is_own(run), !run.start.pipeline));
    let paused = (board.paused || (world.store.exists() && world.paused_everywhere())).then(|| paint(NOTE, "paused"));
    let Some(run) = run else { return Ok(paused) };
    let step = format!("{} {}/{}", text::line(&run.current().name, 30), run.step + 1, run.workflow().steps.len());
    let mut parts = vec![text::line(run.name(), 40), step];
    let list = tasks::parse(&world.read(&run.start.tasks).ok().flatten().unwrap_or_default());
    let TaskCounts { open, done, deferred, .. } = TaskCounts::from(&list);
    if open + done + deferred > 0 {
        let aside = if deferred > 0 { format!(", {deferred} deferred") } else { String::new() };
        parts.push(format!("{done}/{} tasks{aside}", open + done + deferred));
    }
    let is_anothers = world.call.session.is_some()
        && !is_own(run)
        && run.owner.as_ref().is_some_and(|it| board.episodes.contains_key(it));
    parts.push(paused.unwrap_or_else(|| if is_anothers { "in another conversation".into() } else { who_is_next(run) }));
    Ok(Some(parts.join(" · ")))
}

/// As of the run's last decision.
fn who_is_next(run: &Run) -> String {
    let has_passed =
        |index| run.evidence_of(GateId { step: run.step, index }).is_some_and(|it| it.outcome == Outcome::Pass);
    let unmet = run.current().gates.iter().enumerate().find(|(index, _)| !has_passed(*index)).map(|(_, gate)| gate);
    match (run.state, unmet) {
        (State::Blocked | State::Failed, _) => paint(BAD, format!("{}, next: you", run.state)),
        (State::Waiting, Some(Gate::File { .. } | Gate::Slices { .. })) if run.confirmed => "drafting".into(),
        (State::Waiting, Some(Gate::Approval { .. })) => paint(NOTE, "next: you, /lockgate:approve"),
        (State::Waiting, _) => paint(NOTE, "next: you, /lockgate:status"),
        _ => "next: agent".into(),
    }
}
