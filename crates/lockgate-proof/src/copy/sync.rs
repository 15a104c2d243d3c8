//! Making the copy equal to the worktree, while leaving alone what is equal already.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{link, make_folder, node_modules, remove, venv};

/// The most bytes of ignored files that are copied, such as generated code, built extensions and `.env`.
const IGNORED_BYTES: u64 = 256 << 20;
/// The most bytes of the project's own files that are copied.
const LISTED_BYTES: u64 = 2 << 30;
/// What a file or a folder counts as at least, so that a million empty ones do not fit either.
const ENTRY_BYTES: u64 = 8 << 10;
/// Folders of build output. The copy has its own, and never sees the user's.
const BUILDS: &[&str] = &["target", ".gradle", ".tox", ".nox"];
const NEVER_COPIED: &[&str] = &[".git", ".lifecycle", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__"];

struct Sync<'a> {
    original: &'a Path,
    root: &'a Path,
    /// The listed files, and the folders that have them.
    listed: HashSet<&'a Path>,
    listed_room: u64,
    ignored_room: u64,
}

pub fn sync(original: &Path, root: &Path, files: &[String]) -> io::Result<()> {
    let listed = files.iter().flat_map(|file| Path::new(file).ancestors()).collect();
    Sync { original, root, listed, listed_room: LISTED_BYTES, ignored_room: IGNORED_BYTES }.folder(Path::new(""))
}

impl Sync<'_> {
    fn folder(&mut self, relative: &Path) -> io::Result<()> {
        let (from, to) = (self.original.join(relative), self.root.join(relative));
        make_folder(&to)?;
        let is_gradle = ["build.gradle", "build.gradle.kts"].iter().any(|name| from.join(name).exists());
        let is_build = |name: &str| BUILDS.contains(&name) || (is_gradle && name == "build");
        let mut kept = HashSet::new();
        for entry in fs::read_dir(&from)? {
            let name = entry?.file_name();
            let (path, written) = (relative.join(&name), name.to_string_lossy());
            let is_left_out =
                NEVER_COPIED.contains(&&*written) || (is_build(&written) && !self.listed.contains(path.as_path()));
            if !is_left_out && self.entry(&path)? {
                kept.insert(name);
            }
        }
        for entry in fs::read_dir(&to)? {
            let entry = entry?;
            let is_own_build = is_build(&entry.file_name().to_string_lossy()) && entry.file_type()?.is_dir();
            if !kept.contains(&entry.file_name()) && !is_own_build {
                remove(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Copies one entry, and says whether the copy now has it.
    fn entry(&mut self, relative: &Path) -> io::Result<bool> {
        let (from, to) = (self.original.join(relative), self.root.join(relative));
        let Ok(metadata) = fs::symlink_metadata(&from) else { return Ok(false) };
        let is_listed = self.listed.contains(relative);
        let is_in_listed = relative.parent().is_some_and(|folder| self.listed.contains(folder));
        if relative.ends_with("node_modules") && from.is_dir() && (!is_listed || metadata.is_symlink()) {
            node_modules::mirror(&from, &to, self.original, self.root)?;
        } else if from.join("pyvenv.cfg").is_file() {
            venv::shadow(&from, &to, self.original, self.root)?;
        } else if metadata.is_symlink() {
            link(&self.link_target(&from)?, &to)?;
        } else if !is_listed && is_in_listed && (from.join(".git").exists() || !self.has_room_for(&from)) {
            return Ok(false);
        } else if metadata.is_dir() {
            return allow_unreadable(self.folder(relative), is_listed);
        } else if metadata.is_file() {
            if is_listed {
                let too_large = || io::Error::other(format!("the project is larger than {} GiB", LISTED_BYTES >> 30));
                self.listed_room = self.listed_room.checked_sub(metadata.len()).ok_or_else(too_large)?;
            }
            return allow_unreadable(copy_file(&from, &to, &metadata), is_listed);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn has_room_for(&mut self, ignored: &Path) -> bool {
        let mut room = self.ignored_room;
        fits(ignored, &mut room).then(|| self.ignored_room = room).is_some()
    }

    /// A link into the worktree leads into the copy, and any other leads where it did.
    fn link_target(&self, from: &Path) -> io::Result<PathBuf> {
        let Ok(target) = dunce::canonicalize(from) else { return fs::read_link(from) };
        Ok(target.strip_prefix(self.original).map_or(target.clone(), |inside| self.root.join(inside)))
    }
}

/// An ignored file that the user cannot read, such as a container's data, is left out.
fn allow_unreadable(copied: io::Result<()>, is_listed: bool) -> io::Result<bool> {
    match copied {
        Err(error) if !is_listed && error.kind() == io::ErrorKind::PermissionDenied => Ok(false),
        other => other.map(|()| true),
    }
}

/// A file that differs gets the time of now, which is what tells a build tool to build it again.
fn copy_file(from: &Path, to: &Path, metadata: &fs::Metadata) -> io::Result<()> {
    let content = fs::read(from)?;
    let is_alike =
        |it: fs::Metadata| it.is_file() && it.len() == metadata.len() && it.permissions() == metadata.permissions();
    if fs::symlink_metadata(to).is_ok_and(is_alike) && fs::read(to)? == content {
        return Ok(());
    }
    remove(to)?;
    fs::write(to, content)?;
    fs::set_permissions(to, metadata.permissions())
}

/// Takes the size of `path` from `room`, and gives up as soon as it does not fit.
pub fn fits(path: &Path, room: &mut u64) -> bool {
    let Ok(metadata) = fs::symlink_metadata(path) else { return true };
    let Some(left) = room.checked_sub(metadata.len().max(ENTRY_BYTES)) else { return false };
    *room = left;
    !metadata.is_dir() || fs::read_dir(path).into_iter().flatten().flatten().all(|entry| fits(&entry.path(), room))
}
