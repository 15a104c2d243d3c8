//! The worktree's content at one moment: a commit, and the files that differ from it. Taking one costs a `git status`.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use lockgate_core::fingerprint::Encode;
use lockgate_core::id::{Fingerprint, TreeId};
use lockgate_core::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Repo;
use super::command::{fields, output};
use crate::{files, platform};

/// A larger file is known by its size and times alone.
const HASH_LIMIT: u64 = 256 << 20;

/// A file written this recently may be written again with the same times, so its hash is not remembered.
const SETTLED: Duration = Duration::from_secs(2);

/// A file's content, as git names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blob {
    pub mode: String,
    pub id: String,
}

/// A file before and after. A side that is None does not exist.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

/// This is a stored format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// None before the first commit.
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// The digest of the last line of the worktree's reflog.
    pub mark: String,
    /// When it was first taken, in seconds by git's clock.
    pub at: i64,
    /// Each file that differs from the commit.
    pub dirty: BTreeMap<String, Pair>,
}

/// A folder of snapshots, and of the content that no commit holds.
pub struct Trees {
    pub(super) repo: Repo,
    pub folder: PathBuf,
}

impl Blob {
    pub(super) fn new(mode: &str, id: &str) -> Option<Self> {
        (mode != "000000").then(|| Self { mode: mode.into(), id: id.into() })
    }

    pub(super) fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

impl Encode for Pair {
    fn encode(&self) -> String {
        let side = |blob: &Option<Blob>| blob.clone().map(|Blob { mode, id }| (mode, id));
        (side(&self.before), side(&self.after)).encode()
    }
}

impl Snapshot {
    pub fn id(&self) -> TreeId {
        Fingerprint::of(&(&self.commit, &self.branch, &self.mark, &self.dirty)).tree()
    }

    /// The same moment, with nothing uncommitted.
    pub fn committed(&self) -> Self {
        Self { dirty: BTreeMap::new(), ..self.clone() }
    }
}

/// What `git status` says of a path.
#[derive(Default)]
struct Entry {
    committed: Option<Blob>,
    /// The mode that git sees, where it tracks the file.
    mode: Option<String>,
}

impl Trees {
    pub fn new(repo: &Repo, folder: PathBuf) -> Self {
        Self { repo: repo.clone(), folder }
    }

    /// Keeps `snapshot`, and gives the id to load it by.
    pub fn save(&self, snapshot: &Snapshot) -> Result<TreeId> {
        let id = snapshot.id();
        let path = self.folder.join("snapshots").join(id.as_str());
        if !path.exists() {
            files::replace(&path, serde_json::to_vec(snapshot)?)?;
        }
        Ok(id)
    }

    pub fn load(&self, id: &TreeId) -> Result<Snapshot> {
        let path = self.folder.join("snapshots").join(id.as_str());
        let load = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        load().with_context(|| format!("the snapshot {} cannot be read", path.display()))
    }

    pub fn take(&self) -> Result<Snapshot> {
        let (commit, entries) = self.status()?;
        let cache = format!("hashes-{}", text::digest(self.repo.worktree().as_str()));
        let known: BTreeMap<String, String> = self.cached(&cache).unwrap_or_default();
        let (mut settled, mut unknown, mut dirty) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for (path, Entry { committed, mode }) in entries {
            let file = self.repo.root.join(&path);
            let after = match fs::symlink_metadata(&file) {
                Err(_) => None,
                Ok(metadata) if metadata.is_dir() => self.nested(file)?,
                Ok(metadata) if metadata.is_symlink() => {
                    Blob::new("120000", &self.keep(fs::read_link(&file)?.as_os_str().as_encoded_bytes())?)
                }
                Ok(metadata) if !metadata.is_file() => None,
                Ok(metadata) => {
                    let stamp = platform::stamp(&metadata);
                    let own_mode = if platform::is_executable(&metadata) { "100755" } else { "100644" };
                    let id = known.get(&stamp).cloned();
                    settled.extend(id.clone().map(|id| (stamp.clone(), id)));
                    if id.is_none() && metadata.len() <= HASH_LIMIT && fs::File::open(&file).is_ok() {
                        unknown.push((path.clone(), metadata));
                    }
                    Blob::new(
                        mode.as_deref().filter(|mode| *mode != "000000").unwrap_or(own_mode),
                        &id.unwrap_or(stamp),
                    )
                }
            };
            dirty.insert(path, Pair { before: committed, after });
        }
        for ((path, metadata), id) in self.hash(unknown)? {
            if metadata.modified()?.elapsed().is_ok_and(|age| age > SETTLED) {
                settled.insert(platform::stamp(&metadata), id.clone());
            }
            dirty.entry(path).and_modify(|pair| pair.after.iter_mut().for_each(|blob| blob.id.clone_from(&id)));
        }
        if settled != known {
            self.cache(&cache, &settled)?;
        }
        dirty.retain(|_, pair| pair.before != pair.after);
        let (branch, mark) = (self.repo.head().branch, self.repo.reflog_mark());
        Ok(Snapshot { commit, branch, mark, at: jiff::Timestamp::now().as_second(), dirty })
    }

