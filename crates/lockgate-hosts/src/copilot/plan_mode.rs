//! Whether Copilot CLI is in plan mode. A prompt shows it at once; the host's record, which is written late, has changes since.

use serde_json::Value;

use super::session::Session;
use crate::memo::Memos;
use crate::string;

/// What the host puts before a prompt in plan mode.
pub const MARK: &str = "[[PLAN]] ";

/// The time of the last prompt, after the mark if it had that.
pub const MEMO: &str = "prompted";

pub fn note(prompt: &Value, memos: Memos) {
    let mark = if string(&prompt["prompt"]).starts_with(MARK) { MARK } else { "" };
    memos.keep(MEMO, &format!("{mark}{}", string(&prompt["timestamp"])));
}

pub fn is_on(conversation: &str) -> bool {
    let memo = Memos(conversation).read(MEMO).unwrap_or_default();
    let changed = Session::named(conversation).mode_since(memo.trim_start_matches(MARK));
    changed.map_or(memo.starts_with(MARK), |mode| mode == "plan")
}
