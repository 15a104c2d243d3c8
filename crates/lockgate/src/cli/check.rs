//! `lockgate check`.

use anyhow::Result;
use lockgate_app::check::{self, Checked};
use lockgate_core::gate::CheckReport;
use lockgate_core::{message, text};

use super::output::{BAD, DIM, GOOD, NOTE, Output, paint};
use lockgate_app::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Only the checks with these names
    names: Vec<String>,
    /// Run them again, even on files that they have run on
    #[arg(long)]
    rerun: bool,
}

pub fn run(args: &Args, world: &World) -> Result<Output> {
    let Checked { reports, used_trusted_copy } = check::run(world, &args.names, args.rerun)?;
    let mut lines: Vec<String> = used_trusted_copy.then(|| paint(NOTE, message::untrusted(true))).into_iter().collect();
    for report @ CheckReport { check, result } in &reports {
        let style = match result.meets(check) && !result.flaky {
            true => GOOD,
            false if report.fails_the_gate() => BAD,
            false => NOTE,
        };
        let seconds = paint(DIM, format!("({:.1} s)", result.millis as f64 / 1000.0));
        lines.push(format!("{} {seconds}", paint(style, report.outcome())));
        if !result.meets(check) {
            lines.push(text::printable(format!("{}\nWhole log: {}", result.reading.excerpt.trim(), result.log).trim()));
        }
    }
    Ok(Output::styled(lines.join("\n")).met_if(!reports.iter().any(CheckReport::fails_the_gate)))
}
