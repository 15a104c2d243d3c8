//! Reading a user's file within a limit, and replacing a file so that it is never half-written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use lockgate_core::text;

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
pub fn replace_lightly(path: &Path, content: &[u8]) -> Result<()> {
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
        if swap(file.path()) { Ok(()) } else { file.persist(path).map(drop).map_err(|error| error.error) }
    };
    write().with_context(|| format!("{} cannot be written", path.display()))
}

/// As [`replace`], for a user's file, which may be a link to where they keep it.
pub fn rewrite(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(&dunce::canonicalize(path).unwrap_or_else(|_| path.into()), content)
}

/// Waits for the lock called `path`. It is held until the file is dropped, or the process ends.
pub fn lock(path: &Path) -> Result<File> {
    let take = || -> io::Result<File> {
        let open = || File::options().create(true).append(true).read(true).open(path);
        let file = open().or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))?;
        file.lock().map(|()| file)
    };
    take().with_context(|| format!("{} cannot be locked", path.display()))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
