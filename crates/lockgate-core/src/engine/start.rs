//! Starting runs.

use super::spawn::Ask;
use super::{Engine, Said};
use crate::config::FOLDER;
use crate::entry::Entry;
use crate::facts::{Effort, Error, Result};
use crate::gate::Actor;
use crate::message::{self, command};
use crate::parse::agent::Agent;
use crate::parse::{document, slices};
use crate::run::{Run, Start};
use crate::text;
use crate::workflow::{Gate, QUICK, Workflow};

/// The longest name of a run, in bytes.
const NAME_LIMIT: usize = 64;

/// What other tools call the documents of a spec.
const SPEC_NAMES: [&str; 5] = ["spec", "proposal", "requirements", "design", "plan"];

/// A run to start.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub name: String,
    pub workflow: String,
    /// Another tool's task list, gated where it lies.
    pub tasks: Option<String>,
    /// The slice or the document that it starts from.
    pub source: Option<String>,
    /// The step to begin at.
    pub from: Option<String>,
    /// Steps that a person skips.
    pub skip: Vec<String>,
    /// lockgate worked the step out itself, so a person confirms it even if they gave the command.
    pub proposed: bool,
    /// It carries on another tool's run, whose earlier steps left none of this workflow's documents.
    pub imported: bool,
}

