//! A plan that a person accepts in the host's own dialog becomes a run: the plan is its spec, the steps are its tasks,
//! and the dialog was its approval.

use std::collections::BTreeMap;

use lockgate_core::entry::Entry;
use lockgate_core::event::{Effect, Event, Reply};
use lockgate_core::facts::Result;
use lockgate_core::id::Fingerprint;
use lockgate_core::message::command;
use lockgate_core::parse::document::canonical;
use lockgate_core::parse::{outline, tasks};
use lockgate_core::run::{Evidence, Outcome, Pinned, Run};
use lockgate_core::secrets;
use lockgate_core::workflow::Gate;

use crate::{Engine, Request};

const WORKFLOW: &str = "feature";
/// How many words of a plan's title make its name.
const NAME_WORDS: usize = 5;

impl Engine<'_> {
    /// A plan that is accepted with "clear context" is the first message of the next conversation, and no event tells of it.
    pub(crate) fn take_up_inherited_plan(&mut self, event: &Event) -> Result<Reply> {
        let has_begun = matches!(event, Event::Tool { .. } | Event::Stop { .. });
        if !self.turn.may_have_a_plan || !(has_begun || matches!(event, Event::Prompt { .. })) {
            return Ok(Reply::default());
        }
        let plan = self.facts.inherited_plan();
        self.turn.may_have_a_plan = plan.is_none() && !has_begun;
        plan.map_or(Ok(Reply::default()), |plan| self.on_plan_accepted(&plan))
    }

    pub(crate) fn on_plan_accepted(&mut self, plan: &str) -> Result<Reply> {
        let (policy, plan, mut reply) = (self.facts.policy()?, secrets::redact(plan), Reply::default());
        let steps = outline::steps(&plan);
        if self.is_paused() || !policy.trusted || !policy.config.plan.start || steps.is_empty() {
            return Ok(reply);
        }
        if let Some(open) = self.owned().iter().find(|run| !run.is_pipeline()) {
            reply.tell_person(command::plan_joins(open));
            reply.tell_agent(command::plan_joins(open));
            return Ok(reply);
        }
        let Some(build) = self.facts.workflow(WORKFLOW)?.build_step() else { return Ok(reply) };
        let title = outline::title(&plan).unwrap_or_default().to_lowercase();
        let name = Self::name_from(&title.split_whitespace().take(NAME_WORDS).collect::<Vec<_>>().join(" "));
        let name = self.free_name(if name.is_empty() { "plan" } else { &name })?;
        // It begins at the first step and passes on, since a run that begins late is not asked to prove its work.
        let run = self.begin_requested(&Request { name, workflow: WORKFLOW.into(), ..Request::default() })?;
        let list = steps.iter().fold("status: active\n\n".to_owned(), |list, step| list + "- [ ] " + step + "\n");
        self.take_as_approved(&run, build, &plan, &list);
        self.record(run.id, Entry::Reached { step: build, tree: self.tree_for(&run, build)?, note: None });
        self.effects.push(Effect::Create { path: run.start.spec[0].clone(), text: plan });
        self.effects.push(Effect::Create { path: run.start.tasks.clone(), text: list });
        let run = self.run(run.id);
        reply.tell_person(command::started_from_plan(&run, steps.len()));
        reply.tell_agent(self.new_guide(&run).unwrap_or_default());
        Ok(reply)
    }

    /// Records what the steps before `build` would have left. The files are written only once that is in the ledger.
    fn take_as_approved(&mut self, run: &Run, build: usize, plan: &str, list: &str) {
        let documents = BTreeMap::from([(run.start.spec[0].clone(), canonical(plan))]);
        for (id, gate) in run.workflow().gates().filter(|(id, _)| id.step < build) {
            let (author, detail) = match gate {
                Gate::Approval { .. } => ("a person, in plan mode", String::new()),
                Gate::File { path, .. } if ["{spec}", "{tasks}"].contains(&path.as_str()) => {
                    (Evidence::LOCKGATE, run.fill(path))
                }
                _ => continue,
            };
            let passed = Evidence::new(run, id, Outcome::Pass, author, Fingerprint::of(&documents));
            self.record(run.id, Entry::Evidence { evidence: Evidence { detail, ..passed } });
        }
        self.record(run.id, Entry::Approved { step: 0, documents });
        let tasks = tasks::parse(list).tasks.into_iter().map(|task| task.text).collect();
        self.record(run.id, Entry::Pinned { pinned: Pinned { tasks, ..Pinned::default() } });
    }
}
