//! The agents that a host would find: the project's, the user's, and those of installed plugins.
//!
//! Codex and Gemini CLI refuse an agent whose file has a key that they do not know. So every host takes the pipeline of an
//! agent from the project's `.claude/agents`, if a file there has its name.

use std::path::{Path, PathBuf};

use lockgate_core::parse::agent::{self, Agent};
use lockgate_system::files;
use serde_json::Value;

use crate::Host;

/// Where a host keeps agents. Each of these folders has them in `agents`.
pub struct Homes {
    /// Within a project.
    pub project: &'static [&'static str],
    pub user: Option<PathBuf>,
}

pub struct Found {
    /// As it is spawned: `name`, or `plugin:name`.
    pub name: String,
    pub path: PathBuf,
    /// Its definition, or the place and the cause of what is wrong with it.
    pub agent: Result<Agent, String>,
}

/// Every agent, with the one that the host prefers first.
pub fn all(host: &dyn Host, root: &Path) -> impl Iterator<Item = Found> {
    let Homes { project, user } = host.agent_homes();
    let own = project_folders(host, root).into_iter().flat_map(|folder| project.iter().map(move |it| folder.join(it)));
    let own = own.chain(user).flat_map(|folder| definitions(&folder.join("agents"))).map(|path| read("", path));
    let plugins = std::iter::once_with(|| host.plugins()).flatten();
    own.chain(plugins.flat_map(|(name, folder)| of_plugin(&name, &folder)))
}

/// The folder that the host was started in, and those above it in its repository. The host may have moved on to
/// another worktree since, and still has the agents of the first.
fn project_folders(host: &dyn Host, root: &Path) -> Vec<PathBuf> {
    let start = host.project_folder().or(std::env::current_dir().ok()).unwrap_or_default();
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

/// The Markdown and TOML files in the folder `home`, or that file itself.
fn definitions(home: &Path) -> Vec<PathBuf> {
    let paths = if home.is_file() { vec![home.into()] } else { files::walk(home, 4) };
    paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "md" || it == "toml")).collect()
}

fn read(prefix: &str, path: PathBuf) -> Found {
    let has_front_matter = path.extension().is_some_and(|it| it == "md");
    let text = if has_front_matter { files::document(&path).map(Option::unwrap_or_default) } else { Ok(String::new()) };
    let agent = text.clone().map_err(|why| format!("{} {why}", path.display())).and_then(|text| {
        agent::parse(&text).map_err(|problem| format!("{}:{}: {}", path.display(), problem.line, problem.message))
    });
    // A malformed one must still be found under the name that the host gives it.
    let named = |text: &String| {
        Some(text.lines().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['"', '\'']).into())
    };
    let name = agent.as_ref().map_or_else(|_| text.as_ref().ok().and_then(named), |agent| agent.name.clone());
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = name.unwrap_or_else(|| stem.trim_end_matches(".agent").into());
    Found { name: format!("{prefix}{name}"), path, agent }
}
