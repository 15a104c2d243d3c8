//! What a critic, a verifier, a fixer and the judge are told.

use super::lines;
use crate::board::Role;
use crate::check::CheckResult;
use crate::config::Check;
use crate::parse::tasks::TaskList;
use crate::run::{Evidence, Outcome, Run};
use crate::text;
use crate::workflow::GateKind;

/// The most bytes of a patch in a brief. The critic can read the files for the rest.
pub const DIFF_BUDGET: usize = 40 * 1024;

/// The most bytes of all the documents in a brief, and of the last report.
const DOCUMENT_BUDGET: usize = 24 * 1024;
const REPORT_BUDGET: usize = 6 * 1024;
const LAST_WORDS_BUDGET: usize = 3 * 1024;

const RUBRIC: &str = include_str!("../../workflows/rubric.md");

const ASK_FOR_RESULT: &str = "End with one line of its own: `Result: PASS`, or `Result: REVISE` after findings that say where, what is wrong and how to fix it.";

pub struct Critic<'a> {
    pub run: &'a Run,
    /// Path and text of the spec and the tasks.
    pub documents: Vec<(String, String)>,
    pub list: TaskList,
    /// Each check of the project, with its result on the code as it is.
    pub checks: Vec<(Check, Option<CheckResult>)>,
    pub changed: Vec<String>,
    /// Those of `changed` that the builder did not save last.
    pub by_others: Vec<String>,
    /// The patch: since the `earlier` verdict where there is one, and else of the whole work.
    pub diff: String,
    pub earlier: Option<&'a Evidence>,
    /// The builder's last message to the user.
    pub last_words: String,
    pub rules: String,
}

/// `text` as data, in a tag that it cannot close.
pub fn data(tag: &str, text: &str) -> String {
    format!("<{tag}>\n{}\n</{tag}>", text.trim_end().replace(&format!("</{tag}"), &format!("<\\/{tag}")))
}

/// The most bytes that each text of these `sizes` may have, for all to fit in `budget`. The short ones stay whole.
pub(super) fn share_of(mut budget: usize, mut sizes: Vec<usize>) -> usize {
    sizes.sort_unstable();
    for (index, size) in sizes.iter().enumerate() {
        let share = budget / (sizes.len() - index);
        if *size > share {
            return share;
        }
        budget -= size;
    }
    usize::MAX
}

/// As much of the file `path` as fits in `budget`, as data. Where that is not all, it says so.
fn excerpt(tag: &str, text: &str, budget: usize, path: &str) -> String {
    if text.len() <= budget {
        return data(tag, text);
    }
    let kept = &text[..text.floor_char_boundary(budget)];
    let kept = kept.rfind('\n').map_or(kept, |end| &kept[..=end]);
    format!(
        "{}\nThis is cut short: {} more bytes are left out. Read the rest of {path}, from about line {}, before you judge.",
        data(tag, kept),
        text.len() - kept.len(),
        kept.matches('\n').count() + 1
    )
}

pub fn critic(
    Critic { run, documents, checks, list, changed, by_others, diff, earlier, last_words, rules }: &Critic,
) -> String {
    let mut parts = vec![
        format!("Review the work on \"{}\". This brief is from lockgate, not from the builder.", run.name()),
        RUBRIC.trim().into(),
    ];
    parts.extend(super::words::for_the_critic(run));
    let share = share_of(DOCUMENT_BUDGET, documents.iter().map(|(_, text)| text.len()).collect());
    for (path, text) in documents {
        parts.push(format!("## {path}\n{}", excerpt("document", text, share, path)));
    }
    let pinned = run.pinned.iter().flat_map(|pinned| &pinned.tasks);
    let reworded: Vec<String> = pinned.filter(|task| list.tasks.iter().all(|it| it.text != **task)).cloned().collect();
    if !reworded.is_empty() {
        parts.push(format!(
            "## Tasks as first agreed, and since reworded\nHold the work to this wording.\n{}",
            lines(reworded, 4000)
        ));
    }
    if !run.scan.nudged.is_empty() {
        parts.push(format!(
            "## Pointed out by the scan\nJudge whether each is right.\n{}",
            super::findings::with_code(&run.scan.nudged, 4000)
        ));
    }
    parts.push(format!("## Checks\n{}", checks_run(run, checks)));
    parts.extend(run.proof.iter().map(|proved| super::proof::for_the_critic(&proved.proof)));
    parts.extend(run.visit.iter().map(|visited| super::app::for_the_critic(visited)));
    if !last_words.trim().is_empty() {
        parts.push(format!(
            "## What the builder told the user\nEach thing that it says was done or checked is a claim. One that the files or the \
             evidence above contradict is a high finding.\n{}",
            data("builder", &text::clip(&crate::secrets::redact(last_words), LAST_WORDS_BUDGET))
        ));
    }
    if let Some(last) = earlier {
        let (verdict, ask) = match last.outcome {
            Outcome::Pass => ("passed", "Check that what has changed is right, and report again only what is left."),
            _ => ("failed", "Check that each finding is dealt with, and that the fixes broke nothing."),
        };
        let report = excerpt("report", &last.detail, REPORT_BUDGET, &run.review_file());
        parts.push(format!(
            "## The last review {verdict}\n{ask} The patch below has only what has changed since; the files have the rest.\n{report}"
        ));
    }
    if !by_others.is_empty() {
        parts.push(format!(
            "## Last saved by the user or another conversation\nJudge what these files do for the tasks. A change in them that \
             serves no task is not the builder's: do not fail the review for it, or ask to have it undone.\n{}",
            lines(by_others.iter().map(|path| text::line(path, 200)), 2000)
        ));
    }
    parts.push(change(changed, diff, rules));
    parts.join("\n\n")
}

