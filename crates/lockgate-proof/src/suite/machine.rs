//! The files that a runner's driver asks for.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lockgate_core::project::path;
use lockgate_core::project::runner::driver::{Call, Machine};
use lockgate_core::project::scripts;
use lockgate_core::{glob, text};

/// Those of the worktree, or of its copy, at this root.
pub struct Files<'a>(pub &'a Path);

impl Files<'_> {
    /// Writes and removes what `call` asks for.
    pub fn prepare(&self, call: &Call) -> io::Result<()> {
        call.files.iter().try_for_each(|(file, text)| fs::write(file, text))?;
        call.old_reports.iter().flat_map(|pattern| self.matching(pattern)).try_for_each(fs::remove_file)
    }

    /// No link is followed, so every file found is the copy's own.
    fn matching(&self, pattern: &str) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut pending = vec![String::new()];
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(self.0.join(&folder)).into_iter().flatten().flatten() {
                let path = path::join(&folder, &entry.file_name().to_string_lossy());
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => pending.push(path),
                    Ok(kind) if kind.is_file() && glob::matches(pattern, &path) => found.push(entry.path()),
                    _ => {}
                }
            }
        }
        found.sort();
        found
    }
}

impl Machine for Files<'_> {
    fn read(&self, file: &Path) -> Option<String> {
        fs::read(file).ok().map(|bytes| text::decode(&bytes))
    }

    fn read_matching(&self, pattern: &str) -> Vec<String> {
        self.matching(pattern).iter().filter_map(|file| Machine::read(self, file)).collect()
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}

impl scripts::Files for Files<'_> {
    fn read(&self, file: &str) -> Option<String> {
        Machine::read(self, &self.0.join(file))
    }

    fn folders_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        entries.filter(|it| it.path().is_dir()).map(|it| it.file_name().to_string_lossy().into_owned()).collect()
    }

    fn whole_path(&self, path: &str) -> String {
        self.0.join(path).to_string_lossy().into_owned()
    }
}
