//! The agents that Claude Code would find: the project's, the user's, and those of installed plugins.

use std::path::{Path, PathBuf};

use lockgate_core::parse::agent::{self, Agent};

use super::facts::walk;
use crate::files;
use crate::host::claude;

pub struct Found {
    /// As it is spawned: `name`, or `plugin:name`.
    pub name: String,
    pub path: PathBuf,
    /// Its definition, or the place and the cause of what is wrong with it.
    pub agent: Result<Agent, String>,
}

/// Every agent, with the one that the host prefers first.
pub fn all(root: &Path) -> impl Iterator<Item = Found> {
    let own = [root.join(".claude")].into_iter().chain(claude::folder().ok()).map(|folder| (String::new(), folder));
    let plugins = std::iter::once_with(claude::plugins).flatten().map(|plugin| (plugin.name + ":", plugin.folder));
    own.chain(plugins).flat_map(|(prefix, folder)| {
        let paths =
            walk(&folder.join("agents"), 4).into_iter().filter(|path| path.extension().is_some_and(|it| it == "md"));
        paths.map(move |path| read(&prefix, path))
    })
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
