//! The list and the spec. They are the person's: a worktree has their copy with lockgate's ticks, whatever the agent wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockgate_core::gate::documents;
use lockgate_core::parse::tasks::{Format, Mark};
use lockgate_core::proof::notes;
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Journal, Notes};
use lockgate_system::files;
use lockgate_system::platform::with_slashes;

use super::list::{self, Item};
use super::{Place, Runner, Sitting, links, locked};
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
    /// The paths that the documents really have, where they lie behind a link inside the project.
    behind_links: Vec<String>,
    /// The tasks whose box a person closed in the checkout while no command ran.
    pub closed_by_a_person: BTreeSet<String>,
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
        let documents: BTreeMap<_, _> = spec.iter().cloned().chain([list.into()]).map(read).collect::<Result<_>>()?;
        let real = |path: &String| {
            let real = dunce::canonicalize(checkout.repo.file(path)).ok()?;
            Some(with_slashes(real.strip_prefix(&checkout.repo.root).ok()?)).filter(|real| real != path)
        };
        Ok(Self {
            list: list.into(),
            behind_links: documents.keys().filter_map(real).collect(),
            documents,
            folder,
            branch: checkout.repo.head().branch,
            closed_by_a_person: BTreeSet::new(),
        })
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
        self.documents.keys().chain(&self.behind_links).cloned().collect()
    }

    pub fn items(&self) -> Vec<Item> {
        list::items(&text::decode(&self.documents[&self.list]))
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
        let list = list::ticked(&self.documents[&self.list], notes);
        for (path, bytes) in &self.documents {
            links::cut(place.root(), path)?;
            let file = place.root().join(path);
            let bytes = if *path == self.list { &list } else { bytes };
            if files::bytes(&file)?.as_ref() != Some(bytes) {
                files::rewrite(&file, bytes)?;
            }
        }
        Ok(())
    }

    /// Keeps a copy of each document in `place` that has more than ticks and notes of its own, since those go.
    pub fn keep_edits(&self, sitting: &Sitting, place: &Place) -> Result<()> {
        let words = |line: &str| notes::without_notes(line).replacen("[x]", "[ ]", 1).replacen("[X]", "[ ]", 1);
        for (path, agreed) in &self.documents {
            let Some(found) = files::bytes(&place.root().join(path)).ok().flatten() else { continue };
            let known: BTreeSet<String> = text::decode(agreed).lines().map(words).collect();
            let is_new = |line: &str| !known.contains(&words(line)) && !line.starts_with("status:");
            let copy = sitting.folder.join("edits").join(&text::digest(&found)[..8]).join(path);
            if text::decode(&found).lines().any(is_new) && !copy.exists() {
                files::private::write(&copy, &sitting.safe(&text::decode(&found)))?;
                sitting.say(&format!("The worktree's edit of {path} is left out, and kept in {}.", copy.display()));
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
        let mut plan = old.followed(&self.sitting.call.world()?);
        self.reopen_doubted(&old, &mut plan);
        let has_changed = plan.documents != old.documents;
        if has_changed || self.run()?.pinned.is_none() {
            // What is agreed is the person's own text. The list that is there may have the tick of a task in hand.
            let file = self.home.root().join(&plan.list);
            let in_hand = files::bytes(&file)?;
            plan.lay_with(&self.home, &plan.ticked_by_the_person(&locked(&self.journal)))?;
            self.sitting.world(&self.home)?.transact(|engine| engine.agree_to_plan(self.id))?;
            in_hand.map(|bytes| files::rewrite(&file, bytes)).transpose()?;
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
