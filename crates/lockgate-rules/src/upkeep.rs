//! What happens between conversations, and what the person hears of it.

use anyhow::{Context, Result};
use lockgate_core::text;
use lockgate_system::files;
use serde::Serialize;
use serde_json::json;

use crate::change::stamp_text;
use crate::settings::{Failure, State};
use crate::{DAY, Learned, Library, Model, Rule, Settings, learn, logs, messages};

/// Bounds what one background run can spend.
const BACKGROUND_CALLS: usize = 3;
const SHORTENED_AT_ONCE: usize = 20;
/// After this many failures in a row, the background run is tried once a day.
const PATIENCE: u32 = 3;
/// A longer prompt log is read by the background run alone: a host gives the end of a conversation about a second.
const QUICK_LOG_BYTES: u64 = 4 << 20;

/// What `lockgate status` shows of the rules.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// How many learned rules apply to this project.
    pub rules: usize,
    pub pending_prompts: usize,
    pub pending_corrections: usize,
    /// What the latest run that learned anything added.
    pub last_learned: Vec<String>,
    /// Why the latest background run failed.
    pub failure: Option<String>,
    /// The ids of the rules whose patterns wait for a person.
    pub unconfirmed: Vec<String>,
}

impl Library {
    pub fn status(&self) -> Result<Status> {
        let (state, entries, pending) = (self.state()?, self.entries()?, self.pending(&self.settings()?)?);
        Ok(Status {
            rules: entries.iter().filter(|entry| entry.learned && entry.applies).count(),
            pending_prompts: pending.len(),
            pending_corrections: pending.iter().filter(|row| row.correction).count(),
            last_learned: state.last_learned,
            failure: state.failure.map(|failure| failure.why),
            unconfirmed: self.with_patterns(entries, false)?.into_iter().map(|entry| entry.rule.id).collect(),
        })
    }

    /// What the person should hear as a conversation starts. Each thing is said once; the reminder, once a week.
    pub fn take_notice(&self) -> Result<Option<String>> {
        let (checklists, budget) = (self.checklists()?, self.settings()?.file_budget());
        let oversized = checklists.iter().find(|checklist| checklist.text.len() > budget);
        let unconfirmed = self.with_patterns(self.entries_of(&checklists), false)?;
        let take = |state: &mut State| {
            let mut lines = Vec::new();
            if !state.untold.is_empty() {
                lines.push(messages::learned(&std::mem::take(&mut state.untold)));
            }
            if let Some(failure) = state.failure.as_mut().filter(|failure| !failure.told) {
                failure.told = true;
                lines.push(messages::failed(&failure.why));
            }
            let mut new = unconfirmed.clone();
            new.retain(|entry| self.fingerprint(entry).is_some_and(|print| state.announced.insert(print)));
            if !new.is_empty() {
                lines.push(messages::unconfirmed(&new));
            }
            if let Some(checklist) = oversized.filter(|_| self.seconds() - state.reminded_at >= 7.0 * DAY) {
                state.reminded_at = self.seconds();
                lines.push(format!("lockgate: {}", messages::over_budget(&checklist.path, budget)));
            }
            (!lines.is_empty()).then(|| text::printable(&lines.join("\n")))
        };
        // Most starts have nothing to say, and then nothing is locked or written.
        if take(&mut self.state()?).is_none() { Ok(None) } else { self.update_state(take) }
    }

    /// Keeps the lines of rules that the agent has `added`, for the person to see.
    pub fn keep_untold(&self, added: &[String]) -> Result<()> {
        self.update_state(|state| state.untold.extend_from_slice(added))
    }

    /// The rules that were added since the person last heard of any.
    pub fn take_untold(&self) -> Result<Option<String>> {
        if self.state()?.untold.is_empty() {
            return Ok(None);
        }
        let untold = self.update_state(|state| std::mem::take(&mut state.untold))?;
        Ok((!untold.is_empty()).then(|| text::printable(&messages::learned(&untold))))
    }

    /// Does the day's upkeep that needs no model, and says whether to start [`Library::background`].
    pub fn end_conversation(&self) -> Result<bool> {
        if !self.data.is_dir() {
            return Ok(false);
        }
        self.forget_old_conversations()?;
        let settings = self.privacy_settings()?;
        if self.data.join(logs::PROMPTS).metadata().is_ok_and(|log| log.len() > QUICK_LOG_BYTES) {
            return Ok(true);
        }
        self.tidy(&settings)?;
        let (learn, shorten) = self.due(&settings)?;
        Ok((learn || !shorten.is_empty()) && !self.is_learning()?)
    }

    /// Whether some process is learning now.
    pub fn is_learning(&self) -> Result<bool> {
        Ok(files::private::try_lock(&self.lock_file("learning"))?.is_none())
    }

