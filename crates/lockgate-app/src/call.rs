//! Who has called lockgate, from where, and when.

use std::path::PathBuf;

use anyhow::{Context, Result};
use lockgate_core::command;
use lockgate_core::command::Actor;
use lockgate_core::facts::Error;
use lockgate_core::id::ConversationId;
use lockgate_core::message::Wording;
use lockgate_rules::{Library, Project};
use lockgate_system::env;

use crate::world::World;
use lockgate_hosts::Host;
use lockgate_system::git::Repo;

#[derive(Clone)]
pub struct Call {
    pub cwd: PathBuf,
    /// None outside a git worktree.
    pub repo: Option<Repo>,
    pub actor: Actor,
    /// None at a terminal.
    pub host: Option<&'static dyn Host>,
    /// The host's id of the conversation.
    pub conversation: Option<ConversationId>,
    /// The call is a hook's, not a shell's.
    pub by_hook: bool,
    pub transcript: Option<String>,
}

impl Call {
    /// A call from a person's terminal, or from an agent's shell.
    pub fn from_shell() -> Result<Self> {
        let shell = lockgate_hosts::ALL.into_iter().find_map(|host| Some((host, host.shell()?)));
        let actor = if shell.is_some() || env::is_marked() { Actor::Agent } else { Actor::Person };
        let (host, conversation) = shell.map_or((None, None), |(host, shell)| (Some(host), shell.conversation));
        let cwd = std::env::current_dir().context("the current folder cannot be read")?;
        Ok(Self { actor, host, conversation, ..Self::at(cwd) })
    }

    /// A call by nobody in particular, with the agent's rights.
    pub fn at(cwd: PathBuf) -> Self {
        let repo = Repo::around(&cwd);
        Self { cwd, repo, actor: Actor::Agent, host: None, conversation: None, by_hook: false, transcript: None }
    }

    /// The repository, for a command that needs one.
    pub fn world(&self) -> Result<World> {
        let why = "This is not a git repository, and lockgate judges work by its tree. Run `git init` first.";
        Ok(World::new(self.clone(), self.repo.clone().ok_or_else(|| Error::Invalid(why.into()))?))
    }

    pub fn library(&self) -> Result<Library> {
        let project = self.repo.as_ref().map(|repo| Project { worktree: repo.root.clone(), root: repo.main_root() });
        Ok(Library { data: env::data_folder()?, home: std::env::home_dir(), project, now: env::now() })
    }

    /// Refuses the command of these `words` unless the table of commands lets this caller give it.
    pub fn authorize(&self, words: &str) -> Result<()> {
        match command::may_give(self.actor, words) {
            true => Ok(()),
            false => Err(Error::Refused(lockgate_core::message::denial::person_only(words)).into()),
        }
    }

    /// How this caller's person types commands.
    pub fn wording(&self) -> Wording {
        self.host.map_or(Wording::TERMINAL, |host| host.wording())
    }
}
