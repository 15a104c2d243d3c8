//! Who has called lockgate, from where, and when.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use lockgate_core::facts::Error;
use lockgate_core::gate::Actor;
use lockgate_rules::{Library, Project};

use crate::git::Repo;
use crate::host::{self, Host};
use crate::world::World;

/// Set in the agent's shell and in all that lockgate starts. A process that has it does not speak for a person.
pub const MARKER: &str = "LOCKGATE_AGENT";

#[derive(Clone)]
pub struct Call {
    pub cwd: PathBuf,
    /// None outside a git worktree.
    pub repo: Option<Repo>,
    pub actor: Actor,
    /// None at a terminal.
    pub host: Option<&'static dyn Host>,
    /// The host's id of the conversation.
    pub session: Option<String>,
    /// The call is a hook's, not a shell's.
    pub by_hook: bool,
    pub transcript: Option<String>,
}

impl Call {
    /// A call from a person's terminal, or from an agent's shell.
    pub fn from_shell() -> Result<Self> {
        let shell = host::ALL.into_iter().find_map(|host| Some((host, host.shell()?)));
        let actor = if shell.is_some() || is_marked() { Actor::Agent } else { Actor::Person };
        let (host, session) = shell.map_or((None, None), |(host, shell)| (Some(host), shell.session));
        let cwd = env::current_dir().context("the current folder cannot be read")?;
        Ok(Self { actor, host, session, ..Self::at(cwd) })
    }

    /// A call by nobody in particular, with the agent's rights.
    pub fn at(cwd: PathBuf) -> Self {
        let repo = Repo::around(&cwd);
        Self { cwd, repo, actor: Actor::Agent, host: None, session: None, by_hook: false, transcript: None }
    }

    /// The repository, for a command that needs one.
    pub fn world(&self) -> Result<World> {
        let why = "This is not a git repository, and lockgate judges work by its tree. Run `git init` first.";
        Ok(World::new(self.clone(), self.repo.clone().ok_or_else(|| Error::Invalid(why.into()))?))
    }

    pub fn library(&self) -> Result<Library> {
        let project = self.repo.as_ref().map(|repo| Project { worktree: repo.root.clone(), root: repo.main_root() });
        Ok(Library { data: data_folder()?, home: env::home_dir(), project, now: now() })
    }

    /// Refuses `command` to all but a person.
    pub fn require_person(&self, command: &str) -> Result<()> {
        match self.actor {
            Actor::Person => Ok(()),
            Actor::Agent => Err(Error::Refused(lockgate_core::message::denial::person_only(command)).into()),
        }
    }

    /// `text` with each `/lockgate:name` spelt as this caller's person would type it.
    pub fn respell(&self, text: &str) -> String {
        self.host.map_or_else(|| host::without_slashes(text), |host| host.respell(text))
    }
}

pub fn is_marked() -> bool {
    variable(MARKER).is_some()
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn now() -> Timestamp {
    variable("LOCKGATE_NOW").and_then(|time| time.parse().ok()).unwrap_or_else(Timestamp::now)
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().context("there is no home folder; set HOME")
}

/// The user's own folder: rules, prompt logs and the installed plugin.
pub fn data_folder() -> Result<PathBuf> {
    if let Some(folder) = variable("LOCKGATE_HOME") {
        return Ok(folder.into());
    }
    let (name, default) =
        if cfg!(windows) { ("LOCALAPPDATA", "AppData/Local") } else { ("XDG_DATA_HOME", ".local/share") };
    let base = variable(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
    Ok(base.map_or_else(|| home().map(|home| home.join(default)), Ok)?.join("lockgate"))
}

/// This program, by the name on `PATH` where that leads here: a package manager's link outlives an upgrade.
pub fn program() -> Result<PathBuf> {
    let own = env::current_exe().context("lockgate cannot find its own file")?;
    let is_own = |path: &Path| dunce::canonicalize(path).ok() == dunce::canonicalize(&own).ok();
    Ok(which::which("lockgate").ok().filter(|found| found.is_absolute() && is_own(found)).unwrap_or(own))
}
