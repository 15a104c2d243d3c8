//! Reading a task list that a person names.

use std::path::Path;

use anyhow::Result;
use lockgate_core::glob;
use lockgate_core::parse::tasks::{TaskList, plan};
use lockgate_system::files;
use lockgate_system::platform::with_slashes;

/// The files of the machine, by their whole paths.
struct Disk;

impl plan::Files for Disk {
    fn text(&self, path: &str) -> Result<Option<String>, String> {
        files::document(Path::new(path))
    }

    fn beneath(&self, folder: &str, name: &str) -> Vec<String> {
        let paths = files::walk(Path::new(folder), 8).into_iter();
        let named = paths.filter(|path| glob::matches(name, &path.file_name().unwrap_or_default().to_string_lossy()));
        named.map(|path| with_slashes(&path)).collect()
    }
}

/// The list at `path`, with the files that belong to it. Those are named from the list's own folder.
pub fn read(path: &Path) -> Result<TaskList> {
    let path = std::path::absolute(path)?;
    let mut list = plan::read(&with_slashes(&path), &files::named_document(&path)?, &Disk);
    let folder = with_slashes(path.parent().unwrap_or(&path)) + "/";
    for file in list.tasks.iter_mut().filter_map(|task| task.file.as_mut()) {
        *file = file.trim_start_matches(&folder).to_owned();
    }
    Ok(list)
}
