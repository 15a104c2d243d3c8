//! What is missing, in one line.

use std::fmt;

use super::names;
use crate::board::Role;
use crate::check::{CheckResult, Exit};
use crate::config::{self, Check};
use crate::finding::Finding;
use crate::gate::{FileProblem, Need, NotRun, SpawnNeed};
use crate::project::output::Gap;
use crate::text::{self, count};

pub fn short(need: &Need) -> String {
    let line = match need {
        Need::Confirm { step } => format!("starting at {step} is not confirmed"),
        Need::Approval { step, documents } if documents.is_empty() => format!("{step} is not approved"),
        Need::Approval { documents, .. } => format!("not approved: {}", names(documents, 160)),
        Need::Reapproval { documents } => format!("changed since approval: {}", names(documents, 160)),
        Need::Rework { why } => format!("sent back, and nothing has changed: {why}"),
        Need::File { path, problem } => format!("{path} {problem}"),
        Need::Tasks { open, vanished, total, .. } => {
            let first = open.first().map(|task| &task.text).or(vanished.first()).map_or("", String::as_str);
            format!(
                "{} of {} open, such as \"{}\"",
                open.len() + vanished.len(),
                count(*total, "task"),
                text::clip(first, 80)
            )
        }
        Need::Criteria { path, open } => format!("{path} has open acceptance criteria: {}", open.len()),
        Need::Deferrals { deferred, declared: 0, total } => format!("{deferred} of {total} tasks are deferred"),
        Need::Deferrals { deferred, declared, total } => {
            format!("{} of {total} tasks are deferred, or ticked as unproved", deferred + declared)
        }
        Need::Trust => format!("{} is not trusted, so no check has run", config::FILE),
        Need::Upgrade { unknown } => {
            let unknown: Vec<String> = unknown.iter().map(|name| format!("`{name}`")).collect();
            format!(
                "this version of lockgate does not know {}; upgrade lockgate, or correct the name",
                names(&unknown, 120)
            )
        }
        Need::NotRun(what) => format!("{what} has not run on the work as it is"),
        Need::Check { result } => check_failure(result),
        Need::Findings(findings) | Need::Nudges(findings) => {
            format!("the scan found {}", names(&findings.iter().map(Finding::to_string).collect::<Vec<_>>(), 240))
        }
        Need::Tests => "no test was added or changed".into(),
        Need::NoChange { ticked: 0 } => "no file has changed since the run began".into(),
        Need::NoChange { ticked } => {
            format!("{} ticked, and no file of the project has changed", count(*ticked, "task"))
        }
        Need::App(visit) => format!("in the running app, {}", remarks(&super::app::holds(visit))),
        Need::Scenarios { path, problem } => format!("{path}, {problem}"),
        Need::NoScenario { .. } => "no task names a scenario".into(),
        Need::Proof(proof) => format!("not proved: {}", remarks(&super::proof::holds(proof))),
        Need::ProofNudges(nudges) => format!("the proof found: {}", remarks(nudges)),
        Need::Correction(said) => {
            format!(
                "the agent said that {}",
                names(&said.iter().map(super::statement::contradiction).collect::<Vec<_>>(), 240)
            )
        }
        Need::Spawn(SpawnNeed { agent, role, is_running, is_again, last_void, .. }) => match (role, is_again) {
            _ if *is_running => format!("{agent} is still running"),
            (Role::Verifier, true) => "the work changed after its review".into(),
            (Role::Verifier, false) if last_void.is_some() => format!("the last review by {agent} did not count"),
            (Role::Verifier, false) => format!("no review by {agent} yet"),
            (_, true) => format!("{agent} has not dealt with the findings"),
            (_, false) => format!("{agent} has not run"),
        },
        Need::Revision { file: Some(file), .. } => format!("the review failed; see {file}"),
        Need::Revision { findings, .. } => format!("the verdict is revise: {findings}"),
        Need::Unanswered { gate_kind, why } => format!("the {gate_kind} gave no verdict: {why}"),
        Need::Compaction => "the conversation is long and has not been compacted".into(),
        Need::Command { command, invoked: false, .. } => format!("/{command} has not run"),
        Need::Command { command, .. } => format!("/{command} has no verdict"),
        Need::Advance { step, .. } => format!("{step} is not closed"),
    };
    text::line(&line, 300)
}

fn remarks(remarks: &[super::proof::Remark]) -> String {
    names(&remarks.iter().map(|remark| remark.message.clone()).collect::<Vec<_>>(), 240)
}

/// The rest of a sentence that begins with the file's name.
impl fmt::Display for FileProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => formatter.write_str("is missing"),
            Self::Empty => formatter.write_str("is empty"),
            Self::NoTasks(None) => formatter.write_str("has no task but optional ones; write each as `- [ ] task`"),
            Self::NoTasks(Some(cause)) => write!(formatter, "has no task: {}", text::line(&cause.to_string(), 200)),
            Self::Placeholder { line, text } => {
                write!(formatter, "has a placeholder left on line {line}: {}", text::line(text, 60))
            }
            Self::BrokenPlan(problems) => write!(formatter, "does not add up: {}", names(problems, 320)),
            Self::Unreadable(why) => formatter.write_str(why),
        }
    }
}

impl fmt::Display for NotRun {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Check(name) => formatter.write_str(&check_name(name)),
            Self::Gate(kind) => write!(formatter, "the {kind}"),
        }
    }
}

fn check_name(name: &str) -> String {
    format!("check `{}`", text::line(name, 40))
}

fn check_failure(result: &CheckResult) -> String {
    let how = match &result.exit {
        Exit::Passed if result.reading.every_test_was_skipped() => "skipped every test".into(),
        Exit::Passed => "ran no tests".into(),
        Exit::Failed if result.reading.failed.is_empty() && result.reading.excerpt.contains("/dev/tty") => {
            "failed: it reads the terminal, and lockgate gives it none".into()
        }
        Exit::Failed if result.reading.failed.is_empty() => "failed".into(),
        Exit::Failed => format!("failed: {}", names(&result.reading.failed, 120)),
        Exit::TimedOut => format!("timed out after {} s", result.millis / 1000),
        Exit::ChangedFiles(paths) => format!("changed files that it judges: {}", names(paths, 120)),
        Exit::CannotStart => format!("could not start: {}", text::line(&result.reading.excerpt, 160)),
    };
    format!("{} {how}", check_name(&result.name))
}

/// How a check came out, in one line.
pub fn check_outcome(check: &Check, result: &CheckResult) -> String {
    let name = check_name(&check.name);
    match (result.meets(check), &result.exit) {
        (true, Exit::Failed) => format!("{name} has only its {}", count(result.reading.failed.len(), "known failure")),
        (true, _) if result.flaky => format!("{name} passed after failing on the same files (flaky)"),
        (true, _) => format!("{name} passed"),
        (false, _) if check.advisory => format!("{} (advisory)", check_failure(result)),
        (false, _) if let Some(why) = result.unexcused_because(check).map(gap) => {
            format!("{name} names only known failures, but others may be hidden: {why}")
        }
        (false, _) => check_failure(result),
    }
}

/// Why a run's failing tests may not be all that is wrong.
pub fn gap(gap: Gap) -> &'static str {
    match gap {
        Gap::Broken => "something did not build or load, or a limit was missed",
        Gap::StoppedEarly => "the runner stops early, as with --bail, or with cargo and no --no-fail-fast",
        Gap::MoreCommands => "other commands follow the tests, and each needs a check of its own",
        Gap::Unread => "its output or its report could not be read whole",
        Gap::Unnamed => "it counts more failures than it names",
    }
}
