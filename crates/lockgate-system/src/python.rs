//! The virtual environment that a check's Python comes from.

use std::path::{Path, PathBuf};

use lockgate_core::check::command;

use crate::git::Repo;

/// The folder of a virtual environment that has its programs.
pub const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The project's environment, if the command `line` calls Python by a bare name in the worktree at `root`. It is the
/// nearest one in the command's folder or above it. A linked worktree that has none gets the main worktree's.
pub fn environment_for(line: &str, root: &Path) -> Option<PathBuf> {
    if !command::calls_python(line) {
        return None;
    }
    let folder = PathBuf::from(command::first_folder(line).unwrap_or_default());
    let nearest = |root: &Path| {
        let mut all = folder.ancestors().flat_map(|above| [".venv", "venv"].map(|name| root.join(above).join(name)));
        all.find(|venv| venv.join("pyvenv.cfg").is_file())
    };
    nearest(root).or_else(|| nearest(&Repo::around(root)?.main_root()))
}
