//! What documents that are already there say about a run: its spec, and the step that it stands at.

use crate::Engine;
use crate::Request;
use lockgate_core::config::FOLDER;
use lockgate_core::facts::Result;
use lockgate_core::gate::documents;
use lockgate_core::parse::tasks::plan;
use lockgate_core::run::{Run, Start};
use lockgate_core::workflow::Gate;

impl Engine<'_> {
    /// The run's own spec; or, for another tool's list, the documents beside it.
    pub(crate) fn spec_of(&self, request: &Request) -> Result<Vec<String>> {
        let Some(tasks) = &request.tasks else { return Ok(vec![format!("{FOLDER}/{}/spec.md", request.name)]) };
        Ok(plan::spec(tasks, &self.facts))
    }

    /// A document that the step before the first one should have left, and that is not there.
    pub(crate) fn missing_groundwork(&self, start: &Start) -> Option<String> {
        let before = &start.workflow.steps[start.step.checked_sub(1)?];
        let run = Run::draft(start.clone(), self.scene.now);
        let patterns =
            before.gates.iter().filter_map(|gate| if let Gate::File { path, .. } = gate { Some(path) } else { None });
        patterns.flat_map(|pattern| documents::paths(pattern, &run, self.facts)).find(|path| !self.facts.exists(path))
    }

    /// Where work that left documents in `.lifecycle/<name>/`, or in the project, stands under `workflow`: the step
    /// after the last whose documents are all written, and how many documents that is. Approvals leave no trace, so
    /// the person confirms them.
    pub fn locate(&self, name: &str, workflow: &str) -> Result<Option<(String, usize)>> {
        let request = Request { name: name.into(), ..Request::default() };
        let (spec, tasks) = (self.spec_of(&request)?, format!("{FOLDER}/{name}/tasks.md"));
        let run = Run::draft(
            Start { name: name.into(), spec, tasks, ..Start::bare(self.facts.workflow(workflow)?) },
            self.scene.now,
        );
        let (mut place, mut written) = (None, 0);
        for (index, step) in run.workflow().steps.iter().enumerate() {
            let of = |gate: &Gate| match gate {
                Gate::File { path, .. } => documents::paths(path, &run, self.facts),
                Gate::Approval { documents } => documents
                    .iter()
                    .flat_map(|path| documents::paths(path, &run, self.facts))
                    .filter(|path| self.facts.exists(path))
                    .collect(),
                _ => Vec::new(),
            };
            let paths: std::collections::BTreeSet<String> = step.gates.iter().flat_map(of).collect();
            if paths.iter().any(|path| !self.facts.exists(path)) {
                break;
            }
            if !paths.is_empty() {
                (place, written) = (Some(index + 1), written + paths.len());
            }
        }
        Ok(place.and_then(|place| run.workflow().steps.get(place)).map(|step| (step.name.clone(), written)))
    }
}
