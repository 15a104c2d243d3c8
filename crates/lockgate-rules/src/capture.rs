//! The prompt hook's part: log what was typed and, rarely, say one thing. It reads no checklist.

use anyhow::Result;
use lockgate_system::files;

use crate::logs::{self, Row};
use crate::{Library, clean, detect, messages};

/// A conversation hears of a correction again only after this many seconds.
const QUIET: i64 = 30 * 60;
const NOTES_KEPT: usize = 64;

/// A prompt as a host delivers it.
#[derive(Clone, Copy, Default)]
pub struct Prompt<'a> {
    pub text: &'a str,
    pub cwd: &'a str,
    pub conversation: &'a str,
    /// The name of the host that it was typed into.
    pub host: &'a str,
    /// What lockgate saw beside its words.
    pub sign: Option<Sign>,
    /// How the host was started, such as `cli`, or `sdk-cli` for a script.
    pub entrypoint: Option<&'a str>,
    /// Whether a run could start here and none is in hand. It is asked only about a feature-sized request.
    pub may_suggest_workflow: Option<&'a dyn Fn() -> bool>,
}

/// A sign that the person is correcting the agent. The agent judges whether they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// The prompt cut into a turn that was editing.
    Interruption,
    /// It is the reason for sending a step back, or for reopening a run.
    Rejection,
}

impl Library {
    /// Logs what the person typed, and answers with a note for the agent if one is due.
    pub fn capture(&self, prompt: &Prompt) -> Result<Option<&'static str>> {
        let Some(words) = clean::own_words(prompt.text) else { return Ok(None) };
        let settings = self.privacy_settings()?;
        if !settings.stop_gate || !settings.accepts(prompt.entrypoint) {
            return Ok(None);
        }
        let correction = prompt.sign == Some(Sign::Rejection) || detect::corrects(&words);
        let feature =
            !correction && prompt.may_suggest_workflow.is_some_and(|may| detect::asks_for_feature(&words) && may());
        if settings.log_prompts {
            let row = Row {
                prompt: words,
                cwd: Some(prompt.cwd.to_owned()),
                session: Some(prompt.conversation.to_owned()),
                entrypoint: prompt.entrypoint.map(str::to_owned),
                host: Some(prompt.host.to_owned()),
                ts: self.now.as_second().into(),
                correction,
            };
            let line = serde_json::to_string(&row)? + "\n";
            let _lock = files::private::lock(&self.lock_file(logs::LOCK))?;
            files::private::append(&self.data.join(logs::PROMPTS), line.as_bytes())?;
            if correction {
                files::private::append(&self.data.join(logs::CORRECTIONS), line.as_bytes())?;
            }
        }
        let may_correct = correction || prompt.sign.is_some();
        let (kind, quiet, note) = match (may_correct && settings.correction_nudge, feature && settings.feature_nudge) {
            (true, _) => ("correction", QUIET, messages::CORRECTION),
            (_, true) => ("feature", i64::MAX, messages::FEATURE),
            _ => return Ok(None),
        };
        Ok(self.claim_note(format!("{kind} {}", prompt.conversation), quiet)?.then_some(note))
    }

    /// Whether the note called `key` may be given now, which is then on record.
    fn claim_note(&self, key: String, quiet: i64) -> Result<bool> {
        let (path, now) = (self.data.join("notes.json"), self.now.as_second());
        // Losing this record costs one repeated note, so a damaged one is started afresh.
        let mut given: Vec<(String, i64)> = files::read_json(&path).unwrap_or_default();
        if given.iter().any(|(other, at)| *other == key && now.saturating_sub(*at) < quiet) {
            return Ok(false);
        }
        given.insert(0, (key, now));
        given.truncate(NOTES_KEPT);
        files::private::write(&path, &serde_json::to_string(&given)?).map(|()| true)
    }
}
