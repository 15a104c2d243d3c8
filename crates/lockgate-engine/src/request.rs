//! What the person has asked for, which decides whose a failure is and which tests may be weakened.

use lockgate_core::parse::request::tests_to_weaken;
use lockgate_core::redacted::Redacted;

use crate::Engine;

/// The most bytes of a prompt that are kept while its turn lasts.
const REQUEST_LIMIT: usize = 2000;

impl Engine<'_> {
    /// Remembers `prompt` for this turn, or only its gist unless `may_keep_words`. The tests that it asks to have removed
    /// or weakened are remembered until a run ends.
    pub fn note_request(&mut self, prompt: &str, may_keep_words: bool) {
        if !self.is_paused() {
            let words = lockgate_core::text::clip(prompt, REQUEST_LIMIT);
            let request = Redacted::new(if may_keep_words { words } else { lockgate_core::parse::asked::gist(&words) });
            self.turn.request =
                lockgate_core::text::clip(&format!("{request}\n{}", self.turn.request), 2 * REQUEST_LIMIT);
        }
        let names = tests_to_weaken(prompt);
        for run in if names.is_empty() { Vec::new() } else { self.owned() } {
            self.change_scan(Some(&run), |scan| scan.asked_for.extend(names.iter().cloned()));
        }
        self.change_scan(None, |scan| scan.asked_for = names.into_iter().collect());
    }
}
