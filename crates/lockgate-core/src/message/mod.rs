//! Everything that the engine says to an agent or a person. A command for a person is always spelt `/lockgate:name`;
//! a host or a terminal that spells it otherwise rewrites it on the way out.

pub mod brief;
pub mod briefing;
pub mod command;
pub mod denial;
pub mod hold;
pub mod next;

use crate::board::Role;
use crate::check::{CheckResult, Exit};
use crate::config::{self, Check};
use crate::finding::{Finding, Kind};
use crate::gate::Need;
use crate::parse::tasks::{Mark, Task};
use crate::run::{Evidence, Outcome, Run};
use crate::text::{self, count};
use crate::workflow::Gate;

pub(crate) const MISSING: &str = "is missing";
pub(crate) const EMPTY: &str = "is empty";
const PLACEHOLDER: &str = "has a placeholder left";
pub(crate) const NO_TASKS: &str = "has no task; write each as `- [ ] task`";
pub(crate) const THE_JUDGE: &str = "the judge";
pub(crate) const THE_REVIEW: &str = "the review";
pub(crate) const COMPACTED: &str = "the conversation was compacted";
pub(crate) const NO_VERDICT: &str = "the report had no verdict";
pub(crate) const CHANGED_MEANWHILE: &str = "the work changed while it was reviewed";
pub const ASK_FOR_VERDICT: &str = "lockgate: your report has no verdict. Give it again, ending with one line of its own: `Result: PASS` or `Result: REVISE`.";

/// What a run is called in a sentence.
pub(crate) fn subject(run: &Run) -> &str {
    if run.id == 0 { "this change" } else { run.name() }
}

/// `step 2 of 3, build`.
pub fn place(run: &Run) -> String {
    format!("step {} of {}, {}", run.step + 1, run.workflow().steps.len(), text::line(&run.current().name, 40))
}

/// As many of `items` as fit in `budget` bytes, with a count of the rest.
pub(crate) fn names(items: &[String], budget: usize) -> String {
    fit(items.iter().map(|item| text::line(item, budget.saturating_sub(16))).collect(), ", ", budget)
}

/// As many of `items` as fit in `budget` bytes, each on an indented line.
pub(crate) fn lines(items: impl IntoIterator<Item = String>, budget: usize) -> String {
    let width = budget.saturating_sub(20).min(220);
    fit(items.into_iter().map(|item| format!("  {}", text::clip(&item, width))).collect(), "\n", budget)
}

fn fit(items: Vec<String>, between: &str, budget: usize) -> String {
    let indent = if between == "\n" { "  " } else { "" };
    let rest = |left: usize| if left == 0 { String::new() } else { format!("{between}{indent}and {left} more") };
    let mut text = String::new();
    for (index, item) in items.iter().enumerate() {
        if index > 0 && text.len() + between.len() + item.len() + rest(items.len() - index - 1).len() > budget {
            return text + &rest(items.len() - index);
        }
        text += if index > 0 { between } else { "" };
        text += item;
    }
    text
}

/// What is missing, in one line.
pub fn short(run: &Run, need: &Need) -> String {
    let line = match need {
        Need::Confirm => format!("starting at {} is not confirmed", run.current().name),
        Need::Approval { documents } if documents.is_empty() => format!("{} is not approved", run.current().name),
        Need::Approval { documents } => format!("not approved: {}", names(documents, 160)),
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
        Need::Deferrals { deferred, total } => format!("{deferred} of {total} tasks are deferred"),
        Need::Trust => format!("{} is not trusted, so no check has run", config::FILE),
        Need::Unrun { what } => format!("{what} has not run on the work as it is"),
        Need::Check { result } => check_failure(result),
        Need::Findings(findings) | Need::Nudges(findings) => {
            format!("the scan found {}", names(&findings.iter().map(Finding::to_string).collect::<Vec<_>>(), 240))
        }
        Need::Tests => "no test was added or changed".into(),
        Need::Spawn { agent, running: true, .. } => format!("{agent} is still running"),
        Need::Spawn { role: Role::Verifier, stale: true, .. } => "the work changed after its review".into(),
        Need::Spawn { agent, role: Role::Verifier, .. } => format!("no review by {agent} yet"),
        Need::Spawn { agent, .. } if run.evidence.iter().any(|it| it.outcome == Outcome::Fail) => {
            format!("{agent} has not dealt with the findings")
        }
        Need::Spawn { agent, .. } => format!("{agent} has not run"),
        Need::Revision { file: Some(file), .. } => format!("the review failed; see {file}"),
        Need::Revision { findings, .. } => format!("the verdict is revise: {findings}"),
        Need::Unanswered { why } => format!("no verdict could be had: {why}"),
        Need::Compaction => "the conversation is long and has not been compacted".into(),
        Need::Command { command, invoked: false, .. } => format!("/{command} has not run"),
        Need::Command { command, .. } => format!("/{command} has no verdict"),
        Need::Advance => format!("{} is not closed", run.current().name),
    };
    text::line(&line, 300)
}

pub(crate) fn check_name(name: &str) -> String {
    format!("check `{}`", text::line(name, 40))
}

fn check_failure(result: &CheckResult) -> String {
    let how = match &result.exit {
        Exit::Passed => "ran no tests".into(),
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
        (false, _) => check_failure(result),
    }
}

pub(crate) fn check_notice(outcome: &str, was_told: bool) -> String {
    format!("lockgate: {outcome}{}.", if was_told { " (as before, so it does not hold the turn)" } else { "" })
}

