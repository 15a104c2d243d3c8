//! What the agent and the person read about rules.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use lockgate_core::text::{self, count, line};

use crate::usage::Use;
use crate::{Audit, Entry, Flag, Learned, Progress, Status, Vague};

pub const CORRECTION: &str = "lockgate: if this corrects you, fix it first. Then, only if the lesson holds beyond this \
    task, save it in one general sentence: `lockgate rules add \"<lesson>\" --cause \"<what was missed>\"` \
    (`--domain style` for a preference, `--everywhere` if it holds in any project).";
pub const PAUSED: &str = "lockgate is paused, so no prompt is sent to a model. /lockgate:unpause ends the pause.";
pub const FOR_AN_EDIT: &str = "lockgate: when the user corrects you with a lesson that holds beyond this task, save it: \
    `lockgate rules add \"<lesson>\"`. They have corrected these before. Hold this edit, and later ones, to those that bear on it:";
pub const FEATURE: &str = "lockgate: if this is a whole feature, run `lockgate start <name>` first, for a spec, tasks \
    and a review. For a small change, just do it.";
pub const BUILDER: &str = "Meet each rule that bears on the work. `lockgate rules show ID` gives one in full.";
pub const CRITIC: &str = "Check the work against each rule below that bears on it. List those under `## Rules applied`, \
    as `- <id> caught — <gap>` or `- <id> satisfied`.";

pub fn other_domains(domains: &BTreeSet<String>) -> String {
    if domains.is_empty() {
        return String::new();
    }
    let names = domains.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    format!("More with `lockgate rules context DOMAIN…`: {}\n", line(&names, 300))
}

pub fn more_rules(left: usize) -> String {
    if left == 0 { String::new() } else { format!("\n`lockgate rules context` has {left} more.") }
}

pub fn already_there(id: &str) -> String {
    format!("Rule {id} says that already.")
}

pub fn needs_confirming(id: &str) -> String {
    format!("Its pattern holds nothing until a person types `/lockgate:rules confirm {id}`.")
}

fn place(path: &Path) -> String {
    line(&path.to_string_lossy(), 300)
}

pub fn over_budget(path: &Path, budget: usize) -> String {
    format!("{} is over its budget of {budget} bytes. `/lockgate:rules audit` helps to thin it.", place(path))
}

/// The first few of `lines`, indented.
fn some_of(lines: &[String]) -> String {
    let more = (lines.len() > 5).then(|| format!("and {} more", lines.len() - 5));
    lines.iter().take(5).chain(&more).map(|text| format!("\n  {}", line(text, 400))).collect()
}

pub fn learned(added: &[String]) -> String {
    let rules = count(added.len(), "rule");
    format!("lockgate learned {rules} (`/lockgate:rules undo` takes back the latest change):{}", some_of(added))
}

pub fn failed(why: &str) -> String {
    format!("lockgate: background learning failed, and its prompts are kept for the next try: {why}")
}

pub fn unconfirmed(entries: &[Entry]) -> String {
    let shown = |entry: &Entry| Some(format!("{} forbids {}", entry.rule.id, entry.rule.pattern.as_ref()?));
    let lines: Vec<String> = entries.iter().filter_map(shown).collect();
    format!(
        "lockgate: a new or changed pattern holds nothing until you type `/lockgate:rules confirm ID`:{}",
        some_of(&lines)
    )
}

pub fn detail(entry: &Entry, used: Use, confirmed: bool) -> String {
    let rule = &entry.rule;
    let standing = if confirmed { "confirmed" } else { "not confirmed" };
    let reach = if entry.applies { "" } else { " (not this project)" };
    let lines = [
        Some(format!("{} {}", rule.id, rule.text)),
        rule.scope.as_ref().map(|scope| format!("scope: {scope}{reach}")),
        rule.pattern.as_ref().map(|pattern| format!("forbids {pattern} ({standing})")),
        rule.origin.as_ref().map(ToString::to_string),
        rule.reviewed.map(|date| format!("reviewed {date}")),
        (!rule.was.is_empty()).then(|| format!("was {}", rule.was.join(", "))),
        Some(format!("in reviews: caught {}, satisfied {}", used.caught, used.satisfied)),
        Some(format!("{}:{}", place(&entry.file), entry.line)),
    ];
    text::printable(&lines.into_iter().flatten().collect::<Vec<_>>().join("\n  ")) + "\n"
}

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scope = self.rule.scope.as_ref().map(|scope| format!("[scope: {scope}] ")).unwrap_or_default();
        let pattern = self.rule.pattern.as_ref().map(|pattern| format!(" (forbids {pattern})")).unwrap_or_default();
        f.write_str(&text::printable(&format!("{} {scope}{}{pattern}", self.rule.id, self.rule.text)))
    }
}

impl Display for Flag {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoOrigin => write!(f, "no-origin"),
            Self::Stale { days } => write!(f, "stale ({days} days)"),
            Self::LooksProjectSpecific { names } => write!(f, "looks-project-specific ({names})"),
            Self::PossibleDuplicate { of } => write!(f, "possible-duplicate (of {of})"),
            Self::TooLong { characters } => write!(f, "too-long ({characters} characters)"),
            Self::UnconfirmedPattern => write!(f, "unconfirmed-pattern"),
        }
    }
}

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for rule in &self.rules {
            let flags = rule.flags.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            writeln!(f, "{}\n  {flags}; caught {}, satisfied {}", rule.entry, rule.caught, rule.satisfied)?;
        }
        for file in &self.over_budget {
            writeln!(f, "{}\n  over-budget ({} of {} bytes)", place(&file.file), file.bytes, file.budget)?;
        }
        writeln!(f, "{} of {} flagged.", self.rules.len(), count(self.checked, "rule"))
    }
}

impl Display for Learned {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Read {} and learned {}.", count(self.prompts, "new prompt"), count(self.added.len(), "rule"))?;
        self.added.iter().chain(&self.warnings).try_for_each(|text| writeln!(f, "  {}", line(text, 600)))
    }
}

impl Display for Progress {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (prompts, calls) = (count(self.prompts, "prompt"), count(self.calls, "model call"));
        write!(f, "{} of {}, {prompts}, {calls}", self.transcripts_read, count(self.transcripts, "transcript"))
    }
}

/// Empty while there is nothing to tell.
impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rules + self.pending_corrections > 0 {
            let (rules, prompts) = (count(self.rules, "rule"), count(self.pending_prompts, "prompt"));
            let corrections = count(self.pending_corrections, "likely correction");
            writeln!(f, "{rules} here. Still to learn from: {prompts}, with {corrections}.")?;
        }
        if !self.last_learned.is_empty() {
            writeln!(f, "Last learned:{}", some_of(&self.last_learned))?;
        }
        if !self.unconfirmed.is_empty() {
            writeln!(f, "Patterns that wait for `/lockgate:rules confirm ID`: {}", self.unconfirmed.join(", "))?;
        }
        self.failure.iter().try_for_each(|why| writeln!(f, "Background learning failed: {why}"))
    }
}

impl Display for Vague {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let why = self.phrase.map_or("name the channel".into(), |phrase| format!("\"{phrase}\" fits any product"));
        write!(f, "{}: {why}: {}", self.line, line(&self.text, 120))
    }
}
