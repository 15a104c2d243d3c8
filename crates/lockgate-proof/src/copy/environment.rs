//! The variables that make a check use the copy, and keep it from writing to what the user has built or installed.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Copy;

const PYTHON_PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];

/// `text` with the folder `from` replaced by `to`.
pub fn redirect(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let mut parts = text.split(&*from);
    let mut redirected = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let is_another_name = rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
        redirected.extend([if is_another_name { &*from } else { &*to }, rest]);
    }
    redirected
}

impl Copy {
    /// `text` with the paths of the worktree and of its Python environment replaced by the copy's.
    pub fn redirect(&self, text: &str) -> String {
        let text = redirect(text, &self.original, &self.root);
        self.outer_venv.as_ref().map_or(text.clone(), |(theirs, own)| redirect(&text, theirs, own))
    }

    /// Gives the copy its own view of `venv`, a Python environment that the checks use, unless the worktree has it.
    pub fn use_venv(&mut self, venv: &Path) -> io::Result<()> {
        if !venv.starts_with(&self.original) && venv.join("pyvenv.cfg").is_file() {
            let own = self.reports.with_file_name("venv");
            super::venv::shadow(venv, &own, &self.original, &self.root)?;
            self.outer_venv = Some((venv.to_owned(), own));
        }
        Ok(())
    }

    /// What to set for a check that runs in `folder`, when the product's files `changed`.
    pub fn environment(&self, folder: &str, changed: &[String]) -> Vec<(OsString, OsString)> {
        let mut variables: Vec<(OsString, OsString)> = Vec::new();
        for (name, value) in std::env::vars_os() {
            let redirected = value.to_str().map(|value| self.redirect(value)).filter(|new| **new != *value);
            let is_withheld = name.to_string_lossy().starts_with("GIT_");
            variables.extend(redirected.filter(|_| !is_withheld).map(|value| (name, value.into())));
        }
        let before = |name: &str, first: Vec<PathBuf>| {
            let current = std::env::var(name).map(|value| self.redirect(&value)).unwrap_or_default();
            let rest = std::env::split_paths(&current).filter(|path| !path.as_os_str().is_empty());
            std::env::join_paths(first.into_iter().chain(rest)).ok().map(|value| (name.into(), value))
        };
        let folder = self.root.join(folder);
        let programs =
            folder.ancestors().take_while(|it| it.starts_with(&self.root)).map(|it| it.join("node_modules/.bin"));
        variables.extend(before("PATH", programs.filter(|it| it.is_dir()).collect()));
        variables.extend(before("PYTHONPATH", self.import_folders(changed)));
        variables.extend(self.outer_venv.iter().map(|(_, own)| ("VIRTUAL_ENV".into(), own.into())));
        let target = folder.join("target").into_os_string();
        variables.extend([
            // With a shared folder, the user's own next `cargo test` would run the last mutant.
            ("CARGO_TARGET_DIR".into(), target.clone()),
            ("CARGO_BUILD_BUILD_DIR".into(), target),
            // The copy is built again for each scenario, and nobody debugs it.
            ("CARGO_PROFILE_DEV_DEBUG".into(), "0".into()),
            ("CARGO_PROFILE_TEST_DEBUG".into(), "0".into()),
            ("CARGO_TERM_COLOR".into(), "never".into()),
            ("GIT_CEILING_DIRECTORIES".into(), self.root.parent().unwrap_or(&self.root).into()),
            ("NO_COLOR".into(), "1".into()),
            // Outside an environment, `pip install -e .` would point the user's own Python at the copy.
            ("PIP_REQUIRE_VIRTUALENV".into(), "1".into()),
            ("PYTHONDONTWRITEBYTECODE".into(), "1".into()),
            ("PYTHONPYCACHEPREFIX".into(), OsString::new()),
            ("UV_NO_SYNC".into(), "1".into()),
        ]);
        variables
    }

    /// Where Python must look first, so that an editable install of the user's folder does not hide the copy.
    fn import_folders(&self, changed: &[String]) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for path in changed.iter().filter(|path| path.ends_with(".py")) {
            let file = self.root.join(path);
            let mut outer = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
            let project = outer.find(|folder| PYTHON_PROJECT_FILES.iter().any(|name| folder.join(name).exists()));
            let project = project.unwrap_or(&self.root);
            let is_source = |it: &PathBuf| file.starts_with(it) && !it.join("__init__.py").exists();
            let folder = ["src", "lib", "python"].map(|name| project.join(name)).into_iter().find(is_source);
            let folder = folder.unwrap_or(project.to_owned());
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }
}
