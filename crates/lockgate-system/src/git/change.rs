//! What differs between two snapshots: as paths, as texts, and as a patch.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::time::Duration;

use anyhow::Result;
use lockgate_core::config::Check;
use lockgate_core::fingerprint::Encode;
use lockgate_core::id::Fingerprint;
use lockgate_core::project::path;
use lockgate_core::project::{FileChange, MAX_FILE_BYTES};
use lockgate_core::text;
use similar::TextDiff;

use super::Trees;
use super::command::{self, fields, output};
use super::snapshot::{Blob, Pair, Snapshot};
use super::take::quoted;

/// By path.
pub type Changes = BTreeMap<String, Pair>;

/// The most bytes of changed files that are held in memory, with both their sides.
const READ_BYTES: usize = 32 << 20;

/// One file's content before and after.
pub struct Sides<'a> {
    pub path: &'a String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl Trees {
    /// The files whose content differs, whatever was committed between the two.
    pub fn changes(&self, then: &Snapshot, now: &Snapshot) -> Result<Changes> {
        let mut changes = self.between(then.commit.as_deref(), now.commit.as_deref())?;
        let untouched = |pair: &Pair| Pair { before: pair.before.clone(), after: pair.before.clone() };
        let is_repository = |pair: &Pair| [&pair.before, &pair.after].into_iter().flatten().any(Blob::is_repository);
        // The commits of nested repositories come first, since what is uncommitted in them lies on top.
        for repositories in [true, false] {
            for (path, pair) in then.dirty.iter().filter(|(_, pair)| is_repository(pair) == repositories) {
                changes.entry(path.clone()).or_insert_with(|| untouched(pair)).before.clone_from(&pair.after);
            }
            for (path, pair) in now.dirty.iter().filter(|(_, pair)| is_repository(pair) == repositories) {
                changes.entry(path.clone()).or_insert_with(|| untouched(pair)).after.clone_from(&pair.after);
            }
            if repositories {
                self.expand_nested(&mut changes);
            }
        }
        changes.retain(|path, pair| pair.before != pair.after && !is_a_placeholder(path, pair));
        Ok(changes)
    }

    /// Whether the file at `path` has the content that it had, and only git's view of it has changed: it has come to be
    /// ignored, or to be tracked.
    pub fn is_only_ignored_otherwise(&self, path: &str, pair: &Pair) -> bool {
        let file = self.repo.file(path);
        match (&pair.before, &pair.after) {
            (Some(old), Some(new)) => old.id == new.id && [old, new].iter().any(|it| it.mode == super::ignored::MODE),
            (Some(old), None) if old.is_file() && file.is_file() => {
                self.hash_object("--stdin-paths", false, (quoted(path) + "\n").as_bytes())
                    .is_ok_and(|id| id.trim() == old.id)
                    && dunce::canonicalize(&file).is_ok_and(|real| real == file)
            }
            _ => false,
        }
    }

    /// What is staged, against `commit`. None is the empty tree.
    pub fn staged(&self, commit: Option<&str>) -> Result<Changes> {
        let options = ["diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames"];
        let git = self.repo.git(&[&options, commit.as_slice(), &["--"]].concat());
        // `git commit -a` gives its hooks an index of its own.
        Ok(pairs(&output(git.envs(std::env::var_os("GIT_INDEX_FILE").map(|index| ("GIT_INDEX_FILE", index))))?))
    }

    /// The files that `check` judges, that were there before it ran and differ now. Its own output is left out: a file
    /// that is not committed, and is not source.
    pub fn rewritten(&self, check: &Check, before: &Snapshot, after: &Snapshot) -> Result<Vec<String>> {
        let mut changes = self.changes(before, after)?;
        changes.retain(|path, pair| pair.before.is_some() && before.must_not_rewrite(check, path));
        Ok(changes.into_keys().take(50).collect())
    }

    /// What differs between two commits. None is the empty tree.
    pub(super) fn between(&self, from: Option<&str>, to: Option<&str>) -> Result<Changes> {
        Ok(match (from, to) {
            (Some(from), Some(to)) if from != to => {
                pairs(&self.repo.run(&["diff-tree", "-r", "-z", "--no-renames", from, to])?)
            }
            (None, Some(to)) => self.listing(to)?.map(|(path, after)| (path, Pair { before: None, after })).collect(),
            (Some(from), None) => {
                self.listing(from)?.map(|(path, before)| (path, Pair { before, after: None })).collect()
            }
            _ => Changes::new(),
        })
    }

    fn listing(&self, commit: &str) -> Result<impl Iterator<Item = (String, Option<Blob>)> + use<>> {
        let file = |line: String| {
            let (about, path) = line.split_once('\t')?;
            Some((path.into(), Blob::new(about.split(' ').next()?, about.rsplit(' ').next()?)))
        };
        Ok(fields(&self.repo.run(&["ls-tree", "-r", "-z", commit])?).filter_map(file).collect::<Vec<_>>().into_iter())
    }

    /// Equal for the same command on the same content, however that is staged or committed. It is a sum over the
    /// files, so that the commit's share is worked out once.
    pub fn fingerprint(&self, snapshot: &Snapshot, check: &Check) -> Result<String> {
        let share = |path: &str, blob: &Option<Blob>| match blob {
            Some(Blob { mode, id }) if check.judges(path) => text::hash(format!("{mode} {id} {path}")),
            _ => 0,
        };
        let mut sum = 0_u128;
        if let Some(commit) = &snapshot.commit {
            let name = format!("sum-{}", Fingerprint::of(&(self.repo.worktree().as_str(), &check.paths, &check.junit)));
            sum = match self.cached::<(String, u128)>(&name) {
                Some((of, sum)) if of == *commit => sum,
                _ => {
                    let sum = self.listing(commit)?.fold(0, |sum, (path, blob)| share(&path, &blob).wrapping_add(sum));
                    self.cache(&name, &(commit, sum)).map(|()| sum)?
                }
            };
        }
        for (path, Pair { before, after }) in &snapshot.dirty {
            sum = sum.wrapping_sub(share(path, before)).wrapping_add(share(path, after));
        }
        Ok(text::digest(format!(
            "{sum} {}{}",
            (&check.name, &check.run, check.timeout, check.retries, &check.junit).encode(),
            check.part.as_ref().map(|part| part.files.join(" ")).unwrap_or_default()
                + if check.copy { " copy" } else { "" }
        )))
    }

    /// Both sides of each file that the scan can read. Binary, generated and huge files are left out unread.
    pub fn texts(&self, changes: &Changes) -> Result<Vec<FileChange>> {
        let as_text = |side: Option<Vec<u8>>| match side {
            Some(bytes) => Some(text::decode(&bytes)).filter(|it| !it.contains('\0')).map(Some),
            None => Some(None),
        };
        let change = |Sides { path, before, after }| {
            Some(FileChange { path: path.clone(), before: as_text(before)?, after: as_text(after)? })
        };
        Ok(self
            .sides(changes.iter().filter(|(path, _)| path::is_written_here(path)))?
            .into_iter()
            .filter_map(change)
            .collect())
    }

    /// Both sides of each of `changes` that is a file within the scan's limit, as far as they fit in memory, source first.
    /// A side that does not exist is None.
    pub fn sides<'c>(&self, changes: impl Iterator<Item = (&'c String, &'c Pair)>) -> Result<Vec<Sides<'c>>> {
        let blobs = |pair: &'c Pair| [&pair.before, &pair.after].into_iter().flatten();
        let size = |path: &str| self.repo.file(path).metadata().map_or(0, |it| it.len());
        let mut wanted: Vec<_> = changes
            .filter(|(_, pair)| pair.before != pair.after && blobs(pair).all(Blob::is_file))
            .map(|(path, pair)| (size(path), path, pair))
            .collect();
        wanted.sort_by_key(|(size, path, _)| (!path::is_source(path), *size));
        let mut room = READ_BYTES / 2;
        wanted.retain(|(size, ..)| {
            *size <= MAX_FILE_BYTES as u64 && room.checked_sub(*size as usize).map(|left| room = left).is_some()
        });
        let ids = wanted.iter().flat_map(|(.., pair)| blobs(pair)).map(|blob| blob.id.clone()).collect();
        let contents = self.contents(ids, self.nested_objects(wanted.iter().map(|(_, path, _)| *path)))?;
        let read = |(_, path, pair): (u64, &'c String, &'c Pair)| {
            let kept = |blob: &Blob| contents.get(&blob.id).cloned();
            let before = match &pair.before {
                Some(blob) => Some(kept(blob)?),
                None => None,
            };
            // Content that was not kept is still in the worktree.
            let after = match &pair.after {
                Some(blob) => Some(kept(blob).or_else(|| std::fs::read(self.repo.file(path)).ok())?),
                None => None,
            };
            Some(Sides { path, before, after })
        };
        let mut sides: Vec<Sides> = wanted.into_iter().filter_map(read).collect();
        sides.sort_by_key(|sides| sides.path);
        Ok(sides)
    }

    /// By id, the content of those objects that are there and within the limits. They may be in the `nested` folders.
    pub(super) fn contents(
        &self,
        ids: Vec<String>,
        nested: Vec<std::path::PathBuf>,
    ) -> Result<BTreeMap<String, Vec<u8>>> {
        if ids.is_empty() {
            return Ok(BTreeMap::new());
        }
        let folders: Vec<String> =
            self.objects().into_iter().chain(nested).map(|folder| quoted(&folder.to_string_lossy())).collect();
        let git = self.repo.git(&["cat-file", "--batch", "--buffer"]).input(ids.join("\n") + "\n");
        command::read(
            git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", folders.join(if cfg!(windows) { ";" } else { ":" })),
            |stdout| {
                let (mut stdout, mut header) = (BufReader::with_capacity(1 << 16, stdout), String::new());
                let (mut contents, mut room) = (BTreeMap::new(), READ_BYTES);
                while stdout.read_line(&mut header)? > 0 {
                    if let [id, _, size] = header.split_whitespace().collect::<Vec<_>>()[..] {
                        let size: usize = size.parse().map_err(io::Error::other)?;
                        let mut content = (&mut stdout).take(size as u64);
                        if size <= MAX_FILE_BYTES.min(room) {
                            let mut bytes = Vec::with_capacity(size);
                            room -= content.read_to_end(&mut bytes)?;
                            contents.insert(id.to_owned(), bytes);
                        }
                        io::copy(&mut content, &mut io::sink())?;
                    }
                    header.clear();
                }
                Ok(contents)
            },
        )
    }

    /// `changes` as a patch of about `budget` bytes at most. A file that does not fit is only named.
    pub fn patch(&self, changes: &Changes, budget: usize) -> Result<String> {
        let (mut patch, mut left_out) = (String::new(), Vec::new());
        for FileChange { path, before, after } in self.texts(changes)? {
            let name = |side: &Option<String>| if side.is_some() { path.as_str() } else { "/dev/null" };
            let (old, new) = (before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default());
            let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new);
            let hunks = diff.unified_diff().header(name(&before), name(&after)).to_string();
            if patch.len() + hunks.len() <= budget { patch += &hunks } else { left_out.push(path) }
        }
        if !left_out.is_empty() {
            patch += &format!("Left out for length; read them: {}\n", text::clip(&left_out.join(", "), 2000));
        }
        Ok(patch)
    }
}

/// Whether an empty dotfile has come or gone. A host's sandbox leaves such files where it guards a name.
fn is_a_placeholder(path: &str, pair: &Pair) -> bool {
    /// How the id of no content begins, in SHA-1 and in SHA-256.
    const EMPTY: [&str; 2] = ["e69de29bb2d1d643", "473a0f4c3be8a936"];
    let is_empty =
        |side: &Option<Blob>| side.as_ref().is_none_or(|blob| EMPTY.iter().any(|id| blob.id.starts_with(id)));
    is_empty(&pair.before) && is_empty(&pair.after) && path.split('/').any(|name| name.starts_with('.'))
}

/// Reads a diff in git's raw format.
fn pairs(raw: &[u8]) -> Changes {
    let pair = |[about, path]: &[String; 2]| match about.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] {
        [old_mode, mode, old, new, _] => {
            Some((path.clone(), Pair { before: Blob::new(old_mode, old), after: Blob::new(mode, new) }))
        }
        _ => None,
    };
    fields(raw).collect::<Vec<_>>().as_chunks().0.iter().filter_map(pair).collect()
}
