//! Which rules the reviews applied.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use lockgate_core::parse::markdown;
use lockgate_system::files;
use serde_json::{Value, json};

use crate::checklist::find;
use crate::markdown::{spaced, words};
use crate::rule::ids_in;
use crate::{Library, Rule, logs};

#[derive(Clone, Copy, Default)]
pub struct Use {
    pub caught: usize,
    pub satisfied: usize,
    pub last: Option<f64>,
}

#[derive(Default)]
pub struct Usage {
    by_id: HashMap<String, Use>,
    reviews: HashSet<String>,
    pub projects: HashSet<String>,
}

impl Use {
    fn plus(self, other: &Self) -> Self {
        let last = self.last.into_iter().chain(other.last).reduce(f64::max);
        Self { caught: self.caught + other.caught, satisfied: self.satisfied + other.satisfied, last }
    }
}

impl Usage {
    pub fn of(&self, rule: &Rule) -> Use {
        rule.ids().filter_map(|id| self.by_id.get(id)).fold(Use::default(), Use::plus)
    }
}

/// The ids under `Rules applied`, each with whether it caught something.
fn applied(review: &str) -> Vec<(String, bool)> {
    let (mut inside, mut found) = (false, Vec::new());
    for line in markdown::lines(review).iter().filter(|line| !line.is_quoted) {
        let (titled, line) = (line.heading_level().is_some(), &*line.prose);
        if spaced(line) == " rules applied " || titled {
            inside = spaced(line).contains(" rules applied ");
        } else if inside {
            let mut rest = words(line).skip_while(|word| ids_in(word).next().is_none());
            if let (Some(id), Some(outcome @ ("caught" | "satisfied"))) = (rest.next(), rest.next().as_deref()) {
                found.push((id, outcome == "caught"));
            }
        }
    }
    found
}

impl Library {
    pub(crate) fn usage(&self) -> Result<Usage> {
        let mut usage = Usage::default();
        files::each_line(&self.data.join("usage.jsonl"), |line| {
            let row: Value = serde_json::from_slice(line).unwrap_or_default();
            if let Some(id) = row["rule"].as_str() {
                let count = |outcome: &str| usize::from(row["outcome"] == outcome);
                let once = Use { caught: count("caught"), satisfied: count("satisfied"), last: row["ts"].as_f64() };
                let total = usage.by_id.entry(id.to_owned()).or_default();
                *total = total.plus(&once);
                usage.reviews.extend(row["review"].as_str().map(str::to_owned));
                usage.projects.extend(row["project"].as_str().map(str::to_owned));
            }
            Ok(())
        })?;
        Ok(usage)
    }

    /// The rules that caught something in this project's reviews, each with how often, the most first.
    pub fn catches(&self) -> Result<Vec<(Rule, usize)>> {
        let (project, mut counts) = (json!(self.project_name()), HashMap::<String, usize>::new());
        files::each_line(&self.data.join("usage.jsonl"), |line| {
            let row: Value = serde_json::from_slice(line).unwrap_or_default();
            if let Some(id) = row["rule"].as_str().filter(|_| row["outcome"] == "caught" && row["project"] == project) {
                *counts.entry(id.into()).or_default() += 1;
            }
            Ok(())
        })?;
        let mut count = |rule: Rule| {
            let times = rule.ids().filter_map(|id| counts.remove(id)).sum();
            (times > 0).then_some((rule, times))
        };
        let mut caught: Vec<_> = self.entries()?.into_iter().filter_map(|entry| count(entry.rule)).collect();
        caught.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
        Ok(caught)
    }

    /// Counts the `Rules applied` of `review`, unless a review with this `key` was counted. Returns how many it added.
    pub fn record_review(&self, review: &str, key: &str, run: &str) -> Result<usize> {
        let applied = applied(review);
        if applied.is_empty() {
            return Ok(0);
        }
        let entries = self.entries()?;
        let mut outcomes: BTreeMap<&str, bool> = BTreeMap::new();
        for (id, caught) in &applied {
            if let Ok(entry) = find(&entries, id) {
                *outcomes.entry(&entry.rule.id).or_default() |= caught;
            }
        }
        let _lock = files::private::lock(&self.lock_file(logs::LOCK))?;
        if outcomes.is_empty() || self.usage()?.reviews.contains(key) {
            return Ok(0);
        }
        let (ts, project) = (self.now.as_second(), self.project_name());
        let row = |(rule, caught): (&&str, &bool)| {
            let outcome = if *caught { "caught" } else { "satisfied" };
            let row =
                json!({"ts": ts, "rule": rule, "outcome": outcome, "project": project, "feature": run, "review": key});
            format!("{row}\n")
        };
        files::private::append(
            &self.data.join("usage.jsonl"),
            outcomes.iter().map(row).collect::<String>().as_bytes(),
        )?;
        Ok(outcomes.len())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_outcomes_under_the_heading_count() {
        let review = "- 00000000 caught\n**Rules applied:**\n- `1111111A` **caught** — no email\n* [22222222]: Satisfied\n\
                      - 33333333 not satisfied\n> - 44444444 caught\n```\n- 55555555 caught\n```\n## Next\n- 66666666 caught";
        assert_eq!(super::applied(review), [("1111111a".into(), true), ("22222222".into(), false)]);
    }
}
