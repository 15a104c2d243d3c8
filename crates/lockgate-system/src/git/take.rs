//! Taking a snapshot. It costs a `git status`, and has no side effect on the repository.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use lockgate_core::project::path;

use super::command::{fields, output};
use super::snapshot::{Blob, Pair, Snapshot};
use super::{Trees, Watched};
use crate::platform;
use crate::process::Program;

/// A larger file is known by its size and times alone.
const HASH_LIMIT: u64 = 256 << 20;
/// A file written this recently may be written again with the same times, so its hash is not remembered.
const SETTLED: Duration = Duration::from_secs(2);
/// The most bytes of content that one snapshot adds to the store, and of one file that is not source.
const KEPT_BYTES: u64 = 32 << 20;
const KEPT_DATA_BYTES: u64 = 256 << 10;

/// What `git status` says of a path.
#[derive(Default)]
struct Entry {
    committed: Option<Blob>,
    /// The mode that git sees, where it tracks the file.
    mode: Option<String>,
}

impl Trees {
    pub fn take(&self, watched: &Watched) -> Result<Snapshot> {
        let (commit, mut entries) = self.status()?;
        let ignored = self.ignored(watched, |path| entries.contains_key(path))?;
        let is_output = |path: &str| {
            (path::is_output(path) && !watched.patterns().any(|it| it == path))
                || watched.checks.iter().any(|check| check.is_report(path))
        };
        entries.retain(|path, entry| entry.committed.is_some() || !is_output(path));
        let cache = self.cache_name("hashes");
        let known: BTreeMap<String, String> = self.cached(&cache).unwrap_or_default();
        let (mut settled, mut unknown, mut dirty) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        let ignored = ignored.into_iter().filter(|path| !is_output(path));
        let ignored = ignored.map(|path| (path, Entry { committed: None, mode: Some(super::ignored::MODE.into()) }));
        for (path, Entry { committed, mode }) in entries.into_iter().chain(ignored) {
            let file = self.repo.file(&path);
            let after = match fs::symlink_metadata(&file) {
                Err(_) => None,
                // To git, a file whose folder has become a link is gone.
                Ok(_) if mode.as_deref() == Some("000000") && self.is_behind_a_link(&path) => None,
                Ok(metadata) if metadata.is_dir() => self.take_nested(&path, &mut dirty)?,
                Ok(metadata) if metadata.is_symlink() => {
                    Blob::new("120000", &self.keep(fs::read_link(&file)?.as_os_str().as_encoded_bytes())?)
                }
                Ok(metadata) if !metadata.is_file() => None,
                Ok(metadata) => {
                    let stamp = platform::stamp(&metadata);
                    let key = format!("{stamp} {path}");
                    let own_mode =
                        if platform::is_executable(&metadata) && self.keeps_modes()? { "100755" } else { "100644" };
                    let id = known.get(&key).cloned();
                    settled.extend(id.clone().map(|id| (key, id)));
                    let blob = Blob::new(
                        mode.as_deref().filter(|mode| *mode != "000000").unwrap_or(own_mode),
                        id.as_ref().unwrap_or(&stamp),
                    );
                    if id.is_none() && metadata.len() <= HASH_LIMIT && fs::File::open(&file).is_ok() {
                        unknown.push(Unhashed {
                            path: path.clone(),
                            may_keep: blob.as_ref().is_some_and(Blob::is_file),
                            metadata,
                        });
                    }
                    blob
                }
            };
            dirty.insert(path, Pair { before: committed, after });
        }
        for (Unhashed { path, metadata, .. }, id) in self.hash(unknown)? {
            if metadata.modified()?.elapsed().is_ok_and(|age| age > SETTLED) {
                settled.insert(format!("{} {path}", platform::stamp(&metadata)), id.clone());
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
        let status = output(self.git_without_filters(&["status", "--porcelain=v2"])?.args(options))?;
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
        let (name, stamp) = (self.cache_name("unwatched"), platform::stamp(&index));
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
            (tag == "h" || self.repo.file(path).exists()).then_some((path.into(), Blob::new(mode, id)?))
        };
        Ok(lines.iter().filter_map(file).collect())
    }

    /// The id that each file would have in a commit. Content is kept only where the scan would read it, source first.
    fn hash(&self, mut all: Vec<Unhashed>) -> Result<Vec<(Unhashed, String)>> {
        all.sort_by_key(|file| (!path::is_source(&file.path), file.metadata.len()));
        let mut room = KEPT_BYTES;
        let (kept, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|Unhashed { path, metadata, may_keep }| {
            let limit =
                if path::is_source(path) { lockgate_core::project::MAX_FILE_BYTES as u64 } else { KEPT_DATA_BYTES };
            let is_kept = *may_keep && metadata.len() <= limit.min(room) && path::is_written_here(path);
            room -= if is_kept { metadata.len() } else { 0 };
            is_kept
        });
        let mut hashed = Vec::new();
        for (files, keeps) in [(kept, true), (others, false)].into_iter().filter(|(files, _)| !files.is_empty()) {
            let paths: String = files.iter().map(|file| quoted(&file.path) + "\n").collect();
            let ids = self.hash_object("--stdin-paths", keeps, &platform::name_bytes(&paths))?;
            hashed.extend(files.into_iter().zip(ids.lines().map(String::from)));
        }
        Ok(hashed)
    }

    fn is_behind_a_link(&self, path: &str) -> bool {
        path::upwards(path::folder(path)).any(|folder| !folder.is_empty() && self.repo.file(folder).is_symlink())
    }

    /// Whether git would commit a new file as executable.
    fn keeps_modes(&self) -> Result<bool> {
        let is_off =
            |setting: &String| ["false", "no", "off", "0"].iter().any(|it| *setting == format!("core.filemode\n{it}"));
        Ok(!self.settings()?.iter().rfind(|it| it.starts_with("core.filemode")).is_some_and(is_off))
    }

    /// The settings of git that a snapshot depends on, each as its key, a line end and its value.
    fn settings(&self) -> Result<Vec<String>> {
        let home = std::env::home_dir().unwrap_or_default();
        let configs = [self.repo.common_dir.join("config"), home.join(".gitconfig"), home.join(".config/git/config")];
        let name = self.cache_name("settings");
        let stamp = configs.map(|path| stamp_of(&path)).concat();
        if let Some((then, settings)) = self.cached::<(String, Vec<String>)>(&name)
            && then == stamp
        {
            return Ok(settings);
        }
        // It fails where there is none.
        let listed =
            self.repo.run(&["config", "-z", "--get-regexp", r"^(filter\..*\.(clean|process)|core\.filemode)$"]);
        // A filter's command is the user's own, and is not kept.
        let without_command = |it: String| if it.starts_with("filter.") { it.lines().take(1).collect() } else { it };
        let settings: Vec<String> = fields(&listed.unwrap_or_default()).map(without_command).collect();
        self.cache(&name, &(stamp, &settings)).map(|()| settings)
    }

    /// git with every clean filter off. A filter is a program of the user's, and Git LFS's stores what it is given.
    pub(super) fn git_without_filters(&self, arguments: &[&str]) -> Result<Program> {
        let keys = self.settings()?;
        let drivers: Vec<&str> = keys
            .iter()
            .filter(|it| it.starts_with("filter."))
            .filter_map(|key| Some(key.rsplit_once('.')?.0))
            .collect();
        let settings = drivers
            .iter()
            .flat_map(|driver| ["clean=", "process=", "required=false"].map(|it| format!("{driver}.{it}")));
        Ok(self.repo.git(&[]).args(settings.flat_map(|setting| ["-c".into(), setting])).args(arguments))
    }
}

struct Unhashed {
    path: String,
    metadata: Metadata,
    /// What git ignores is never copied.
    may_keep: bool,
}

/// Differs once the file at `path` has been written, made or removed.
pub(super) fn stamp_of(path: &Path) -> String {
    fs::metadata(path).map(|metadata| platform::stamp(&metadata)).unwrap_or_default()
}

/// `path` in the quotes that git reads.
pub(super) fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
