//! The list and the spec. They are the person's: a worktree has their copy with lockgate's ticks, whatever the agent wrote.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockgate_core::gate::documents;
use lockgate_core::parse::tasks::{Format, Mark};
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Journal, Notes};
use lockgate_system::files;

use super::list::{self, Item};
use super::{Place, Runner, Sitting, locked};
use crate::world::World;

const BY_A_PERSON: &str = "(unproved: a person ticked it)";

#[derive(Clone)]
pub(super) struct Plan {
    pub list: String,
    /// By path, with the list.
    pub documents: BTreeMap<String, Vec<u8>>,
    /// Where the agreed copies are kept.
    folder: PathBuf,
    /// The branch that the person was on. Another branch's list is not followed.
    branch: Option<String>,
}

impl Plan {
    /// The documents as the checkout has them.
    pub fn read(sitting: &Sitting, checkout: &World, list: &str, spec: &[String]) -> Result<Self> {
        let mut plan = Self::kept(sitting, checkout, list, spec)?;
        for (path, bytes) in &mut plan.documents {
            files::named_document(&sitting.checkout.join(path))?;
            *bytes = std::fs::read(sitting.checkout.join(path))?;
        }
        let read = documents::read_task_list(list, checkout)?.unwrap_or_default();
        ensure!(
            read.format == Format::Boxes && read.tasks.iter().all(|task| task.file.is_none()),
            "`lockgate run` needs all the tasks in one file, each as a line `- [ ] task`. {list} is not such a list."
        );
        ensure!(!read.tasks.is_empty(), "{list} has no task. Write each as a line `- [ ] task`.");
        plan.keep()?;
        Ok(plan)
    }

    /// The documents as they were last agreed.
    pub fn kept(sitting: &Sitting, checkout: &World, list: &str, spec: &[String]) -> Result<Self> {
        let folder = sitting.folder.join("plan");
        let read = |path: String| Ok((path.clone(), files::bytes(&folder.join(path))?.unwrap_or_default()));
        let documents = spec.iter().cloned().chain([list.into()]).map(read).collect::<Result<_>>()?;
        Ok(Self { list: list.into(), documents, folder, branch: checkout.repo.head().branch })
    }

    fn keep(&self) -> Result<()> {
        self.documents.iter().try_for_each(|(path, bytes)| files::replace(&self.folder.join(path), bytes))
    }

    /// The plan as the checkout now has it. A document that is gone, or is being saved, stays as it was.
    fn followed(&self, checkout: &World) -> Self {
        let (mut plan, head) = (self.clone(), checkout.repo.head());
        for (path, bytes) in plan.documents.iter_mut().filter(|_| !head.busy && head.branch == self.branch) {
            let file = checkout.repo.root.join(path);
            let is_whole =
                |text: String| if *path == self.list { !list::items(&text).is_empty() } else { !text.is_empty() };
            if files::document(&file).ok().flatten().is_some_and(is_whole)
                && let Ok(new) = std::fs::read(file)
            {
                *bytes = new;
            }
        }
        plan
    }

    pub fn paths(&self) -> Vec<String> {
        self.documents.keys().cloned().collect()
    }

    /// The list, with its own line ends where they can be kept.
    fn text(&self) -> String {
        let bytes = &self.documents[&self.list];
        let exact = str::from_utf8(bytes).ok().filter(|text| !text.replace("\r\n", "").contains('\r'));
        exact.map_or_else(|| text::decode(bytes), String::from)
    }

    pub fn items(&self) -> Vec<Item> {
        list::items(&self.text())
    }

    pub fn open_tasks(&self) -> Vec<Item> {
        self.items().into_iter().filter(Item::is_work).collect()
    }

    /// A note for each task of the run that the person ticked themselves, and gave no note.
    fn ticked_by_the_person(&self, journal: &Journal) -> Notes {
        let is_theirs = |item: &Item| journal.row(&item.id).is_some() && !journal.notes.contains_key(&item.id);
        let ticked =
            self.items().into_iter().filter(|item| item.mark == Mark::Done && item.note.is_empty() && is_theirs(item));
        ticked.map(|item| (item.id, BY_A_PERSON.into())).collect()
    }

    /// Writes the documents into `place`, with the ticks of `journal` and `more`.
    pub fn lay(&self, place: &Place, journal: &Journal, more: &Notes) -> Result<()> {
        let mut notes = self.ticked_by_the_person(journal);
        notes.extend(journal.notes.clone().into_iter().chain(more.clone()));
        self.lay_with(place, &notes)
    }

    fn lay_with(&self, place: &Place, notes: &Notes) -> Result<()> {
        let list = list::ticked(&self.text(), notes).into_bytes();
        for (path, bytes) in &self.documents {
            let (file, bytes) = (place.root().join(path), if *path == self.list { &list } else { bytes });
            if files::bytes(&file)?.as_ref() != Some(bytes) {
                files::replace(&file, bytes)?;
            }
        }
        Ok(())
    }
}

impl Runner<'_> {
    pub(super) fn plan(&self) -> Plan {
        locked(&self.plan).clone()
    }

    pub(super) fn lay(&self, place: &Place, more: &Notes) -> Result<()> {
        self.plan().lay(place, &locked(&self.journal), more)
    }

    /// Takes in what the person has changed in the plan, as approved. Says whether there was anything.
    pub(super) fn follow_plan(&self) -> Result<bool> {
        let old = self.plan();
        let plan = old.followed(&self.sitting.call.world()?);
        let has_changed = plan.documents != old.documents;
        if has_changed || self.run()?.pinned.is_none() {
            // What is agreed is the person's own text. The list that is there may have the tick of a task in hand.
            let file = self.home.root().join(&plan.list);
            let in_hand = files::bytes(&file)?;
            plan.lay_with(&self.home, &plan.ticked_by_the_person(&locked(&self.journal)))?;
            self.sitting.world(&self.home)?.transact(|engine| engine.agree_to_plan(self.id))?;
            in_hand.map(|bytes| files::replace(&file, bytes)).transpose()?;
            plan.keep()?;
        }
        let tasks: Vec<(String, String)> = plan.open_tasks().into_iter().map(|item| (item.id, item.text)).collect();
        if has_changed {
            self.sitting.say("You have changed the plan. The run follows it from here.");
        }
        *locked(&self.plan) = plan;
        if tasks != locked(&self.journal).listed {
            self.record(Happened::Listed { tasks })?;
        }
        Ok(has_changed)
    }
}
