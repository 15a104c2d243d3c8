//! A `.git` for the copy: its own index and refs, and the user's objects, borrowed as gitrepository-layout(5) allows.

use std::fs;
use std::path::Path;

use lockgate_system::git::Repo;

use super::{Folder, Kind, Node};

/// What all worktrees of a repository share. Hooks are left out, since they are not the tests' to run.
const SHARED: &[&str] = &["info", "packed-refs", "refs", "reftable", "shallow"];

/// None unless `root` is the top of a worktree.
pub fn plan(root: &Path) -> Option<Folder> {
    let repo = Repo::around(root)?;
    let mut git = Folder::default();
    git.folder_at(Path::new("refs"));
    for name in SHARED {
        git.entries.extend(copy(&repo.common_dir.join(name)).map(|node| (name.into(), node)));
    }
    for entry in fs::read_dir(&repo.git_dir).ok()?.flatten() {
        let name = entry.file_name();
        if name == "HEAD" || name == "index" || name.to_string_lossy().starts_with("sharedindex.") {
            git.entries.extend(copy(&entry.path()).map(|node| (name, node)));
        }
    }
    let objects = format!("{}\n", repo.common_dir.join("objects").display());
    git.set(Path::new("objects/info/alternates"), Some(Node::text(objects)));
    // A submodule's settings name its worktree, and those of a bare repository say that it has none.
    let config = fs::read_to_string(repo.common_dir.join("config")).unwrap_or_default();
    let names_a_worktree = |line: &&str| ["worktree", "bare"].contains(&line.split('=').next().unwrap_or(line).trim());
    let config: String = config.split_inclusive('\n').filter(|line| !names_a_worktree(line)).collect();
    git.entries.insert("config".into(), Node::text(config));
    Some(git)
}

fn copy(from: &Path) -> Option<Node> {
    let metadata = from.metadata().ok()?;
    if metadata.is_file() {
        return Some(Node::file(from.to_owned(), &metadata, Kind::Private));
    }
    let entries = fs::read_dir(from).ok()?.flatten().filter_map(|it| Some((it.file_name(), copy(&it.path())?)));
    Some(Node::folder(Folder { entries: entries.collect() }))
}
