//! Showing at a terminal that something slow is going on.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lockgate_core::redacted::Redacted;
use lockgate_core::text;

/// A spinner on standard error, until it is dropped. It is seen only at a terminal.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn show(what: &str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("a valid template");
        let progress = Self(ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear));
        if !progress.0.is_hidden() {
            progress.0.enable_steady_tick(Duration::from_millis(100));
        }
        progress.update(what);
        progress
    }

    pub fn update(&self, what: &str) {
        self.0.set_message(text::line(&Redacted::new(what), 200));
    }
}
