//! What a worktree has beyond its index: the files that git does not track, whether or not it ignores them.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::Path;

use anyhow::Result;
use lockgate_core::text;
use walkdir::{DirEntry, WalkDir};

use super::Repo;
use super::command::fields;
use crate::platform;

/// A file, or a folder that counts as one thing.
pub struct Extra {
    /// The highest file or folder above it in which nothing is tracked. That of a folder ends in `/`.
    pub top: String,
    pub kind: ExtraKind,
}

pub enum ExtraKind {
    File {
        stamp: String,
    },
    /// Installed packages, or a repository. Its stamp is costly, and comes from [`Repo::stamp_of_folder`].
    Folder,
    Cache,
}

impl Repo {
    /// By path, with those in submodules.
    pub fn extras(&self) -> Result<BTreeMap<String, Extra>> {
        let mut extras = BTreeMap::new();
        for top in fields(&self.run(&["ls-files", "-z", "--others", "--directory"])?) {
            let start = self.file(top.trim_end_matches('/'));
            let mut entries = WalkDir::new(start).follow_root_links(false).into_iter();
            while let Some(entry) = entries.next() {
                let Ok(entry) = entry else { continue };
                let kind = if !entry.file_type().is_dir() {
                    ExtraKind::File { stamp: entry.metadata().map(|found| stamp(&found)).unwrap_or_default() }
                } else if is_cache(&entry) {
                    ExtraKind::Cache
                } else if is_packages(entry.path()) || entry.path().join(".git").exists() {
                    ExtraKind::Folder
                } else {
                    continue;
                };
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                let parts = entry.path().strip_prefix(&self.root)?.iter();
                let parts: Vec<String> = parts.map(|part| platform::name_text(part.as_encoded_bytes())).collect();
                extras.insert(parts.join("/"), Extra { top: top.clone(), kind });
            }
        }
        for (folder, submodule) in self.filled_submodules() {
            for (path, Extra { top, kind }) in submodule.extras()? {
                extras.insert(format!("{folder}/{path}"), Extra { top: format!("{folder}/{top}"), kind });
            }
        }
        Ok(extras)
    }

    /// Differs once a file under `path` has been written, made or removed. Tools keep their caches in the dot folders
    /// at its top, which do not count.
    pub fn stamp_of_folder(&self, path: &str) -> String {
        let is_a_tools = |entry: &DirEntry| {
            entry.depth() == 1 && entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != ".pnpm"
        };
        let entries = WalkDir::new(self.file(path)).into_iter().filter_entry(|it| !is_cache(it) && !is_a_tools(it));
        let files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
        let hashes = files.filter_map(|file| Some(text::hash(stamp(&file.metadata().ok()?))));
        format!("{:x}", hashes.fold(0, u128::wrapping_add))
    }
}

/// Whether a package in `folder` was installed, changed or removed at the time `since`, or later.
pub fn has_file_written_since(folder: &Path, since: i64) -> bool {
    let is_a_tools = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 1
            && entry.file_type().is_dir()
            && name.starts_with('.')
            && ![".pnpm", ".prisma"].contains(&&*name)
    };
    // A folder's time also changes with its cache, so only that of the folder of all packages tells of a removal.
    let tells = |entry: &DirEntry| !entry.file_type().is_dir() || entry.file_name() == "site-packages";
    let is_new = |entry: DirEntry| {
        let time = entry.metadata().ok().and_then(|it| it.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
        time.is_some_and(|time| time.as_millis() as i64 >= since)
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(|it| !is_cache(it) && !is_a_tools(it));
    entries.flatten().filter(tells).any(is_new)
}

/// It stays the same when the file is moved, or gets another hard link.
fn stamp(metadata: &Metadata) -> String {
    let time = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{} {}", metadata.len(), time.unwrap_or_default().as_nanos())
}

fn is_packages(folder: &Path) -> bool {
    folder.ends_with("node_modules") || folder.join("pyvenv.cfg").exists()
}

/// Python's own cache, or a folder that says by the Cache Directory Tagging standard that it is one.
fn is_cache(entry: &DirEntry) -> bool {
    let is_tagged = || fs::exists(entry.path().join("CACHEDIR.TAG")).unwrap_or(false) && !is_packages(entry.path());
    entry.file_type().is_dir() && (entry.file_name() == "__pycache__" || is_tagged())
}
