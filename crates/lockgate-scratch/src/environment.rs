//! The variables that make a command use the copy, its home and its temporary folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::plan::gradle;
use crate::{Job, Scratch};

const PYTHON_PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];
const FIXED: &[(&str, &str)] = &[
    // The copy is built again for each scenario, and nobody debugs it.
    ("CARGO_PROFILE_DEV_DEBUG", "0"),
    ("CARGO_PROFILE_TEST_DEBUG", "0"),
    ("CARGO_TERM_COLOR", "never"),
    // Compose names a project after its folder, and would take the user's containers for the copy's.
    ("COMPOSE_PROJECT_NAME", "lockgate-scratch"),
    ("PIP_REQUIRE_VIRTUALENV", "1"),
    // Python reuses bytecode when the source has the same size and second.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONPYCACHEPREFIX", ""),
    // The packages are copied as they are installed, and there is no network to install others from.
    ("UV_NO_SYNC", "1"),
    ("npm_config_update_notifier", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];

impl Scratch {
    /// What to set for `job`, besides lockgate's own variables.
    pub(crate) fn environment(&self, job: &Job) -> BTreeMap<OsString, OsString> {
        let mut given: BTreeMap<OsString, OsString> = std::env::vars_os().collect();
        given.extend(job.variables.iter().cloned());
        let mut variables: BTreeMap<OsString, OsString> = job.variables.iter().cloned().collect();
        for (name, value) in &given {
            if let Some(value) = value.to_str()
                && let Some(moved) = self.moved(&name.to_string_lossy(), value)
            {
                variables.insert(name.clone(), moved.into());
            }
        }

        let folder = self.root.join(job.folder);
        let inside = folder.ancestors().take_while(|it| it.starts_with(&self.root));
        let programs = inside.map(|it| it.join("node_modules/.bin")).filter(|it| it.is_dir());
        for (name, first) in [("PATH", programs.collect()), ("PYTHONPATH", self.import_folders(job.changed))] {
            let name = OsString::from(name);
            let current = variables.get(&name).or(given.get(&name)).cloned().unwrap_or_default();
            let rest = std::env::split_paths(&current).filter(|path| !path.as_os_str().is_empty());
            variables.extend(std::env::join_paths(first.into_iter().chain(rest)).map(|value| (name, value)));
        }

        let temporary = &self.temporary;
        let cache = &self.cache;
        // Tests look for what Cargo has built in its usual place.
        let target = if folder.join("Cargo.toml").exists() { folder.join("target") } else { cache.join("cargo") };
        let mut places = vec![
            ("CARGO_TARGET_DIR", target.clone()),
            ("CARGO_BUILD_BUILD_DIR", target),
            ("GOCACHE", cache.join("go")),
            ("UV_CACHE_DIR", cache.join("uv")),
        ];
        places.extend(["TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"].map(|name| (name, temporary.clone())));
        if let Some(home) = &self.home {
            let own = self.mirror.of(home);
            places.extend([("GRADLE_USER_HOME", own.join(gradle::HOME)), ("HOME", own)]);
            let libraries = gradle::of_the_user(home).join("caches");
            places.extend(libraries.join("modules-2").is_dir().then_some(("GRADLE_RO_DEP_CACHE", libraries)));
        }
        places.extend(self.mirror.copied.get(1).map(|venv| ("VIRTUAL_ENV", self.mirror.of(venv))));
        variables.extend(places.into_iter().map(|(name, place)| (name.into(), place.into())));
        variables.extend(FIXED.iter().map(|(name, value)| (name.into(), value.into())));

        // Java reads neither `HOME` nor `TMPDIR`.
        let mut java = given.remove(&OsString::from("JAVA_TOOL_OPTIONS")).unwrap_or_default();
        java.push(format!(" \"-Djava.io.tmpdir={}\"", temporary.display()));
        if let Some(home) = &self.home {
            java.push(format!(" \"-Duser.home={}\"", self.mirror.of(home).display()));
        }
        variables.insert("JAVA_TOOL_OPTIONS".into(), java);

        variables.extend(self.settings.env.iter().map(|(name, value)| (name.into(), self.redirect(value).into())));
        variables
    }

    /// The value of a variable that names a place which the copy has too. Programs are run from where they are.
    fn moved(&self, name: &str, value: &str) -> Option<String> {
        if name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG_") {
            return None;
        }
        let mut moved = self.redirect(value);
        if let Some(home) = &self.home
            && name != "PATH"
        {
            moved = self.mirror.redirect_folder(&moved, home);
        }
        (moved != value).then_some(moved)
    }

    /// Where Python must look first, so that an editable install of the user's folder does not hide the copy.
    fn import_folders(&self, changed: &[String]) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for path in changed.iter().filter(|path| path.ends_with(".py")) {
            let file = self.root.join(path);
            let is_project = |folder: &&Path| PYTHON_PROJECT_FILES.iter().any(|name| folder.join(name).exists());
            let mut outer = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
            let project = outer.find(is_project).unwrap_or(&self.root);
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