    /// HEAD's commit, and every path that may differ from it.
    fn status(&self) -> Result<(Option<String>, BTreeMap<String, Entry>)> {
        let options = ["-z", "--branch", "--no-ahead-behind", "-uall", "--no-renames", "--ignore-submodules=none"];
        let status = self.repo.run(&[&["status", "--porcelain=v2"][..], &options].concat())?;
        let (mut commit, mut entries) = (None, BTreeMap::new());
        for line in fields(&status) {
            let parts: Vec<&str> = line.splitn(if line.starts_with('u') { 11 } else { 9 }, ' ').collect();
            match parts[..] {
                ["#", "branch.oid", id] if id != "(initial)" => commit = Some(id.into()),
                ["1", _, _, mode, _, now, id, _, path] | ["u", _, _, _, mode, _, now, _, id, _, path] => {
                    entries.insert(path.into(), Entry { committed: Blob::new(mode, id), mode: Some(now.into()) });
                }
                ["?", ..] => drop(entries.entry(line[2..].trim_end_matches('/').into()).or_default()),
                _ => {}
            }
        }
        for (path, blob) in self.unwatched()? {
            entries.entry(path).or_insert(Entry { mode: Some(blob.mode.clone()), committed: Some(blob) });
        }
        Ok((commit, entries))
    }

    /// The files that git was told not to look at. One that a sparse checkout leaves out has not changed.
    fn unwatched(&self) -> Result<Vec<(String, Blob)>> {
        let Ok(index) = fs::metadata(self.repo.git_dir.join("index")) else { return Ok(Vec::new()) };
        let (name, stamp) =
            (format!("unwatched-{}", text::digest(self.repo.worktree().as_str())), platform::stamp(&index));
        let lines = match self.cached::<(String, Vec<String>)>(&name) {
            Some((then, lines)) if then == stamp => lines,
            _ => {
                let mut lines: Vec<String> = fields(&self.repo.run(&["ls-files", "-z", "-v", "--stage"])?).collect();
                lines.retain(|line| line.starts_with(['h', 's', 'S']));
                self.cache(&name, &(stamp, &lines))?;
                lines
            }
        };
        let file = |line: &String| {
            let (about, path) = line.split_once('\t')?;
            let [tag, mode, id, _] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
            (tag == "h" || self.repo.root.join(path).exists()).then_some((path.into(), Blob::new(mode, id)?))
        };
        Ok(lines.iter().filter_map(file).collect())
    }

    /// A submodule or another repository, as one file. Another worktree of this one is no part of this tree.
    fn nested(&self, folder: PathBuf) -> Result<Option<Blob>> {
        let Some(repo) = Repo::at(folder).filter(|repo| repo.common_dir != self.repo.common_dir) else {
            return Ok(None);
        };
        let Snapshot { commit, dirty, .. } = Self::new(&repo, self.folder.clone()).take()?;
        let clean = commit.clone().filter(|_| dirty.is_empty());
        Ok(Blob::new("160000", &clean.unwrap_or_else(|| Fingerprint::of(&(&commit, &dirty)).to_string())))
    }

    /// The id that each file would have in a commit. Content is kept only where the scan could read it.
    fn hash(&self, all: Vec<(String, Metadata)>) -> Result<Vec<((String, Metadata), String)>> {
        let is_read = |(path, metadata): &(String, Metadata)| {
            metadata.len() <= lockgate_scan::MAX_FILE_BYTES as u64 && lockgate_scan::wants(path)
        };
        let (kept, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_read);
        let mut hashed = Vec::new();
        for (files, options) in [(kept, &["--stdin-paths", "-w"][..]), (others, &["--stdin-paths"])] {
            if !files.is_empty() {
                let paths: String = files.iter().map(|(path, _)| quoted(Path::new(path)) + "\n").collect();
                hashed.extend(
                    files.into_iter().zip(self.hash_object(options, paths.as_bytes())?.lines().map(String::from)),
                );
            }
        }
        Ok(hashed)
    }

    /// Keeps `content`, and gives its id.
    pub(super) fn keep(&self, content: &[u8]) -> Result<String> {
        Ok(self.hash_object(&["--stdin", "-w"], content)?.trim().into())
    }

    fn hash_object(&self, options: &[&str], input: &[u8]) -> Result<String> {
        fs::create_dir_all(self.objects())?;
        // A project's `core.safecrlf` is about what is committed, and must not refuse this.
        let git = self.repo.git(&[&["-c", "core.safecrlf=false", "hash-object"], options].concat());
        Ok(String::from_utf8(output(git.env("GIT_OBJECT_DIRECTORY", self.objects()).input(input))?)?)
    }

    pub(super) fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    /// What can be worked out again is read with no complaint.
    pub(super) fn cached<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join("cache").join(name)).ok()?).ok()
    }

    pub(super) fn cache(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::replace(&self.folder.join("cache").join(name), serde_json::to_vec(value)?)
    }
}

/// `path` in the quotes that git reads.
pub(super) fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
