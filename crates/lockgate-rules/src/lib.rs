//! Checklist rules learned from corrections, and the folder that holds them.
//!
//! Nothing here reads the environment or the clock, or starts a process: a [`Library`] is told where and when it is,
//! and is handed a [`Model`] where it needs one. Every edit of a checklist goes through one draft that is locked,
//! validated, backed up and logged.

mod audit;
mod capture;
mod change;
mod checklist;
mod clean;
mod context;
mod conversation;
mod detect;
mod draft;
mod import;
mod learn;
mod lint;
mod logs;
mod markdown;
mod messages;
mod patterns;
mod rule;
mod service;
mod settings;
mod transcripts;
mod upkeep;
mod usage;

use std::path::{Path, PathBuf};

pub use audit::{Audit, Flag, Flagged, Oversized};
pub use capture::{Prompt, Sign};
pub use change::{Change, NewRule, Outcome};
pub use checklist::Entry;
pub use conversation::Conversation;
pub use detect::is_correction;
pub use import::Imported;
use jiff::Timestamp;
pub use learn::{Learned, Model};
pub use lint::{Vague, lint_spec};
use lockgate_system::files;
pub use messages::PAUSED;
pub use rule::{Origin, Pattern, Rule};
pub use settings::Settings;
pub use transcripts::Progress;
pub use upkeep::Status;

/// A person's rules and those of their team, seen from one project at one moment.
#[derive(Clone, Debug)]
pub struct Library {
    /// The person's rules folder. It need not exist.
    pub data: PathBuf,
    /// The person's home folder, which bounds scopes.
    pub home: Option<PathBuf>,
    pub project: Option<Project>,
    pub now: Timestamp,
}

/// The repository that the work is in.
#[derive(Clone, Debug)]
pub struct Project {
    /// The worktree, whose `.lifecycle/rules/` holds the team's rules.
    pub worktree: PathBuf,
    /// The main worktree, whose folder name is the project's name.
    pub root: PathBuf,
}

impl Library {
    fn project_name(&self) -> Option<String> {
        folder_name(&self.project.as_ref()?.root)
    }

    fn team_folder(&self) -> Option<PathBuf> {
        Some(self.project.as_ref()?.worktree.join(".lifecycle").join("rules"))
    }

    /// The names that a scope can match here: the project, and the folders above it that are below home.
    fn scopes(&self) -> Vec<String> {
        let Some(project) = &self.project else { return Vec::new() };
        let below_home = |folder: &&Path| !self.home.as_ref().is_some_and(|home| home.starts_with(folder));
        let above = project.root.ancestors().skip(1).take_while(below_home);
        above.chain([project.root.as_path()]).filter_map(folder_name).map(|name| name.to_lowercase()).collect()
    }

    fn today(&self) -> jiff::civil::Date {
        jiff::tz::Offset::UTC.to_datetime(self.now).date()
    }

    fn seconds(&self) -> f64 {
        self.now.as_second() as f64
    }
}

const DAY: f64 = 86_400.0;

fn folder_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

/// The project that a recorded working folder belongs to: its main worktree if that is still there, or else itself.
fn project_at(cwd: &str) -> Option<String> {
    let cwd = Path::new(cwd);
    let root = cwd.ancestors().find(|folder| folder.is_absolute() && folder.join(".git").exists()).unwrap_or(cwd);
    let link = files::read(&root.join(".git")).ok().flatten().unwrap_or_default();
    let main = link.strip_prefix("gitdir: ").and_then(|path| path.split_once("/.git/worktrees/"));
    folder_name(main.map_or(root, |(main, _)| Path::new(main)))
}
