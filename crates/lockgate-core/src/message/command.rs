//! What commands answer.

use similar::TextDiff;

use super::{denial, lines, names, next, place, short};
use crate::finding::Finding;
use crate::gate::{Actor, Need};
use crate::parse::tasks::{Mark, TaskList};
use crate::run::Run;
use crate::text::{self, count, line};
use crate::workflow::Workflow;

pub(crate) const QUICK_NEEDS_NO_RUN: &str = "The quick lane needs no run: it applies to every turn that changes code.";
pub(crate) const SKIPPED_AT_START: &str = "a person skipped it at the start";
pub(crate) const BLOCKED: &str =
    "Noted. End your turn and tell the user what you need; they see that the work is NOT DONE.";
pub(crate) const NO_FINDINGS: &str = "The scan has shown no finding, so there is nothing to waive.";
pub(crate) const REJECTION_WITHDRAWN: &str = "The rejection is withdrawn.";
pub(crate) const BY_A_PERSON: &str = "ended by a person";
pub(crate) const REVIEW_REQUESTED: &str = "A review is asked for. It spends no round.";

pub(crate) fn bad_name(name: &str, limit: usize) -> String {
    format!(
        "`{}` cannot name a run. Use up to {limit} letters, digits, `-`, `_` and `.`, as in `partial-refunds`.",
        line(name, 80)
    )
}

pub(crate) fn already_open(run: &Run) -> String {
    format!("{0} is already open, at {1}. `lockgate resume {0}` goes on with it.", run.name(), place(run))
}

pub(crate) fn only_a_person_skips(step: &str) -> String {
    let step = line(step, 40);
    format!(
        "Only a person may skip `{step}`. They type /lockgate:next --skip {step}, or later /lockgate:waive {step} <why>."
    )
}

pub(crate) fn no_such_step(step: &str, workflow: &Workflow) -> String {
    let steps: Vec<String> = workflow.steps.iter().map(|step| step.name.clone()).collect();
    format!("There is no step `{}`. The steps are: {}.", line(step, 40), names(&steps, 300))
}

pub(crate) fn no_such_file(path: &str) -> String {
    format!("There is no file {} in this worktree.", line(path, 200))
}

pub(crate) fn no_groundwork(step: &str, path: &str) -> String {
    format!(
        "Starting at {step} needs {}, which is not there. Put the document there, or start at an earlier step.",
        line(path, 200)
    )
}

pub(crate) fn started(run: &Run) -> String {
    format!("Started {} ({} workflow).", run.name(), run.start.workflow_name)
}

pub(crate) fn with_existing(guide: String, found: &[String]) -> String {
    match found {
        [] => guide,
        _ => format!(
            "{guide}\nAlready written: {}. Keep their form and words; add only what is missing.",
            names(found, 140)
        ),
    }
}

pub(crate) fn slice_still_open(run: &Run) -> String {
    format!(
        "Order violation: {0} is still open, at {1}. `lockgate resume {0}` goes on with it; a person can park it.",
        run.name(),
        place(run)
    )
}

pub(crate) fn has_no_slices(workflow: &str) -> String {
    format!("The workflow `{workflow}` has no `slices` pattern, so there is nothing to choose from.")
}

pub(crate) fn no_slices(pattern: &str) -> String {
    format!(
        "No file matches {pattern}. Plan with /lockgate:project <spec>, or run `lockgate start NAME --workflow slice`."
    )
}

pub(crate) fn all_slices_done(slices: usize) -> String {
    format!("Nothing is left: {} done.", count(slices, "slice"))
}

pub(crate) fn no_slice_ready(left: usize) -> String {
    format!(
        "No slice is ready: each of the {left} unfinished is in a run, or depends on one that is. See `lockgate status`."
    )
}

pub(crate) fn no_such_run(name: &str, open: &[String]) -> String {
    let open = if open.is_empty() { "none".into() } else { names(open, 300) };
    format!("No run called `{}` is open in this worktree. Open: {open}.", line(name, 80))
}

pub(crate) fn no_run(others: &[String]) -> String {
    match others {
        [] => "No run is open in this worktree. `lockgate start NAME` begins one.".into(),
        _ => format!(
            "No run is active here. Parked, resting or another conversation's: {}. `lockgate resume NAME` takes one.",
            names(others, 300)
        ),
    }
}

pub(crate) fn which_run(open: &[String]) -> String {
    format!("Several runs are open: {}. Name one with `--run NAME`.", names(open, 300))
}

pub(crate) fn resumed(run: &Run) -> String {
    format!("Resumed {}.", run.name())
}

pub(crate) fn closed(run: &Run) -> String {
    format!("Closed {}.", run.current().name)
}

pub(crate) fn skipped(run: &Run, step: usize, why: &str) -> String {
    format!("lockgate: {} skips {} — {why}", run.name(), run.workflow().steps[step].name)
}

pub(crate) fn cannot_advance(run: &Run, need: &Need, may_skip: bool) -> String {
    let kind = denial::violation(need.actor() == Actor::Person);
    let skip = if may_skip && run.current().skippable {
        "\nIf the step does not apply, run `lockgate advance --note \"<why>\"`."
    } else {
        ""
    };
    format!(
        "lockgate: {kind}. {} cannot leave {}.\n{}{skip}",
        run.name(),
        place(run),
        next::instruction(run, need, 450)
    )
}

