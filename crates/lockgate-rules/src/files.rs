//! Reading, replacing, appending and locking, with files that only their owner can read.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lockgate_core::text;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The limit for a file that is read whole. Logs and transcripts are streamed and have none.
const MAX_BYTES: u64 = 16 << 20;

fn open(path: &Path) -> Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some).with_context(|| cannot("read", path)),
    }
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

pub fn read(path: &Path) -> Result<Option<String>> {
    let Some(file) = open(path)? else { return Ok(None) };
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).with_context(|| cannot("read", path))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{} is over the limit of 16 MB; split it", path.display());
    Ok(Some(text::decode(&bytes)))
}

/// A missing or empty file reads as the default.
pub fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match read(path)?.filter(|text| !text.trim().is_empty()) {
        Some(text) => serde_json::from_str(&text).with_context(|| format!("{} needs mending", path.display())),
        None => Ok(T::default()),
    }
}

/// Hands `visit` each line that is not blank, without its line end. A missing file has none.
pub fn each_line(path: &Path, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let Some(file) = open(path)? else { return Ok(()) };
    for line in BufReader::new(file).split(b'\n') {
        let line = line.with_context(|| cannot("read", path))?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii_end();
        if !line.is_empty() {
            visit(line)?;
        }
    }
    Ok(())
}

/// What `folder` holds, sorted. A missing folder holds nothing.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.with_context(|| cannot("read", folder))?;
    paths.sort();
    Ok(paths)
}

fn make_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().with_context(|| cannot("write", path))?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| cannot("create", folder))?;
    Ok(folder)
}

/// Replaces `path` in one step with what `fill` writes. A link, as into a dotfiles repository, stays a link.
pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let failed = || cannot("write", &path);
    let mut writer = BufWriter::new(tempfile::NamedTempFile::new_in(make_parent(&path)?).with_context(failed)?);
    fill(&mut writer).with_context(failed)?;
    let file = writer.into_inner().map_err(|error| error.into_error()).with_context(failed)?;
    file.persist(&path).with_context(failed)?;
    Ok(())
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, |out| Ok(out.write_all(text.as_bytes())?))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &(serde_json::to_string_pretty(value)? + "\n"))
}

fn open_to_append(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    if let Ok(file) = options.open(path) {
        return Ok(file);
    }
    make_parent(path)?;
    options.open(path).with_context(|| cannot("write", path))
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

/// Waits for the lock called `name`, which lasts as long as the returned file or its process.
pub fn lock(folder: &Path, name: &str) -> Result<File> {
    let path = folder.join("locks").join(name);
    let file = open_to_append(&path)?;
    file.lock().with_context(|| cannot("lock", &path))?;
    Ok(file)
}

/// As [`lock`], but `None` if another holds it.
pub fn try_lock(folder: &Path, name: &str) -> Result<Option<File>> {
    let path = folder.join("locks").join(name);
    let file = open_to_append(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => locked.map(|()| Some(file)).with_context(|| cannot("lock", &path)),
    }
}
