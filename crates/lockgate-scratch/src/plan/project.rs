//! The plan of the worktree itself.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use lockgate_system::platform::name_path;
use lockgate_system::process::is_env_file;

use super::{Folder, Kind, Node, git, venv};
use crate::mirror::Mirror;

/// The most bytes of ignored files that are copied, such as generated code and built extensions. The rest are links.
const IGNORED_BYTES: u64 = 256 << 20;
/// The most bytes of the project's own files, and of its packages.
const SOURCE_BYTES: u64 = 2 << 30;
const PACKAGE_BYTES: u64 = 6 << 30;
/// What a file or a folder counts as at least, so that a million empty ones do not fit either.
const ENTRY_BYTES: u64 = 8 << 10;
/// Folders of build output, and the files that show that a folder has one.
const BUILDS: &[(&str, &[&str])] = &[
    ("target", &["Cargo.toml", "pom.xml"]),
    ("build", &["build.gradle", "build.gradle.kts"]),
    (".gradle", &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]),
    (".tox", &["tox.ini", "pyproject.toml", "setup.cfg"]),
    (".nox", &["noxfile.py"]),
];
/// The same, in a `node_modules`.
const PACKAGE_CACHES: &[&str] = &[".cache", ".vite", ".vite-temp"];
const NEVER_COPIED: &[&str] = &[".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__"];

struct Walk<'a> {
    mirror: &'a Mirror,
    /// The listed files, and the folders that have them.
    listed: HashSet<PathBuf>,
    source_room: u64,
    package_room: u64,
    ignored_room: u64,
}

pub fn plan(mirror: &Mirror, files: &[String]) -> io::Result<Folder> {
    let root = &mirror.copied[0];
    let mut listed = HashSet::from([root.clone()]);
    for file in files {
        let file = root.join(name_path(file.trim_end_matches('/')));
        for path in file.ancestors() {
            if !listed.insert(path.to_owned()) {
                break;
            }
        }
    }
    let mut walk =
        Walk { mirror, listed, source_room: SOURCE_BYTES, package_room: PACKAGE_BYTES, ignored_room: IGNORED_BYTES };
    walk.folder(root)
}

impl Walk<'_> {
    fn folder(&mut self, from: &Path) -> io::Result<Folder> {
        let mut folder = Folder::default();
        let mut entries: Vec<fs::DirEntry> = fs::read_dir(from)?.collect::<io::Result<_>>()?;
        // The same ignored files are to fit each time.
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for (name, signs) in BUILDS {
            if !self.listed.contains(&from.join(name))
                && entries.iter().any(|it| signs.iter().any(|s| it.file_name() == *s))
            {
                folder.entries.insert(name.into(), Node::Build);
            }
        }
        for entry in entries {
            let name = entry.file_name();
            if folder.entries.contains_key(&name) || NEVER_COPIED.iter().any(|never| name == *never) {
                continue;
            }
            let Ok(metadata) = entry.metadata() else { continue };
            match self.entry(entry.path(), &metadata) {
                Ok(node) => folder.entries.extend(node.map(|node| (name, node))),
                // An ignored folder that the user cannot read, such as a container's data, is left out.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                Err(error) => return Err(error),
            }
        }
        Ok(folder)
    }

    fn entry(&mut self, from: PathBuf, metadata: &Metadata) -> io::Result<Option<Node>> {
        let is_listed = self.listed.contains(&from);
        let is_in_listed = from.parent().is_some_and(|folder| self.listed.contains(folder));
        let name = from.file_name().unwrap_or_default().to_string_lossy();
        let node = if name == ".git" {
            return Ok(from.parent().and_then(git::plan).map(Node::folder));
        } else if name == "node_modules" && from.is_dir() && (!is_listed || metadata.is_symlink()) {
            Node::folder(self.node_modules(&from)?)
        } else if !metadata.is_file() && from.join("pyvenv.cfg").is_file() {
            Node::folder(venv::shadow(&from, self.mirror)?)
        } else if metadata.is_symlink() {
            self.link(&from)?
        } else if !is_listed && is_in_listed && (from.join(".git").exists() || !self.has_room_for(&from)) {
            Node::Link(from)
        } else if metadata.is_dir() {
            Node::folder(self.folder(&from)?)
        } else if !metadata.is_file() {
            return Ok(None);
        } else if is_listed && !is_env_file(&name) {
            take(&mut self.source_room, metadata, "the project is", SOURCE_BYTES)?;
            Node::file(from, metadata, Kind::Source)
        } else {
            Node::file(from, metadata, Kind::Private)
        };
        Ok(Some(node))
    }

    /// Real files, since Node follows a link to the user's folder and goes on from there.
    fn node_modules(&mut self, from: &Path) -> io::Result<Folder> {
        let mut folder = self.packages(from)?;
        folder.entries.extend(PACKAGE_CACHES.iter().map(|name| (name.into(), Node::Build)));
        Ok(folder)
    }

    fn packages(&mut self, from: &Path) -> io::Result<Folder> {
        let mut folder = Folder::default();
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let name = entry.file_name();
            let Ok(metadata) = entry.metadata() else { continue };
            let node = if metadata.is_symlink() {
                self.link(&entry.path())?
            } else if metadata.is_file() {
                take(&mut self.package_room, &metadata, "its packages are", PACKAGE_BYTES)?;
                let kind = if is_env_file(&name.to_string_lossy()) { Kind::Private } else { Kind::Package };
                Node::file(entry.path(), &metadata, kind)
            } else if metadata.is_dir()
                && !(from.ends_with("node_modules") && PACKAGE_CACHES.iter().any(|it| name == *it))
            {
                Node::folder(self.packages(&entry.path())?)
            } else {
                continue;
            };
            folder.entries.insert(name, node);
        }
        Ok(folder)
    }

    /// A relative link means the same in the copy.
    fn link(&self, from: &Path) -> io::Result<Node> {
        let target = fs::read_link(from)?;
        Ok(Node::Link(if target.is_relative() { target } else { self.mirror.target(&target) }))
    }

    fn has_room_for(&mut self, ignored: &Path) -> bool {
        let mut room = self.ignored_room;
        let has_room = fits(ignored, &mut room);
        if has_room {
            self.ignored_room = room;
        }
        has_room
    }
}

fn take(room: &mut u64, file: &Metadata, what: &str, limit: u64) -> io::Result<()> {
    let too_large = || io::Error::other(format!("{what} larger than {} GiB", limit >> 30));
    *room = room.checked_sub(file.len()).ok_or_else(too_large)?;
    Ok(())
}

/// Takes the size of `path` from `room`, and gives up as soon as it does not fit.
pub fn fits(path: &Path, room: &mut u64) -> bool {
    let Ok(metadata) = fs::symlink_metadata(path) else { return true };
    let Some(left) = room.checked_sub(metadata.len().max(ENTRY_BYTES)) else { return false };
    *room = left;
    !metadata.is_dir() || fs::read_dir(path).into_iter().flatten().flatten().all(|entry| fits(&entry.path(), room))
}
