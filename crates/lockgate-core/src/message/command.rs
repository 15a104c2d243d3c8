//! What commands answer.

use similar::TextDiff;

use super::{denial, lines, names, next, place, short};
use crate::command::Actor;
use crate::finding::Finding;
use crate::gate::{FileProblem, Need};
use crate::parse::tasks::{Mark, TaskList};
use crate::run::Run;
use crate::text::{self, count, line};
use crate::workflow::Workflow;

pub const QUICK_NEEDS_NO_RUN: &str = "The quick lane needs no run: it applies to every turn that changes code.";
pub const SKIPPED_AT_START: &str = "a person skipped it at the start";
pub const BLOCKED: &str = "Noted. End your turn and tell the user what you need; they see that the work is NOT DONE.";
pub const NO_FINDINGS: &str = "The scan has shown no finding, so there is nothing to waive.";
pub const REJECTION_WITHDRAWN: &str = "The rejection is withdrawn.";
pub const BY_A_PERSON: &str = "ended by a person";
pub const REVIEW_REQUESTED: &str = "A review is asked for. It does not count against the limit of rounds.";

pub fn bad_name(name: &str, limit: usize) -> String {
    format!(
        "`{}` cannot name a run. Use up to {limit} letters, digits, `-`, `_` and `.`, as in `partial-refunds`.",
        line(name, 80)
    )
}

pub fn already_open(run: &Run) -> String {
    format!("{0} is already open, at {1}. `lockgate resume {0}` goes on with it.", run.name(), place(run))
}

pub fn already_done(name: &str, free: &str) -> String {
    format!(
        "{name} is done. To add to it, the user types /lockgate:reject --run {name} <why>, which reopens it. For other work, \
         take another name, such as {free}."
    )
}

pub fn started_from_plan(run: &Run, steps: usize) -> String {
    format!(
        "lockgate: your plan is now the run {}, with {} in {}. `[plan] start = false` turns this off.",
        run.name(),
        count(steps, "task"),
        run.start.tasks
    )
}

pub fn plan_joins(run: &Run) -> String {
    format!(
        "lockgate: {} is still open, so this plan starts no run. Its steps count once they are in {}.",
        run.name(),
        run.start.tasks
    )
}

pub fn reopened(run: &Run) -> String {
    format!("Reopened {}.", run.name())
}

pub fn reopened_for(run: &Run, why: &str) -> String {
    let has_list = run.current().gates.contains(&crate::workflow::Gate::Tasks {});
    let how = if has_list { "Add a task for it, and deal with it" } else { "Deal with it" };
    format!("lockgate: the user reopened {} with an open point. {how}: {why}", run.name())
}

pub fn answered_the_critic(run: &Run) -> String {
    format!("The agent and the next review of {} get your answer.", run.name())
}

pub fn only_a_person_skips(step: &str) -> String {
    let step = line(step, 40);
    format!(
        "Only a person may skip `{step}`. They type /lockgate:next --skip {step}, or later /lockgate:waive {step} <why>."
    )
}

pub fn no_such_step(step: &str, workflow: &Workflow) -> String {
    let steps: Vec<String> = workflow.steps.iter().map(|step| step.name.clone()).collect();
    format!("There is no step `{}`. The steps are: {}.", line(step, 40), names(&steps, 300))
}

pub fn no_such_file(path: &str) -> String {
    format!("There is no file {} in this worktree.", line(path, 200))
}

pub fn no_groundwork(step: &str, path: &str) -> String {
    format!(
        "Starting at {step} needs {}, which is not there. Put the document there, or start at an earlier step.",
        line(path, 200)
    )
}

pub fn started(run: &Run) -> String {
    let docs = run.start.docs.as_ref().map(|docs| format!(" Its documents go into {docs}/.")).unwrap_or_default();
    format!("Started {} ({} workflow).{docs}", run.name(), run.start.workflow_name)
}

pub fn with_existing(guide: String, found: &[String]) -> String {
    match found {
        [] => guide,
        _ => format!(
            "{guide}\nAlready written: {}. Keep their form and words; add only what is missing.",
            names(found, 140)
        ),
    }
}

pub fn slice_still_open(run: &Run) -> String {
    format!(
        "Finish {0} first: it is still open, at {1}. `lockgate resume {0}` goes on with it; a person can park it.",
        run.name(),
        place(run)
    )
}

pub fn has_no_slices(workflow: &str) -> String {
    format!("The workflow `{workflow}` has no `slices` pattern, so there is nothing to choose from.")
}

pub fn no_slices(pattern: &str) -> String {
    format!(
        "No file matches {pattern}. Plan with /lockgate:project <spec>, or run `lockgate start NAME --workflow slice`."
    )
}

pub fn all_slices_done(slices: usize) -> String {
    format!("Nothing is left: {} done.", count(slices, "slice"))
}

pub fn no_slice_ready(left: usize) -> String {
    format!(
        "No slice is ready: each of the {left} unfinished is in a run, or depends on one that is. See `lockgate status`."
    )
}

pub fn no_such_run(name: &str, open: &[String]) -> String {
    let open = if open.is_empty() { "none".into() } else { names(open, 300) };
    format!("No run called `{}` is open in this worktree. Open: {open}.", line(name, 80))
}

pub fn no_run(others: &[String]) -> String {
    match others {
        [] => "No run is open in this worktree. `lockgate start NAME` begins one.".into(),
        _ => format!(
            "No run is active here. Parked, resting or another conversation's: {}. `lockgate resume NAME` takes one.",
            names(others, 300)
        ),
    }
}

pub fn which_run(open: &[String]) -> String {
    format!("Several runs are open: {}. Name one with `--run NAME`.", names(open, 300))
}

