//! What is remembered of a conversation from one event to the next: what was asked, and whether the agent is editing.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use lockgate_core::{text, typed_secrets};
use lockgate_system::files;
use serde::{Deserialize, Serialize};

use crate::{DAY, Library};

const FOLDER: &str = "conversations";
/// A conversation that has been silent this long is forgotten.
const KEPT_DAYS: f64 = 7.0;
/// How many prompts make a request, and how many bytes are kept of each.
const PROMPTS: usize = 4;
const PROMPT_BYTES: usize = 3000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// The learned rules are in the agent's context.
    pub has_rules: bool,
    /// The prompts since the last edit: the first, and the latest.
    asked: Vec<String>,
    /// The prompts that led to the last edit.
    acted_on: Vec<String>,
    /// The agent has edited since it was prompted, and has not stopped.
    is_editing: bool,
}

impl Conversation {
    /// Notes that the person has spoken, and says whether that cut into a turn that was editing.
    pub fn interrupted_by_prompt(&mut self) -> bool {
        std::mem::take(&mut self.is_editing)
    }

    /// Keeps `prompt` as a part of the request, without its secrets.
    pub fn keep_prompt(&mut self, prompt: &str) {
        if self.asked.len() == PROMPTS {
            self.asked.remove(1);
        }
        // Redacting more than is kept means that the cut leaves no half of a secret.
        self.asked.push(text::clip(&typed_secrets::redact(&text::clip(prompt.trim(), 4 * PROMPT_BYTES)), PROMPT_BYTES));
    }

    pub fn forget_prompts(&mut self) {
        (self.asked, self.acted_on) = Default::default();
    }

    /// The prompts so far have been acted on.
    pub fn close_request(&mut self) {
        if !self.asked.is_empty() {
            self.acted_on = std::mem::take(&mut self.asked);
        }
    }

    pub fn note_edit(&mut self) {
        self.close_request();
        self.is_editing = true;
    }

    pub fn end_turn(&mut self) {
        self.is_editing = false;
    }

    /// The prompts that ask for the work in hand, oldest first.
    pub fn request(&self) -> &[String] {
        if self.asked.is_empty() { &self.acted_on } else { &self.asked }
    }

    /// The prompts that led to the last edit.
    pub fn request_of_last_edit(&self) -> &[String] {
        if self.acted_on.is_empty() { &self.asked } else { &self.acted_on }
    }
}

impl Library {
    fn conversation_file(&self, id: &str) -> PathBuf {
        self.data.join(FOLDER).join(text::digest(id))
    }

    /// Losing this costs one repeated note, so a damaged file is started afresh.
    pub fn conversation(&self, id: &str) -> Conversation {
        serde_json::from_slice(&files::in_place::read(&self.conversation_file(id)).unwrap_or_default())
            .unwrap_or_default()
    }

    pub fn update_conversation<T>(&self, id: &str, change: impl Fn(&mut Conversation) -> T) -> Result<T> {
        let before = self.conversation(id);
        let mut after = before.clone();
        let result = change(&mut after);
        if after == before {
            return Ok(result);
        }
        // Tool calls run side by side.
        let _lock = files::private::lock(&self.lock_file(FOLDER))?;
        let path = self.conversation_file(id);
        let old = files::in_place::read(&path).unwrap_or_default();
        let mut conversation: Conversation = serde_json::from_slice(&old).unwrap_or_default();
        let result = change(&mut conversation);
        if old.is_empty() {
            files::private::make_folder(&self.data.join(FOLDER))?;
        }
        files::in_place::write(&path, &old, &serde_json::to_vec(&conversation)?).map(|()| result)
    }

    pub(crate) fn forget_old_conversations(&self) -> Result<()> {
        for path in files::list(&self.data.join(FOLDER))? {
            let written = path.metadata().and_then(|file| file.modified()).ok();
            let written = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            if written.is_some_and(|time| self.seconds() - time.as_secs_f64() > KEPT_DAYS * DAY) {
                _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_its_first_and_latest_prompts_since_the_last_edit() {
        let mut conversation = Conversation::default();
        conversation.keep_prompt("earlier");
        conversation.note_edit();
        ["1", "2", "3", "4", "5"].into_iter().for_each(|prompt| conversation.keep_prompt(prompt));
        assert_eq!(conversation.request(), ["1", "3", "4", "5"]);
        assert_eq!(conversation.request_of_last_edit(), ["earlier"]);
    }
}
