//! Making a folder equal to its plan, while leaving alone what is equal already. No link is ever followed.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use lockgate_system::platform;

use crate::plan::{self, Folder, Kind, Node};

/// The files and links that are known to be right. Each is a hash of its plan, and of its stamp when it was made.
#[derive(Default)]
pub struct Manifest(HashSet<u64>);

impl Manifest {
    pub fn load(file: &Path) -> Self {
        let bytes = fs::read(file).unwrap_or_default();
        Self(bytes.as_chunks().0.iter().map(|chunk| u64::from_le_bytes(*chunk)).collect())
    }

    pub fn save(&self, file: &Path) -> io::Result<()> {
        fs::write(file, self.0.iter().flat_map(|key| key.to_le_bytes()).collect::<Vec<u8>>())
    }

    /// Makes the folder at `path` equal to `plan`.
    pub fn make_equal(&mut self, path: &Path, plan: &Folder) -> io::Result<()> {
        fs::create_dir_all(path)?;
        let mut right = HashSet::new();
        for (entry, metadata) in entries(path)? {
            match plan.entries.get_key_value(&entry.file_name()) {
                Some((name, Node::Folder(inner))) if metadata.is_dir() => {
                    reopen(&entry.path(), &metadata)?;
                    self.make_equal(&entry.path(), inner)?;
                    right.insert(name);
                }
                Some((name, node)) if self.is_right(node, &metadata) => _ = right.insert(name),
                _ => remove(&entry.path())?,
            }
        }
        for (name, node) in plan.entries.iter().filter(|(name, _)| !right.contains(name)) {
            let path = path.join(name);
            if let Node::Folder(inner) = node {
                self.make_equal(&path, inner)?;
            } else if make(&path, node)? {
                self.0.insert(key(node, &path.symlink_metadata()?));
            }
        }
        Ok(())
    }

    /// Takes out of the folder at `path` all that may hold a secret or leads to the user's files, and all that a run
    /// left. What stays is added to `kept`.
    pub fn tidy(&self, path: &Path, plan: &Folder, kept: &mut Self) -> io::Result<()> {
        for (entry, metadata) in entries(path)? {
            match plan.entries.get(&entry.file_name()) {
                Some(Node::Folder(inner)) if metadata.is_dir() && entry.file_name() != ".git" => {
                    reopen(&entry.path(), &metadata)?;
                    self.tidy(&entry.path(), inner, kept)?;
                }
                Some(node) if may_stay(node) && self.is_right(node, &metadata) => {
                    _ = kept.0.insert(key(node, &metadata))
                }
                _ => remove(&entry.path())?,
            }
        }
        Ok(())
    }

    pub fn is_right(&self, node: &Node, found: &Metadata) -> bool {
        match node {
            Node::Folder(_) => false,
            Node::Build => found.is_dir(),
            _ => self.0.contains(&key(node, found)),
        }
    }
}

fn key(node: &Node, found: &Metadata) -> u64 {
    plan::hash((node, plan::stamp(found)))
}

fn may_stay(node: &Node) -> bool {
    match node {
        Node::File(file) => file.kind != Kind::Private,
        Node::Link(target) => target.is_relative(),
        Node::Build => true,
        Node::Folder(_) | Node::Text { .. } => false,
    }
}

fn entries(folder: &Path) -> io::Result<Vec<(fs::DirEntry, Metadata)>> {
    fs::read_dir(folder)?.map(|entry| entry.and_then(|entry| entry.metadata().map(|found| (entry, found)))).collect()
}

/// Makes `node` at `path`, where there is nothing. Says whether it is there now.
fn make(path: &Path, node: &Node) -> io::Result<bool> {
    match node {
        Node::File(file) => return copy(file, path),
        Node::Text { content, is_program } => {
            fs::write(path, content)?;
            if *is_program {
                platform::change_mode(path, 0o111, 0)?;
            }
        }
        Node::Link(target) => link(target, path)?,
        // Its tool makes it.
        Node::Build | Node::Folder(_) => return Ok(false),
    }
    Ok(path.symlink_metadata().is_ok())
}

/// The system clones the file where it can, and otherwise copies it in pieces.
fn copy(file: &plan::File, to: &Path) -> io::Result<bool> {
    match fs::copy(&file.from, to) {
        // It is gone since the plan was made, or the user cannot read it either.
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => {
            return Ok(false);
        }
        other => other?,
    };
    let time = match file.kind {
        Kind::Source => std::time::SystemTime::now(),
        Kind::Package | Kind::Private => file.from.metadata()?.modified()?,
    };
    // Windows sets no time on a file that is read-only, and has kept the old one anyway.
    _ = fs::File::options().read(true).write(cfg!(windows)).open(to).and_then(|copy| copy.set_modified(time));
    Ok(true)
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)?;
    if target.is_absolute() {
        crate::inputs::mark_as_unfollowed(path);
    }
    Ok(())
}

/// Without Developer Mode, Windows lets only an administrator make a symbolic link.
#[cfg(windows)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    /// What a disk answers that has no junctions: an invalid function, or a request that is not supported.
    const NO_JUNCTIONS: [Option<i32>; 2] = [Some(1), Some(50)];
    match std::path::absolute(path.parent().unwrap_or(path).join(target))? {
        file if file.is_file() => fs::copy(file, path).map(drop),
        // Most projects need nothing from around them.
        folder => match junction::create(folder, path) {
            Err(error) if target.is_absolute() && NO_JUNCTIONS.contains(&error.raw_os_error()) => Ok(()),
            made => made,
        },
    }
}

/// A test may have left a folder that cannot be read or written.
#[cfg_attr(not(unix), allow(unused_variables))]
fn reopen(folder: &Path, metadata: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(metadata) & 0o700 != 0o700 {
        platform::change_mode(folder, 0o700, 0)?;
    }
    Ok(())
}

/// Removes whatever is at `path`.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            reopen(path, &metadata)?;
            let inner: Vec<PathBuf> = entries(path)?.iter().map(|(entry, _)| entry.path()).collect();
            inner.iter().try_for_each(|inner| remove(inner))?;
            fs::remove_dir(path)
        }),
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Err(_) => Ok(()),
    }
}
