//! The `file` and `slices` gates: a document is there, and is finished.

use super::{Need, Standing};
use crate::engine::Engine;
use crate::facts::{Error, Result};
use crate::parse::document;
use crate::parse::slices::{self, Slice};
use crate::parse::tasks::{self, Mark};
use crate::run::Run;
use crate::workflow::{Gate, GateId};
use crate::{message, text};

/// A document's text, or what is wrong with it.
pub(crate) type Document = std::result::Result<String, Need>;

impl Engine<'_> {
    pub(super) fn file_gate(&mut self, run: &Run, id: GateId, pattern: &str) -> Result<Standing> {
        let paths = self.documents(run, pattern);
        let mut all = String::new();
        for path in &paths {
            let text = match self.document(path)? {
                Ok(text) => text,
                Err(need) => return Ok(Some(need)),
            };
            if let Some(problem) = flaw(&text, *path == run.start.tasks) {
                return Ok(Some(Need::File { path: path.clone(), problem }));
            }
            all += &document::canonical(&text);
        }
        self.observe(run, id, text::digest(all), message::names(&paths, 200), None)
    }

    pub(super) fn slices_gate(&mut self, run: &Run, id: GateId, pattern: &str) -> Result<Standing> {
        let path = run.fill(pattern);
        let slices = self.slices(&path)?;
        let problems = slices::problems(&slices);
        let need = (!problems.is_empty()).then(|| Need::File { path, problem: message::broken_plan(&problems) });
        self.observe(run, id, text::digest(format!("{slices:?}")), text::count(slices.len(), "slice"), need)
    }

    pub(crate) fn slices(&self, pattern: &str) -> Result<Vec<Slice>> {
        let read = |path: String| Ok(slices::parse(&path, &self.facts.read(&path)?.unwrap_or_default()));
        self.facts.list(pattern).into_iter().map(read).collect()
    }

    /// The files that a workflow's `pattern` stands for. One that matches nothing stands for itself, and is missing.
    pub(crate) fn documents(&self, run: &Run, pattern: &str) -> Vec<String> {
        let expand = |path: String| {
            let found = if path.contains('*') { self.facts.list(&path) } else { Vec::new() };
            if found.is_empty() { vec![path] } else { found }
        };
        run.paths(pattern).into_iter().flat_map(expand).collect()
    }

    pub(crate) fn document(&self, path: &str) -> Result<Document> {
        let problem = match self.facts.read(path) {
            Ok(Some(text)) => return Ok(Ok(text)),
            Ok(None) => message::MISSING.into(),
            Err(Error::Invalid(why)) => why,
            Err(fault) => return Err(fault),
        };
        Ok(Err(Need::File { path: path.into(), problem }))
    }

    /// What a person should know before approving the current step: missing headings, and vague requirements.
    pub(crate) fn warnings(&self, run: &Run) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for gate in &run.current().gates {
            let Gate::File { path: pattern, headings } = gate else { continue };
            for path in self.documents(run, pattern).iter().filter(|path| **path != run.start.tasks) {
                let Ok(text) = self.document(path)? else { continue };
                let missing = document::missing_headings(&text, headings);
                // Another tool's documents have headings of their own.
                if !missing.is_empty() && (pattern != "{spec}" || crate::config::is_own(path)) {
                    warnings.push(message::missing_headings(path, &missing));
                }
                warnings.extend(self.facts.lint(&text).iter().take(5).map(|vague| format!("{path}:{vague}")));
            }
        }
        Ok(warnings)
    }
}

fn flaw(text: &str, is_task_list: bool) -> Option<String> {
    if is_task_list && tasks::parse(text).tasks.iter().all(|task| task.mark == Mark::Optional) {
        return Some(message::NO_TASKS.into());
    }
    if document::is_blank(text) {
        return Some(message::EMPTY.into());
    }
    document::placeholders(text).first().map(|(line, placeholder)| message::placeholder(*line, placeholder))
}