pub fn resumed(run: &Run) -> String {
    format!("Resumed {}.", run.name())
}

pub fn closed(run: &Run) -> String {
    format!("Closed {}.", run.current().name)
}

pub fn skipped(run: &Run, step: usize, why: &str) -> String {
    format!("lockgate: {} skips {} — {why}", run.name(), run.workflow().steps[step].name)
}

pub fn cannot_advance(run: &Run, need: &Need, may_skip: bool) -> String {
    let kind = if need.actor() == Actor::Person { "this needs the user" } else { denial::what_is_missing(false) };
    let skip = if may_skip && run.current().skippable {
        "\nIf the step does not apply, run `lockgate advance --note \"<why>\"`."
    } else {
        ""
    };
    format!("lockgate: {kind}. {} cannot leave {}.\n{}{skip}", run.name(), place(run), next::instruction(need, 450))
}

pub fn needs_reason(command: &str) -> String {
    format!("Say why: `{command} <why>`.")
}

pub fn no_verdict_wanted(run: &Run) -> String {
    format!(
        "`verdict` only reports on a slash command's step, and {} is at {}. Other verdicts come from their agents.",
        run.name(),
        place(run)
    )
}

pub fn wrong_step(run: &Run, step: &str) -> String {
    format!("{} is at {}, not at `{}`. Nothing was approved.", run.name(), place(run), line(step, 60))
}

pub fn confirmed(run: &Run) -> String {
    format!("Confirmed: the steps before {} count as done.", run.current().name)
}

pub fn approved(run: &Run, documents: &[String]) -> String {
    let documents = if documents.is_empty() { String::new() } else { format!(": {}", names(documents, 300)) };
    format!("Approved {}{documents}.", run.current().name)
}

pub fn nothing_to_approve(run: &Run, need: Option<&Need>) -> String {
    let why = need.map_or("it needs no approval now".into(), short);
    let is_flawed = matches!(need, Some(Need::File { problem: FileProblem::Placeholder { .. }, .. }));
    let way_out = if is_flawed { " If it is meant, type /lockgate:waive file <why>." } else { "" };
    format!("Nothing was approved. {} is at {}: {why}.{way_out}", run.name(), place(run))
}

pub fn changed_document(path: &str, before: &str, now: &str) -> String {
    let diff = TextDiff::from_lines(format!("{}\n", before.trim_end()), format!("{}\n", now.trim_end()));
    let patch = diff.unified_diff().context_radius(1).to_string();
    format!("Approved this change to {path}:\n{}", text::clip(&text::printable(patch.trim_end()), 4000))
}

pub fn tasks_taken(dropped: &[String], list: &TaskList) -> String {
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

pub fn cannot_reject(run: &Run) -> String {
    format!("{} has no step to send back. /lockgate:abandon ends it.", run.name())
}

pub fn rejected(run: &Run, step: usize) -> String {
    format!("Sent {} back to {}.", run.name(), run.workflow().steps[step].name)
}

pub fn rework(run: &Run, why: &str) -> String {
    format!("lockgate: the user sent {} back to {}. Deal with this, then end your turn: {why}", run.name(), place(run))
}

pub fn waived(gate: &str, why: &str) -> String {
    format!("Waived {gate}: {why}")
}

pub fn waived_findings(findings: &[Finding], why: &str) -> Option<String> {
    let list = lines(findings.iter().map(Finding::to_string), 4000);
    (!findings.is_empty())
        .then(|| format!("Waived {}, and no later ones: {why}\n{list}", count(findings.len(), "finding")))
}

pub fn no_such_gate(run: &Run, gate: &str) -> String {
    let mut kinds: Vec<String> = run.workflow().gates().map(|(_, gate)| gate.kind().to_string()).collect();
    kinds.sort();
    kinds.dedup();
    format!(
        "{} has no `{}` ahead. Name a gate ({}), a check or a step.",
        run.name(),
        line(gate, 40),
        names(&kinds, 200)
    )
}

pub fn nothing_to_waive(gate: &str) -> String {
    format!("No run is open, and `{}` does not hold the quick lane, so there is nothing to waive.", line(gate, 40))
}

pub fn abandoned(run: &Run) -> String {
    format!("Abandoned {}. Its files are as they were.", run.name())
}

pub fn parked(run: &Run) -> String {
    format!("Parked {0}, at {1}. /lockgate:resume {0} takes it up again.", run.name(), place(run))
}

pub fn paused(paused: bool) -> String {
    if paused { super::briefing::PAUSED } else { "lockgate is on again." }.into()
}

pub fn unblocked(scopes: &[String]) -> String {
    match scopes {
        [] => "No pipeline is open.".into(),
        _ => format!("Ended with no verification: {}.", names(scopes, 400)),
    }
}

pub fn pipelines(on: bool, open: &[String]) -> String {
    let open = if open.is_empty() { "none".into() } else { names(open, 400) };
    format!("Pipelines and the plan gate are {}. Open scopes: {open}.", if on { "on" } else { "off" })
}

pub fn reviewed(run: &Run, problem: Option<String>) -> String {
    format!("{}: {}.", run.name(), problem.unwrap_or_else(|| format!("the review passed; see {}", run.review_file())))
}

pub fn spawn_critic(agent: &str, run: Option<&Run>, sees_prompts: bool) -> String {
    let how = match run {
        None if !sees_prompts => "Have a fresh subagent review what this branch has changed.".into(),
        _ => next::how_to_spawn(agent, &format!("Review {}", run.map_or("the change", Run::name)), sees_prompts),
    };
    format!("{how} Then tell the user its findings.")
}
