//! Starting runs.

use crate::{Engine, Said};
use lockgate_core::command::Actor;
use lockgate_core::config::FOLDER;
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::message::{self, command};
use lockgate_core::run::{Occasion, Run, Start, State, Words};
use lockgate_core::text;
use lockgate_core::workflow::{Gate, QUICK};

/// The longest name of a run, in bytes.
pub(crate) const NAME_LIMIT: usize = 64;

/// The folders beside those of the runs.
const RESERVED: [&str; 2] = ["workflows", "rules"];

/// A run to start.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub name: String,
    pub workflow: String,
    /// Another tool's task list, gated where it lies.
    pub tasks: Option<String>,
    /// The slice or the document that it starts from.
    pub source: Option<String>,
    /// The folder of a project plan's documents, where that is not `docs`.
    pub docs: Option<String>,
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
        let run = self.begin_requested(request)?;
        if !run.confirmed && self.scene.actor == Actor::Person && !request.proposed {
            self.confirm(&run)?;
        }
        let to_write = run.start.spec.iter().chain([&run.start.tasks]).filter(|_| run.writes_tasks(run.step));
        let found: Vec<String> = to_write.filter(|path| self.facts.exists(path)).cloned().collect();
        let mut said = self.carry_on(run.id, command::started(&run), Effort::Look)?;
        said.to_agent = said.to_agent.map(|guide| command::with_existing(guide, &found));
        Ok(said)
    }

    /// Checks `request`, and records the start of its run.
    pub(crate) fn begin_requested(&mut self, request: &Request) -> Result<Run> {
        let name = &request.name;
        let is_plain = |c: char| text::is_of_a_word(c) || "-.".contains(c);
        let is_reserved = RESERVED.contains(&name.as_str());
        if name.is_empty()
            || name.len() > NAME_LIMIT
            || name.starts_with(['.', '-'])
            || !name.chars().all(is_plain)
            || is_reserved
        {
            return Err(Error::Invalid(command::bad_name(name, NAME_LIMIT)));
        }
        if let Some(open) = self.here().find(|run| run.name() == name && !run.is_pipeline()) {
            return Err(Error::Invalid(command::already_open(open)));
        }
        if self.is_done(name)? {
            return Err(Error::Invalid(command::already_done(name, &self.free_name(name)?)));
        }
        if request.workflow == QUICK {
            return Err(Error::Invalid(command::QUICK_NEEDS_NO_RUN.into()));
        }
        if !request.skip.is_empty() && self.scene.actor == Actor::Agent {
            return Err(Error::Refused(command::only_a_person_skips(&request.skip[0])));
        }
        let mut workflow = self.facts.workflow(&request.workflow)?;
        if self.facts.policy()?.config.apps.is_empty() {
            workflow.steps.iter_mut().for_each(|step| step.gates.retain(|gate| *gate != Gate::App {}));
        }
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
            is_slice: request.source.as_ref().is_some_and(|source| self.is_slice(source, &request.workflow)),
            docs: request.docs.clone(),
            step,
            workflow,
        };
        if let Some(missing) = self.missing_groundwork(&start).filter(|_| !request.imported && !request.proposed) {
            return Err(Error::Invalid(command::no_groundwork(&start.workflow.steps[step].name, &missing)));
        }
        // The run takes this turn's change out of the quick lane, which must not be a quiet way out of it.
        if self.owned().iter().all(|run| run.is_pipeline()) {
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
        // A run with a source was asked for by that document.
        for text in self.request().into_iter().filter(|_| request.source.is_none()) {
            self.record(run.id, Entry::Said { words: Words { occasion: Occasion::Request, text } });
        }
        Ok(self.run(run.id))
    }

    /// The person's prompts that ask for the work in hand.
    pub(crate) fn request(&self) -> Vec<String> {
        self.scene.conversation.iter().flat_map(|conversation| self.facts.request(conversation)).collect()
    }

    /// `name`, or else `name-2` and so on: the first that no run and no run's folder has.
    pub fn free_name(&self, name: &str) -> Result<String> {
        let (ended, stem) = (self.facts.ended_runs()?, &name[..name.floor_char_boundary(NAME_LIMIT - 6)]);
        let is_free = |name: &String| {
            self.board.runs.iter().chain(&ended).all(|run| run.name() != name)
                && !RESERVED.contains(&name.as_str())
                && !self.facts.exists(&format!("{FOLDER}/{name}"))
        };
        let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
        Ok(names.find(is_free).expect("some number is free"))
    }

    /// Whether a run called `name` is done, so that another of that name would hide it.
    pub fn is_done(&self, name: &str) -> Result<bool> {
        let is_it = |run: &Run| run.name() == name && run.state == State::Done && !run.is_pipeline();
        Ok(self.facts.ended_runs()?.iter().any(is_it))
    }

    /// `words` as the name of a run.
    pub fn name_from(words: &str) -> String {
        let words: Vec<&str> = words.split(|c: char| !text::is_of_a_word(c)).filter(|word| !word.is_empty()).collect();
        let name = words.join("-");
        name[..name.floor_char_boundary(NAME_LIMIT)].into()
    }

    pub(crate) fn begin(&mut self, start: Start) -> Run {
        let id = self.board.last_run.next();
        self.record(id, Entry::Started { start: Box::new(start) });
        self.turn.worked = true;
        self.run(id)
    }
}
