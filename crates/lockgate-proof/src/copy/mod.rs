//! The scratch copy of the worktree. Only this module writes files, and only under the scratch folder.
//!
//! The copy lasts from one proof to the next, so that builds stay warm. Nothing in it is trusted: each proof first
//! makes it equal to the worktree, which also repairs whatever a killed proof left.

mod environment;
mod node_modules;
mod retention;
mod sync;
mod venv;

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use retention::remove_old_copies;

/// Held while a proof runs. Its time says when the copy was last used.
const LOCK: &str = "lock";
/// A copy that has grown past this, with its builds, is removed when its proof ends.
const SIZE_LIMIT: u64 = 10 << 30;

/// The files that a scenario replaces. None removes one.
pub type Overlay = BTreeMap<String, Option<Vec<u8>>>;

pub struct Copy {
    /// The user's worktree.
    pub original: PathBuf,
    pub root: PathBuf,
    /// An empty folder for what one run of the tests reports.
    pub reports: PathBuf,
    /// A Python environment outside the worktree, and the copy's view of it.
    outer_venv: Option<(PathBuf, PathBuf)>,
    /// What the current overlay replaced.
    replaced: Overlay,
    _lock: fs::File,
}

impl Copy {
    /// Makes the copy in `scratch` equal to the worktree, whose tracked and untracked files are `files`.
    pub fn open(original: &Path, files: &[String], scratch: &Path, deadline: Instant) -> io::Result<Self> {
        let mut folder = fs::DirBuilder::new();
        // The copy has the project's `.env` files.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(scratch)?;
        let (original, scratch) = (dunce::canonicalize(original)?, dunce::canonicalize(scratch)?);
        if scratch.starts_with(&original) {
            return Err(io::Error::other("lockgate's data folder is inside the repository"));
        }
        let lock = fs::File::create(scratch.join(LOCK))?;
        lock.set_modified(std::time::SystemTime::now())?;
        while let Err(error) = lock.try_lock() {
            match error {
                fs::TryLockError::Error(error) => return Err(error),
                _ if Instant::now() > deadline => return Err(io::Error::other("another proof is using it")),
                _ => std::thread::sleep(Duration::from_millis(100)),
            }
        }
        // Some tools name a project after its folder.
        let root = scratch.join("copy").join(original.file_name().unwrap_or("root".as_ref()));
        sync::sync(&original, &root, files)?;
        Ok(Self {
            original,
            root,
            reports: scratch.join("reports"),
            outer_venv: None,
            replaced: Overlay::new(),
            _lock: lock,
        })
    }

    /// Makes the copy the worktree with `overlay` on top.
    pub fn show(&mut self, overlay: &Overlay) -> io::Result<()> {
        for (path, content) in self.replaced.iter().filter(|(path, _)| !overlay.contains_key(*path)) {
            self.put(path, content.as_deref())?;
        }
        self.replaced.retain(|path, _| overlay.contains_key(path));
        for (path, content) in overlay {
            let current = fs::read(self.root.join(path)).ok();
            if current != *content {
                self.replaced.entry(path.clone()).or_insert(current);
                self.put(path, content.as_deref())?;
            }
        }
        remove(&self.reports)?;
        fs::create_dir(&self.reports)
    }

    /// Writes the file at `path` anew, so that the next run builds it and its time includes a build.
    pub fn renew(&self, path: &str) -> io::Result<()> {
        fs::read(self.root.join(path)).map_or(Ok(()), |content| self.put(path, Some(&content)))
    }

    fn put(&self, path: &str, content: Option<&[u8]>) -> io::Result<()> {
        let file = self.root.join(path);
        let folder = file.parent().unwrap_or(&self.root);
        let existing = folder.ancestors().find_map(|folder| dunce::canonicalize(folder).ok());
        if !existing.is_some_and(|folder| folder.starts_with(&self.root)) {
            return Err(io::Error::other(format!("{path} is behind a link that leaves the copy")));
        }
        let permissions = fs::metadata(&file).map(|metadata| metadata.permissions());
        // It is removed first, since it may be a link to a file of the user's.
        remove(&file)?;
        // Python reuses bytecode when the source has the same size and second.
        remove(&folder.join("__pycache__"))?;
        let Some(content) = content else { return Ok(()) };
        fs::create_dir_all(folder)?;
        fs::write(&file, content)?;
        permissions.map_or(Ok(()), |permissions| fs::set_permissions(&file, permissions))
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        if !sync::fits(&self.root, &mut { SIZE_LIMIT }) {
            // What cannot be removed now is removed by retention.
            _ = remove(&self.root);
        }
    }
}

/// Removes whatever is at `path`. A link is removed, and never followed.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Err(_) => Ok(()),
    }
}

/// Makes `path` a real folder.
fn make_folder(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
        return Ok(());
    }
    remove(path)?;
    fs::create_dir_all(path)
}

/// Makes `path` a link to `target`.
fn link(target: &Path, path: &Path) -> io::Result<()> {
    if fs::read_link(path).is_ok_and(|current| current == target) {
        return Ok(());
    }
    remove(path)?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    // Without Developer Mode, Windows lets only an administrator make a symbolic link.
    #[cfg(windows)]
    match path.parent().unwrap_or(path).join(target) {
        folder if folder.is_dir() => junction::create(folder, path),
        file if file.is_file() => fs::copy(file, path).map(drop),
        _ => Ok(()),
    }
}
