//! What one event of a conversation leaves for a later one, where the host's own events do not carry it.
//!
//! A memo is never evidence. One that cannot be kept is lost, and the next hold still says what to do.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use lockgate_core::text;
use lockgate_system::{env, files};

/// The memos of a conversation that never ended are removed after this long.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The briefing after a compaction or a clearing, where the host drops the context of that event.
pub const BRIEFING: &str = "briefing";

/// The memos of the conversation, or the subagent, with this id. A memo's name is a plain file name.
#[derive(Clone, Copy)]
pub struct Memos<'a>(pub &'a str);

impl<'a> Memos<'a> {
    /// Those of the conversation that `event` names.
    pub fn of(event: &'a serde_json::Value) -> Self {
        Self(event["session_id"].as_str().unwrap_or_default())
    }

    pub fn keep(self, name: &str, text: &str) {
        _ = self.folder().map(|folder| files::private::write(&folder.join(name), text));
    }

    pub fn read(self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder()?.join(name)).ok()
    }

    /// Of several hooks that run at once, only one gets it.
    pub fn take(self, name: &str) -> Option<String> {
        let text = self.read(name)?;
        fs::remove_file(self.folder()?.join(name)).ok().map(|()| text)
    }

    /// The names that begin with `prefix`.
    pub fn names(self, prefix: &str) -> Vec<String> {
        let paths = self.folder().and_then(|folder| files::list(&folder).ok()).unwrap_or_default();
        let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
        names.filter(|name| name.starts_with(prefix)).map(Into::into).collect()
    }

    /// `context` for the agent, after the briefing that waits for it.
    pub fn after_briefing(self, context: Option<String>) -> Option<String> {
        self.take(BRIEFING).into_iter().chain(context).reduce(|one, two| one + "\n" + &two)
    }

    /// Removes these memos, and all that are old.
    pub fn forget(self) {
        let Some(own) = self.folder() else { return };
        let age = |folder: &PathBuf| fs::metadata(folder).ok()?.modified().ok()?.elapsed().ok();
        let all = own.parent().and_then(|all| files::list(all).ok()).unwrap_or_default();
        for folder in all.iter().filter(|folder| **folder == own || age(folder).is_some_and(|age| age > KEPT_FOR)) {
            _ = fs::remove_dir_all(folder);
        }
    }

    fn folder(self) -> Option<PathBuf> {
        Some(env::data_folder().ok()?.join("memos").join(text::digest(self.0)))
    }
}
