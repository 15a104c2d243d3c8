//! Boxes that are closed in the person's checkout. An agent can write there too, so one counts only if it was closed
//! while no command ran.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use lockgate_core::parse::as_saved;
use lockgate_core::text;
use lockgate_system::files;

use super::{Plan, Runner, Sitting, list, locked};

/// In the run's folder: the checkout's list as it was when the command stopped. A kill leaves none.
const AT_THE_STOP: &str = "list-at-the-stop";

/// `folder` is the run's, and `list` the file in the checkout. If this fails, the next command believes no tick.
pub(super) fn note_the_stop(folder: &Path, list: &Path) {
    if let Ok(Some(bytes)) = files::bytes(list) {
        _ = files::replace(&folder.join(AT_THE_STOP), bytes);
    }
}

impl Plan {
    pub fn believe_ticks_made_since_the_stop(&mut self, sitting: &Sitting) {
        let file = sitting.folder.join(AT_THE_STOP);
        if let Ok(Some(text)) = files::document(&file) {
            let agreed = self.items();
            let then = list::items(&text);
            let was_open = |id: &String| list::find(id, &agreed, &then).is_some_and(list::Item::is_open);
            let now =
                list::items(&files::document(&sitting.checkout.join(&self.list)).ok().flatten().unwrap_or_default());
            let is_closed = |id: &String| list::find(id, &agreed, &now).is_some_and(|item| !item.is_open());
            self.closed_by_a_person =
                agreed.iter().map(|item| item.id.clone()).filter(|id| was_open(id) && is_closed(id)).collect();
        }
        _ = std::fs::remove_file(file);
    }
}

impl Runner<'_> {
    /// Gives each task that is open in `old`, and that no person is known to have closed in `new`, its old line back.
    pub(super) fn reopen_doubted(&self, old: &Plan, new: &mut Plan) {
        let agreed = old.items();
        let edited = new.items();
        let mut lines = HashMap::new();
        let mut doubted = BTreeSet::new();
        for item in agreed.iter().filter(|item| item.is_open() && !old.closed_by_a_person.contains(&item.id)) {
            if let Some(closed) = list::find(&item.id, &agreed, &edited).filter(|it| !it.is_open()) {
                lines.insert(closed.line, as_saved::line(&old.documents[&old.list], item.line));
                if item.is_work() && !locked(&self.journal).notes.contains_key(&item.id) {
                    doubted.insert(text::line(&item.text, 100));
                }
            }
        }
        let list = as_saved::edit_lines(&new.documents[&new.list], |number, _| lines.remove(&number)?);
        new.documents.insert(new.list.clone(), list);
        for task in doubted {
            if locked(&self.told_of_ticks).insert(task.clone()) {
                let how = "To drop it, take it off the list";
                self.sitting.say(&format!(
                    "\"{task}\" was closed in your checkout while an agent could write there, so it stays open. {how}."
                ));
            }
        }
    }
}
