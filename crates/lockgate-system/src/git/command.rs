//! Running git. Only this folder's modules can, so each use of git has a name.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lockgate_core::project::path;
use lockgate_core::text;

use super::Repo;
use crate::process::Program;

/// No call of git takes this long, unless it hangs on a lock, a prompt or a network drive.
const DEADLINE: Duration = Duration::from_secs(300);

impl Repo {
    /// The output of a git command, as trimmed text.
    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end().into())
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        output(self.git(arguments))
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Program {
        Program::new("git").args(arguments).current_dir(&self.root).env("GIT_OPTIONAL_LOCKS", "0").in_this_group()
    }
}

/// All that `git` prints, if it succeeds.
pub(super) fn output(git: Program) -> Result<Vec<u8>> {
    read(git, |stdout| {
        let mut all = Vec::new();
        stdout.read_to_end(&mut all).map(|_| all)
    })
}

/// What `read` makes of the output of `git`, if that succeeds.
pub(super) fn read<T: Send + 'static>(
    git: Program,
    read: impl FnOnce(&mut dyn Read) -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let ended =
        git.read_until(DEADLINE, read, || false).context("git cannot be started; install it, or put it on PATH")?;
    ensure!(ended.status.is_some(), "git did not answer in {} minutes", DEADLINE.as_secs() / 60);
    ensure!(ended.succeeded(), "git failed: {}", text::line(&String::from_utf8_lossy(&ended.stderr), 300));
    Ok(ended.stdout.context("git's output did not end")??)
}

/// The parts of what git prints under `-z`.
pub(super) fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty()).map(crate::platform::name_text)
}

/// The folder of git's own programs. The `git` on `PATH` may be a package manager's stand-in, far from them.
pub(crate) fn programs_folder() -> Option<PathBuf> {
    let printed = output(Program::new("git").arg("--exec-path").in_this_group()).ok()?;
    Some(String::from_utf8(printed).ok()?.trim_end().into())
}

/// The folders below `root` that have a `.env` file, tracked or not. A folder that git ignores whole is not looked into.
pub(crate) fn folders_with_env_files(root: &Path) -> BTreeSet<String> {
    let list = |options: &[&str]| {
        let git = Program::new("git").args(["ls-files", "-z", "--exclude-standard"]).args(options).current_dir(root);
        output(git.args(["--", ":(glob)**/.env*", ":(glob)**/*.env"]).in_this_group()).unwrap_or_default()
    };
    let listed = [list(&["--cached", "--others"]), list(&["--others", "--ignored", "--directory"])].concat();
    fields(&listed).map(|file| path::folder(&file).to_owned()).collect()
}

/// Makes the scratch `folder` a repository with one commit of all that is in it. `isolate` sets git's environment.
pub fn commit_new_repository(folder: &Path, isolate: impl Fn(Program) -> Program) -> Result<()> {
    let commit = ["-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-qm", "Open the shop"];
    for arguments in [&["init", "-q"][..], &["add", "."], &commit] {
        output(isolate(Program::new("git").args(arguments).current_dir(folder)))?;
    }
    Ok(())
}
