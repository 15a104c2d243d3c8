//! The run in hand, at a glance. The host asks often, so this starts no process.

use crate::world::World;
use anyhow::Result;
use lockgate_core::run::{Run, State};
use lockgate_engine::view::TaskCounts;

use lockgate_core::gate::{Need, documents};

#[derive(Default)]
pub struct Glance {
    pub is_paused: bool,
    pub run: Option<RunGlance>,
}

pub struct RunGlance {
    pub run: Run,
    pub tasks: TaskCounts,
    pub state: State,
    /// The first thing that it needs.
    pub need: Option<Need>,
    pub is_in_another_conversation: bool,
}

pub fn glance(world: &World) -> Result<Glance> {
    if !world.store.exists() {
        return Ok(Glance::default());
    }
    world.look(|engine| {
        let at_a_glance = |run: Run| {
            let (state, need) = engine.glance(&run)?;
            let tasks = TaskCounts::from(&documents::task_list(&run, world)?);
            Ok(RunGlance { is_in_another_conversation: engine.belongs_to_another(&run), run, tasks, state, need })
        };
        Ok(Glance { is_paused: engine.is_paused(), run: engine.run_in_hand().map(at_a_glance).transpose()? })
    })
}
