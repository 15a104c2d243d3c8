//! The scratch copy, lent out for one plain run of a check.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::copy::{Copy, Overlay};

/// How long a proof that is using the copy is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

/// Where and how to run a command line so that it uses the copy.
pub struct InCopy<'a> {
    pub root: &'a Path,
    pub line: String,
    pub variables: Vec<(OsString, OsString)>,
}

/// Calls `run` on a copy, in `scratch`, of the worktree at `root` with `overlay` on top. None in it removes a file.
pub fn in_copy<T>(
    root: &Path,
    files: &[String],
    scratch: &Path,
    overlay: &Overlay,
    line: &str,
    run: impl FnOnce(InCopy) -> T,
) -> io::Result<T> {
    let mut copy = Copy::open(root, files, scratch, Instant::now() + PATIENCE)?;
    if let Some(venv) = std::env::var_os("VIRTUAL_ENV") {
        copy.use_venv(Path::new(&venv))?;
    }
    copy.show(overlay)?;
    let changed: Vec<String> = overlay.keys().cloned().collect();
    Ok(run(InCopy { root: &copy.root, line: copy.redirect(line), variables: copy.environment("", &changed) }))
}