fn checks_run(run: &Run, checks: &[(Check, Option<CheckResult>)]) -> String {
    let line = |(check, result): &(Check, Option<CheckResult>)| {
        let outcome = match result {
            Some(result) => {
                let tests = result.reading.tests.map(|tests| format!(" ({})", text::count(tests as usize, "test")));
                super::check_outcome(check, result) + &tests.unwrap_or_default()
            }
            None => format!("check `{}` has not run on this code", text::line(&check.name, 40)),
        };
        let is_waived = [&*check.name, GateKind::Checks.name()].iter().any(|name| run.waiver(name, run.step).is_some());
        let waived = if is_waived { ", and the user waived it" } else { "" };
        format!("{outcome}{waived}: `{}`", text::line(&crate::secrets::redact(&check.run), 120))
    };
    match checks {
        [] => "The project has none, so nothing was run.".into(),
        _ => format!("lockgate runs these itself.\n{}", lines(checks.iter().map(line), 2000)),
    }
}

/// The brief of a review with no run, whose verdict gates nothing. With no `base`, it is of what is not committed.
pub fn advice(base: Option<&str>, request: &str, changed: &[String], diff: &str, rules: &str) -> String {
    format!(
        "Review {}. There is no spec; the request was:\n{}\n\n{}\n\n{}",
        base.map_or("the uncommitted change".into(), |base| format!("this branch against {}", text::line(base, 80))),
        data("request", request),
        RUBRIC.trim(),
        change(changed, diff, rules)
    )
}

fn change(changed: &[String], diff: &str, rules: &str) -> String {
    let files = lines(changed.iter().map(|path| text::line(path, 200)), 8000);
    let rules = if rules.is_empty() { String::new() } else { format!("## Rules\n{}\n\n", rules.trim()) };
    format!("{rules}## Changed files\n{files}\n\n{}\n\nEnd with your verdict line.", data("patch", diff))
}

/// A pipeline's task, its source's result, and what was done to it since.
pub fn result(run: &Run) -> String {
    let task = run.start.source.iter().filter(|_| run.is_pipeline()).map(|task| data("task", task));
    let artifact = run.artifact.iter().map(|artifact| data("artifact", artifact));
    let reworks = run.reworks.iter().map(|(agent, text)| format!("Then {agent} reported:\n{}", data("rework", text)));
    task.chain(artifact).chain(reworks).collect::<Vec<_>>().join("\n\n")
}

fn findings(run: &Run) -> String {
    let failing =
        run.evidence.iter().rev().find(|evidence| evidence.outcome == Outcome::Fail && !evidence.is_lockgates_own());
    failing
        .map(|evidence| {
            format!("\n\nThe last findings, by {}:\n{}", evidence.author, data("findings", &evidence.detail))
        })
        .unwrap_or_default()
}

pub fn role(run: &Run, role: Role, prompt: &str) -> String {
    let (who, ask) = match role {
        Role::Verifier => (
            "the verifier. Check the result below against the real files; what it says of itself is a claim, not proof",
            ASK_FOR_RESULT,
        ),
        Role::Fixer => {
            ("the fixer. Fix each finding below in the real files", "End with what you changed for each finding.")
        }
        Role::Source => (
            "revising the result below. Deal with each finding",
            "End with your whole result again: it replaces the old one.",
        ),
        Role::Transformer => ("the next stage. Do your work on the result below", "End with what you changed."),
    };
    let void =
        run.void_results.last().map(|void| format!("\n\nThe last try counted for nothing: {void}")).unwrap_or_default();
    let (name, result, findings, prompt) = (run.name(), result(run), findings(run), data("request", prompt));
    format!(
        "scope={name}\nYou are {who}.\n\n{result}{findings}{void}\n\nFrom the agent that spawned you:\n{prompt}\n\n{ask}"
    )
}

pub fn plan(plan: &str) -> String {
    format!(
        "Review this plan before any work begins. Check it against the repository: do the files, functions and commands that it \
         names exist, is a step missing or out of order, does it say how the result is proved, does it go beyond what was asked? \
         Ask for a revision only for what would make the work fail or be done twice.\n\n{}\n\n{ASK_FOR_RESULT}",
        data("plan", plan)
    )
}

pub fn conditions(conditions: &str) -> String {
    format!(
        "The data is the prompt that an agent is about to be started with. Does it meet this condition? {conditions}"
    )
}

pub fn judged_no(question: &str, why: &str) -> String {
    format!("The judge was asked: {question}\nIt answered no: {why}")
}

/// The judge's question about a verifier's or a fixer's `report`, and its data.
pub fn audit(run: &Run, role: Role, report: &str) -> (&'static str, String) {
    let question = match role {
        Role::Fixer => {
            "Does the fixer's report deal with each of the findings, with a change or a reason? Say no only if it ignores one."
        }
        _ => {
            "Does the verifier's report show that it examined this result, and does its verdict follow from what it found? \
             Say no only if it is a rubber stamp, is about something else, or contradicts itself."
        }
    };
    (question, format!("{}{}\n\n{}", result(run), findings(run), data("report", report)))
}
