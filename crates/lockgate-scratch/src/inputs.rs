//! What a run can have read, so that its result is kept only while all of that is the same.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::plan::{self, Folder, Node, Packages};

/// A folder with more entries than this takes too long to stamp, so nothing is kept that rests on it.
const MOST_ENTRIES: usize = 100_000;
/// What changes without a change to any code.
const NOISE: &[&str] = &[".git", "__pycache__", "target"];
/// The variables that differ from one shell or hook to the next, by their beginnings.
const PASSING_VARIABLES: &[&str] = &["CLAUDE", "CODEX_", "COPILOT_", "GEMINI_", "LOCKGATE_", "OLDPWD", "PWD", "SHLVL"];

/// The places outside the worktree that runs were seen to go to, each with a stamp of all that is in it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outside(BTreeMap<PathBuf, u64>);

impl Outside {
    /// None if one of `places` is too large.
    pub(crate) fn of(places: impl IntoIterator<Item = PathBuf>) -> Option<Self> {
        let stamped = |place: PathBuf| stamp_of_tree(&place).map(|stamp| (place, stamp));
        places.into_iter().map(stamped).collect::<Option<_>>().map(Self)
    }

    pub fn is_unchanged(&self) -> bool {
        self.0.iter().all(|(place, stamp)| stamp_of_tree(place) == Some(*stamp))
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// Following a link sets its time of access, so a time of zero shows that no run has.
#[cfg(unix)]
pub fn mark_as_unfollowed(link: &Path) {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: 0 },
        last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    };
    _ = rustix::fs::utimensat(CWD, link, &times, AtFlags::SYMLINK_NOFOLLOW);
}

/// Whether the file system of `folder` notes that a link was followed. One that is mounted `noatime` does not.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn notes_followed_links(folder: &Path) -> bool {
    #[cfg(unix)]
    if let Ok(trial) = tempfile::tempdir_in(folder) {
        let link = trial.path().join("link");
        _ = std::os::unix::fs::symlink(folder, &link);
        mark_as_unfollowed(&link);
        return !is_followed(&link) && link.is_dir() && is_followed(&link);
    }
    false
}

/// A link that has become a copy counts too.
pub fn is_followed(link: &Path) -> bool {
    !link.symlink_metadata().is_ok_and(|found| found.is_symlink() && found.accessed().ok() == Some(UNIX_EPOCH))
}

/// Each link of `plan` that leads out of `top`, with its target.
pub fn links_out(plan: &Folder, top: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut found = Vec::new();
    plan.walk(top, Packages::Included, &mut |folder, name, node| {
        if let Node::Link(target) = node
            && target.is_absolute()
            && !target.starts_with(top)
        {
            found.push((folder.join(name), target.clone()));
        }
    });
    found
}

/// The names in the folders above `root`, less those of a temporary folder, which change all the time.
pub fn neighbours<'a>(plan: &'a Folder, root: &Path) -> Vec<&'a OsString> {
    let temporary = dunce::canonicalize(std::env::temp_dir()).unwrap_or_default();
    let above = root.ancestors().skip(1).filter(|folder| *folder != temporary && !folder.ends_with("tmp"));
    let names = |folder: &Path| match plan.get(folder) {
        Some(Node::Folder(folder)) => Vec::from_iter(folder.entries.keys()),
        _ => Vec::new(),
    };
    above.flat_map(names).collect()
}

/// A hash of the variables, and of when a program was last installed in each folder of `PATH`.
pub fn environment() -> u64 {
    let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
    variables
        .retain(|name, _| name != "_" && !PASSING_VARIABLES.iter().any(|it| name.to_string_lossy().starts_with(it)));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = std::env::split_paths(&path).map(|folder| folder.metadata().ok().map(|it| plan::stamp(&it)));
    plan::hash((variables, programs.collect::<Vec<_>>()))
}

fn stamp_of_tree(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let mut pending = vec![(path.to_owned(), path.metadata().ok())];
    for _ in 0..MOST_ENTRIES {
        let Some((path, metadata)) = pending.pop() else { return Some(hasher.finish()) };
        path.hash(&mut hasher);
        match metadata {
            Some(metadata) if metadata.is_dir() => {
                let entries = fs::read_dir(&path).into_iter().flatten().flatten();
                let entries = entries.filter(|entry| !NOISE.iter().any(|noise| entry.file_name() == *noise));
                pending.extend(entries.map(|entry| (entry.path(), entry.metadata().ok())));
            }
            other => other.map(|metadata| plan::stamp(&metadata)).hash(&mut hasher),
        }
    }
    None
}
