//! Links that lead out of a worktree. A plan behind one is the person's own file, so the worktree gets a copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lockgate_system::git::Repo;
use lockgate_system::{files, platform};

/// The link on the way to `path`, in the last commit of `repo`, if it leads out of the worktree.
pub(super) fn leading_out(repo: &Repo, path: &str) -> Option<String> {
    let steps = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
    let mut links = steps.filter(|step| repo.is_committed_as_a_link(step));
    // One that has been replaced led out.
    let leads_in =
        |link: &Path| link.is_symlink() && dunce::canonicalize(link).is_ok_and(|it| it.starts_with(&repo.root));
    links.find(|link| !leads_in(&repo.file(link))).map(String::from)
}

/// Replaces each link on the way to `path` that leads out of `root` with a real folder, so that writing there changes
/// nothing outside. Checks still find the files that lay beside the way.
pub(super) fn cut(root: &Path, path: &str) -> Result<()> {
    let mut step = root.to_owned();
    for name in path.split('/') {
        step.push(name);
        let target = dunce::canonicalize(&step).ok();
        if !step.is_symlink() || target.as_ref().is_some_and(|target| target.starts_with(root)) {
            continue;
        }
        fs::remove_file(&step).or_else(|_| fs::remove_dir(&step))?;
        for entry in target.iter().map(|target| files::list(target)).collect::<Result<Vec<_>>>()?.concat() {
            let copy = step.join(entry.file_name().unwrap_or_default());
            fs::create_dir_all(&step)?;
            if entry.is_file() {
                fs::copy(&entry, copy)?;
            } else {
                platform::link_folder(&entry, &copy)?;
            }
        }
    }
    Ok(())
}

/// Why the run cannot begin, if `path` in `worktree` is a link to packages that lead on to the code in `checkout`, as
/// those of a workspace do.
pub(super) fn borrows_code(worktree: &Repo, checkout: &Repo, path: &str) -> Option<String> {
    let link = Some(worktree.file(path)).filter(|link| link.ends_with("node_modules") && link.is_symlink())?;
    let packages = files::list(&link).ok()?;
    let is_a_scope =
        |folder: &&PathBuf| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let scoped: Vec<PathBuf> =
        packages.iter().filter(is_a_scope).flat_map(|scope| files::list(scope)).flatten().collect();
    let is_their_code = |package: &PathBuf| {
        let real = dunce::canonicalize(package).unwrap_or_default();
        real.strip_prefix(&checkout.root).is_ok_and(|inside| !inside.iter().any(|name| name == "node_modules"))
    };
    let why = "so the checks would run your checkout's code. Have `setup` install it, or copy it with `cp -a`";
    packages.iter().chain(&scoped).any(is_their_code).then(|| format!("`setup` makes {path} a link, {why}"))
}
