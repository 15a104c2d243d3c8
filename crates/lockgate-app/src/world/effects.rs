//! What lockgate writes into the work tree. It never believes any of it.

use std::path::Path;

use anyhow::Result;
use lockgate_core::event::Effect;
use lockgate_core::parse::{review_file, slices, tasks};
use lockgate_core::redacted::Redacted;
use lockgate_rules::Conversation;

use super::World;
use lockgate_system::files;

impl World {
    /// The decision is in the ledger already, so a failure here is only told.
    pub(super) fn apply(&self, effect: &Effect) {
        let root = &self.repo.root;
        let result = match effect {
            Effect::Review { path, run, by, key, message } => write_review(&root.join(path), by, message)
                .and_then(|()| self.call.library()?.record_review(message, key, run).map(drop)),
            Effect::Status { path, status } => edit(&root.join(path), |bytes| Ok(tasks::with_status(bytes, status))),
            Effect::Bring { from, patterns } => crate::places::bring(Path::new(from.as_str()), root, patterns),
            Effect::Create { path, .. } if root.join(path).exists() => Ok(()),
            Effect::Create { path, text } => files::write_text(&root.join(path), &Redacted::new(text)),
            Effect::RequestMet => self.call.conversation.iter().try_for_each(|conversation| {
                self.call.library()?.update_conversation(conversation, Conversation::close_request)
            }),
            Effect::MarkSliceDone { path } => mark_slice_done(&root.join(path)),
        };
        self.warnings.borrow_mut().extend(result.err().map(|error| format!("{error:#}")));
    }
}

fn edit(path: &Path, edit: impl FnOnce(&[u8]) -> Result<Option<Vec<u8>>>) -> Result<()> {
    let Some(old) = files::bytes(path)? else { return Ok(()) };
    edit(&old)?.filter(|new| *new != old).map_or(Ok(()), |new| files::rewrite(path, new))
}

fn mark_slice_done(path: &Path) -> Result<()> {
    files::read(path)?.map_or(Ok(()), |text| files::write_edited(path, &slices::mark_done(&text)))
}

fn write_review(path: &Path, by: &str, message: &str) -> Result<()> {
    let review = review_file::section(by, &Redacted::new(message));
    let Some(old) = files::read(path)? else { return files::rewrite(path, review) };
    if let Some(text) = review_file::with_section(&old, &review) {
        return files::write_edited(path, &text);
    }
    // A review that a person or another tool wrote, or wrote in, is kept beside the new one.
    let kept = (1..).map(|number| path.with_extension(format!("md.{number}"))).find(|path| !path.exists());
    std::fs::rename(path, kept.expect("some number is free"))?;
    files::rewrite(path, review)
}
