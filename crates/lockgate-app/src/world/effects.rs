//! What lockgate writes into the work tree. It never believes any of it.

use std::path::Path;

use anyhow::{Context, Result};
use lockgate_core::event::Effect;
use lockgate_core::parse::{slices, tasks};
use lockgate_core::redacted::Redacted;

use super::World;
use lockgate_system::files;

const REVIEW_MARK: &str = "<!-- Written by lockgate";

impl World {
    /// The decision is in the ledger already, so a failure here is only told.
    pub(super) fn apply(&self, effect: &Effect) {
        let root = &self.repo.root;
        let result = match effect {
            Effect::Review { path, run, by, key, message } => write_review(&root.join(path), by, message)
                .and_then(|()| self.call.library()?.record_review(message, key, run).map(drop)),
            Effect::Status { path, status } => edit(&root.join(path), |bytes| Ok(tasks::with_status(bytes, status))),
            Effect::MarkSliceDone { path } => edit(&root.join(path), |bytes| {
                let text =
                    str::from_utf8(bytes).with_context(|| format!("{path} is not UTF-8; mark it done yourself"))?;
                Ok(Some(slices::mark_done(text).into()))
            }),
        };
        self.warnings.borrow_mut().extend(result.err().map(|error| format!("{error:#}")));
    }
}

fn edit(path: &Path, edit: impl FnOnce(&[u8]) -> Result<Option<Vec<u8>>>) -> Result<()> {
    let Some(old) = files::bytes(path)? else { return Ok(()) };
    edit(&old)?.filter(|new| *new != old).map_or(Ok(()), |new| files::rewrite(path, new))
}

fn write_review(path: &Path, by: &str, message: &str) -> Result<()> {
    // A review that a person or another tool wrote is kept beside the new one.
    if files::bytes(path)?.is_some_and(|old| !old.starts_with(REVIEW_MARK.as_bytes())) {
        let kept = (1..).map(|number| path.with_extension(format!("md.{number}"))).find(|path| !path.exists());
        std::fs::rename(path, kept.expect("some number is free"))?;
    }
    files::write_text(
        path,
        &Redacted::new(format!(
            "{REVIEW_MARK} from the last message of {by}. Editing it changes nothing. -->\n\n{}\n",
            message.trim()
        )),
    )
}
