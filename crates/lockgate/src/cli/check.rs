//! `lockgate check`.

use anyhow::Result;
use lockgate_core::config;
use lockgate_core::facts::{Error, Facts};
use lockgate_core::{message, text};

use super::output::{BAD, DIM, GOOD, NOTE, Output, paint};
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Only the checks with these names
    names: Vec<String>,
    /// Run them again, even on files that they have run on
    #[arg(long)]
    rerun: bool,
}

pub fn run(args: &Args, world: &World) -> Result<Output> {
    let policy = world.policy()?;
    let checks = &policy.config.checks;
    if checks.is_empty() {
        let none = format!("There are no checks. /lockgate:init finds them, and writes {}.", config::FILE);
        return Err(Error::Invalid(if policy.differs { message::untrusted(policy.trusted) } else { none }).into());
    }
    if let Some(name) = args.names.iter().find(|name| checks.iter().all(|check| check.name != **name)) {
        let names: Vec<&str> = checks.iter().map(|check| check.name.as_str()).collect();
        anyhow::bail!("There is no check `{name}`. The checks are: {}.", names.join(", "));
    }
    let mut lines: Vec<String> = policy.differs.then(|| paint(NOTE, message::untrusted(true))).into_iter().collect();
    let mut is_met = true;
    for check in checks.iter().filter(|check| args.names.is_empty() || args.names.contains(&check.name)) {
        let result = world.result(check, args.rerun)?;
        let meets = result.meets(check);
        let style = if meets && !result.flaky {
            GOOD
        } else if meets || check.advisory {
            NOTE
        } else {
            BAD
        };
        let seconds = paint(DIM, format!("({:.1} s)", result.millis as f64 / 1000.0));
        lines.push(format!("{} {seconds}", paint(style, message::check_outcome(check, &result))));
        if !meets {
            lines.push(text::printable(format!("{}\nWhole log: {}", result.reading.excerpt.trim(), result.log).trim()));
        }
        is_met &= meets || check.advisory;
    }
    world.decide(|engine| engine.refresh())?;
    Ok(Output::styled(lines.join("\n")).met_if(is_met))
}