impl Engine<'_> {
    pub fn start(&mut self, request: &Request) -> Result<Said> {
        let name = &request.name;
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let is_reserved = ["workflows", "rules"].contains(&name.as_str());
        if name.is_empty()
            || name.len() > NAME_LIMIT
            || name.starts_with(['.', '-'])
            || !name.chars().all(is_plain)
            || is_reserved
        {
            return Err(Error::Invalid(command::bad_name(name, NAME_LIMIT)));
        }
        if let Some(open) = self.here().find(|run| run.name() == name && !run.start.pipeline) {
            return Err(Error::Invalid(command::already_open(open)));
        }
        if request.workflow == QUICK {
            return Err(Error::Invalid(command::QUICK_NEEDS_NO_RUN.into()));
        }
        if !request.skip.is_empty() && self.scene.actor == Actor::Agent {
            return Err(Error::Refused(command::only_a_person_skips(&request.skip[0])));
        }
        let workflow = self.facts.workflow(&request.workflow)?;
        let place = |step: &String| {
            workflow.step_named(step).ok_or_else(|| Error::Invalid(command::no_such_step(step, &workflow)))
        };
        let step = request.from.as_ref().map(place).transpose()?.unwrap_or(0);
        let skipped = request.skip.iter().map(place).collect::<Result<Vec<_>>>()?;
        if let Some(path) = request.tasks.iter().chain(&request.source).find(|path| !self.facts.exists(path)) {
            return Err(Error::Invalid(command::no_such_file(path)));
        }
        let is_late = step > 0 || request.proposed;
        // What this turn did before the run began is the run's; so is all that is uncommitted, where it begins late.
        let base = match self.turn.baseline.clone() {
            _ if is_late => self.facts.committed()?,
            Some(baseline) => baseline,
            None => self.facts.tree()?,
        };
        let start = Start {
            name: name.clone(),
            workflow_name: request.workflow.clone(),
            pipeline: false,
            base,
            branch: self.facts.head().branch,
            spec: self.spec_of(request)?,
            tasks: request.tasks.clone().unwrap_or_else(|| format!("{FOLDER}/{name}/tasks.md")),
            source: request.source.clone(),
            step,
            workflow,
        };
        if let Some(missing) = self.missing_groundwork(&start).filter(|_| !request.imported && !request.proposed) {
            return Err(Error::Invalid(command::no_groundwork(&start.workflow.steps[step].name, &missing)));
        }
        // The run takes this turn's change out of the quick lane, which must not be a quiet way out of it.
        if self.owned().iter().all(|run| run.start.pipeline) {
            let (mut changed, policy) = (self.turn_changes()?, self.facts.policy()?);
            changed.retain(|path| policy.config.is_code(path));
            if !changed.is_empty() {
                self.tell_at_stop(message::next::changed_before_start(name, &changed));
            }
        }
        let run = self.begin(start);
        self.record(run.id, Entry::Reached { step, tree: Some(self.facts.tree()?), note: None });
        for step in skipped {
            self.record(run.id, Entry::Skipped { step, why: command::SKIPPED_AT_START.into(), by_person: true });
        }
        if !run.confirmed && self.scene.actor == Actor::Person && !request.proposed {
            self.confirm(&run)?;
        }
        let to_write = run.start.spec.iter().chain([&run.start.tasks]).filter(|_| run.writes_tasks(step));
        let found: Vec<String> = to_write.filter(|path| self.facts.exists(path)).cloned().collect();
        let mut said = self.carry_on(run.id, command::started(&run), Effort::Look)?;
        said.to_agent = said.to_agent.map(|guide| command::with_existing(guide, &found));
        Ok(said)
    }

    /// Starts the first unfinished slice whose dependencies are done.
    pub fn next(&mut self, workflow: &str, skip: &[String]) -> Result<Said> {
        if let Some(open) =
            self.here().find(|run| run.start.workflow_name == workflow && !run.parked && !self.rests(run))
        {
            return Err(Error::Unmet(command::slice_still_open(open)));
        }
        let pattern =
            self.facts.workflow(workflow)?.slices.ok_or_else(|| Error::Invalid(command::has_no_slices(workflow)))?;
        let all = self.slices(&pattern)?;
        let is_taken = |path: &String| self.board.runs.iter().any(|run| run.start.source.as_ref() == Some(path));
        let Some(slice) = slices::ready(&all).into_iter().find(|slice| !is_taken(&slice.path)) else {
            let problems = slices::problems(&all);
            return match all.iter().filter(|slice| !slice.done).count() {
                _ if all.is_empty() => Err(Error::Invalid(command::no_slices(&pattern))),
                0 => Ok(command::all_slices_done(all.len()).into()),
                _ if !problems.is_empty() => {
                    Err(Error::Invalid(format!("{pattern} {}", message::broken_plan(&problems))))
                }
                left => Err(Error::Unmet(command::no_slice_ready(left))),
            };
        };
        let (name, source) = (Self::name_from(&slice.name), Some(slice.path.clone()));
        self.start(&Request { name, workflow: workflow.into(), source, skip: skip.into(), ..Request::default() })
    }

    /// `words` as the name of a run.
    pub fn name_from(words: &str) -> String {
        let words: Vec<&str> =
            words.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
        let name = words.join("-");
        name[..name.floor_char_boundary(NAME_LIMIT)].into()
    }

    /// `scope` as the name of a run. A long one is cut to a name that is itself a scope, and still its own.
    pub(super) fn scope_name(scope: String) -> String {
        if scope.len() <= NAME_LIMIT {
            return scope;
        }
        format!("{}-{}", &scope[..scope.floor_char_boundary(NAME_LIMIT - 9)], &text::digest(&scope)[..8])
    }

    /// The run's own spec; or, for another tool's list, the documents beside it.
    fn spec_of(&self, request: &Request) -> Result<Vec<String>> {
        let Some(tasks) = &request.tasks else { return Ok(vec![format!("{FOLDER}/{}/spec.md", request.name)]) };
        let Some((folder, _)) = tasks.rsplit_once('/') else { return Ok(Vec::new()) };
        // A folder at the top, such as docs/, holds much that is no part of this work.
        let belongs = |path: &String| {
            folder.contains('/')
                || SPEC_NAMES.iter().any(|name| path.eq_ignore_ascii_case(&format!("{folder}/{name}.md")))
        };
        let mut spec = Vec::new();
        for path in self.facts.list(&format!("{folder}/**/*.md")).into_iter().filter(belongs) {
            let is_written = self.document(&path)?.is_ok_and(|text| !document::is_blank(&text));
            if is_written && path != *tasks && !path.ends_with("/review.md") {
                spec.push(path);
            }
        }
        // A spec that is only a heading so far is for the agent to write.
        let mut usual = SPEC_NAMES.iter().map(|name| format!("{folder}/{name}.md")).filter(|path| path != tasks);
        Ok(if spec.is_empty() { usual.find(|path| self.facts.exists(path)).into_iter().collect() } else { spec })
    }

    /// A document that the step before the first one should have left, and that is not there.
    fn missing_groundwork(&self, start: &Start) -> Option<String> {
        let before = &start.workflow.steps[start.step.checked_sub(1)?];
        let run = Run::draft(start.clone(), self.scene.now);
        let patterns =
            before.gates.iter().filter_map(|gate| if let Gate::File { path, .. } = gate { Some(path) } else { None });
        patterns.flat_map(|pattern| self.documents(&run, pattern)).find(|path| !self.facts.exists(path))
    }

    pub(super) fn start_pipeline(&mut self, scope: &str, definition: &Agent, ask: Ask) -> Run {
        self.begin(Start {
            name: scope.into(),
            workflow_name: ask.agent.into(),
            pipeline: true,
            source: Some(text::clip(ask.prompt, 8 * 1024)),
            ..Start::bare(Workflow::pipeline(ask.agent, definition))
        })
    }

    fn begin(&mut self, start: Start) -> Run {
        let id = self.board.last_run + 1;
        self.record(id, Entry::Started { start: Box::new(start) });
        self.turn.worked = true;
        self.run(id)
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
                Gate::File { path, .. } => self.documents(&run, path),
                Gate::Approval { documents } => documents
                    .iter()
                    .flat_map(|path| self.documents(&run, path))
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
