//! The reason that makes a `[~]` a deferral. Other tools write `[~]` for a task that is queued or under way.

use std::collections::HashSet;

use super::{Mark, Task};
use crate::parse::markdown::{self, Line};

/// How many places in a task's text are tried as the start of a reason.
const PLACES: usize = 16;

fn both_say_something<'a>(task: &'a str, reason: &'a str) -> Option<(&'a str, &'a str)> {
    let says = |part: &str| part.contains(char::is_alphanumeric);
    (says(task) && says(reason)).then(|| (task.trim(), reason.trim()))
}

/// The text and the reason of a task that is plainly deferred: by a `Reason:` line `inside` its item or, in any list
/// but Kiro's, by a dash.
pub fn plain_reason<'a>(text: &'a str, inside: Option<&'a Line>, is_kiros: bool) -> Option<(&'a str, &'a str)> {
    let labelled = inside.and_then(|line| Some(&line.prose[markdown::field(&line.prose, "reason")?]));
    // Numbered titles, such as `2. Checkpoint - run the tests`, often have a hyphen of their own.
    let is_numbered = text.split(' ').next().is_some_and(|word| word.contains(|c: char| c.is_ascii_digit()));
    let dashes: &[&str] = match (is_kiros, is_numbered) {
        (true, _) => &[],
        (_, true) => &["—", " -- "],
        _ => &["—", " -- ", " – ", " - "],
    };
    let at_dash = |dash: &&str| {
        let is_outside_code_and_brackets = |before: &str| {
            before.matches('`').count().is_multiple_of(2)
                && before.matches(['(', '[']).count() <= before.matches([')', ']']).count()
        };
        // In `T012 — Add the endpoint` the dash follows a label, not a task.
        let follows_a_task = |before: &str| !is_numbered || before.trim().contains(' ');
        let mut places = text.match_indices(dash).take(PLACES).map(|(at, _)| at);
        let at = places.find(|at| is_outside_code_and_brackets(&text[..*at]) && follows_a_task(&text[..*at]))?;
        both_say_something(&text[..at], &text[at + dash.len()..])
    };
    labelled.and_then(|reason| both_say_something(text, reason)).or_else(|| dashes.iter().find_map(at_dash))
}

pub fn find_added_reasons(tasks: &mut [Task], approved: &[String]) {
    const BEGINS: [char; 6] = ['—', '–', '-', ':', '(', '['];
    let approved: HashSet<&str> = approved.iter().map(String::as_str).collect();
    for task in tasks {
        if !task.may_be_deferred || approved.contains(task.text.as_str()) {
            continue;
        }
        let mut places = task.text.match_indices(BEGINS).take(PLACES).map(|(at, _)| task.text.split_at(at));
        let Some((text, rest)) = places.find(|(text, _)| approved.contains(text.trim_end())) else { continue };
        let rest = if rest.starts_with(['(', '[']) { rest.trim_end_matches([')', ']', '.']) } else { rest };
        if let Some((text, reason)) = both_say_something(text, rest.trim_start_matches(BEGINS)) {
            let (text, reason) = (text.to_owned(), Some(reason.to_owned()));
            *task = Task { text, reason, mark: Mark::Deferred, may_be_deferred: false, ..task.clone() };
        }
    }
}
