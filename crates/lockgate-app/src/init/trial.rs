//! Trying the commands that `init` has found, in the scratch copy.

use std::time::{Duration, Instant};

use anyhow::Result;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::{Check, ScratchSettings};
use lockgate_core::paths;
use lockgate_scratch::{Overlay, Refusal, Scratch};

use crate::world::{World, run_check};

/// The copy's first build is waited for this long, since a hook will not have to wait for it.
const FIRST_BUILD: Duration = Duration::from_mins(10);

pub struct Trial {
    pub result: CheckResult,
    /// What the confinement refused it, if that may have changed its result.
    pub lacked: Option<Refusal>,
}

pub fn run(check: &Check, settings: &ScratchSettings, world: &World) -> Result<Trial> {
    let mut files = world.repo.files()?;
    files.retain(|path| check.judges(path) && !paths::is_output(path));
    let attempts = |copy: &mut Scratch| {
        let started = Instant::now();
        loop {
            let built = copy.build_bytes();
            let (mut result, lacked) = run_check::in_copy(check, copy, &Overlay::new())?;
            let is_building = copy.build_bytes() > built.map(|bytes| bytes + (1 << 20));
            if result.exit == Exit::TimedOut && is_building && started.elapsed() < FIRST_BUILD {
                continue;
            }
            let mut rewritten = copy.rewritten(&files);
            let uncommitted = world.uncommitted_new_files()?;
            rewritten.retain(|path| paths::is_source(path) || !uncommitted.contains(path));
            if result.meets(check) && !rewritten.is_empty() {
                result.exit = Exit::ChangedFiles(rewritten);
            }
            return Ok(Trial { result, lacked });
        }
    };
    world.with_copy(check, settings, attempts)
}
