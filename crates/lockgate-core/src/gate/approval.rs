//! The `approval` gate: a person said yes, to documents that have not changed since.

use std::collections::BTreeMap;

use super::{Need, Standing};
use crate::engine::Engine;
use crate::facts::Result;
use crate::parse::document::canonical;
use crate::run::{Rejection, Run};
use crate::text;
use crate::workflow::GateId;

impl Engine<'_> {
    pub(super) fn approval_gate(&self, run: &Run, id: GateId, patterns: &[String]) -> Standing {
        let documents = || patterns.iter().flat_map(|pattern| self.documents(run, pattern));
        (!run.has_passed(id))
            .then(|| Need::Approval { documents: documents().filter(|path| self.facts.exists(path)).collect() })
    }

    /// What is needed because a document is no longer as it was approved.
    pub(crate) fn approved_documents_need(&self, run: &Run) -> Result<Standing> {
        let mut documents = Vec::new();
        for (path, (_, digest)) in &run.approved {
            match self.document(path)? {
                Ok(text) if text::digest(canonical(&text)) == *digest => {}
                // One of several may be dropped on purpose, as when two slices become one.
                Err(need) if run.approved.len() == 1 => return Ok(Some(need)),
                Ok(_) | Err(_) => documents.push(path.clone()),
            }
        }
        Ok((!documents.is_empty()).then_some(Need::Reapproval { documents }))
    }

    /// What an approval of `paths` binds to. The task list has a rule of its own, and a missing file is empty.
    pub(crate) fn approvable(&self, run: &Run, paths: &[String]) -> Result<BTreeMap<String, String>> {
        let read = |path: &String| Ok((path.clone(), canonical(&self.document(path)?.unwrap_or_default())));
        paths.iter().filter(|path| **path != run.start.tasks).map(read).collect()
    }

    /// The fingerprint of the run's own documents, which git may ignore.
    pub(crate) fn documents_fingerprint(&self, run: &Run) -> Result<String> {
        let mut paths = self.facts.list(&format!("{}/*.md", run.dir()));
        paths.retain(|path| *path != run.review_file());
        let tasks: Vec<_> = self.task_list(run)?.tasks.into_iter().map(|task| (task.text, task.mark)).collect();
        Ok(text::digest(format!("{:?}{tasks:?}", self.approvable(run, &paths)?)))
    }

    /// What is needed because a person sent the work back, while nothing has changed since.
    pub(crate) fn standing_rejection(&self, run: &Run) -> Result<Standing> {
        let Some(Rejection { why, tree, documents }) = &run.rejection else { return Ok(None) };
        Ok(self.is_untouched(run, tree, documents)?.then(|| Need::Rework { why: why.clone() }))
    }

    /// Whether nothing at all has changed since `tree` and `documents` were taken.
    pub(crate) fn is_untouched(&self, run: &Run, tree: &str, documents: &str) -> Result<bool> {
        let only_own = self.facts.changed(tree)?.iter().all(|path| crate::config::is_own(path));
        Ok(only_own && self.documents_fingerprint(run)? == documents)
    }
}
