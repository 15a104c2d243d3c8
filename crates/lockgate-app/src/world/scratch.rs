//! This worktree's scratch copy: where it is, what may be done there, and running a check in it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::SignedDuration;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::{Check, ScratchSettings};
use lockgate_core::facts::{Before, Facts};
use lockgate_core::message::owed::doubt;
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use lockgate_scratch::{Overlay, Refusal, Scratch, Setup, place};
use lockgate_system::env;

use super::World;
use super::run_check::{self, InCopy};

/// What one machine allows in every scratch copy: `network`, `unconfined`, or both with a comma between.
pub const VARIABLE: &str = "LOCKGATE_SCRATCH";
/// A scratch copy that has not been used for this long is removed,
const UNUSED: Duration = Duration::from_hours(24 * 7);
/// and so are all but the newest few.
const COPIES: usize = 4;
/// How long a proof that is using the copy is waited for.
const PATIENCE: Duration = Duration::from_secs(5);
/// A run of a check in the scratch copy may take this long, and three times as long as the check itself.
const COLD_START: SignedDuration = SignedDuration::from_secs(30);

/// `settings`, and what this machine allows besides. The agent's shell cannot allow anything.
pub fn in_force(settings: &ScratchSettings) -> ScratchSettings {
    let allowed = if env::is_marked() { None } else { env::variable(VARIABLE) };
    let allows = |word: &str| allowed.iter().flat_map(|list| list.split(',')).any(|it| it.trim() == word);
    ScratchSettings {
        network: settings.network || allows("network"),
        confine: settings.confine && !allows("unconfined"),
        ..settings.clone()
    }
}

/// What cannot be removed now is tried again the next time.
pub fn remove_old_copies(root: &Path) {
    if let Ok(data) = env::data_folder() {
        place::remove_old_copies(&place::folder_for(root, &data), COPIES, UNUSED);
        place::remove_copies_of_0_2(&data);
    }
}

impl World {
    /// Calls `work` with all that is needed to open the copy.
    pub(super) fn with_setup<T>(&self, settings: &ScratchSettings, work: impl FnOnce(Setup) -> T) -> Result<T> {
        let result = work(Setup {
            root: &self.repo.root,
            files: &self.repo.files()?,
            folder: &self.scratch_folder()?,
            settings: &in_force(settings),
            lockgate: &std::env::current_exe()?,
        });
        remove_old_copies(&self.repo.root);
        Ok(result)
    }

    /// It is outside every store, since `prove --base` and `verify` have none.
    pub(super) fn scratch_folder(&self) -> Result<PathBuf> {
        let name = text::digest(self.repo.worktree().as_str());
        Ok(place::folder_for(&self.repo.root, &env::data_folder()?).join(&name[..12]))
    }

    /// Calls `work` with the copy, opened for `check`.
    pub fn with_copy<T>(
        &self,
        check: &Check,
        settings: &ScratchSettings,
        work: impl FnOnce(&mut Scratch) -> Result<T>,
    ) -> Result<T> {
        let venv = lockgate_proof::python_environment(check, &self.repo.root);
        let venv = venv.or_else(|| env::variable("VIRTUAL_ENV").map(PathBuf::from));
        self.with_setup(settings, |setup| {
            work(&mut Scratch::open(&setup, venv.as_deref(), Instant::now() + PATIENCE)?)
        })?
    }

    /// Runs a check that has `copy = true`. One that fails for want of what the confinement refuses could not start.
    pub(super) fn run_apart(&self, check: &Check, files: &[String]) -> Result<(CheckResult, Redacted)> {
        let run = |copy: &mut Scratch| Ok(run_check::in_copy(check, files, copy, &Overlay::new())?);
        let why = match self.with_copy(check, &self.policy()?.config.scratch, run) {
            Ok(InCopy { result, lacked: Some(lacked), output })
                if !result.meets(check) && Refusal::is_met_in(&output) =>
            {
                lacked.to_string()
            }
            Ok(InCopy { result, output, .. }) => return Ok((result, Redacted::new(output))),
            Err(error) => format!("{error:#}"),
        };
        Ok((run_check::unstarted(check, &self.repo.root, &why), Redacted::new(why)))
    }

    /// Runs `check` on the worktree with `overlay` on top.
    pub(super) fn run_in_copy(&self, check: &Check, overlay: &Overlay) -> Result<Before> {
        let took = self.known_result(check)?.map_or(0, |result| result.millis);
        let timeout = (COLD_START + SignedDuration::from_millis(3 * took as i64)).min(check.timeout);
        let limited = Check { timeout, ..check.clone() };
        let run = |copy: &mut Scratch| Ok(run_check::in_copy(&limited, &self.repo.files()?, copy, overlay)?);
        Ok(match self.with_copy(check, &self.policy()?.config.scratch, run) {
            Ok(InCopy { result, lacked: Some(lacked), .. }) if !result.meets(check) => {
                Before::Unknowable(lacked.to_string())
            }
            Ok(InCopy { result, .. }) if result.exit == Exit::CannotStart => {
                Before::Unknowable(doubt::CANNOT_START.into())
            }
            Ok(InCopy { result, .. }) => Before::Ran(Box::new(result)),
            Err(error) => Before::Unknowable(format!("{error:#}")),
        })
    }
}
