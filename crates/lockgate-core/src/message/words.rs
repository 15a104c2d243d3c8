//! A person's own words, as they are passed on to the agent and the critic.

use super::{brief, next};
use crate::gate::Need;
use crate::run::{Occasion, Run, Words};
use crate::text::{self, clip};

/// The most bytes of them in a critic's brief, and how many of the latest remarks it has beside the request.
const BUDGET: usize = 6 * 1024;
const REMARKS: usize = 6;

pub const YES_IS_NO_APPROVAL: &str = "lockgate: the user's words approve nothing. They have been told which command does; \
    ask them to type it, and do not go on to the next step.";

pub fn for_the_agent(Words { occasion, text }: &Words) -> String {
    let text = text::printable(text);
    match occasion {
        Occasion::Answer => format!(
            "The user answered the failed review: {text}\nFix the findings that still stand, if any. The next review is told of \
             this answer."
        ),
        _ => format!("With the approval, the user said: {text}"),
    }
}

pub fn for_the_critic(run: &Run) -> Option<String> {
    let (request, remarks): (Vec<&Words>, Vec<&Words>) =
        run.words.iter().partition(|it| it.occasion == Occasion::Request);
    let all = [&request[..], &remarks[remarks.len().saturating_sub(REMARKS)..]].concat();
    let share = brief::share_of(BUDGET, all.iter().map(|words| words.text.len()).collect());
    let part = |Words { occasion, text }: &&Words| {
        let about = match occasion {
            Occasion::Request => "Before the run began, they asked",
            Occasion::Approval => "With an approval, they said",
            Occasion::Rejection => {
                "They sent the work back with this open point. Unless it is dealt with, that is a high finding"
            }
            Occasion::Answer => "They answered a failed review. A finding that they overrule is no finding",
        };
        let cut = if text.len() > share { "\nThis is cut short." } else { "" };
        format!("{about}:\n{}{cut}", brief::data("user", &clip(text, share)))
    };
    let parts: Vec<String> = all.iter().map(part).collect();
    (!parts.is_empty()).then(|| {
        let ask = "Oldest first. Begin your report with a line for each thing that they ask for: where it is delivered, or that it is \
                   missing. One that is missing, and that the spec does not rule out, is a high finding.";
        format!("## The user's own words\n{ask}\n{}", parts.join("\n"))
    })
}

pub fn how_to_approve(run: &Run, need: &Need) -> String {
    format!("lockgate: words do not approve {}; {}.", run.name(), next::action(need))
}
