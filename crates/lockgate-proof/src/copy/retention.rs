//! Removing the scratch copies that are no longer worth their space.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use super::{LOCK, remove};

/// Of the scratch folders in `folder`, removes all but the `newest` few, and those `unused` for that long. One that a
/// proof is using stays.
pub fn remove_old_copies(folder: &Path, newest: usize, unused: Duration) {
    let age = |scratch: &Path| fs::metadata(scratch.join(LOCK)).and_then(|it| it.modified()).map(|at| at.elapsed());
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut copies: Vec<_> =
        entries.filter_map(|scratch| Some((age(&scratch).ok()?.unwrap_or_default(), scratch))).collect();
    copies.sort();
    for (_, (_, scratch)) in copies.iter().enumerate().filter(|(rank, (age, _))| *rank >= newest || *age > unused) {
        if let Ok(lock) = File::open(scratch.join(LOCK))
            && lock.try_lock().is_ok()
        {
            // The lock stays until the copy is gone, so that a removal that fails is tried again.
            _ = remove(&scratch.join("copy")).and_then(|()| remove(scratch));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn old_and_surplus_copies_go_unless_they_are_in_use() {
        let (folder, day) = (tempfile::tempdir().unwrap(), Duration::from_hours(24));
        let lock = |days: u32| {
            let scratch = folder.path().join(days.to_string());
            fs::create_dir_all(scratch.join("copy")).unwrap();
            let lock = File::create(scratch.join(LOCK)).unwrap();
            lock.set_modified(SystemTime::now() - day * days).unwrap();
            lock
        };
        let locks = [0, 1, 2, 8, 9].map(lock);
        locks[4].lock().unwrap();
        let left = || (0..10).filter(|days| folder.path().join(days.to_string()).exists()).collect::<Vec<_>>();
        remove_old_copies(folder.path(), 9, day * 7);
        assert_eq!(left(), [0, 1, 2, 9]);
        remove_old_copies(folder.path(), 2, day * 7);
        assert_eq!(left(), [0, 1, 9]);
    }
}
