//! Listing, showing and checking workflows.

use crate::call::Call;
use crate::world::{WORKFLOWS, World};
use anyhow::{Context, Result};
use lockgate_core::facts::Facts;
use lockgate_core::text;
use lockgate_core::workflow::{BUILT_IN, Workflow, built_in};
use lockgate_system::files;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    /// `built-in` or `project`: where the one in force comes from, or would once it is trusted.
    pub source: &'static str,
    /// The project's file is not what is in force.
    pub untrusted: bool,
    pub description: String,
    pub steps: Vec<String>,
}

pub fn file_of(name: &str) -> String {
    format!("{WORKFLOWS}/{name}.toml")
}

pub fn list(world: Option<&World>) -> Result<Vec<Listed>> {
    let mut names: BTreeSet<String> = BUILT_IN.iter().map(|(name, _)| (*name).into()).collect();
    if let Some(world) = world {
        // A file that was deleted stays in force until the next `trust`.
        let trusted = world.store.board()?.trusted.into_keys().filter(|path| path.starts_with(WORKFLOWS));
        names.extend(world.list(&file_of("*")).into_iter().chain(trusted).map(|path| name_of(path.as_ref())));
    }
    let mut all = Vec::new();
    for name in names {
        let own = world.map(|world| in_force(&name, world)).transpose()?.flatten();
        let untrusted = world.map(|world| world.trusted(&file_of(&name))).transpose()?.is_some_and(|file| file.differs);
        let workflow = own.as_deref().or(built_in(&name)).and_then(|toml| Workflow::parse(&name, toml).ok());
        if workflow.is_some() || untrusted {
            let source = if own.is_none() && workflow.is_some() { "built-in" } else { "project" };
            let (description, steps) = workflow.map(|it| (it.description, it.steps)).unwrap_or_default();
            let steps = steps.into_iter().map(|step| step.name).collect();
            all.push(Listed { name, source, untrusted, description, steps });
        }
    }
    Ok(all)
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The project's own workflow called `name`, as it was last trusted.
fn in_force(name: &str, world: &World) -> Result<Option<String>> {
    Ok(world.trusted(&file_of(name))?.text.filter(|toml| !toml.is_empty()))
}

/// The TOML of the workflow in force under `name`. With no world it is the built-in one.
pub fn show(name: &str, world: Option<&World>) -> Result<String> {
    let own = world.map(|world| in_force(name, world)).transpose()?.flatten();
    let unknown =
        || format!("There is no workflow `{}` in force. `lockgate workflow list` shows them.", text::line(name, 60));
    own.or(built_in(name).map(String::from)).with_context(unknown)
}

/// A workflow file that was checked.
pub struct Checked {
    /// As the caller would write it.
    pub path: PathBuf,
    /// Its number of steps, or its mistake with the place.
    pub steps: Result<usize, String>,
    /// It is the project's, and is not what is in force.
    pub untrusted: bool,
}

/// Checks the `given` files or names, or else all of the project's.
pub fn check(given: &[PathBuf], call: &Call, world: Option<&World>) -> Result<Vec<Checked>> {
    let locate = |given: &PathBuf| {
        let by_name = world.map(|world| world.repo.root.join(file_of(&given.to_string_lossy())));
        by_name.filter(|path| path.exists()).unwrap_or_else(|| call.cwd.join(given))
    };
    let paths: Vec<PathBuf> = match world {
        Some(world) if given.is_empty() => {
            world.list(&file_of("*")).iter().map(|it| world.repo.root.join(it)).collect()
        }
        _ => given.iter().map(locate).collect(),
    };
    let check = |path: &PathBuf| {
        let (name, shown) = (name_of(path), path.strip_prefix(&call.cwd).unwrap_or(path));
        let steps = files::named_document(path).map_err(|error| format!("{error:#}")).and_then(|toml| {
            let place = |problem: lockgate_core::parse::Problem| {
                let line = toml.lines().nth(problem.line - 1).unwrap_or_default();
                format!("{}:{}: {}\n    {}", shown.display(), problem.line, problem.message, text::line(line, 160))
            };
            Workflow::parse(&name, &toml).map(|workflow| workflow.steps.len()).map_err(place)
        });
        let owner = world.filter(|world| steps.is_ok() && world.repo.relative(&call.cwd, path) == Some(file_of(&name)));
        let untrusted = owner.map(|world| world.trusted(&file_of(&name))).transpose()?.is_some_and(|file| file.differs);
        Ok(Checked { path: shown.into(), steps, untrusted })
    };
    paths.iter().map(check).collect()
}
