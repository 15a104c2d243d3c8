//! What the agent reads when a tool call is refused.

use super::{next, place};
use crate::gate::Need;
use crate::run::Run;
use crate::text::{clip, line};
use crate::workflow::Gate;

/// The most bytes of a denial or a nudge.
pub const BUDGET: usize = 500;

pub const MESSAGE_TO_CRITIC: &str = "lockgate: a reviewer takes its brief from lockgate alone. Wait for its verdict.";
pub const REVIEWED_OUTSIDE: &str =
    "lockgate: in this project lockgate runs the review itself, when your turn ends. Spawn no reviewer.";
pub const PLAN_VERDICT_STANDS: &str =
    "lockgate: this plan has had its verdict. Revise it, then call ExitPlanMode again.";
pub const PLAN_UNREVIEWED: &str =
    "lockgate: NOT DONE, the plan's review: the plan is let through after three tries, with no pass.";

pub fn person_only(command: &str) -> String {
    match command {
        "hook" => "lockgate: only the host sends hook events. `lockgate status` shows what is needed next.".into(),
        "review" => {
            "lockgate: only a person may type /lockgate:review. lockgate asks for a review when one is due.".into()
        }
        "setup" => "lockgate: only a person may run `lockgate setup`, at a terminal of their own.".into(),
        _ => format!(
            "lockgate: only a person may run `{command}`, and not through the agent or its shell. \
             They type /lockgate:{command}, or `lockgate {command}` at a terminal of their own."
        ),
    }
}

/// Whether a person's approval or more work is missing.
pub(super) fn what_is_missing(needs_a_person: bool) -> &'static str {
    if needs_a_person { "this needs the user's approval" } else { "finish this step first" }
}

pub fn edit(run: &Run, path: &str) -> String {
    let needs_a_person = !run.confirmed || run.current().gates.iter().any(|gate| matches!(gate, Gate::Approval { .. }));
    let until = if needs_a_person { "a person has approved it (/lockgate:approve)" } else { "it is closed" };
    let allowed: Vec<String> = run.current().edit.iter().flatten().flat_map(|pattern| run.paths(pattern)).collect();
    let allowed = allowed.first().map(|path| format!(" Work in {}.", line(path, 80))).unwrap_or_default();
    let text = format!(
        "lockgate: {}. {} is at {}, so {} may not be edited until {until}.{allowed} For other work the user can type /lockgate:park.",
        what_is_missing(needs_a_person),
        run.name(),
        place(run),
        line(path, 80),
    );
    clip(&text, BUDGET)
}

pub const TURNS_OFF: &str =
    "lockgate: only a person may remove lockgate or its store. They can type /lockgate:pause, or do it at a terminal.";

pub fn lockgates_own(path: &str) -> String {
    format!("lockgate: {} is written by lockgate alone, and nothing written there counts as evidence.", line(path, 200))
}

pub fn command(run: &Run, command: &str) -> String {
    let is_the_steps = run.current().deny.iter().any(|entry| entry == command);
    format!(
        "lockgate: {}. `{}` {}, and {} is at {}. For other work the user can type /lockgate:park.",
        what_is_missing(!is_the_steps),
        line(command, 60),
        if is_the_steps { "is denied in this step" } else { "comes after a person's last approval" },
        run.name(),
        place(run)
    )
}

pub fn awaited(run: &Run, need: &Need) -> String {
    if !run.is_pipeline() {
        return next::step_need(run, need);
    }
    let (head, tail) =
        (format!("lockgate: first, scope {}. ", run.name()), " Stuck? The user can type /lockgate:unblock.");
    format!("{head}{}{tail}", next::instruction(need, BUDGET - head.len() - tail.len()))
}

pub fn wrong_agent(run: &Run, agent: &str, need: Option<&Need>) -> String {
    let head = format!("lockgate: {} is the wrong agent for scope {}. ", line(agent, 60), run.name());
    let rest = need.map_or_else(|| next::failed(run, &run.why), |need| next::instruction(need, BUDGET - head.len()));
    clip(&(head + &rest), BUDGET)
}

pub fn compact_first(run: &Run) -> String {
    format!(
        "lockgate: no new subagent until this conversation is compacted ({}, {}). End your turn, and ask the user to type /compact.",
        run.name(),
        place(run)
    )
}

pub fn verdict_stands(run: &Run) -> String {
    format!(
        "lockgate: the failing verdict stands until the work changes or a person acts. Fix the findings in {} first.",
        run.review_file()
    )
}

pub fn needs_scope(agent: &str) -> String {
    format!(
        "lockgate: {} is verified by a pipeline, which needs a name. Spawn it again with `scope=<short-name>` in its prompt.",
        line(agent, 60)
    )
}

pub fn still_at_work(agent: &str) -> String {
    format!("lockgate: {} is already at work. Wait for its result, or end your turn if it has died.", line(agent, 60))
}

pub fn malformed_agent(problem: &str) -> String {
    format!(
        "lockgate: this agent's pipeline cannot be read, so it would go unverified. Tell the user: {}",
        line(problem, 380)
    )
}

pub fn conditions(agent: &str, why: &str) -> String {
    format!("lockgate: the conditions of {} are not met: {}", line(agent, 60), line(why, 380))
}

pub fn conditions_unjudged(agent: &str, why: &str) -> String {
    format!(
        "lockgate: the conditions of {} could not be judged ({}). Tell the user, who can fix that or type /lockgate:gates off.",
        line(agent, 60),
        line(why, 240)
    )
}

pub fn plan(gater: &str, has_failed: bool, tries: u32, most: u32) -> String {
    let next = match has_failed {
        true => "This plan has failed its review. Deal with the findings".into(),
        false => format!(
            "Spawn the agent `{gater}` with the prompt \"Review the plan\"; lockgate gives it the text. Deal with its findings"
        ),
    };
    format!("lockgate: a long plan needs a review (try {tries} of {most}). {next}, then call ExitPlanMode again.")
}
