//! An environment that stands in for one of the user's, in a run's worktree.
//!
//! It is empty, and reads the user's packages. So what is installed goes into it and not into theirs, and where theirs
//! names the code in their checkout, it names the worktree's. It lies in the worktree's own git folder, and goes with it.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lockgate_core::check::command;
use lockgate_core::config::Check;
use lockgate_core::text;
use serde::Deserialize;
use serde_json::json;

use super::{PROGRAMS, editable_projects, in_worktree, nearest, package_folders};
use crate::files;
use crate::git::Repo;
use crate::platform::{self, with_slashes};
use crate::process::Program;

const FOLDER: &str = "lockgate-python";
const DEADLINE: Duration = Duration::from_secs(60);
/// Makes the empty environment, and describes the user's.
const MAKE: &str = "
import json, site, sys, sysconfig, venv
venv.create(sys.argv[1], symlinks=sys.platform != 'win32')
own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
print(json.dumps({'imports': sys.path, 'packages': own + site.getsitepackages(), 'programs': sysconfig.get_path('scripts')}))
";

#[derive(Deserialize)]
struct Original {
    imports: Vec<PathBuf>,
    packages: Vec<PathBuf>,
    programs: PathBuf,
}

/// The one environment of `setup`, the agent and most checks in a run's worktree: the one that `setup` made there, or else
/// the stand-in for the project's own, or else that for the Python on `PATH`.
pub(super) fn usual(worktree: &Repo) -> Option<PathBuf> {
    let of_path = place(worktree, None);
    let all = files::list(of_path.parent()?).ok().filter(|all| !all.is_empty())?;
    let of_a_part = || all.into_iter().find(|venv| *venv != of_path).and_then(existing);
    nearest(&worktree.root, "")
        .or_else(|| of_folder(worktree, ""))
        .or_else(of_a_part)
        .or_else(|| existing(of_path.clone()))
}

/// The stand-in for the environment that the user's checkout has for the commands in `folder`.
pub(super) fn of_folder(worktree: &Repo, folder: &str) -> Option<PathBuf> {
    existing(place(worktree, Some(folder)))
}

pub fn is_one(venv: &Path) -> bool {
    venv.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}

fn place(worktree: &Repo, folder: Option<&str>) -> PathBuf {
    worktree.git_dir.join(FOLDER).join(folder.map_or("path".into(), |folder| text::digest(folder)[..12].to_owned()))
}

fn existing(venv: PathBuf) -> Option<PathBuf> {
    venv.join("pyvenv.cfg").is_file().then_some(venv)
}

/// Makes the stand-ins that `worktree` needs, or brings them up to date. A project with no Python gets none.
pub fn make_all(worktree: &Repo, checkout: &Repo, checks: &[Check]) -> Result<()> {
    if !worktree.files()?.iter().any(|path| path.ends_with(".py")) {
        return Ok(());
    }
    if let Ok(python) = which::which("python3").or_else(|_| which::which("python")) {
        // A version manager's or a system's placeholder is no Python, and has no environment to keep safe.
        if let Err(error) = make(&python, &place(worktree, None), &checkout.root, &worktree.root) {
            log::debug!("{error:#}");
        }
    }
    let lines = checks.iter().map(|check| &check.run).filter(|line| command::calls_python(line));
    let folders: std::collections::BTreeSet<String> =
        lines.map(|line| command::first_folder(line).unwrap_or_default()).collect();
    for folder in folders {
        if let Some(venv) = nearest(&checkout.root, &folder).or_else(|| nearest(&checkout.main_root(), &folder)) {
            make(&venv.join(PROGRAMS).join("python"), &place(worktree, Some(&folder)), &checkout.root, &worktree.root)?;
        }
    }
    Ok(())
}

/// Puts a stand-in in the place of each environment among `made` that `setup` linked or copied from the `checkout`, since
/// that would import the checkout's code.
pub fn replace_borrowed<'a>(worktree: &Repo, checkout: &Repo, made: impl Iterator<Item = &'a String>) -> Result<()> {
    for path in made {
        let (own, theirs) = (worktree.file(path), checkout.file(path));
        let activate = || files::document(&own.join(PROGRAMS).join("activate")).ok().flatten().unwrap_or_default();
        let is_borrowed = || own.is_symlink() || activate().contains(&*theirs.to_string_lossy());
        if own.join("pyvenv.cfg").is_file() && theirs.join("pyvenv.cfg").is_file() && is_borrowed() {
            // A link is removed, and not followed.
            fs::remove_dir_all(&own)?;
            make(&theirs.join(PROGRAMS).join("python"), &own, &checkout.root, &worktree.root)?;
        }
    }
    Ok(())
}

