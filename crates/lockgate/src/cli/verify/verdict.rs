//! What `verify` found, which is also its JSON, and how a person reads it.

use lockgate_core::finding::Level;
use lockgate_core::text::{self, count};
use serde::Serialize;

use super::item::{Acceptance, Item};
use crate::cli::output::{BAD, DIM, GOOD, NOTE, paint};

#[derive(Default, Serialize)]
pub struct Verdict {
    pub met: bool,
    /// The commit whose config applied.
    pub base: Option<String>,
    /// The commit that the tree was compared with. None where only what is staged was scanned.
    pub merge_base: Option<String>,
    /// How many changed.
    pub files: usize,
    pub checks: Vec<Checked>,
    pub findings: Vec<Item>,
    /// Why no check ran.
    pub note: Option<String>,
}

#[derive(Serialize)]
pub struct Checked {
    pub name: String,
    pub command: String,
    pub passed: bool,
    pub advisory: bool,
    pub flaky: bool,
    pub outcome: String,
    pub millis: u64,
    pub tests: Option<u64>,
    pub failed: Vec<String>,
    pub excerpt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

impl Checked {
    pub fn holds(&self) -> bool {
        !self.passed && !self.advisory
    }
}

impl Verdict {
    /// Lets what is `accepted` through, and decides.
    pub fn settle(&mut self, accepted: &[Acceptance]) {
        for finding in self.findings.iter_mut().filter(|finding| finding.level == Level::Hold) {
            finding.accepted = accepted.iter().find(|it| it.id == finding.id).cloned();
        }
        self.findings.sort_by_key(|finding| (finding.level, !finding.holds()));
        self.met = !self.findings.iter().any(Item::holds) && !self.checks.iter().any(Checked::holds);
    }

    pub fn text(&self) -> String {
        let logs = self.checks.iter().filter_map(|check| Some((&check.command, check.log.as_ref()?)));
        let mut lines: Vec<String> =
            logs.map(|(command, log)| text::printable(&format!("$ {command}\n{log}"))).collect();
        lines.extend(self.note.iter().map(|note| paint(NOTE, note)));
        for check in &self.checks {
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
        for finding @ Item { id, path, line, .. } in &self.findings {
            let (style, label) = match finding.level {
                _ if finding.holds() => (BAD, "hold "),
                Level::Hold => (GOOD, "ok   "),
                _ => (NOTE, "nudge"),
            };
            let place = format!("{}:{line}", text::printable(path).replace('\n', " "));
            let id = if finding.holds() { paint(DIM, format!("  [{id}]")) } else { String::new() };
            lines.push(format!("{} {place}  {}{id}", paint(style, label), told(finding)));
        }
        lines.push(self.conclusion());
        lines.join("\n")
    }

    fn conclusion(&self) -> String {
        let change = match &self.merge_base {
            Some(commit) => format!("{} changed since {}", count(self.files, "file"), &commit[..10]),
            None => format!("{} staged", count(self.files, "file")),
        };
        if self.met {
            return paint(GOOD, format!("Verified: {change}."));
        }
        let failed = self.checks.iter().filter(|check| check.holds()).count();
        let held = self.findings.iter().filter(|finding| finding.holds()).count();
        let causes = [(failed, "failing check"), (held, "finding")].into_iter().filter(|(number, _)| *number > 0);
        let causes: Vec<String> = causes.map(|(number, noun)| count(number, noun)).collect();
        let way_out = match &self.merge_base {
            _ if held == 0 => "",
            Some(_) => {
                "\nMend each finding. If one is meant, a reviewer writes `lockgate accept ID WHY` in a review, and runs \
                 this again."
            }
            None => "\nMend each finding. If one is meant, a person can skip this hook for the commit.",
        };
        format!("{}{way_out}", paint(BAD, format!("NOT DONE: {}, in {change}.", causes.join(" and "))))
    }
}

/// A finding's message, with who accepted it.
pub fn told(finding: &Item) -> String {
    let accepted = finding.accepted.as_ref().map_or(String::new(), |Acceptance { by, why, .. }| {
        format!(" (accepted by {by}{}{})", if why.is_empty() { "" } else { ": " }, text::clip(why, 200))
    });
    text::line(&format!("{}{accepted}", finding.message), 600)
}