pub(crate) fn needs_reason(command: &str) -> String {
    format!("Say why: `{command} <why>`.")
}

pub(crate) fn no_verdict_wanted(run: &Run) -> String {
    format!(
        "`verdict` only reports on a slash command's step, and {} is at {}. Other verdicts come from their agents.",
        run.name(),
        place(run)
    )
}

pub(crate) fn wrong_step(run: &Run, step: &str) -> String {
    format!("{} is at {}, not at `{}`. Nothing was approved.", run.name(), place(run), line(step, 60))
}

pub(crate) fn confirmed(run: &Run) -> String {
    format!("Confirmed: the steps before {} count as done.", run.current().name)
}

pub(crate) fn approved(run: &Run, documents: &[String]) -> String {
    let documents = if documents.is_empty() { String::new() } else { format!(": {}", names(documents, 300)) };
    format!("Approved {}{documents}.", run.current().name)
}

pub(crate) fn nothing_to_approve(run: &Run, need: Option<&Need>) -> String {
    let why = need.map_or("it needs no approval now".into(), |need| short(run, need));
    let is_flawed = matches!(need, Some(Need::File { problem, .. }) if problem.starts_with(super::PLACEHOLDER));
    let way_out = if is_flawed { " If it is meant, type /lockgate:waive file <why>." } else { "" };
    format!("Nothing was approved. {} is at {}: {why}.{way_out}", run.name(), place(run))
}

pub(crate) fn changed_document(path: &str, before: &str, now: &str) -> String {
    let diff = TextDiff::from_lines(format!("{}\n", before.trim_end()), format!("{}\n", now.trim_end()));
    let patch = diff.unified_diff().context_radius(1).to_string();
    format!("Approved this change to {path}:\n{}", text::clip(&text::printable(patch.trim_end()), 4000))
}

pub(crate) fn tasks_taken(dropped: &[String], list: &TaskList) -> String {
    let [open, done, deferred] = [Mark::Open, Mark::Done, Mark::Deferred].map(|mark| list.count(mark));
    let dropped = dropped.iter().map(|task| format!("dropped: {}", line(task, 160)));
    let put_off = list
        .tasks
        .iter()
        .filter(|task| task.mark == Mark::Deferred)
        .map(|task| format!("deferred: {}", line(&task.text, 160)));
    let head = format!("Took the task list as it stands: {open} open, {done} done, {deferred} deferred.");
    format!("{head}\n{}", lines(dropped.chain(put_off), 2000)).trim_end().into()
}

pub(crate) fn cannot_reject(run: &Run) -> String {
    format!("{} has no step to send back. /lockgate:abandon ends it.", run.name())
}

pub(crate) fn rejected(run: &Run, step: usize) -> String {
    format!("Sent {} back to {}.", run.name(), run.workflow().steps[step].name)
}

pub(crate) fn rework(run: &Run, why: &str) -> String {
    format!("lockgate: the user sent {} back to {}. Deal with this, then end your turn: {why}", run.name(), place(run))
}

pub(crate) fn waived(gate: &str, why: &str) -> String {
    format!("Waived {gate}: {why}")
}

pub(crate) fn waived_findings(findings: &[Finding], why: &str) -> Option<String> {
    let list = lines(findings.iter().map(Finding::to_string), 4000);
    (!findings.is_empty())
        .then(|| format!("Waived {}, and no later ones: {why}\n{list}", count(findings.len(), "finding")))
}

pub(crate) fn no_such_gate(run: &Run, gate: &str) -> String {
    let mut kinds: Vec<String> = run.workflow().gates().map(|(_, gate)| gate.kind().to_owned()).collect();
    kinds.sort();
    kinds.dedup();
    format!(
        "{} has no `{}` ahead. Name a gate ({}), a check or a step.",
        run.name(),
        line(gate, 40),
        names(&kinds, 200)
    )
}

pub(crate) fn nothing_to_waive(gate: &str) -> String {
    format!("No run is open, and `{}` does not hold the quick lane, so there is nothing to waive.", line(gate, 40))
}

pub(crate) fn abandoned(run: &Run) -> String {
    format!("Abandoned {}. Its files are as they were.", run.name())
}

pub(crate) fn parked(run: &Run) -> String {
    format!("Parked {0}, at {1}. /lockgate:resume {0} takes it up again.", run.name(), place(run))
}

pub(crate) fn paused(paused: bool) -> String {
    if paused { super::briefing::PAUSED } else { "lockgate is on again." }.into()
}

pub(crate) fn unblocked(scopes: &[String]) -> String {
    match scopes {
        [] => "No pipeline is open.".into(),
        _ => format!("Ended with no verification: {}.", names(scopes, 400)),
    }
}

pub(crate) fn pipelines(on: bool, open: &[String]) -> String {
    let open = if open.is_empty() { "none".into() } else { names(open, 400) };
    format!("Pipelines and the plan gate are {}. Open scopes: {open}.", if on { "on" } else { "off" })
}

pub(crate) fn reviewed(run: &Run, problem: Option<String>) -> String {
    format!("{}: {}.", run.name(), problem.unwrap_or_else(|| format!("the review passed; see {}", run.review_file())))
}

pub(crate) fn spawn_critic(agent: &str, run: Option<&Run>) -> String {
    let name = run.map_or("the change", Run::name);
    format!(
        "Spawn the agent `{agent}` with the prompt \"Review {name}\"; lockgate gives it its brief. Then tell the user its findings."
    )
}
