//! `dotnet test`.

use super::Runner;
use crate::project::output::tally::{Tally, after};

pub const RUNNER: Runner =
    Runner { commands: &["dotnet test"], narrowing: &["--filter", "--list-tests"], tally, ..Runner::PLAIN };

fn tally(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if ["Failed!  - ", "Passed!  - ", "Skipped! - ", "Test summary: "].iter().any(|start| line.starts_with(start)) {
            let (failures, skipped) = (after(line, &["Failed", "failed"]), after(line, &["Skipped", "skipped"]));
            tally.summary(after(line, &["Total", "total"]), failures, skipped);
        } else if let Some((name, _)) = line.strip_prefix("  Failed ").and_then(|rest| rest.rsplit_once(" [")) {
            tally.fail(name, "");
        }
        tally.stopped_early_if(line.starts_with("Test Run Aborted") || line.contains("test run was aborted"));
    }
    tally.only_with_summary()
}
