//! The rules as the builder, the critic and a person read them.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use lockgate_core::text;

use crate::checklist::find;
use crate::{Entry, Library, messages};

const BUDGET: usize = 7000;
/// Less than this says nothing, so past some 130 rules the budget gives way.
const SHORTEST: usize = 40;

struct Selection {
    /// Under each heading, ids and texts.
    groups: Vec<(String, Vec<(String, String)>)>,
    other_domains: BTreeSet<String>,
}

impl Selection {
    fn render(&self, head: &str, max: usize) -> String {
        let mut out = format!("{head}\n");
        for (name, rules) in &self.groups {
            out += &format!("## {}\n", text::line(name, 40));
            out.extend(rules.iter().map(|(id, text)| format!("{id} {}\n", text::clip(text, max))));
        }
        out
    }
}

impl Library {
    /// With no domain named, the learned rules of every domain are in, since any of them may matter.
    fn select(&self, domains: &[String]) -> Result<Selection> {
        let named: Vec<String> = domains.iter().map(|domain| domain.trim().to_lowercase()).collect();
        let mut selection = Selection { groups: Vec::new(), other_domains: BTreeSet::new() };
        let mut seen = HashSet::new();
        for Entry { rule, domain, learned, file, .. } in self.entries()?.into_iter().filter(|entry| entry.applies) {
            if let Some(domain) = domain.filter(|domain| !(named.contains(domain) || named.is_empty() && learned)) {
                selection.other_domains.insert(domain);
            } else if seen.insert(rule.id.clone()) {
                let name = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
                let groups = &mut selection.groups;
                let at = groups.iter().position(|(group, _)| *group == name).unwrap_or(groups.len());
                if at == groups.len() {
                    groups.push((name, Vec::new()));
                }
                groups[at].1.push((rule.id, text::printable(&rule.text)));
            }
        }
        Ok(selection)
    }

    /// Every rule that applies, with the longest cut as little as the budget allows.
    pub fn builder_context(&self, domains: &[String]) -> Result<String> {
        let selection = self.select(domains)?;
        let tail = messages::other_domains(&selection.other_domains);
        let render = |max| selection.render(messages::BUILDER, max) + &tail;
        let limits: Vec<usize> = (SHORTEST..=BUDGET).collect();
        let fitting = limits.partition_point(|max| render(*max).len() <= BUDGET);
        Ok(render(limits[fitting.saturating_sub(1)]))
    }

    /// Every rule that applies, in full, and how to report on them.
    pub fn critic_context(&self, domains: &[String]) -> Result<String> {
        Ok(self.select(domains)?.render(messages::CRITIC, usize::MAX))
    }

    /// All that is known of one rule.
    pub fn show(&self, id: &str) -> Result<String> {
        let entry = find(&self.entries()?, id)?.clone();
        let state = self.state()?;
        let confirmed = self.fingerprint(&entry).is_some_and(|print| state.confirmed.contains(&print));
        Ok(messages::detail(&entry, self.usage()?.of(&entry.rule), confirmed))
    }
}
