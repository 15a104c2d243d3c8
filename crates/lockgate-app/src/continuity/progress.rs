//! What git and the files say of the work in hand, as far as they say it in time.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use lockgate_core::facts::Facts;
use lockgate_core::id::{RunId, TreeId};
use lockgate_engine::view::Next;

use crate::world::World;

/// A part that is None was not found out.
#[derive(Default)]
pub struct Seen {
    pub head: Option<String>,
    pub uncommitted: Option<Vec<String>>,
    /// Whether anything has changed since the baseline of a turn that never ended.
    pub turn_changed: Option<bool>,
    pub next: Option<Next>,
}

type Part = Box<dyn FnOnce(&mut Seen) + Send>;

impl Seen {
    /// Looks, cheapest first, on a thread that is left behind at the `deadline`.
    pub fn within(deadline: Duration, world: &World, run: Option<RunId>, baseline: Option<TreeId>) -> Self {
        let (started, (sender, parts)) = (Instant::now(), mpsc::channel::<Part>());
        let (call, repo) = (world.call.clone(), world.repo.clone());
        std::thread::spawn(move || -> Result<()> {
            let (world, tell) = (World::new(call, repo), |part: Part| drop(sender.send(part)));
            let head = world.repo.commit("HEAD");
            tell(Box::new(|seen| seen.head = head));
            let uncommitted = world.snapshot()?.uncommitted().cloned().collect();
            tell(Box::new(|seen| seen.uncommitted = Some(uncommitted)));
            let changed = baseline.map(|baseline| world.changed(&baseline)).transpose()?.map(|paths| !paths.is_empty());
            tell(Box::new(move |seen| seen.turn_changed = changed));
            if let Some(run) = run {
                let view = world.look(|engine| engine.views())?.into_iter().find(|view| view.id == run);
                tell(Box::new(|seen| seen.next = view.and_then(|view| view.next)));
            }
            Ok(())
        });
        let mut seen = Self::default();
        while let Ok(part) = parts.recv_timeout(deadline.saturating_sub(started.elapsed())) {
            part(&mut seen);
        }
        seen
    }
}
