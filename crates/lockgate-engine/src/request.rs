//! What a person's prompt tells the scan.

use lockgate_core::parse::request::tests_to_weaken;

use crate::Engine;

impl Engine<'_> {
    /// Remembers the tests that `prompt` asks to have removed or weakened: for this turn, and until a run ends.
    pub fn note_request(&mut self, prompt: &str) {
        let names = tests_to_weaken(prompt);
        for run in if names.is_empty() { Vec::new() } else { self.owned() } {
            self.change_scan(Some(&run), |scan| scan.asked_for.extend(names.iter().cloned()));
        }
        self.change_scan(None, |scan| scan.asked_for = names.into_iter().collect());
    }
}
