//! Judging a write, and giving the script its own copy of what it writes through a link.
//!
//! The copy's home is links to the user's, so that toolchains are found. A write to `~/.cache/shop/a` there makes
//! `.cache` and `shop` real folders of links, and `a` a real file, before the call goes on.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use super::listener::Answer;
use crate::confine::Refusal;
use crate::confine::keeper::Refusals;

/// As many links as the kernel follows in one path.
const LINKS: usize = 40;
/// A larger file is not copied for a write, which is then refused.
const LARGEST_COPY: u64 = 1 << 30;

pub struct Access {
    pub act: Act,
    /// None if it cannot be read.
    pub path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Write,
    Truncate,
    /// Makes a name that must be new.
    Create,
    /// Gives a name to another file.
    Replace,
    Remove,
    /// Sets a mode, an owner, a time or an extended attribute.
    Attributes,
    LinkAttributes,
}

pub struct Files {
    pub own: Vec<PathBuf>,
    /// All that may be written.
    pub open: Vec<PathBuf>,
    pub refused: Refusals,
}

/// Where a path leads.
struct Route {
    end: PathBuf,
    /// The link by which it last left the scratch folders.
    exit: Option<PathBuf>,
}

impl Files {
    pub fn judge(&self, accesses: &[Access]) -> Answer {
        let mut answers = accesses.iter().map(|access| self.judge_one(access));
        answers.find(|answer| *answer != Answer::Continue).unwrap_or(Answer::Continue)
    }

    fn judge_one(&self, access: &Access) -> Answer {
        // Landlock refuses the other acts, each with the error that the program expects.
        let refusal = match access.act {
            Act::Attributes | Act::LinkAttributes | Act::Truncate => Answer::Fail(libc::EACCES),
            _ => Answer::Continue,
        };
        let Some(path) = &access.path else { return refusal };
        // A pipe or a socket has no path, and `/dev/stdout` would be the keeper's own.
        if path.is_relative() || ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|own| path.starts_with(own)) {
            return Answer::Continue;
        }
        loop {
            let route = self.route(path, access.act);
            if is_under(&route.end, &self.open) || route.end.starts_with("/proc") {
                return Answer::Continue;
            }
            let exists = route.end.symlink_metadata().is_ok();
            let fails_anyway = match access.act {
                Act::Create if exists => true,
                Act::Remove | Act::Attributes | Act::LinkAttributes => !exists,
                _ => !route.end.parent().is_some_and(Path::is_dir),
            };
            if fails_anyway {
                return Answer::Continue;
            }
            if route.exit.is_none_or(|link| replace_by_a_copy(&link).is_err()) {
                self.refused.add(Refusal::Write(route.end));
                return refusal;
            }
        }
    }

    fn route(&self, path: &Path, act: Act) -> Route {
        let follows_the_last = matches!(act, Act::Write | Act::Truncate | Act::Attributes);
        let parts = |path: &Path| path.iter().rev().map(PathBuf::from).collect::<Vec<_>>();
        let mut route = Route { end: PathBuf::new(), exit: None };
        let mut pending = parts(path);
        let mut links = 0;
        while let Some(part) = pending.pop() {
            if part.components().next() == Some(Component::ParentDir) {
                route.end.pop();
                continue;
            }
            route.end.push(part);
            if (follows_the_last || !pending.is_empty())
                && links < LINKS
                && let Ok(target) = fs::read_link(&route.end)
            {
                links += 1;
                if is_under(&route.end, &self.own) && !is_under(&target, &self.own) && target.is_absolute() {
                    route.exit = Some(route.end.clone());
                }
                route.end.pop();
                pending.extend(parts(&target));
            }
        }
        route
    }
}

pub fn is_under(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Makes `link` a copy of its file, or a folder of links to all that its folder has.
fn replace_by_a_copy(link: &Path) -> io::Result<()> {
    let target = fs::canonicalize(link)?;
    let metadata = target.metadata()?;
    let beside = tempfile::tempdir_in(link.parent().unwrap_or(link))?;
    let copy = beside.path().join("copy");
    if metadata.is_dir() {
        fs::create_dir(&copy)?;
        for entry in fs::read_dir(&target)? {
            let entry = entry?;
            symlink(entry.path(), copy.join(entry.file_name()))?;
        }
    } else if metadata.is_file() && metadata.len() <= LARGEST_COPY {
        fs::copy(&target, &copy)?;
    } else {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // In one step, since other processes of the script may be reading through the link.
    if lockgate_system::platform::exchange(&copy, link) {
        return Ok(());
    }
    fs::remove_file(link)?;
    fs::rename(copy, link)
}
