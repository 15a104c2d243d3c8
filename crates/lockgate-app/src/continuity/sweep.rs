//! Removing the store's files that nothing refers to any more. No other process may be using the trees.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use lockgate_core::board::{Board, Turn};
use lockgate_core::entry::Entry;
use lockgate_core::entry::EntryKind;
use lockgate_core::id::{TreeId, WorktreeId};
use lockgate_core::text;

use crate::world::World;
use lockgate_system::git::Trees;
use lockgate_system::store::Query;

/// How many files a folder keeps beside those in use, the newest first, and how many bytes they may have.
const SPARE_FILES: usize = 64;
const SPARE_BYTES: u64 = 2 << 20;

pub fn sweep(world: &World) -> Result<()> {
    let (store, board) = (&world.store, world.store.board()?);
    let (trees, folder) = (Trees::new(&world.repo, store.path("trees")), store.path("trees"));
    let mut worktrees: HashSet<&WorktreeId> = board.episodes.values().map(|episode| &episode.worktree).collect();
    worktrees.extend(board.owed.iter().map(|owed| &owed.debtor.worktree));
    worktrees.extend(board.runs.iter().map(|run| &run.worktree).chain(board.lanes.keys()));

    let live = worktrees.iter().flat_map(|worktree| board.episodes.keys().map(|it| store.turn_file(worktree, it)));
    let live: HashSet<PathBuf> = live.collect();
    let turns = trim(&store.path("turns"), |path| live.contains(&path.with_extension("")));
    trim(&store.path("told"), |_| false);
    let logs = logs_in_use(world, &board)?;
    trim(&store.path("logs"), |path| logs.iter().any(|log| Path::new(log).file_name() == path.file_name()));
    let recent = world.finished_runs(Some(crate::status::RECENT))?;
    let tried =
        board.runs.iter().chain(&recent).flat_map(|run| &run.visit).flat_map(|visited| &visited.visit.scenarios);
    let pictures: Vec<&String> = tried.flat_map(|it| [&it.pictures.before, &it.pictures.after]).flatten().collect();
    trim(&store.path("pictures"), |path| pictures.iter().any(|it| Path::new(it).file_name() == path.file_name()));
    let digests: Vec<String> = worktrees.iter().map(|worktree| text::digest(worktree.as_str())).collect();
    let caches = trim(&folder.join("cache"), |path| digests.iter().any(|digest| name(path).ends_with(digest)));

    let mut snapshots: HashSet<TreeId> = board.runs.iter().flat_map(|run| run.trees()).collect();
    snapshots.extend(board.lanes.values().flat_map(|lane| lane.scan.seen.clone()));
    snapshots.extend(board.owed.iter().map(|owed| owed.base.clone()));
    snapshots.extend(recent.iter().filter_map(|run| run.last_tree()));
    // A run that is reopened is reviewed from where it began.
    snapshots.extend(recent.iter().map(|run| run.start.base.clone()));
    snapshots.extend(board.spawns.iter().map(|spawn| spawn.fingerprint.tree()));
    for path in turns {
        snapshots.extend(
            serde_json::from_slice::<Turn>(&fs::read(path).unwrap_or_default()).ok().and_then(|it| it.baseline),
        );
    }
    let mut objects = HashSet::new();
    for path in files(&folder.join("snapshots")) {
        if snapshots.contains(name(&path).as_str()) {
            let pairs = trees.load(&name(&path).into()).unwrap_or_default().dirty.into_values();
            objects.extend(pairs.flat_map(|pair| [pair.before, pair.after]).flatten().map(|blob| blob.id));
        } else {
            _ = fs::remove_file(path);
        }
    }
    // A file whose hash is remembered is not kept a second time, so its content has to stay.
    for path in caches.iter().filter(|path| name(path).starts_with("hashes-")) {
        objects.extend(
            serde_json::from_slice::<BTreeMap<String, String>>(&fs::read(path)?).unwrap_or_default().into_values(),
        );
    }
    for folder in files(&folder.join("objects")) {
        let unused = files(&folder).into_iter().filter(|path| !objects.contains(&(name(&folder) + &name(path))));
        unused.for_each(|path| _ = fs::remove_file(path));
        // It fails unless the folder is empty.
        _ = fs::remove_dir(folder);
    }
    Ok(())
}

/// The last log of each check, in this worktree and in those with an open run.
fn logs_in_use(world: &World, board: &Board) -> Result<Vec<String>> {
    let worktrees: HashSet<WorktreeId> =
        board.runs.iter().map(|run| run.worktree.clone()).chain([world.repo.worktree()]).collect();
    let mut logs = BTreeMap::new();
    for worktree in &worktrees {
        let recent =
            Query { kind: Some(EntryKind::CheckRan), worktree: Some(worktree), last: Some(100), ..Query::default() };
        for record in world.store.records(&recent)? {
            if let Entry::CheckRan { result } = record.entry {
                logs.entry((worktree, result.name)).or_insert(result.log);
            }
        }
    }
    Ok(logs.into_values().collect())
}

/// Cuts `folder` down to the files in use and the spare ones. Gives those that stay.
fn trim(folder: &Path, is_in_use: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut kept, others): (Vec<_>, Vec<_>) = files(folder).into_iter().partition(|path| is_in_use(path));
    let about = |path: PathBuf| fs::metadata(&path).and_then(|it| Ok((it.modified()?, it.len(), path))).ok();
    let mut others: Vec<(SystemTime, u64, PathBuf)> = others.into_iter().filter_map(about).collect();
    others.sort();
    let mut bytes = 0;
    for (place, (_, size, path)) in others.into_iter().rev().enumerate() {
        bytes += size;
        if (place < SPARE_FILES && bytes <= SPARE_BYTES) || fs::remove_file(&path).is_err() {
            kept.push(path);
        }
    }
    kept
}

fn files(folder: &Path) -> Vec<PathBuf> {
    lockgate_system::files::list(folder).unwrap_or_default()
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
