//! The agents that Claude Code would find: the project's, the user's, and those of installed plugins.

use std::path::{Path, PathBuf};

use lockgate_core::parse::agent::{self, Agent};
use serde_json::Value;

use crate::claude;
use lockgate_system::env::variable;
use lockgate_system::files;

pub struct Found {
    /// As it is spawned: `name`, or `plugin:name`.
    pub name: String,
    pub path: PathBuf,
    /// Its definition, or the place and the cause of what is wrong with it.
    pub agent: Result<Agent, String>,
}

/// Every agent, with the one that the host prefers first.
pub fn all(root: &Path) -> impl Iterator<Item = Found> {
    let own = project_folders(root).into_iter().map(|folder| folder.join(".claude")).chain(claude::folder().ok());
    let own = own.flat_map(|folder| definitions(&folder.join("agents"))).map(|path| read("", path));
    own.chain(
        std::iter::once_with(claude::plugins).flatten().flat_map(|plugin| of_plugin(&plugin.name, &plugin.folder)),
    )
}

/// The folder that the host was started in, and those above it in its repository. The host may have moved on to
/// another worktree since, and still has the agents of the first.
fn project_folders(root: &Path) -> Vec<PathBuf> {
    let start = variable("CLAUDE_PROJECT_DIR").map(PathBuf::from).or(std::env::current_dir().ok()).unwrap_or_default();
    let depth = start.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let mut folders: Vec<PathBuf> = start.ancestors().take(depth + 1).chain([root]).map(Into::into).collect();
    folders.dedup();
    folders
}

fn of_plugin(plugin: &str, folder: &Path) -> Vec<Found> {
    let manifest = files::document(&folder.join(".claude-plugin/plugin.json")).ok().flatten();
    let manifest: Value = serde_json::from_str(&manifest.unwrap_or_default()).unwrap_or_default();
    let listed = manifest["agents"].as_array().map_or(std::slice::from_ref(&manifest["agents"]), Vec::as_slice);
    let homes = listed.iter().filter_map(Value::as_str).chain(["agents"]).map(|home| folder.join(home));
    let found = |home: PathBuf| {
        definitions(&home).into_iter().map(move |path| {
            // A plugin's agent has the folders that it lies in as part of its name.
            let within = path.strip_prefix(&home).ok().and_then(Path::parent).into_iter().flatten();
            read(
                &within.fold(format!("{plugin}:"), |prefix, part| format!("{prefix}{}:", part.display())),
                path.clone(),
            )
        })
    };
    homes.flat_map(found).collect()
}

/// The Markdown files in the folder `home`, or that file itself.
fn definitions(home: &Path) -> Vec<PathBuf> {
    let paths = if home.is_file() { vec![home.into()] } else { files::walk(home, 4) };
    paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

fn read(prefix: &str, path: PathBuf) -> Found {
    let text = files::document(&path).map(Option::unwrap_or_default);
    let agent = text.clone().map_err(|why| format!("{} {why}", path.display())).and_then(|text| {
        agent::parse(&text).map_err(|problem| format!("{}:{}: {}", path.display(), problem.line, problem.message))
    });
    // A malformed one must still be found under the name that the host gives it.
    let named = |text: &String| {
        Some(text.lines().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['"', '\'']).into())
    };
    let name = agent.as_ref().map_or_else(|_| text.as_ref().ok().and_then(named), |agent| agent.name.clone());
    let name = name.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    Found { name: format!("{prefix}{name}"), path, agent }
}