    fn tidy(&self, settings: &Settings) -> Result<()> {
        if self.seconds() - self.state()?.tidied_at < DAY {
            return Ok(());
        }
        self.update_state(|state| state.tidied_at = self.seconds())?;
        self.trim_causes()?;
        self.expire_logs(settings)
    }

    /// Whether there is enough to learn from, and the rules to shorten.
    fn due(&self, settings: &Settings) -> Result<(bool, Vec<Rule>)> {
        let state = self.state()?;
        let resting = state.failure.is_some_and(|last| last.in_a_row >= PATIENCE && self.seconds() - last.at < DAY);
        if !settings.auto_learn || !settings.stop_gate || resting {
            return Ok((false, Vec::new()));
        }
        let pending = self.pending(settings)?;
        let corrections = pending.iter().filter(|row| row.correction).count();
        let enough =
            corrections >= settings.auto_learn_min_corrections || pending.len() >= settings.auto_learn_min_prompts;
        let entries = if self.seconds() - state.shortened_at >= DAY { self.entries()? } else { Vec::new() };
        let own = entries.into_iter().filter(|entry| entry.learned && !entry.team).map(|entry| entry.rule);
        let long =
            own.filter(|rule| rule.text.chars().count() > settings.rule_max_chars && !state.offered.contains(&rule.id));
        Ok((enough && !pending.is_empty(), long.take(SHORTENED_AT_ONCE).collect()))
    }

    /// The detached run: shortens and learns what is due, unless another run is at it. The result is kept for
    /// [`Library::take_notice`] and [`Library::status`].
    pub fn background(&self, model: Model) -> Result<()> {
        let Some(_lock) = files::private::try_lock(&self.lock_file("learning"))? else { return Ok(()) };
        let settings = self.privacy_settings()?;
        self.tidy(&settings)?;
        let (learn, long) = self.due(&settings)?;
        let mut learned = Learned::default();
        // Learning comes last, so that it is what `undo` takes back first.
        let shortened = self.shorten(&long, &settings, model);
        let result =
            if learn { self.learn_pending(model, BACKGROUND_CALLS, &mut learned) } else { Ok(()) }.and(shortened);
        self.keep_for_the_person(learned, result)
    }

    /// Keeps the outcome of a run that nobody watches.
    pub(crate) fn keep_for_the_person(&self, learned: Learned, result: Result<()>) -> Result<()> {
        self.update_state(|state| {
            state.untold.extend(learned.added);
            if let Err(error) = &result {
                let (in_a_row, told) = state.failure.as_ref().map_or((1, false), |last| (last.in_a_row + 1, last.told));
                let why = text::line(&lockgate_core::secrets::redact(&format!("{error:#}")), 200);
                state.failure = Some(Failure { why, at: self.seconds(), in_a_row, told });
            }
        })?;
        result
    }

    fn shorten(&self, rules: &[Rule], settings: &Settings, model: Model) -> Result<()> {
        if rules.is_empty() {
            return Ok(());
        }
        self.update_state(|state| state.shortened_at = self.seconds())?;
        let shown: Vec<_> = rules.iter().map(|rule| json!({"id": rule.id, "text": rule.text})).collect();
        let input = json!({"max_chars": settings.rule_max_chars, "rules": shown});
        let schema = learn::schema(json!({"id": {"type": "string"}, "text": {"type": "string"}}));
        let answer = model(include_str!("../prompts/shorten.md"), &input.to_string(), &schema)?;
        let proposals = answer["rules"].as_array().context("the model's answer is no list of rules")?;
        let mut draft = self.draft()?;
        for rule in rules {
            let shorter = proposals.iter().find(|proposal| proposal["id"] == rule.id);
            if let Some(text) = shorter.and_then(|proposal| proposal["text"].as_str()) {
                // A refused wording leaves the rule as it is, and the audit goes on flagging it.
                draft.reword(&rule.id, text, false).ok();
            }
        }
        draft.commit("shorten")?;
        self.update_state(|state| {
            state.offered.extend(rules.iter().map(|rule| rule.id.clone()));
            state.failure = None;
        })
    }

    fn trim_causes(&self) -> Result<()> {
        let mut draft = self.draft()?;
        for checklist in draft.checklists.iter_mut().filter(|checklist| !checklist.team) {
            checklist.edit(|rule| {
                let cause = rule.origin.as_mut().and_then(|origin| origin.cause.as_mut());
                if let Some(cause) = cause.filter(|cause| cause.len() > crate::change::CAUSE_BYTES) {
                    *cause = stamp_text(cause);
                    draft.log.push(format!("trimmed the cause of {}", rule.id));
                }
                true
            });
        }
        draft.commit("upkeep").map(drop)
    }
}
