//! The variables that make a check use the copy, and keep it from writing to what the user has built or installed.

use std::ffi::OsString;
use std::path::PathBuf;

use super::Copy;

const PYTHON_PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];

impl Copy {
    /// `text` with the worktree's path replaced by the copy's.
    pub fn redirect(&self, text: &str) -> String {
        let (original, root) = (self.original.to_string_lossy(), self.root.to_string_lossy());
        let mut parts = text.split(&*original);
        let mut redirected = parts.next().unwrap_or_default().to_owned();
        for rest in parts {
            let is_another_name = rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
            redirected.extend([if is_another_name { &*original } else { &*root }, rest]);
        }
        redirected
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
        let target = folder.join("target").into_os_string();
        variables.extend([
            // With a shared folder, the user's own next `cargo test` would run the last mutant.
            ("CARGO_TARGET_DIR".into(), target.clone()),
            ("CARGO_BUILD_BUILD_DIR".into(), target),
            ("CARGO_TERM_COLOR".into(), "never".into()),
            ("GIT_CEILING_DIRECTORIES".into(), self.root.parent().unwrap_or(&self.root).into()),
            ("NO_COLOR".into(), "1".into()),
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