fn make(python: &Path, venv: &Path, checkout: &Path, root: &Path) -> Result<()> {
    let failed = || format!("{} cannot make an environment for the run", python.display());
    // In the checkout, since a version manager chooses by the folder. `-I` would also leave out the user's own packages.
    let program = Program::new(python).args(["-B", "-c", &format!("import sys; sys.path.remove(''){MAKE}")]).arg(venv);
    let program = program.env_remove("PYTHONSAFEPATH").env_remove("PYTHONPATH").current_dir(checkout);
    let ended = program.run(DEADLINE).with_context(failed)?;
    ensure!(ended.succeeded(), "{}: {}", failed(), text::line(&text::decode(&ended.stderr), 300));
    let answer = ended.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let original: Original = serde_json::from_slice(answer).with_context(failed)?;

    let packages = package_folders(venv).into_iter().next().with_context(failed)?;
    files::replace(&packages.join("lockgate.pth"), original.search_path(checkout, root))?;
    original.copy_programs(&venv.join(PROGRAMS))
}

impl Original {
    /// The lines of a `.pth` file: the worktree's code, then the user's packages, and nothing of their checkout's code.
    fn search_path(&self, checkout: &Path, root: &Path) -> String {
        let mut theirs = self.imports.clone();
        // An editable install may import through a hook, which comes after every folder.
        for project in self.packages.iter().flat_map(|packages| editable_projects(packages)) {
            if !self.imports.iter().any(|folder| *folder == project || folder.parent() == Some(&project)) {
                theirs.extend([project.join("src"), project]);
            }
        }
        let mut lines: Vec<String> = theirs
            .iter()
            .filter_map(|folder| in_worktree(folder, checkout, root))
            .map(|it| it.display().to_string())
            .collect();
        theirs.retain(|folder| in_worktree(folder, checkout, root).is_some());
        for packages in self.packages.iter().filter(|folder| folder.is_dir()) {
            lines.push(format!("import site; site.addsitedir({})", json!(packages)));
        }
        lines.push(format!("import sys; sys.path[:] = [it for it in sys.path if it not in {}]\n", json!(theirs)));
        lines.join("\n")
    }

    /// Gives `folder` each of the user's programs, such as `pip` and `pytest`. A script is run by the Python there.
    fn copy_programs(&self, folder: &Path) -> Result<()> {
        let quoted = |path: &Path| shlex::try_quote(&with_slashes(path)).map(String::from);
        let is_a_venv = self.programs.with_file_name("pyvenv.cfg").exists();
        for program in files::list(&self.programs)?.into_iter().chain(which::which("pip")).chain(which::which("pip3")) {
            let Some(name) = program.file_name() else { continue };
            let copy = folder.join(name);
            let is_ours =
                files::bytes(&copy).ok().flatten().is_some_and(|script| script.starts_with(LAUNCHER.as_bytes()));
            if !program.is_file() || (copy.symlink_metadata().is_ok() && !is_ours) {
                continue;
            }
            let python = quoted(&folder.join("python"))?;
            let command = if name == "pip" || name == "pip3" {
                format!("{python} -m pip")
            } else if is_a_python_script(&program) {
                format!("{python} {}", quoted(&program)?)
            } else if is_a_venv {
                quoted(&program)?
            } else {
                continue;
            };
            files::replace(&copy, format!("{LAUNCHER}exec {command} \"$@\"\n"))?;
            platform::change_mode(&copy, 0o111, 0)?;
        }
        Ok(())
    }
}

const LAUNCHER: &str = "#!/bin/sh\n# lockgate\n";

/// Where the path of its Python is long or has a space, an installer names it on the second line.
fn is_a_python_script(program: &Path) -> bool {
    let mut start = Vec::new();
    _ = fs::File::open(program).and_then(|file| file.take(1024).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let mut lines = start.lines();
    let first = lines.next().unwrap_or_default();
    first.starts_with("#!") && (first.contains("python") || lines.next().is_some_and(|it| it.starts_with("'''exec'")))
}
