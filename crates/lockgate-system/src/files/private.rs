//! Writing files that only their owner can read.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::cannot;

/// Makes `folder`, and those above it that are missing.
pub fn make_folder(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| cannot("create", folder))
}

fn make_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().with_context(|| cannot("write", path))?;
    make_folder(folder).map(|()| folder)
}

/// Replaces `path` in one step with what `fill` writes. A link, as into a dotfiles repository, stays a link.
pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let failed = || cannot("write", &path);
    let file = tempfile::Builder::new().make_in(make_parent(&path)?, |path| options().create_new(true).open(path));
    let mut writer = BufWriter::new(file.with_context(failed)?);
    fill(&mut writer).with_context(failed)?;
    let file = writer.into_inner().map_err(|error| error.into_error()).with_context(failed)?;
    super::put_in_place(file, &path).with_context(failed)
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, |out| Ok(out.write_all(text.as_bytes())?))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &(serde_json::to_string_pretty(value)? + "\n"))
}

fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn open_to_append(path: &Path) -> Result<File> {
    if let Ok(file) = options().open(path) {
        return Ok(file);
    }
    make_parent(path)?;
    options().open(path).with_context(|| cannot("write", path))
}

/// Appends whole lines in one write, on a line of their own even after one that a crash cut short.
pub fn append(path: &Path, lines: &[u8]) -> Result<()> {
    let mut file = open_to_append(path)?;
    let mut last = *b"\n";
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last).with_context(|| cannot("read", path))?;
    }
    let lead: &[u8] = if last == *b"\n" { b"" } else { b"\n" };
    file.write_all(&[lead, lines].concat()).with_context(|| cannot("write", path))
}

/// Waits for the lock at `path`. It is held until the file is dropped, or the process ends.
pub fn lock(path: &Path) -> Result<File> {
    let file = open_to_append(path)?;
    file.lock().with_context(|| cannot("lock", path))?;
    Ok(file)
}

/// As [`lock`], but None if another holds it.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = open_to_append(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => locked.map(|()| Some(file)).with_context(|| cannot("lock", path)),
    }
}

/// A folder that is removed when it is dropped.
pub fn temporary_folder() -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir().context("no temporary folder can be made")?;
    crate::platform::change_mode(folder.path(), 0, 0o077)?;
    Ok(folder)
}