pub(crate) fn no_checks(none_configured: bool) -> String {
    if none_configured {
        "no check ran: the project has none (/lockgate:init)"
    } else {
        "no check is due for this change"
    }
    .into()
}

pub(crate) fn tasks_closed(done: usize, deferred: usize, total: usize) -> String {
    let deferred = if deferred > 0 { format!(", {deferred} deferred") } else { String::new() };
    format!("{done} of {} done{deferred}", count(total, "task"))
}

pub(crate) fn findings_count(findings: usize) -> String {
    if findings == 0 { "the scan found nothing".into() } else { count(findings, "finding") }
}

pub(crate) fn tests_touched(touched: bool) -> String {
    if touched { "a test was added or changed" } else { "no test was added or changed" }.into()
}

pub(crate) fn short_conversation(tokens: Option<u64>) -> String {
    tokens.map_or("no length is known for the conversation".into(), |tokens| {
        format!("the conversation is short ({tokens} tokens)")
    })
}

pub(crate) fn placeholder(line: usize, placeholder: &str) -> String {
    format!("{PLACEHOLDER} on line {line}: {}", text::line(placeholder, 60))
}

pub(crate) fn broken_plan(problems: &[String]) -> String {
    format!("does not add up: {}", names(problems, 320))
}

pub(crate) fn missing_headings(path: &str, headings: &[String]) -> String {
    format!("{path} has no section on: {}", names(headings, 200))
}

pub(crate) fn changed_expectation(finding: &Finding) -> String {
    format!("lockgate: an expectation changed in a test that had just failed: {finding}")
}

pub(crate) fn sloppy(agent: &str, why: &str) -> String {
    format!("the audit sent the work of {agent} back: {why}")
}

pub(crate) fn unaudited(why: &str) -> String {
    format!("lockgate: a result stands with no audit, since the judge gave no answer: {}", text::line(why, 200))
}

pub(crate) fn out_of_rounds(gate: &Gate, failures: usize) -> String {
    format!(
        "its {} gave {}, past its {}",
        gate.kind(),
        count(failures, "failing verdict"),
        count(gate.rounds() as usize, "round")
    )
}

pub(crate) fn out_of_results(voids: &[String]) -> String {
    format!(
        "{} results in a row counted for nothing ({})",
        voids.len(),
        text::line(voids.last().map_or("", String::as_str), 160)
    )
}

/// That `lockgate.toml` is not in force. With `has_copy`, an earlier content was trusted.
pub fn untrusted(has_copy: bool) -> String {
    let (is, effect) =
        if has_copy { ("has changed", "the last trusted copy applies") } else { ("is not trusted", "no check runs") };
    format!("lockgate: {} {is}, so {effect}. Read it, then type /lockgate:trust.", config::FILE)
}

/// A gate's evidence, in one line.
pub fn evidence(evidence: &Evidence) -> String {
    let by = text::line(&evidence.by, 80);
    match (evidence.outcome, evidence.of.as_str()) {
        _ if evidence.by == crate::gate::BY_LOCKGATE || evidence.of == "compact" => text::line(&evidence.detail, 300),
        (Outcome::Pass, "approval") => format!("approved by {by}"),
        (Outcome::Pass, "agent") => format!("{by} ran"),
        (Outcome::Pass, "judge") => "the judge said yes".into(),
        (Outcome::Fail, "judge") => "the judge said no".into(),
        (Outcome::Pass, "command") => format!("{by} reported a pass of its command"),
        (Outcome::Fail, "command") => format!("{by} reported that its command wants a revision"),
        (Outcome::Pass, of) => format!("{of} passed by {by}"),
        (Outcome::Fail, of) => format!("{of} failed by {by}"),
        _ => text::line(&evidence.detail, 300),
    }
}

/// What the person reads once a run is done: its proof, and all that was left out of it.
pub(crate) fn summary(run: &Run, tasks: &[Task]) -> String {
    let mut proof: Vec<&Evidence> = run.evidence.iter().filter(|it| it.outcome == Outcome::Pass).collect();
    proof.retain(|it| !["file", "slices", "approval", "compact", "tests"].contains(&it.of.as_str()));
    proof.retain(|it| run.waiver(&it.of, it.gate.step).is_none());
    proof.sort_by_key(|it| (run.workflow().gate(it.gate).final_rank(), it.gate));
    let is_latest = |it: &Evidence| {
        it.by != crate::gate::BY_LOCKGATE || !proof.iter().any(|later| later.of == it.of && later.gate > it.gate)
    };
    let proof: Vec<String> = proof.iter().filter(|it| is_latest(it)).map(|it| evidence(it)).collect();
    let mut lines = vec![format!(
        "lockgate: {} is done{}{}.",
        run.name(),
        if proof.is_empty() { "" } else { ": " },
        proof.join("; ")
    )];
    let deferred = tasks.iter().filter(|task| task.mark == Mark::Deferred);
    lines.extend(
        deferred.map(|task| format!("Deferred: {} — {}", task.text, task.reason.as_deref().unwrap_or_default())),
    );
    lines.extend(run.waivers.iter().map(|waiver| format!("Waived: {} — {}", waiver.gate, waiver.why)));
    lines
        .extend(run.skipped.iter().map(|(step, why)| format!("Skipped: {} — {why}", run.workflow().steps[*step].name)));
    let expectations = run.scan.nudged.iter().filter(|nudge| nudge.kind == Kind::ChangedExpectation);
    lines.extend(expectations.map(|nudge| format!("Changed expectation: {nudge}")));
    text::printable(&lines.join("\n"))
}
