//! What the copy is to have, as a value. Making a plan reads the user's folders and writes nothing.

mod git;
pub mod gradle;
mod project;
mod venv;
mod yarn;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use self::project::fits;
pub use self::venv::package_places;
use crate::Overlay;
use crate::mirror::{Mirror, names};

/// Of a folder beside or above the project that has more entries, such as `/tmp`, the rest get no link.
const NEIGHBOURS: usize = 2000;

/// Where programs make their own files. These are real folders, for those that resolve links before they write.
const SHARED_IN_A_HOME: &[&str] =
    &[".cache", ".config", ".local", ".local/share", ".local/state", "Library", "Library/Caches"];

#[derive(Clone, Hash)]
pub enum Node {
    Folder(Rc<Folder>),
    File(File),
    Text {
        content: Rc<[u8]>,
        is_program: bool,
    },
    Link(PathBuf),
    /// A folder of build output. The copy has its own, which stays from run to run.
    Build,
}

#[derive(Clone, Default, Hash)]
pub struct Folder {
    pub entries: BTreeMap<OsString, Node>,
}

/// A copy of one of the user's files.
#[derive(Clone)]
pub struct File {
    pub from: PathBuf,
    pub stamp: u64,
    pub kind: Kind,
}

/// The stamp tells the file from all others, and is quicker to hash than its path.
impl Hash for File {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.stamp, self.kind).hash(hasher);
    }
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Kind {
    /// Tracked, or fit to be. Its copy has the time of now, which is what tells a build tool to build it again.
    Source,
    /// Under `node_modules`.
    Package,
    /// It may hold secrets, so its copy is there only while the copy is in use.
    Private,
}

/// Whether a walk goes into `node_modules`.
#[derive(Clone, Copy, PartialEq)]
pub enum Packages {
    Included,
    Skipped,
}

/// Differs once a file has been written to, or has been given another mode.
pub fn stamp(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let more = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.mode(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let more = metadata.created().ok();
    hash((metadata.len(), metadata.modified().ok(), more))
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The plan of all that is under the top of `mirror`: its copied folders, and links to what surrounds them and to what
/// is in `home`. `files` are the worktree's tracked and untracked ones.
pub fn make(mirror: &Mirror, files: &[String], home: Option<&Path>) -> io::Result<Folder> {
    let mut top = Folder::default();
    let archives = yarn::archives(&mirror.copied[0], files);
    let above = mirror.copied.iter().chain(&archives).flat_map(|place| place.ancestors().skip(1));
    let mut surroundings: Vec<&Path> = above.chain(home.iter().flat_map(|home| home.ancestors())).collect();
    let shared: Vec<PathBuf> =
        home.iter().flat_map(|home| SHARED_IN_A_HOME.iter().map(|name| home.join(name))).collect();
    surroundings.extend(shared.iter().filter(|folder| folder.is_dir()).map(PathBuf::as_path));
    surroundings.sort();
    surroundings.dedup();
    for folder in surroundings {
        *top.folder_at(folder) = links_to(folder, mirror);
    }
    if let Some(home) = home {
        *top.folder_at(&home.join(gradle::HOME)) = gradle::plan(home);
    }
    for archive in &archives {
        top.set(archive, archive.metadata().ok().map(|found| Node::file(archive.clone(), &found, Kind::Package)));
    }
    for venv in &mirror.copied[1..] {
        *top.folder_at(venv) = venv::shadow(venv, mirror)?;
    }
    *top.folder_at(&mirror.copied[0]) = project::plan(mirror, files)?;
    Ok(top)
}

fn links_to(folder: &Path, mirror: &Mirror) -> Folder {
    let link = |entry: fs::DirEntry| {
        let kind = entry.file_type().ok()?;
        let target = if kind.is_symlink() { mirror.target(&entry.path()) } else { entry.path() };
        // Windows has no link to a file for an ordinary user.
        (cfg!(unix) || kind.is_dir()).then(|| (entry.file_name(), Node::Link(target)))
    };
    Folder { entries: fs::read_dir(folder).into_iter().flatten().flatten().take(NEIGHBOURS).filter_map(link).collect() }
}

impl Node {
    pub fn folder(folder: Folder) -> Self {
        Self::Folder(Rc::new(folder))
    }

    pub fn text(content: impl AsRef<[u8]>) -> Self {
        Self::Text { content: content.as_ref().into(), is_program: false }
    }

    fn file(from: PathBuf, metadata: &Metadata, kind: Kind) -> Self {
        Self::File(File { from, stamp: stamp(metadata), kind })
    }
}

impl Folder {
    /// The folder at `path` below this one. Whatever else is in the way is replaced.
    pub fn folder_at(&mut self, path: &Path) -> &mut Self {
        names(path).fold(self, |folder, name| {
            let node = folder.entries.entry(name.to_owned()).or_insert(Node::Build);
            if !matches!(node, Node::Folder(_)) {
                *node = Node::folder(Self::default());
            }
            let Node::Folder(inner) = node else { unreachable!("it was just made a folder") };
            Rc::make_mut(inner)
        })
    }

    /// Puts `node` at `path` below this folder, or with None takes out what is there.
    pub fn set(&mut self, path: &Path, node: Option<Node>) {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
        let entries = &mut self.folder_at(folder).entries;
        match node {
            Some(node) => entries.insert(name.to_owned(), node),
            None => entries.remove(name),
        };
    }

    pub fn get(&self, path: &Path) -> Option<&Node> {
        let mut names = names(path);
        let first = self.entries.get(names.next()?)?;
        names.try_fold(first, |node, name| match node {
            Node::Folder(folder) => folder.entries.get(name),
            _ => None,
        })
    }

    /// Calls `visit` with each node below this folder, which is at `path`: its folder, its name and itself.
    pub fn walk(&self, path: &Path, packages: Packages, visit: &mut impl FnMut(&Path, &OsStr, &Node)) {
        for (name, node) in &self.entries {
            visit(path, name, node);
            if let Node::Folder(inner) = node
                && (packages == Packages::Included || name != "node_modules")
            {
                inner.walk(&path.join(name), packages, visit);
            }
        }
    }

    /// This plan with `overlay` on top of the worktree at `root`.
    pub fn with(&self, root: &Path, overlay: &Overlay) -> Self {
        let mut plan = self.clone();
        let project = plan.folder_at(root);
        for (path, content) in overlay {
            let path = lockgate_system::platform::name_path(path);
            let is_program =
                |file: &File| file.from.metadata().is_ok_and(|it| lockgate_system::platform::is_executable(&it));
            let is_program = matches!(project.get(&path), Some(Node::File(file)) if is_program(file));
            match content {
                Some(content) => project.set(&path, Some(Node::Text { content: content[..].into(), is_program })),
                None if project.get(&path).is_some() => project.set(&path, None),
                None => {}
            }
        }
        plan
    }
}
