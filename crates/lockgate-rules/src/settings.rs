//! `config.json`, which is the person's, and `state.json`, which is lockgate's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use lockgate_core::text;
use lockgate_system::files;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Library;

/// The host whose vendor gets the prompts, unless the person names another program.
pub const LEARNING_HOST: &str = "claude";

/// The person's `config.json`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    pub auto_learn: bool,
    pub auto_learn_min_corrections: usize,
    pub auto_learn_min_prompts: usize,
    /// `false` means that lockgate is paused in every project.
    pub stop_gate: bool,
    pub feature_nudge: bool,
    pub correction_nudge: bool,
    pub log_prompts: bool,
    pub review_after_days: f64,
    /// Zero keeps the logs for good.
    pub log_retention_days: f64,
    pub duplicate_threshold: f64,
    pub kb_budget_kb: f64,
    pub rule_max_chars: usize,
    pub learn_from_automated: bool,
    pub learn_model: String,
    /// The program and its first arguments. It must take the arguments of `claude -p`. Naming one is the person's word
    /// that it may have what they typed to any vendor.
    pub learn_command: Option<String>,
    pub last_learn_ts: f64,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            auto_learn: true,
            auto_learn_min_corrections: 2,
            auto_learn_min_prompts: 40,
            stop_gate: true,
            feature_nudge: true,
            correction_nudge: true,
            log_prompts: true,
            review_after_days: 90.0,
            log_retention_days: 180.0,
            duplicate_threshold: 0.5,
            kb_budget_kb: 12.0,
            rule_max_chars: 250,
            learn_from_automated: false,
            learn_model: "sonnet".into(),
            learn_command: None,
            last_learn_ts: 0.0,
            unknown: Map::new(),
        }
    }
}

impl Settings {
    pub(crate) fn file_budget(&self) -> usize {
        (self.kb_budget_kb * 1024.0) as usize
    }

    /// The program that learning calls.
    pub fn learner(&self) -> &str {
        self.learn_command.as_deref().unwrap_or(LEARNING_HOST)
    }

    /// The keys that lockgate does not know. One that begins with `_` is a comment.
    pub(crate) fn unknown_keys(&self) -> impl Iterator<Item = &String> {
        self.unknown.keys().filter(|key| !key.starts_with('_'))
    }

    /// Whether a prompt that came through `entrypoint` is one to learn from.
    pub fn accepts(&self, entrypoint: Option<&str>) -> bool {
        let automated = |name: &str| name.starts_with("sdk") || name.contains("github-action") || name == "mcp";
        self.learn_from_automated || !entrypoint.is_some_and(automated)
    }
}

/// Times are seconds since the epoch.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The starter checklists were copied, so one that is missing was deleted on purpose.
    pub seeded: bool,
    /// Fingerprints of the patterns that a person confirmed.
    pub confirmed: BTreeSet<String>,
    /// Fingerprints of the patterns that the person was asked to confirm.
    pub announced: BTreeSet<String>,
    /// `last_learn_ts`, and how many prompts of that very second were learned from.
    pub learned_to: Option<(f64, usize)>,
    /// For each transcript, how many of its prompts were mined.
    pub mined: BTreeMap<String, usize>,
    /// The conversations in which something was typed during a pause. Their transcripts are never mined.
    pub private: BTreeSet<String>,
    /// Ids that a person dropped, which neither learning nor import brings back.
    pub dropped: BTreeSet<String>,
    /// What the latest run that learned anything learned.
    pub last_learned: Vec<String>,
    /// Rules that were learned in the background or added by the agent, and that the person has yet to hear of.
    pub untold: Vec<String>,
    pub failure: Option<Failure>,
    pub tidied_at: f64,
    pub shortened_at: f64,
    /// The ids that the model was already asked to shorten.
    pub offered: BTreeSet<String>,
    pub reminded_at: f64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub why: String,
    pub at: f64,
    pub in_a_row: u32,
    pub told: bool,
}

impl Library {
    pub(crate) fn lock_file(&self, name: &str) -> std::path::PathBuf {
        self.data.join("locks").join(name)
    }

    pub fn settings(&self) -> Result<Settings> {
        files::read_json(&self.data.join("config.json"))
    }

    /// The settings, for logging or sending prompts. An unknown key may be a mistyped opt-out, so it is an error.
    pub fn privacy_settings(&self) -> Result<Settings> {
        let settings = self.settings()?;
        if let Some(key) = settings.unknown_keys().next() {
            bail!(
                "{} has the unknown setting `{}`. No prompt is logged or sent until you correct or remove it; the \
                 opt-outs are `log_prompts` and `auto_learn`",
                self.data.join("config.json").display(),
                text::line(key, 60)
            );
        }
        Ok(settings)
    }

    /// Fails unless prompts may be sent to a model now.
    pub(crate) fn ensure_may_send(&self) -> Result<()> {
        ensure!(self.privacy_settings()?.stop_gate, crate::messages::PAUSED);
        Ok(())
    }

    /// Keeps `conversation`, in which something was typed during a pause, from ever being learned from.
    pub fn keep_private(&self, conversation: &str) -> Result<()> {
        self.update_state(|state| _ = state.private.insert(conversation.into()))
    }

    /// Sets `stop_gate`, which pauses or unpauses lockgate in every project.
    pub fn set_paused(&self, paused: bool) -> Result<()> {
        self.configure(|config| drop(config.insert("stop_gate".into(), (!paused).into())))
    }

    pub(crate) fn configure(&self, edit: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
        let _lock = files::private::lock(&self.lock_file("state"))?;
        let path = self.data.join("config.json");
        let before: Map<String, Value> = files::read_json(&path)?;
        let mut config = before.clone();
        edit(&mut config);
        if config == before { Ok(()) } else { files::private::write_json(&path, &config) }
    }

    pub(crate) fn state(&self) -> Result<State> {
        files::read_json(&self.data.join("state.json"))
    }

    pub(crate) fn update_state<T>(&self, edit: impl FnOnce(&mut State) -> T) -> Result<T> {
        let _lock = files::private::lock(&self.lock_file("state"))?;
        let before = self.state()?;
        let mut state = before.clone();
        let result = edit(&mut state);
        if state != before {
            files::private::write_json(&self.data.join("state.json"), &state)?;
        }
        Ok(result)
    }
}
