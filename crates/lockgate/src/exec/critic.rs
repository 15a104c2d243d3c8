//! A vendor's CLI as the critic: headless, and read-only.

use std::path::Path;

use anyhow::{Result, bail};
use lockgate_core::config::{Review, Vendor};

/// The last message of `vendor`'s CLI on `brief`, in the worktree `root`.
pub fn review(vendor: Vendor, _settings: &Review, _root: &Path, _brief: &str) -> Result<String> {
    bail!("{vendor:?} cannot review")
}
