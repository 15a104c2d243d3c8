//! How the runs, the checks and the rules stand.

use crate::call::Call;
use crate::world::World;
use anyhow::Result;
use lockgate_core::command::Actor;
use lockgate_core::facts::Facts;
use lockgate_core::id::WorktreeId;
use lockgate_core::run::State;
use lockgate_core::text;
use lockgate_engine::view::RunView;
use serde::Serialize;

/// How many finished runs are compared with the code as it now is, and shown as text.
pub const RECENT: u32 = 3;

#[derive(Default, Serialize)]
pub struct Status {
    /// The open ones and then the finished ones, each newest first.
    pub runs: Vec<RunView>,
    /// The work that is changed and not checked.
    pub owed: Vec<lockgate_engine::OwedView>,
    /// A line for each unfinished task list that is in no run.
    pub unlisted: Vec<String>,
    /// How far the project is through its slices, if it has any.
    pub slices: Option<lockgate_engine::SliceProgress>,
    pub paused: bool,
    pub config: Trust,
    /// The names of the checks in force.
    pub checks: Vec<String>,
    pub rules: Option<lockgate_rules::Status>,
}

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    #[default]
    None,
    Untrusted,
    /// The last trusted copy applies.
    Changed,
    Trusted,
}

impl Status {
    /// Keeps only the runs called `name`.
    pub fn only(&mut self, name: &str, world: Option<&World>) -> Result<()> {
        self.runs.retain(|run| run.name == name);
        if let (Some(world), Some(view)) = (world, self.runs.first_mut().filter(|run| run.state == State::Done)) {
            let run = world.run_named(name)?;
            *view = world.look(|engine| engine.view_of_ended(&run))?;
        }
        anyhow::ensure!(!self.runs.is_empty(), "There is no run called `{name}`. `lockgate status` lists them.");
        Ok(())
    }

    /// Whether the run that was named is done; or else the newest of `worktree`, with none open there. Nothing is done while
    /// any work is owed.
    pub fn is_done(&self, worktree: &WorktreeId, is_named: bool) -> bool {
        let newest = self.runs.iter().find(|run| is_named || (run.worktree == *worktree && !run.parked));
        newest.is_some_and(|run| run.state == State::Done) && self.owed.is_empty()
    }

    /// With the `last` few finished runs, or all.
    pub fn of(world: &World, last: Option<u32>) -> Result<Self> {
        if world.store.exists() {
            world.store.verify_board()?;
        }
        let (mut runs, paused) = world.look(|engine| Ok((engine.views()?, engine.board.paused)))?;
        runs.iter_mut().try_for_each(|run| crate::unattended::complete_view(world, run))?;
        runs.reverse();
        let finished = world.finished_runs(last)?;
        let (recent, older) = finished.split_at(finished.len().min(RECENT as usize));
        runs.extend(
            world.look(|engine| recent.iter().map(|run| engine.view_of_ended(run)).collect::<Result<Vec<_>, _>>())?,
        );
        runs.extend(older.iter().map(RunView::recorded));
        let (owed, unlisted) = (world.look(|engine| engine.owed_views())?, crate::continuity::locate::unlisted(world)?);
        let policy = world.policy()?;
        let config = match (policy.trusted, policy.differs) {
            (false, false) => Trust::None,
            (false, true) => Trust::Untrusted,
            (true, true) => Trust::Changed,
            (true, false) => Trust::Trusted,
        };
        let checks = policy.config.checks.iter().map(|check| check.name.clone()).collect();
        let slices = world.look(|engine| engine.slice_progress()).ok().flatten();
        let rules = world.call.library().and_then(|library| library.status()).ok();
        Ok(Self { runs, slices, owed, unlisted, paused: paused || world.paused_everywhere(), config, checks, rules })
    }
}

/// Who must act next on each open run, and how.
pub fn next_action(call: &Call) -> Result<String> {
    let (world, mut parts) = (call.world()?, Vec::new());
    for run in Status::of(&world, Some(0))?.runs.iter().filter(|run| !run.parked) {
        let Some(next) = &run.next else { continue };
        parts.push(match next.who {
            Actor::Person => format!("{} ({}) waits for the user: {}", run.name, run.step, next.what),
            Actor::Agent => {
                let guide = world.look(|engine| engine.guide(Some(&run.name)))?.text;
                format!("{} ({}) needs the agent: {}\n{guide}", run.name, run.step, next.what)
            }
        });
    }
    Ok(if parts.is_empty() { "No run is open here.".into() } else { text::printable(&parts.join("\n\n")) })
}
