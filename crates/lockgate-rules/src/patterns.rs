//! Rules that the scan enforces, once a person has confirmed them.

use anyhow::{Context, Result, ensure};
use lockgate_core::finding::{Level, PatternRule};
use lockgate_core::text;

use crate::checklist::{Checklist, find};
use crate::{Entry, Library, Pattern};

impl Pattern {
    pub(crate) fn validate(&self) -> Result<()> {
        for part in self.paths.iter().chain([&self.regex]) {
            let plain = !part.is_empty() && part.len() <= 300 && !part.contains(|c: char| c == '`' || c.is_control());
            ensure!(plain, "a pattern or path is one line of 1 to 300 bytes; write a backtick as \\x60");
        }
        let regex = regex::RegexBuilder::new(&self.regex).size_limit(1 << 20).build();
        ensure!(!regex.context("the pattern is no regular expression")?.is_match(""), "the pattern matches every line");
        Ok(())
    }
}

impl Library {
    /// What a confirmation binds to: the pattern, its paths and where it applies. Rewording the rule keeps it.
    pub(crate) fn fingerprint(&self, entry: &Entry) -> Option<String> {
        let pattern = entry.rule.pattern.as_ref()?;
        let repository = self.project.as_ref().filter(|_| entry.team).map(|project| project.root.to_string_lossy());
        Some(text::digest(serde_json::json!([pattern.regex, pattern.paths, entry.rule.scope, repository]).to_string()))
    }

    /// The rules of this project whose patterns are confirmed, or else those whose patterns are not.
    pub(crate) fn with_patterns(&self, entries: Vec<Entry>, confirmed: bool) -> Result<Vec<Entry>> {
        let known = self.state()?.confirmed;
        let wanted = |entry: &Entry| self.fingerprint(entry).is_some_and(|print| known.contains(&print) == confirmed);
        Ok(entries.into_iter().filter(|entry| entry.applies && wanted(entry)).collect())
    }

    /// The confirmed patterns that apply to this project, of any domain.
    /// `edits` are those of the change to be scanned, each a path and the text that it had before. Taking a pattern out
    /// of a team's checklist does not free the change that does so, unless a person dropped the rule.
    pub fn pattern_rules_despite<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<PatternRule>> {
        let state = self.state()?;
        if state.confirmed.is_empty() {
            return Ok(Vec::new());
        }
        let of_team = edits.into_iter().filter(|(path, _)| path.starts_with(".lifecycle/rules/"));
        let before: Vec<_> =
            of_team.map(|(path, text)| Checklist { path: path.into(), team: true, text: text.into() }).collect();
        let mut entries = self.entries()?;
        for old in self.entries_of(&before) {
            let stands = entries.iter().any(|entry| self.fingerprint(entry) == self.fingerprint(&old));
            if !stands && !state.dropped.contains(&old.rule.id) {
                entries.push(old);
            }
        }
        let enforced = |Entry { rule, .. }| {
            let Pattern { regex: pattern, paths } = rule.pattern?;
            Some(PatternRule { id: rule.id, text: rule.text, pattern, paths, level: Level::Hold })
        };
        Ok(self.with_patterns(entries, true)?.into_iter().filter_map(enforced).collect())
    }

    /// Records that a person confirmed the pattern of rule `id` as it stands, and returns the rule to show to them.
    pub fn confirm(&self, id: &str) -> Result<Entry> {
        let entry = find(&self.entries()?, id)?.clone();
        let (pattern, print) = entry
            .rule
            .pattern
            .as_ref()
            .zip(self.fingerprint(&entry))
            .with_context(|| format!("rule {} has no pattern, so there is nothing to confirm", entry.rule.id))?;
        pattern.validate().with_context(|| format!("{}:{}", entry.file.display(), entry.line))?;
        self.update_state(|state| state.confirmed.insert(print))?;
        self.log_change("person", &[format!("confirmed {}: forbid {pattern}", entry.rule.id)])?;
        Ok(entry)
    }
}
