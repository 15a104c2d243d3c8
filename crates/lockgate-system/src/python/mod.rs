//! The Python environment that a project's commands get.

pub mod stand_in;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use lockgate_core::check::command;

use crate::git::Repo;

/// The folder of a virtual environment that has its programs.
pub const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The environment of the command `line` in the worktree at `root`. If it calls Python by a bare name, that is the
/// project's own: the nearest in the command's folder or above it. A linked worktree that has none gets the main
/// worktree's. A run's worktree gets [stand-ins](stand_in) for the user's environments.
pub fn environment_for(line: &str, root: &Path) -> Option<PathBuf> {
    let repo = Repo::around(root);
    let usual = || stand_in::usual(repo.as_ref()?);
    if !command::calls_python(line) {
        return usual();
    }
    let folder = command::first_folder(line).unwrap_or_default();
    (nearest(root, &folder).or_else(|| stand_in::of_folder(repo.as_ref()?, &folder)))
        .or_else(|| nearest(&repo.as_ref()?.main_root(), &folder))
        .or_else(usual)
}

/// The folders into which `venv` installs packages.
pub fn package_folders(venv: &Path) -> Vec<PathBuf> {
    let versions = crate::files::list(&venv.join("lib")).unwrap_or_default().into_iter();
    versions.chain([venv.join("Lib")]).map(|folder| folder.join("site-packages")).filter(|it| it.is_dir()).collect()
}

fn nearest(root: &Path, folder: &str) -> Option<PathBuf> {
    let above = Path::new(folder).ancestors();
    let mut all = above.flat_map(|above| [".venv", "venv"].map(|name| root.join(above).join(name)));
    all.find(|venv| venv.join("pyvenv.cfg").is_file())
}

/// The variables that keep a program in the worktree at `root` to that worktree's code and environment.
pub fn variables(root: &Path) -> Vec<(&'static str, OsString)> {
    let Some(repo) = Repo::around(root).filter(|repo| repo.main_root() != repo.root) else { return Vec::new() };
    let mut variables = Vec::new();
    if let Some(venv) = stand_in::usual(&repo) {
        variables.extend(in_front("PATH", vec![venv.join(PROGRAMS)], &[]));
        // Poetry and uv install into the environment that these name.
        if ["VIRTUAL_ENV", "CONDA_PREFIX"].iter().any(|name| std::env::var_os(name).is_some()) {
            variables.push(("VIRTUAL_ENV", venv.into()));
        }
    }
    if let Some(imported) = std::env::var_os("PYTHONPATH") {
        let moved = std::env::split_paths(&imported).map(|it| in_worktree(&it, &repo.main_root(), root).unwrap_or(it));
        variables.extend(std::env::join_paths(moved).ok().map(|moved| ("PYTHONPATH", moved)));
    }
    variables
}

/// The variable `name`, with `paths` before those that it has in `variables` or else in lockgate's own.
pub fn in_front(
    name: &'static str,
    paths: Vec<PathBuf>,
    variables: &[(&str, OsString)],
) -> Option<(&'static str, OsString)> {
    let set = variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.clone());
    let present = set.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty());
    let all = paths.into_iter().chain(present.iter().flat_map(std::env::split_paths));
    Some((name, std::env::join_paths(all).ok()?))
}

/// Where the worktree at `root` has `path`, if that is a folder of code in `checkout`.
fn in_worktree(path: &Path, checkout: &Path, root: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(path).ok().filter(|real| path.is_absolute() && !real.starts_with(root))?;
    let is_installed =
        real.ancestors().any(|above| above.join("pyvenv.cfg").exists() || above.join("conda-meta").exists());
    real.strip_prefix(checkout).ok().filter(|_| !is_installed).map(|inside| root.join(inside))
}

/// Whether Python may take old bytecode for the source at `file`. It goes by the size and the second of the last write,
/// so it misses an edit of the same length in the second in which it last compiled the file.
pub fn may_have_stale_bytecode(file: &Path) -> bool {
    let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let Some(edited) = written(file).filter(|_| file.extension().is_some_and(|it| it == "py")) else { return false };
    let start = format!("{}.", file.file_stem().unwrap_or_default().to_string_lossy());
    let compiled = fs::read_dir(file.with_file_name("__pycache__")).into_iter().flatten().flatten();
    let times =
        compiled.filter(|it| it.file_name().to_string_lossy().starts_with(&start)).filter_map(|it| written(&it.path()));
    times.filter_map(|time| edited.duration_since(time).ok()).any(|age| age.as_secs() == 0)
}

/// The projects that are installed in the folder `packages` as editable.
pub fn editable_projects(packages: &Path) -> Vec<PathBuf> {
    let project = |entry: fs::DirEntry| {
        let origin: serde_json::Value =
            serde_json::from_slice(&fs::read(entry.path().join("direct_url.json")).ok()?).ok()?;
        let path = origin["url"].as_str()?.strip_prefix("file://")?;
        let is_editable = origin["dir_info"]["editable"] == true;
        is_editable.then(|| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into())
    };
    fs::read_dir(packages).into_iter().flatten().flatten().filter_map(project).collect()
}
