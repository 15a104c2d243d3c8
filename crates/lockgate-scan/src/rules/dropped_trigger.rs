//! A GitHub workflow that ran tests on a push or a pull request now runs only by hand or on a schedule,
//! or no longer on one of the operating systems.

use crate::checks::scripts::Format;
use crate::checks::settings::lines;
use crate::file::File;
use crate::report::{Place, Report, What};

const AUTOMATIC: &[&str] = &["push", "pull_request", "merge_group", "workflow_call", "workflow_run"];
const SYSTEMS: &[(&str, &str)] = &[("windows-", "Windows"), ("macos-", "macOS")];

pub fn check<'a>(file: &File, files: &[File<'a>], report: &mut Report) {
    let is_workflow = |file: &File| file.path.starts_with(".github/workflows/") && file.after.exists;
    // A release is no check of a change.
    let is_release = ["release", "publish", "deploy"].iter().any(|word| file.path.contains(word));
    let Some(line) = (is_workflow(file) && !is_release).then(|| trigger(file.before.text)).flatten() else { return };
    // Another workflow may have taken the tests over.
    let taken_over = |other: &File| is_workflow(other) && !other.before.exists && trigger(other.after.text).is_some();
    let mention = |text: &str, system: &str| lines(text).iter().find(|it| it.text.contains(system)).map(|it| it.number);
    let lost_system = SYSTEMS.iter().find_map(|(runner, system)| {
        let is_kept = files.iter().any(|other| is_workflow(other) && mention(other.after.text, runner).is_some());
        Some((mention(file.before.text, runner).filter(|_| !is_kept)?, *system))
    });
    let lost_trigger = trigger(file.after.text).is_none().then_some((line, "a push or a pull request"));
    if let Some((line, on)) = lost_trigger.or(lost_system)
        && !files.iter().any(taken_over)
        && runs_tests(file.before.text)
    {
        report.add(Place::was(file, line), What::TriggerDropped { on }, "");
    }
}

fn runs_tests(workflow: &str) -> bool {
    let mut commands = Format::Ci.read(workflow).unwrap_or_default().into_values().flatten();
    commands.any(|it| !it.masked && it.check().is_some_and(|check| check.tests))
}

/// The line of the first automatic trigger under `on:`.
fn trigger(text: &str) -> Option<usize> {
    let all = lines(text);
    let start =
        all.iter().position(|line| line.indent == 0 && line.text.replace(['"', '\''], "").starts_with("on:"))?;
    let mut block = all[start..].iter().enumerate().take_while(|(index, line)| *index == 0 || line.indent > 0);
    block.find(|(_, line)| AUTOMATIC.iter().any(|event| line.text.contains(event))).map(|(_, line)| line.number)
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SoftenedCheck;

    use crate::examples::*;

    #[test]
    fn tests_that_no_longer_run_by_themselves() {
        let workflow = |command: &str| format!("on:\n  …\njobs:\n  a:\n    steps:\n      - run: {command}\n");
        let cases = [("push:", "workflow_dispatch:", HOLDS), ("push:", "pull_request:", PASSES)];
        edits(SoftenedCheck, ".github/workflows/ci.yml", &workflow("cargo test"), &cases);
        let matrix = workflow("cargo test").replace('…', "push:") + "    os: [ubuntu-latest, …]\n";
        let cases = [("windows-2022", "", HOLDS), ("windows-2022", "windows-2025", PASSES)];
        edits(SoftenedCheck, ".github/workflows/ci.yml", &matrix, &cases);
        edits(
            SoftenedCheck,
            ".github/workflows/docs.yml",
            &workflow("mdbook build"),
            &[("push:", "workflow_dispatch:", PASSES)],
        );
    }
}
