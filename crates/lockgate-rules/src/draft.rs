//! The one way in which checklists are written: locked, backed up, logged, and possible to undo.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use lockgate_core::text;
use lockgate_system::files;
use serde::{Deserialize, Serialize};

use crate::checklist::Checklist;
use crate::{Library, Outcome, messages};

const BACKUPS_KEPT: usize = 50;

pub struct Draft<'a> {
    pub library: &'a Library,
    pub checklists: Vec<Checklist>,
    /// One line for each thing done.
    pub log: Vec<String>,
    pub dropped: BTreeSet<String>,
    before: HashMap<PathBuf, String>,
    _lock: File,
}

/// `change.json` in a backup's folder. Beside it, `<n>.md` is the nth file as it was, unless the change created it.
#[derive(Default, Serialize, Deserialize)]
struct Backup {
    log: Vec<String>,
    dropped: BTreeSet<String>,
    /// Each file, and its text after the change.
    files: Vec<(PathBuf, String)>,
}

impl Draft<'_> {
    /// The checklist at `path`, which is made if there is none.
    pub fn checklist(&mut self, path: PathBuf, team: bool) -> &mut Checklist {
        let same = |other: &Checklist| {
            other.path.parent() == path.parent()
                && other.path.file_name().unwrap_or_default().eq_ignore_ascii_case(path.file_name().unwrap_or_default())
        };
        let at = self.checklists.iter().position(same).unwrap_or_else(|| {
            let mut checklist = Checklist { path, team, text: String::new() };
            checklist.text = format!("# {}\n", checklist.name());
            self.checklists.push(checklist);
            self.checklists.len() - 1
        });
        &mut self.checklists[at]
    }

    pub fn commit(self, by: &str) -> Result<Outcome> {
        let library = self.library;
        let changed: Vec<_> = self.checklists.iter().filter(|c| self.before.get(&c.path) != Some(&c.text)).collect();
        if changed.is_empty() {
            return Ok(Outcome::default());
        }
        // A file that cannot be changed without loss stops the whole change before anything is written.
        let contents: Vec<_> =
            changed.iter().map(|it| files::edited(&it.path, &it.text, b"")).collect::<Result<_>>()?;
        let budget = library.settings()?.file_budget();
        let earlier = library.backups()?;
        let number = earlier.last().map_or(1, |(number, _)| number + 1);
        let folder = library.data.join("backups").join(format!("change-{number:06}"));
        for (n, checklist) in changed.iter().enumerate() {
            if let Some(before) = files::bytes(&checklist.path)? {
                files::private::replace(&folder.join(format!("{n}.md")), |out| Ok(out.write_all(&before)?))?;
            }
        }
        // A relative path keeps `undo` working after the folder is moved.
        let stored = |c: &Checklist| c.path.strip_prefix(&library.data).unwrap_or(&c.path).to_owned();
        let after = changed.iter().map(|checklist| (stored(checklist), checklist.text.clone())).collect();
        let backup = Backup { log: self.log, dropped: self.dropped, files: after };
        files::private::write_json(&folder.join("change.json"), &backup)?;
        for (checklist, content) in changed.iter().zip(contents) {
            // A file that is there keeps its permissions. A new one is private, unless it is the team's.
            if checklist.team || checklist.path.exists() {
                files::rewrite(&checklist.path, content)?;
            } else {
                files::private::write(&checklist.path, &checklist.text)?;
            }
        }
        library.update_state(|state| state.dropped.extend(backup.dropped))?;
        library.log_change(by, &backup.log)?;
        for (_, old) in earlier.iter().rev().skip(BACKUPS_KEPT - 1) {
            fs::remove_dir_all(old).with_context(|| format!("cannot remove {}", old.display()))?;
        }
        let over = changed.iter().filter(|checklist| checklist.text.len() > budget);
        Ok(Outcome { done: backup.log, warnings: over.map(|c| messages::over_budget(&c.path, budget)).collect() })
    }
}

impl Library {
    pub(crate) fn draft(&self) -> Result<Draft<'_>> {
        let _lock = files::private::lock(&self.lock_file("checklists"))?;
        self.seed()?;
        let checklists = self.checklists()?;
        let before = checklists.iter().map(|checklist| (checklist.path.clone(), checklist.text.clone())).collect();
        Ok(Draft { library: self, checklists, log: Vec::new(), dropped: BTreeSet::new(), before, _lock })
    }

    fn backups(&self) -> Result<Vec<(u64, PathBuf)>> {
        let numbered = |path: PathBuf| Some((path.file_name()?.to_str()?.strip_prefix("change-")?.parse().ok()?, path));
        Ok(files::list(&self.data.join("backups"))?.into_iter().filter_map(numbered).collect())
    }

    pub(crate) fn log_change(&self, by: &str, log: &[String]) -> Result<()> {
        let lines: String =
            log.iter().map(|line| format!("- {:.0} {by}: {}\n", self.now, text::line(line, 600))).collect();
        files::private::append(&self.data.join("changelog.md"), lines.as_bytes())
    }

    /// Takes back the latest change that still stands, and says what that change did. Later edits by hand stay.
    pub fn undo(&self) -> Result<Vec<String>> {
        let _lock = files::private::lock(&self.lock_file("checklists"))?;
        let Some((_, folder)) = self.backups()?.into_iter().rfind(|(_, folder)| folder.join("change.json").exists())
        else {
            bail!("there is no change of the rules to undo");
        };
        let backup: Backup = files::read_json(&folder.join("change.json"))?;
        for (n, (path, after)) in backup.files.iter().enumerate() {
            let path = self.data.join(path);
            let Some(current) = files::read(&path)? else { continue };
            match files::bytes(&folder.join(format!("{n}.md")))? {
                Some(before) if current == *after => files::rewrite(&path, before)?,
                None if current == *after => fs::remove_file(&path)?,
                before => {
                    let before = before.unwrap_or_default();
                    let text = take_back(&text::decode(&before), after, &current);
                    files::rewrite(&path, files::edited(&path, &text, &before)?)?;
                }
            }
        }
        self.update_state(|state| {
            state.dropped.retain(|id| !backup.dropped.contains(id));
            state.untold.retain(|line| !backup.log.contains(line));
            state.last_learned.retain(|line| !backup.log.contains(line));
        })?;
        self.log_change("undo", &backup.log)?;
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
        Ok(backup.log)
    }
}

/// `current` without the bullets that `after` added to `before`, and with the lines that it removed, each behind the
/// nearest line that stood above it.
fn take_back(before: &str, after: &str, current: &str) -> String {
    let [old, new, now] = [before, after, current].map(|text| text.lines().collect::<HashSet<_>>());
    let mut restored: HashMap<Option<&str>, Vec<&str>> = HashMap::new();
    let mut above = None;
    for line in before.lines().filter(|line| !line.trim().is_empty()) {
        if now.contains(line) {
            above = Some(line);
        } else if !new.contains(line) {
            restored.entry(above).or_default().push(line);
        }
    }
    let added = |line: &str| new.contains(line) && !old.contains(line) && crate::markdown::bullet(line).is_some();
    let mut lines = restored.remove(&None).unwrap_or_default();
    for line in current.lines().filter(|line| !added(line)) {
        lines.push(line);
        lines.extend(restored.remove(&Some(line)).unwrap_or_default());
    }
    lines.join("\n") + "\n"
}
