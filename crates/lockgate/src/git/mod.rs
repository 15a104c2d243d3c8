//! The repository. git is called as a program, and never writes to the user's index, refs or objects.

mod change;
mod snapshot;
mod upstream;

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lockgate_core::facts::Head;
use lockgate_core::text;

pub use self::change::Changes;
pub use self::snapshot::{Snapshot, Trees};

#[derive(Debug, Clone)]
pub struct Repo {
    /// The worktree.
    pub root: PathBuf,
    git_dir: PathBuf,
    /// What all worktrees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The worktree that `folder` is in. It is found with no process, since every hook asks.
    pub fn around(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|folder| folder.join(".git").exists())?;
        Self::at(dunce::canonicalize(root).ok()?)
    }

    fn at(root: PathBuf) -> Option<Self> {
        let dot_git = root.join(".git");
        let Ok(link) = fs::read_to_string(&dot_git) else {
            return dot_git.join("HEAD").exists().then(|| Self { root, git_dir: dot_git.clone(), common_dir: dot_git });
        };
        let git_dir = root.join(link.strip_prefix("gitdir:")?.trim());
        let common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        Some(Self { common_dir: dunce::canonicalize(git_dir.join(common.trim())).ok()?, root, git_dir })
    }

    /// The worktree as the ledger names it.
    pub fn worktree(&self) -> String {
        self.root.to_string_lossy().into_owned()
    }

    /// The worktree that the others were made from.
    pub fn main_root(&self) -> PathBuf {
        let main = self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"));
        main.unwrap_or(&self.root).into()
    }

    pub fn head(&self) -> Head {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        let branch = match head.trim_end().strip_prefix("ref: refs/heads/") {
            // The refs are in a reftable.
            Some(".invalid") => self.text(&["symbolic-ref", "--short", "HEAD"]).ok(),
            branch => branch.map(String::from),
        };
        let busy = ["MERGE_HEAD", "rebase-merge", "rebase-apply"].iter().any(|name| self.git_dir.join(name).exists());
        Head { branch, busy }
    }

    /// The id of the commit that `name` stands for, if there is one.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// `path`, absolute or from `cwd`, as a path in this worktree. Links are followed as far as the path exists.
    pub fn relative(&self, cwd: &Path, path: impl AsRef<Path>) -> Option<String> {
        let path = cwd.join(path);
        let (mut real, rest) =
            path.ancestors().find_map(|part| Some((dunce::canonicalize(part).ok()?, path.strip_prefix(part).ok()?)))?;
        for part in rest.components() {
            match part {
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
        }
        let parts: Vec<_> = real.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    /// The files that git tracks or would track.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(fields(&self.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?).collect())
    }

    /// The output of a git command, as trimmed text.
    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end().into())
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        output(&mut self.command(arguments), None)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.root).env("GIT_OPTIONAL_LOCKS", "0");
        // A git hook that calls lockgate has these set, for its own purpose.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        command
    }
}

const NO_GIT: &str = "git cannot be started; install it, or put it on PATH";

fn output(command: &mut Command, input: Option<&[u8]>) -> Result<Vec<u8>> {
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context(NO_GIT)?;
    let output = std::thread::scope(|scope| {
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    })?;
    let name = command.get_args().next().unwrap_or_default().display();
    ensure!(
        output.status.success(),
        "git {name} failed: {}",
        text::line(&String::from_utf8_lossy(&output.stderr), 300)
    );
    Ok(output.stdout)
}

/// The parts of what git prints under `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty()).map(|field| String::from_utf8_lossy(field).into())
}
