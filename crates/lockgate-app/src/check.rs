//! Running the trusted checks on request.

use crate::world::World;
use anyhow::Result;
use lockgate_core::config;
use lockgate_core::facts::{Error, Facts};
use lockgate_core::message;

use lockgate_core::gate::CheckReport;

pub struct Checked {
    pub reports: Vec<CheckReport>,
    /// The file is not the one in force.
    pub used_trusted_copy: bool,
}

/// Runs the checks with these `names`, or all. With `again`, even on files that they have run on.
pub fn run(world: &World, names: &[String], again: bool) -> Result<Checked> {
    let policy = world.policy()?;
    let checks = &policy.config.checks;
    if checks.is_empty() {
        let none = format!("There are no checks. /lockgate:init finds them, and writes {}.", config::FILE);
        return Err(Error::Invalid(if policy.differs { message::untrusted(policy.trusted) } else { none }).into());
    }
    if let Some(name) = names.iter().find(|name| checks.iter().all(|check| check.name != **name)) {
        let names: Vec<&str> = checks.iter().map(|check| check.name.as_str()).collect();
        anyhow::bail!("There is no check `{name}`. The checks are: {}.", names.join(", "));
    }
    let mut reports = Vec::new();
    for check in checks.iter().filter(|check| names.is_empty() || names.contains(&check.name)) {
        reports.push(CheckReport { check: check.clone(), result: world.result(check, again)? });
    }
    world.transact(|engine| engine.refresh())?;
    Ok(Checked { reports, used_trusted_copy: policy.differs })
}
