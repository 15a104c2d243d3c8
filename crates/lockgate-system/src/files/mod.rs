//! Reading a file within a limit, and replacing a file so that it is never half-written.

pub mod in_place;
pub mod private;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockgate_core::parse::as_saved;
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

/// The most bytes of a task list, a spec, a config or any other document.
pub const DOCUMENT_LIMIT: u64 = 4 << 20;

/// A file's bytes, if there is such a file.
pub fn bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if is_absent(&error) => Ok(None),
        other => other.map(Some),
    }
}

/// A document's text, if there is such a file. The error completes a sentence that begins with the file's name.
pub fn document(path: &Path) -> Result<Option<String>, String> {
    let unreadable = |error: io::Error| format!("cannot be read: {error}");
    match fs::metadata(path) {
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(unreadable(error)),
        Ok(metadata) if !metadata.is_file() => Err("is not a file".into()),
        Ok(metadata) if metadata.len() > DOCUMENT_LIMIT => {
            Err(format!("is over the limit of {} MB; split it", DOCUMENT_LIMIT >> 20))
        }
        Ok(_) => fs::read(path).map(|bytes| Some(text::decode(&bytes))).map_err(unreadable),
    }
}

/// The text of a document that a command was given.
pub fn named_document(path: &Path) -> Result<String> {
    let problem = |why: String| anyhow::anyhow!("{} {why}", path.display());
    document(path).map_err(problem)?.ok_or_else(|| problem("does not exist".into()))
}

/// All that `reader` has, unless that is more than `limit` bytes.
pub fn read_up_to(reader: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(4096);
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes).filter(|bytes| bytes.len() as u64 <= limit))
}

/// Writes `path` whole or not at all, making its folder. A file that was there keeps its permissions.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_beside(path, content.as_ref(), |_| false)
}

/// As [`replace`] but quicker, for a file that a power cut may leave empty.
fn replace_lightly(path: &Path, content: &[u8]) -> Result<()> {
    // After an exchange the temporary name has the old content, which goes when it is dropped.
    write_beside(path, content, |temporary| crate::platform::exchange(temporary, path))
}

/// Writes a temporary file, and renames it onto `path` unless `swap` says that it has put it there.
fn write_beside(path: &Path, content: &[u8], swap: impl FnOnce(&Path) -> bool) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let create = |path: &Path| File::create_new(path);
        let temporary = || tempfile::Builder::new().prefix(".lockgate-").make_in(folder, create);
        let mut file = temporary().or_else(|_| fs::create_dir_all(folder).and_then(|()| temporary()))?;
        file.write_all(content)?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        if swap(file.path()) { Ok(()) } else { put_in_place(file, path) }
    };
    write().with_context(|| format!("{} cannot be written", path.display()))
}

/// Renames `file` onto `path`. It is removed if that fails.
fn put_in_place(file: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    let mut temporary = file.into_temp_path();
    rename(&temporary, path)?;
    temporary.disable_cleanup(true);
    Ok(())
}

/// Renames a file, though another program may have it or the file at `to` open for a moment.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    crate::platform::once_closed(|| fs::rename(from, to))
}

/// As [`replace`], for a user's file, which may be a link to where they keep it.
pub fn rewrite(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(&dunce::canonicalize(path).unwrap_or_else(|_| path.into()), content)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The limit for a file that is read whole. Logs and transcripts are streamed and have none.
const WHOLE_FILE_LIMIT: u64 = 16 << 20;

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
    let bytes = read_up_to(file, WHOLE_FILE_LIMIT).with_context(|| cannot("read", path))?;
    let bytes = bytes.with_context(|| format!("{} is over the limit of 16 MB; split it", path.display()))?;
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

/// The files under `folder`, to `depth` levels, in order. git's folder and installed packages are left out.
pub fn walk(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let all = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true).sort_by_file_name().into_iter();
    let wanted = all.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules");
    wanted.flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}

/// The files under `root` that match `pattern`, in order, by their paths from `root`.
pub fn matching(root: &Path, pattern: &str) -> Vec<String> {
    let parts: Vec<&str> = pattern.trim_start_matches("./").split('/').collect();
    let fixed = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{'])).count();
    let (folder, rest) = parts.split_at(fixed.min(parts.len() - 1));
    let found = walk(&root.join(folder.join("/")), if pattern.contains("**") { 8 } else { rest.len() });
    let relative = |path: &PathBuf| Some(path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"));
    found.iter().filter_map(relative).filter(|path| lockgate_core::glob::matches(pattern, path)).collect()
}

/// Writes the edited `text` of a person's file. The file keeps its permissions, its encoding and its line ends, and
/// each line that stays keeps its bytes.
pub fn write_edited(path: &Path, text: &str) -> Result<()> {
    rewrite(path, edited(path, text, b"")?)
}

/// The bytes that [`write_edited`] would write. Lines may also come from `earlier`, another version of the file.
pub fn edited(path: &Path, text: &str, earlier: &[u8]) -> Result<Vec<u8>> {
    let saved = bytes(path).with_context(|| cannot("read", path))?.unwrap_or_default();
    as_saved::encode(text, &saved, earlier).with_context(|| cannot("change", path))
}

/// Writes text for people to read, as [`rewrite`] does.
pub fn write_text(path: &Path, text: &Redacted) -> Result<()> {
    rewrite(path, text.as_bytes())
}
