//! Where scratch folders are, what is in one, and when it is removed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use lockgate_system::platform;

use crate::disk::remove;

/// Held while the copy is in use. Its time says when that last was.
const LOCK: &str = "lockgate.lock";
/// The lock of a copy that 0.2.0 made.
const OLD_LOCK: &str = "lock";
/// The worktree, and what surrounds it.
pub(crate) const COPY: &str = "copy";
/// Which of the copy's files are as they should be.
pub(crate) const MANIFEST: &str = "manifest";
/// It is there only while the copy is in use, and has the path of its temporary folder.
const IN_USE: &str = "in-use";
/// What the name of that folder begins with.
const TEMPORARY: &str = "lg-";
/// What one run reports.
pub(crate) const REPORTS: &str = "reports";
/// What tools keep by its content, so that it can stay from run to run.
pub(crate) const CACHE: &str = "cache";

/// The folder of the scratch folders, for the worktree at `root` and lockgate's `data` folder.
///
/// Programs treat a path with a dot folder as hidden, and the data folder is usually under `~/.local`.
pub fn folder_for(root: &Path, data: &Path) -> PathBuf {
    let own = data.join("scratch");
    if is_hidden(data) && !is_hidden(root) { in_plain_sight().unwrap_or(own) } else { own }
}

pub fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// A folder that outlasts a restart. None if it cannot be made, or is another user's.
#[cfg(unix)]
fn in_plain_sight() -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;
    let user = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/var/tmp/lockgate-{user}"));
    lockgate_system::files::private::make_folder(&folder).ok()?;
    let found = folder.symlink_metadata().ok()?;
    let runs_programs = rustix::fs::statvfs(&folder)
        .is_ok_and(|disk| !disk.f_flag.intersects(rustix::fs::StatVfsMountFlags::RDONLY | NO_PROGRAMS));
    (found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 && runs_programs).then_some(folder)
}

#[cfg(target_os = "linux")]
const NO_PROGRAMS: rustix::fs::StatVfsMountFlags = rustix::fs::StatVfsMountFlags::NOEXEC;
#[cfg(all(unix, not(target_os = "linux")))]
const NO_PROGRAMS: rustix::fs::StatVfsMountFlags = rustix::fs::StatVfsMountFlags::empty();

#[cfg(not(unix))]
fn in_plain_sight() -> Option<PathBuf> {
    None
}

/// Waits until `deadline` for the lock of the scratch `folder`.
pub(crate) fn lock(folder: &Path, deadline: Instant) -> io::Result<File> {
    let lock = File::create(folder.join(LOCK))?;
    lock.set_modified(SystemTime::now())?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(fs::TryLockError::Error(error)) => return Err(error),
            Err(_) if Instant::now() > deadline => return Err(io::Error::other("another proof is using it")),
            Err(_) => std::thread::sleep(Duration::from_millis(50)),
        }
    }
}

/// Removes all that was copied into the scratch `folder`. A folder that lockgate did not make is left alone.
pub(crate) fn clear(folder: &Path) -> io::Result<()> {
    if !folder.join(LOCK).is_file() {
        return Ok(());
    }
    [MANIFEST, COPY, REPORTS].iter().try_for_each(|name| remove(&folder.join(name)))?;
    remove_temporary(folder)
}

/// Makes a temporary folder for the copy in `folder` of the worktree at `root`. Its path is short, since that of a
/// socket in it can have only about 100 bytes.
pub(crate) fn make_temporary(folder: &Path, root: &Path) -> io::Result<PathBuf> {
    remove_temporary(folder)?;
    let usual = dunce::canonicalize(std::env::temp_dir())?;
    let parent = if usual.starts_with(root) { folder } else { &usual };
    let temporary = tempfile::Builder::new().prefix(TEMPORARY).rand_bytes(5).tempdir_in(parent)?;
    platform::change_mode(temporary.path(), 0, 0o077)?;
    fs::write(folder.join(IN_USE), temporary.path().as_os_str().as_encoded_bytes())?;
    Ok(temporary.keep())
}

pub(crate) fn remove_temporary(folder: &Path) -> io::Result<()> {
    let named = platform::name_path(&platform::name_text(&fs::read(folder.join(IN_USE)).unwrap_or_default()));
    if named.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY)) {
        remove(&named)?;
    }
    remove(&folder.join(IN_USE))
}

/// Of the scratch folders in `folder`, removes all but the `newest` few, and those `unused` for that long. One that
/// was not tidied, as after a power cut, is cleared. One that is in use stays.
pub fn remove_old_copies(folder: &Path, newest: usize, unused: Duration) {
    for (rank, (age, scratch)) in by_age(folder, LOCK).iter().enumerate() {
        let Some(_lock) = unused_lock(&scratch.join(LOCK)) else { continue };
        if rank >= newest || *age > unused {
            // The lock stays until the copy is gone, so that a removal that fails is tried again.
            _ = clear(scratch).and_then(|()| remove(scratch));
        } else if scratch.join(IN_USE).exists() {
            _ = clear(scratch);
        }
    }
}

/// Removes the copies that 0.2.0 left in the `data` folder, with the `.env` files in them.
pub fn remove_copies_of_0_2(data: &Path) {
    let folder = data.join("proof");
    for (_, scratch) in by_age(&folder, OLD_LOCK) {
        if let Some(_lock) = unused_lock(&scratch.join(OLD_LOCK)) {
            _ = remove(&scratch.join(COPY)).and_then(|()| remove(&scratch));
        }
    }
    _ = fs::remove_dir(folder);
}

/// Whether `path` is in a copy that 0.2.0 made.
pub fn is_in_a_copy_of_0_2(path: &Path) -> bool {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    let is_digest = |name: &str| name.len() >= 16 && name.chars().all(|c| c.is_ascii_hexdigit());
    names.windows(3).any(|three| three[0] == "proof" && is_digest(&three[1]) && three[2] == COPY)
}

fn by_age(folder: &Path, lock: &str) -> Vec<(Duration, PathBuf)> {
    let with_age = |scratch: PathBuf| {
        let used = fs::metadata(scratch.join(lock)).and_then(|lock| lock.modified()).ok()?;
        Some((used.elapsed().unwrap_or_default(), scratch))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut found: Vec<_> = folders.filter_map(|entry| with_age(entry.path())).collect();
    found.sort();
    found
}

fn unused_lock(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|lock| lock.try_lock().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_and_surplus_copies_go_unless_they_are_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let day = Duration::from_hours(24);
        let lock = |days: u32| {
            let scratch = folder.path().join(days.to_string());
            fs::create_dir_all(scratch.join(COPY)).unwrap();
            let lock = File::create(scratch.join(LOCK)).unwrap();
            lock.set_modified(SystemTime::now() - day * days).unwrap();
            lock
        };
        let locks = [0, 1, 2, 8, 9].map(lock);
        locks[4].lock().unwrap();
        let left = || Vec::from_iter((0..10).filter(|days| folder.path().join(format!("{days}/{COPY}")).exists()));
        remove_old_copies(folder.path(), 9, day * 7);
        assert_eq!(left(), [0, 1, 2, 9]);
        let temporary = make_temporary(&folder.path().join("0"), Path::new("/project")).unwrap();
        remove_old_copies(folder.path(), 2, day * 7);
        assert_eq!(left(), [1, 9]);
        assert!(!temporary.exists());
    }
}
