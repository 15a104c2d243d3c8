//! The words for needs, holds and answers. No code reads them back. A command for a person is always spelt
//! `/lockgate:name`, as in a workflow's guide, and a [`Wording`] respells it on the way out.

pub mod app;
pub mod brief;
pub mod briefing;
pub mod command;
pub mod denial;
mod findings;
pub mod hold;
mod need;
pub mod next;
mod outcome;
pub mod owed;
pub mod pace;
pub mod proof;
pub mod statement;
mod wording;
pub mod words;

pub use self::findings::stopped_tests;
pub use self::need::{check_outcome, gap, short};
pub use self::outcome::{critics_remarks, evidence, summary};
pub use self::wording::Wording;
use crate::config::{self};
use crate::finding::{Finding, Kind};
use crate::run::Run;
use crate::text::{self, count};
use crate::workflow::Gate;

/// How what lockgate says in a conversation begins.
pub const PREFIX: &str = "lockgate: ";
pub const ONLY_NUDGES: &str = "the scan found nothing that holds";
pub const COMPACTED: &str = "the conversation was compacted";
pub const NO_VERDICT: &str = "the report had no verdict";
pub const CHANGED_MEANWHILE: &str = "the work changed while it was reviewed";
pub const ASK_FOR_VERDICT: &str = "lockgate: your report has no verdict. Give it again, ending with one line of its own: `Result: PASS` or `Result: REVISE`.";

/// What a run, or else the quick lane's work, is called in a sentence.
pub fn subject(run: Option<&Run>) -> &str {
    run.map_or("this change", Run::name)
}

/// `step 2 of 3, build`.
pub fn place(run: &Run) -> String {
    format!("step {} of {}, {}", run.step + 1, run.workflow().steps.len(), text::line(&run.current().name, 40))
}

/// As many of `items` as fit in `budget` bytes, with a count of the rest.
pub fn names(items: &[String], budget: usize) -> String {
    fit(items.iter().map(|item| text::line(item, budget.saturating_sub(16))).collect(), ", ", budget)
}

/// As many of `items` as fit in `budget` bytes, each on an indented line.
pub fn lines(items: impl IntoIterator<Item = String>, budget: usize) -> String {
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

pub fn no_checks(none_configured: bool) -> String {
    if none_configured {
        "no check ran: the project has none (/lockgate:init)"
    } else {
        "no check is due for this change"
    }
    .into()
}

pub fn tasks_closed(done: usize, deferred: usize, total: usize) -> String {
    let deferred = if deferred > 0 { format!(", {deferred} deferred") } else { String::new() };
    format!("{done} of {} done{deferred}", count(total, "task"))
}

pub fn findings_count(findings: usize) -> String {
    if findings == 0 { "the scan found nothing".into() } else { count(findings, "finding") }
}

pub fn tests_touched(touched: bool) -> String {
    if touched { "a test was added or changed" } else { "no test was added or changed" }.into()
}

pub fn short_conversation(tokens: Option<u64>) -> String {
    tokens.map_or("no length is known for the conversation".into(), |tokens| {
        format!("the conversation is short ({tokens} tokens)")
    })
}

pub fn missing_headings(path: &str, headings: &[String]) -> String {
    format!("{path} has no section on: {}", names(headings, 200))
}

/// A nudge of a kind that the person sees too.
pub fn nudge_for_the_person(finding: &Finding) -> String {
    match finding.kind {
        Kind::FakeData => format!("lockgate: this looks like made-up data: {finding}"),
        _ => format!("lockgate: an expectation changed in a test that had just failed: {finding}"),
    }
}

pub fn sloppy(agent: &str, why: &str) -> String {
    format!("the audit sent the work of {agent} back: {why}")
}

pub fn unaudited(why: &str) -> String {
    format!("lockgate: a result stands with no audit, since the judge gave no answer: {}", text::line(why, 200))
}

pub fn conditions_unread(agent: &str) -> String {
    format!("lockgate: the conditions of {} were not judged, since the host hides its prompt.", text::line(agent, 60))
}

pub fn out_of_rounds(gate: &Gate, failures: usize) -> String {
    format!(
        "the {} failed {}, and may be revised only {}",
        gate.kind(),
        count(failures, "time"),
        count(gate.rounds() as usize, "time")
    )
}

pub fn out_of_results(void_results: &[String]) -> String {
    format!(
        "{} results in a row counted for nothing ({})",
        void_results.len(),
        text::line(void_results.last().map_or("", String::as_str), 160)
    )
}

/// That `lockgate.toml` is not in force. With `has_copy`, an earlier content was trusted.
pub fn untrusted(has_copy: bool) -> String {
    let (is, effect) = if has_copy {
        ("has changed or is missing", "the last trusted copy applies")
    } else {
        ("is not trusted", "no check runs")
    };
    format!("lockgate: {} {is}, so {effect}. Read it, then type /lockgate:trust.", config::FILE)
}
