//! The paths that a tool call names, and the worktree that each is judged with.

use lockgate_core::event::{Event, Tool};
use lockgate_core::project::path;
use lockgate_core::project::shell;
use lockgate_system::git::Repo;
use lockgate_system::platform::from_sh;

use super::Hook;
use crate::places;
use crate::world::World;

/// How many of a command's words, and of its redirections, are tried as paths.
const PATHS_TRIED: usize = 12;

#[derive(Default)]
pub(super) struct Named {
    /// The files that it edits, or the source files that it plainly writes with `>`, as it spells them.
    pub written: Vec<(String, Option<Repo>)>,
    /// Where the other words of a command lead.
    mentioned: Vec<Repo>,
}

impl Named {
    pub fn by(event: &Event, hook: &Hook) -> Self {
        let placed = |path: &String| (path.clone(), judged_with(path, hook));
        match event {
            Event::Tool { tool: Tool::Edit { paths }, .. } => {
                Self { written: paths.iter().map(placed).collect(), ..Self::default() }
            }
            Event::Tool { tool: Tool::Shell { line }, .. } | Event::ToolEnded { tool: Tool::Shell { line } } => {
                let line = shell::read(line);
                let words = line.commands.iter().flat_map(|command| {
                    let may_be_a_path = |word: &&String| word.contains('/') || command.is("cd") || command.is("git");
                    command.words.iter().skip(1).filter(may_be_a_path)
                });
                let sources = line.written.iter().filter(|path| path::is_source(path));
                Self {
                    written: sources.take(PATHS_TRIED).map(|path| placed(&from_sh(path))).collect(),
                    mentioned: words.take(PATHS_TRIED).filter_map(|word| judged_with(&from_sh(word), hook)).collect(),
                }
            }
            _ => Self::default(),
        }
    }

    /// Those of the written files that `world` judges, from its root.
    pub fn written_in(&self, world: &World, hook: &Hook) -> Vec<String> {
        let here = self.written.iter().filter(|(_, repo)| repo.as_ref().is_none_or(|it| it.root == world.repo.root));
        here.filter_map(|(path, _)| world.repo.relative(&hook.call.cwd, path)).collect()
    }

    pub fn other_worktrees(&self, hook: &Hook) -> Vec<Repo> {
        let all = self.written.iter().filter_map(|(_, repo)| repo.as_ref()).chain(&self.mentioned);
        let is_another = |repo: &&Repo| hook.call.repo.as_ref().is_none_or(|home| home.root != repo.root);
        let mut repos: Vec<Repo> = all.filter(is_another).cloned().collect();
        repos.sort_by(|one, other| one.root.cmp(&other.root));
        repos.dedup_by(|one, other| one.root == other.root);
        repos
    }
}

fn judged_with(path: &str, hook: &Hook) -> Option<Repo> {
    // `..` and links lead elsewhere than the path's own ancestors.
    let real = hook.call.cwd.join(path).ancestors().find_map(|part| dunce::canonicalize(part).ok())?;
    let root = real.ancestors().find(|folder| folder.join(".git").exists())?;
    match hook.world.filter(|world| world.repo.root == root && world.store.exists()) {
        Some(world) => Some(world.repo.clone()),
        None => places::judged_with(root, hook.call.repo.as_ref()),
    }
}
