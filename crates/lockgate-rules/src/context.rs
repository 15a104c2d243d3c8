//! The rules as the builder, the critic and a person read them.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use lockgate_core::text;

use crate::checklist::find;
use crate::{Entry, Library, messages, service};

const BUDGET: usize = 7000;
/// The most bytes of the rules that go with a conversation's first edit, and of one of them.
const EDIT_BUDGET: usize = 1500;
const EDIT_RULE: usize = 260;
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
    /// With no domain named, the learned rules of every domain are in, since any of them may matter. The checklist
    /// for services is in wherever the project is one.
    fn select(&self, domains: &[String]) -> Result<Selection> {
        let named: Vec<String> = domains.iter().map(|domain| domain.trim().to_lowercase()).collect();
        let mut selection = Selection { groups: Vec::new(), other_domains: BTreeSet::new() };
        let mut seen = HashSet::new();
        let is_service = self.project.as_ref().is_some_and(|project| service::is_service(&project.worktree));
        let for_services = service::starter_ids();
        for Entry { rule, domain, learned, file, .. } in self.entries()?.into_iter().filter(|entry| entry.applies) {
            let domain = domain.or((!learned && for_services.contains(&rule.id)).then(|| service::DOMAIN.into()));
            let applies = |domain: &String| {
                named.contains(domain) || (named.is_empty() && learned) || (is_service && domain == service::DOMAIN)
            };
            if let Some(domain) = domain.filter(|domain| !applies(domain)) {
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

    /// The learned rules that fit a small budget, if there are any: this project's first, and then the newest.
    pub fn edit_context(&self) -> Result<Option<String>> {
        let (mut entries, mut seen) = (self.entries()?, HashSet::new());
        entries.retain(|entry| entry.applies && entry.learned && seen.insert(entry.rule.id.clone()));
        entries.sort_by_key(|Entry { rule, team, line, .. }| {
            let learned_on = rule.origin.as_ref().and_then(|origin| origin.date);
            std::cmp::Reverse((*team || rule.scope.is_some(), learned_on, *line))
        });
        let (mut context, mut left) = (messages::FOR_AN_EDIT.to_owned(), entries.len());
        for entry in &entries {
            let line = format!("\n- {}", text::line(&entry.rule.text, EDIT_RULE));
            if context.len() + line.len() + messages::more_rules(left - 1).len() > EDIT_BUDGET {
                break;
            }
            (context, left) = (context + &line, left - 1);
        }
        Ok((!entries.is_empty()).then(|| context + &messages::more_rules(left)))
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
