//! The bounded tries at one task, or at one round of fixes.

use anyhow::{Context, Result};
use lockgate_core::message;
use lockgate_core::parse::tasks::Mark;
use lockgate_core::run::State;
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Notes, Row, Standing};
use lockgate_hosts::conversation::Heard;
use lockgate_system::files;

use super::accept::Failure;
use super::{Place, Runner, list, locked};

pub(super) enum Outcome {
    Committed,
    /// It passed in a worktree for parallel tasks, and has yet to be merged.
    Ready {
        notes: Notes,
        last_words: String,
    },
    SetAside(Failure),
}

/// What the agent made of the list.
enum Report {
    /// It says that the work is there, with these notes.
    Finished(Notes),
    Unfinished,
    GaveUp(String),
}

impl Runner<'_> {
    pub(super) fn row(&self, id: &str) -> Result<Row> {
        locked(&self.journal).row(id).cloned().context("a task is not in the run's record")
    }

    /// Begins the row `id` in `place`, on the last good commit.
    pub(super) fn begin(&self, id: &str, place: &Place) -> Result<()> {
        let commit = locked(&self.journal).commit.clone();
        if place.number > 0 {
            let old = place.tree.head()?.0;
            self.take_out_loose(place, &old)?;
            place.tree.discard(&commit)?;
            place.follow_packages(self.sitting, &place.tree.differing_from(&old)?)?;
        }
        self.record(Happened::Began { task: id.into(), place: place.number, commit })
    }

    /// Works on the row `id` until it passes or is set aside. If it is in hand already, what is there is judged first.
    pub(super) fn work(&self, id: &str, place: &Place) -> Result<Outcome> {
        let mut is_resumed = self.row(id)?.standing == Standing::AtWork(place.number);
        if !is_resumed {
            self.begin(id, place)?;
        }
        // A person may have done the task here, and ticked it.
        is_resumed |= self.is_ticked(&self.row(id)?, place) && self.has_work(place)?;
        let (mut last, tries) = (None::<(String, Failure)>, self.sitting.config.run.tries.get());
        loop {
            let row = self.row(id)?;
            let was_cut_off = std::mem::take(&mut is_resumed);
            let heard = if was_cut_off && matches!(self.report(&row, place)?, Report::Finished(_)) {
                Heard::default()
            } else if row.failures < tries {
                let what = format!("{} (try {} of {tries}): {}", self.title(&row), row.failures + 1, row.text);
                self.sitting.say(&what);
                self.set_state(State::Working, &text::line(&what, 200))?;
                self.lay(place, &Notes::new())?;
                self.converse(&row, place, was_cut_off)?
            } else {
                return self.set_aside(&row, place, last.map_or(Failure::new(&row.why, ""), |(_, failure)| failure));
            };
            let report = self.report(&row, place)?;
            let gave_up = matches!(report, Report::GaveUp(_));
            let failure = match self.weigh(&row, place, report, &heard)? {
                Ok(outcome) => return Ok(outcome),
                Err(failure) => self.explain(failure, &heard, place)?,
            };
            self.fail(&row, &failure)?;
            self.lay(place, &Notes::new())?;
            let content = place.tree.stage()?;
            // Nothing moves: the same files, and the same failure.
            if gave_up || last.is_some_and(|last| last.0 == content && last.1.why == failure.why) {
                return self.set_aside(&row, place, failure);
            }
            last = Some((content, failure));
        }
    }

    fn title(&self, row: &Row) -> String {
        let listed = &locked(&self.journal).listed;
        let at = listed.iter().position(|(id, _)| *id == row.id);
        at.map_or("Fixes".into(), |at| format!("Task {} of {}", at + 1, listed.len()))
    }

    /// The list as the agent has left it.
    fn list_in(&self, place: &Place) -> Vec<list::Item> {
        list::items(&files::document(&place.root().join(&self.plan().list)).ok().flatten().unwrap_or_default())
    }

    pub(super) fn is_ticked(&self, row: &Row, place: &Place) -> bool {
        list::find(&row.id, &self.plan().items(), &self.list_in(place)).is_some_and(|item| item.mark == Mark::Done)
    }

    fn report(&self, row: &Row, place: &Place) -> Result<Report> {
        let plan = self.plan();
        let (agreed, edited) = (plan.items(), self.list_in(place));
        let note = |id: &String| {
            let ticked = list::find(id, &agreed, &edited).filter(|item| item.mark == Mark::Done);
            ticked.map(|item| (id.clone(), item.note.clone()))
        };
        if edited.len() > agreed.len() {
            let is_new = |item: &&list::Item| agreed.iter().all(|known| known.id != item.id);
            let new: Vec<String> = edited.iter().filter(is_new).map(|item| item.text.clone()).collect();
            let (new, list) = (message::names(&new, 600), &plan.list);
            self.sitting.say(&format!("Left out, unless you add it to {list} in your checkout: {new}"));
        }
        if row.asked.is_some() {
            let known = locked(&self.journal).notes.clone();
            let closed = agreed.iter().filter(|item| item.mark == Mark::Done || known.contains_key(&item.id));
            let notes = closed.filter_map(|item| note(&item.id)).filter(|(_, note)| !note.is_empty()).collect();
            self.lay(place, &notes)?;
            let has_changed = place.tree.stage()? != place.tree.head()?.1;
            return Ok(if has_changed { Report::Finished(notes) } else { Report::Unfinished });
        }
        Ok(match (note(&row.id), list::find(&row.id, &agreed, &edited).and_then(|item| item.reason.clone())) {
            (Some(note), _) => Report::Finished([note].into()),
            (None, Some(why)) => Report::GaveUp(why),
            (None, None) => Report::Unfinished,
        })
    }

    fn weigh(&self, row: &Row, place: &Place, report: Report, heard: &Heard) -> Result<Result<Outcome, Failure>> {
        let notes = match report {
            Report::Finished(notes) => notes,
            Report::GaveUp(why) => return Ok(Err(Failure::new(format!("the agent gave it up: {why}"), ""))),
            Report::Unfinished if row.asked.is_some() => return Ok(Err(Failure::new("nothing was changed", ""))),
            Report::Unfinished => {
                return Ok(Err(Failure::new("the task was left open", "Finish it, and then tick its box.")));
            }
        };
        self.lay(place, &notes)?;
        Ok(match place.number {
            0 => self.accept(row, &notes, &heard.last_words)?.map(|()| Outcome::Committed),
            _ => self.judge(row, place)?.map(|_| Outcome::Ready { notes, last_words: heard.last_words.clone() }),
        })
    }

    /// Adds what the host said of a conversation that failed. A denial or an error hinders only if no work came of it.
    fn explain(&self, mut failure: Failure, heard: &Heard, place: &Place) -> Result<Failure> {
        let host = self.sitting.host.name();
        let cause = match &heard.trouble {
            _ if heard.timed_out => format!("the conversation timed out after {:#}", self.sitting.config.run.task_time),
            Some(trouble) => format!("{host} failed: {}", trouble.message),
            None if heard.denied.is_empty() => return Ok(failure),
            None => format!(
                "{host} denied the use of {} (its permissions go after `--`)",
                message::names(&heard.denied, 100)
            ),
        };
        failure.is_hindered |= !heard.timed_out && !self.has_work(place)?;
        (failure.why, failure.feedback) =
            (format!("{}; {cause}", failure.why), format!("{}\nAlso, {cause}.", failure.feedback));
        Ok(failure)
    }

    /// Whether `place` has a change beyond the plan's documents. It is staged on the way.
    pub(super) fn has_work(&self, place: &Place) -> Result<bool> {
        let (_, documents) = (place.tree.stage()?, self.plan().paths());
        Ok(place.tree.staged()?.iter().any(|path| !documents.contains(path)))
    }

    pub(super) fn fail(&self, row: &Row, failure: &Failure) -> Result<()> {
        self.sitting.say(&format!("Failed: {}: {}", text::line(&row.text, 60), failure.why));
        self.record(Happened::Failed {
            task: row.id.clone(),
            why: self.sitting.mask.redact(failure.why.clone()),
            feedback: self.sitting.mask.redact(failure.feedback.clone()),
        })
    }

    /// Keeps the work on `row` as a patch, and puts `place` back on the commit that it began on.
    pub(super) fn take_out(&self, row: &Row, place: &Place) -> Result<()> {
        let name = format!("{}-{}-{}", self.id, row.id, self.row(&row.id)?.tries);
        let patch = place.take_out(self.sitting, &row.commit, &self.plan().paths(), &name)?;
        self.record(Happened::PatchKept { task: row.id.clone(), patch })?;
        self.lay(place, &Notes::new())
    }

    /// Puts `place` back on `commit`. The changes that it has belong to no task, and are kept as a patch.
    pub(super) fn take_out_loose(&self, place: &Place, commit: &str) -> Result<()> {
        if let Some(patch) = place.take_out(self.sitting, commit, &self.plan().paths(), &format!("{}-left", self.id))? {
            let patch = self.sitting.folder.join(patch);
            self.sitting.tell_at_the_end(format!("Kept the changes that were left in a worktree: {}", patch.display()));
        }
        Ok(())
    }

    fn set_aside(&self, row: &Row, place: &Place, failure: Failure) -> Result<Outcome> {
        self.take_out(row, place)?;
        self.record(Happened::SetAside { task: row.id.clone() })?;
        self.sitting.say(&format!("Set aside: {}", row.text));
        Ok(Outcome::SetAside(failure))
    }
}
