//! The verdict, as a person reads it.

use std::collections::HashSet;

use lockgate_app::verify::{Acceptance, Item, Verdict};
use lockgate_core::finding::Level;
use lockgate_core::text::{self, count};

use crate::cli::output::{BAD, DIM, GOOD, NOTE, paint};

pub fn of(verdict: &Verdict) -> String {
    let logs = verdict.checks.iter().filter_map(|check| Some((&check.command, check.log.as_ref()?)));
    let mut lines: Vec<String> = logs.map(|(command, log)| text::printable(&format!("$ {command}\n{log}"))).collect();
    lines.extend(verdict.note.iter().map(|note| paint(NOTE, note)));
    for check in &verdict.checks {
        let style = match check.passed && !check.flaky {
            true => GOOD,
            false if check.holds() => BAD,
            false => NOTE,
        };
        let seconds = paint(DIM, format!("({:.1} s)", check.millis as f64 / 1000.0));
        lines.push(format!("{} {seconds}", paint(style, &check.outcome)));
        let excerpt = check.excerpt.iter().flat_map(|excerpt| excerpt.trim().lines());
        lines.extend(excerpt.map(|line| text::printable(&format!("  {line}"))));
    }
    let mut said = HashSet::new();
    lines.extend(verdict.app.iter().map(|visit| format!("app: {}", lockgate_core::message::app::clause(visit))));
    lines.extend(verdict.proof.iter().map(|proof| format!("proof: {}", lockgate_core::message::proof::clause(proof))));
    for finding @ Item { id, path, line, .. } in &verdict.findings {
        let (style, label) = match finding.level {
            _ if finding.holds() => (BAD, "hold "),
            Level::Hold => (GOOD, "ok   "),
            _ => (NOTE, "nudge"),
        };
        let place = format!("{}:{line}", text::printable(path).replace('\n', " "));
        let id = if finding.holds() { paint(DIM, format!("  [{id}]")) } else { String::new() };
        lines.push(format!("{} {place}  {}{id}", paint(style, label), told(finding)));
        let code = [("- ", &finding.before), ("+ ", &finding.after)];
        let code = code.into_iter().filter_map(|(sign, code)| Some(format!("{sign}{}", code.as_ref()?)));
        let way_out = finding.way_out.filter(|it| finding.accepted.is_none() && said.insert(*it)).map(String::from);
        lines.extend(code.chain(way_out).map(|detail| paint(DIM, format!("      {detail}"))));
    }
    lines.push(conclusion(verdict));
    lines.join("\n")
}

fn conclusion(verdict: &Verdict) -> String {
    let change = match &verdict.merge_base {
        Some(commit) => format!("{} changed since {}", count(verdict.files, "file"), &commit[..10]),
        None => format!("{} staged", count(verdict.files, "file")),
    };
    if verdict.met {
        return paint(GOOD, format!("Verified: {change}."));
    }
    let failed = verdict.checks.iter().filter(|check| check.holds()).count();
    let held = verdict.findings.iter().filter(|finding| finding.holds()).count();
    let causes = [(failed, "failing check"), (held, "finding")].into_iter().filter(|(number, _)| *number > 0);
    let causes: Vec<String> = causes.map(|(number, noun)| count(number, noun)).collect();
    let way_out = match &verdict.merge_base {
        _ if held == 0 => "",
        Some(_) => {
            "\nFix each finding. If one is meant, a reviewer writes `lockgate accept ID WHY` in a review, and runs \
                 this again."
        }
        None => "\nFix each finding. If one is meant, a person can skip this hook for the commit.",
    };
    format!("{}{way_out}", paint(BAD, format!("NOT DONE: {}, in {change}.", causes.join(" and "))))
}

/// A finding's message, with who accepted it.
pub fn told(finding: &Item) -> String {
    let accepted = finding.accepted.as_ref().map_or(String::new(), |Acceptance { by, why, .. }| {
        format!(" (accepted by {by}{}{})", if why.is_empty() { "" } else { ": " }, text::clip(why, 200))
    });
    text::line(&format!("{}{accepted}", finding.message), 600)
}
