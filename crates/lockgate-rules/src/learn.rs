//! Turning prompts into rules. The model proposes; everything it says is validated here.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;

use anyhow::{Context, Result, ensure};
use lockgate_core::text;
use lockgate_system::files;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::checklist::known_ids;
use crate::logs::Row;
use crate::rule::id_of;
use crate::{Library, NewRule, audit, clean, detect, project_at};

/// Answers a system prompt and a prompt with JSON that fits a schema.
pub type Model<'a> = &'a dyn Fn(&str, &str, &Value) -> Result<Value>;

/// What one call of the model is given of prompts, and as much again of existing rules.
pub const CHUNK_BYTES: usize = 40_000;
const RULES_PER_CALL: usize = 10;
/// A proposal that shares this much of its words with a rule says nothing new.
const SAME: f64 = 0.8;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Learned {
    /// How many prompts were read.
    pub prompts: usize,
    /// One line for each new rule.
    pub added: Vec<String>,
    /// Proposals that were refused, and files that are over their budget.
    pub warnings: BTreeSet<String>,
}

impl Learned {
    /// A failure says what the calls before it had learned, which stands.
    pub(crate) fn unless(self, result: Result<()>) -> Result<Self> {
        match result {
            Err(error) if self.prompts > 0 => Err(error.context(format!("{self}Then it stopped"))),
            result => result.map(|()| self),
        }
    }
}

#[derive(Deserialize)]
struct Proposal {
    text: String,
    checklist: String,
    prompt: usize,
    #[serde(default)]
    cause: Option<String>,
    #[serde(default)]
    this_project_only: Option<bool>,
}

/// The schema of an answer that is a list of `rules`, each with these properties.
pub fn schema(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
    let item = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    json!({"type": "object", "properties": {"rules": {"type": "array", "items": item}}, "required": ["rules"],
           "additionalProperties": false})
}

/// What a prompt adds to a chunk.
pub fn weight(row: &Row) -> usize {
    row.prompt.len() + 80
}

impl Library {
    pub(crate) fn learning_lock(&self) -> Result<File> {
        files::private::try_lock(&self.lock_file("learning"))?
            .context("learning is under way; try again when that is done")
    }

    /// Learns from the prompts logged since the last time, a chunk a call. A chunk that fails stays unlearned.
    pub fn learn(&self, model: Model) -> Result<Learned> {
        self.ensure_may_send()?;
        let _lock = self.learning_lock()?;
        let mut learned = Learned::default();
        let result = self.learn_pending(model, usize::MAX, &mut learned);
        learned.unless(result)
    }

    pub(crate) fn learn_pending(&self, model: Model, max_calls: usize, learned: &mut Learned) -> Result<()> {
        let pending = self.pending(&self.settings()?)?;
        let mut bytes = 0;
        let chunks = pending.chunk_by(|row, _| {
            bytes += weight(row);
            bytes < CHUNK_BYTES || std::mem::take(&mut bytes) == 0
        });
        for chunk in chunks.take(max_calls) {
            self.distil(chunk, model, "learn", learned)?;
            self.mark_learned(chunk)?;
        }
        Ok(())
    }

    /// One call of the model, and one change of the checklists.
    pub(crate) fn distil(&self, rows: &[Row], model: Model, by: &str, learned: &mut Learned) -> Result<()> {
        let mut projects = HashMap::new();
        for cwd in rows.iter().filter_map(|row| row.cwd.as_deref()) {
            projects.entry(cwd).or_insert_with(|| project_at(cwd));
        }
        let project = |row: &Row| projects.get(row.cwd.as_deref()?)?.clone();
        // Imported prompts were logged with their secrets, so all are cleaned again.
        let shown = |(n, row): (usize, &Row)| {
            let text = clean::own_words(&row.prompt)?;
            let likely = row.correction || detect::corrects(&text);
            Some(json!({"n": n, "project": project(row), "likely_correction": likely, "text": text}))
        };
        let prompts: Vec<Value> = rows.iter().enumerate().filter_map(shown).collect();
        if prompts.is_empty() {
            return Ok(());
        }
        // A pause may have begun since the last call.
        self.ensure_may_send()?;
        // What a cloned repository says must not steer rules that apply everywhere.
        let entries: Vec<_> = self.entries()?.into_iter().filter(|entry| !entry.team).collect();
        let each = (CHUNK_BYTES / entries.len().max(1)).max(40);
        let input = json!({
            "max_chars": self.settings()?.rule_max_chars,
            "domains": entries.iter().filter_map(|entry| entry.domain.as_ref()).collect::<BTreeSet<_>>(),
            "rules": entries.iter().map(|entry| text::clip(&entry.rule.text, each)).collect::<Vec<_>>(),
            "prompts": prompts,
        });
        let string = json!({"type": "string"});
        let schema =
            schema(json!({"text": string, "checklist": string, "prompt": {"type": "integer"}, "cause": string,
                                   "this_project_only": {"type": "boolean"}}));
        let answer = model(include_str!("../prompts/learn.md"), &input.to_string(), &schema)?;
        let proposals =
            Vec::<Proposal>::deserialize(&answer["rules"]).context("the model's answer is no list of rules")?;

        let mut draft = self.draft()?;
        let dropped = self.state()?.dropped;
        for proposal in proposals {
            let shown = text::line(&lockgate_core::secrets::redact(&proposal.text), 60);
            let add = || {
                ensure!(draft.log.len() < RULES_PER_CALL, "{RULES_PER_CALL} rules at most are learned at a time");
                let project = project(rows.get(proposal.prompt).context("it comes from no prompt")?);
                let this_project_only = proposal.this_project_only.unwrap_or(true);
                ensure!(project.is_some() || !this_project_only, "its project is unknown");
                let (id, entries) = (id_of(&proposal.text), self.entries_of(&draft.checklists));
                ensure!(!dropped.contains(&id), "you dropped that rule");
                let words = audit::word_set(&proposal.text);
                let similar =
                    entries.iter().any(|entry| audit::jaccard(&words, &audit::word_set(&entry.rule.text)) >= SAME);
                ensure!(!similar && !known_ids(&entries).contains(&id), "a rule says that already");
                let Proposal { text, checklist, cause, .. } = proposal;
                let scope = project.clone().filter(|_| this_project_only);
                draft.add(&NewRule { text, checklist, scope, cause, pattern: None, team: false }, project)
            };
            if let Err(why) = add() {
                learned.warnings.insert(format!("Not added, since {why}: {shown}"));
            }
        }
        let outcome = draft.commit(by)?;
        learned.prompts += rows.len();
        learned.added.extend(outcome.done);
        learned.warnings.extend(outcome.warnings);
        self.update_state(|state| {
            state.failure = None;
            if !learned.added.is_empty() {
                state.last_learned = learned.added.clone();
            }
        })
    }
}
