//! Which files a step may edit.

use crate::Engine;
use lockgate_core::glob;
use lockgate_core::message::denial;
use lockgate_core::run::Run;

impl Engine<'_> {
    pub(crate) fn edit_denial(&mut self, paths: &[String]) -> Option<String> {
        let runs = self.owned();
        paths.iter().find_map(|path| {
            if glob::matches(".git/lockgate", path) || runs.iter().any(|run| *path == run.review_file()) {
                return Some(denial::lockgates_own(path));
            }
            runs.iter().find(|run| Self::forbids(run, &runs, path)).map(|run| denial::edit(run, path))
        })
    }

    pub(crate) fn may_edit(run: &Run, path: &str) -> bool {
        let Some(patterns) = &run.current().edit else { return run.confirmed };
        glob::any(&patterns.iter().flat_map(|pattern| run.paths(pattern)).collect::<Vec<_>>(), path)
    }

    /// Whether `run` forbids editing `path`, and no other of `all` has a right to: by name, or by a person's approval.
    pub(crate) fn forbids(run: &Run, all: &[Run], path: &str) -> bool {
        let has_right =
            |other: &Run| Self::may_edit(other, path) && (other.current().edit.is_some() || other.pinned.is_some());
        !Self::may_edit(run, path)
            && !glob::matches(&format!("{}/rules", lockgate_core::config::FOLDER), path)
            && !all.iter().any(has_right)
    }
}
