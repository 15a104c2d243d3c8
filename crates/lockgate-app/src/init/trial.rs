//! Trying the commands that `init` has found, in the scratch copy.

use std::time::{Duration, Instant};

use anyhow::Result;
use lockgate_core::check::Exit;
use lockgate_core::config::{Check, ScratchSettings};
use lockgate_scratch::{Overlay, Scratch};

use crate::world::World;
use crate::world::run_check::{self, InCopy};

/// The copy's first build is waited for this long, since a hook will not have to wait for it.
const FIRST_BUILD: Duration = Duration::from_mins(10);

pub fn run(check: &Check, settings: &ScratchSettings, world: &World) -> Result<InCopy> {
    let snapshot = world.snapshot()?;
    let mut files = world.repo.files()?;
    files.retain(|path| snapshot.must_not_rewrite(check, path));
    world.with_copy(check, settings, |copy| {
        let mut trial = after_the_first_build(check, copy)?;
        if trial.result.meets(check) {
            let rewritten = copy.rewritten(&files);
            if !rewritten.is_empty() {
                trial.result.exit = Exit::ChangedFiles(rewritten);
            }
        }
        Ok(trial)
    })
}

/// Runs `check` again for as long as it runs out of time while its build grows.
fn after_the_first_build(check: &Check, copy: &mut Scratch) -> Result<InCopy> {
    let started = Instant::now();
    loop {
        let built = copy.build_bytes();
        let trial = run_check::in_copy(check, &[], copy, &Overlay::new())?;
        let is_building = || copy.build_bytes() > built.map(|bytes| bytes + (1 << 20));
        if trial.result.exit != Exit::TimedOut || started.elapsed() >= FIRST_BUILD || !is_building() {
            return Ok(trial);
        }
    }
}
