//! What the gates and the engine may ask about the world. A costly fact is asked for only when the answer depends on it.

mod history;

use std::fmt;
use std::rc::Rc;

pub use self::history::{Before, History, Push, Undoing};
use crate::app;
use crate::board::Episode;
use crate::check::{CheckResult, Related};
use crate::config::{Check, Config};
use crate::finding::Finding;
use crate::id::{ConversationId, RunId, TreeId, WorktreeId};
use crate::parse::agent::Agent;
use crate::project::FileChange;
use crate::proof::{Proof, Question};
use crate::run::Run;
use crate::run::ScanState;
use crate::workflow::Workflow;

/// Why a command or a decision did not go through.
#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// lockgate could not find a fact out. Nothing of the decision is kept.
    Fault(String),
    /// The request or an input is wrong.
    Invalid(String),
    /// A gate is not met.
    Unmet(String),
    /// This caller may not do that.
    Refused(String),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Fault(text) | Self::Invalid(text) | Self::Unmet(text) | Self::Refused(text)) = self;
        formatter.write_str(text)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

/// How much may be spent on an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Read documents, and start no process. What needs more stands as it was last recorded.
    Glance,
    /// Use what is known, and run no check and no model.
    Look,
    /// Run what is needed, up to the first failure.
    Run,
    /// Run every check, even after one has failed.
    RunAll,
}

impl Effort {
    /// Whether checks and models may be run.
    pub fn runs(self) -> bool {
        matches!(self, Self::Run | Self::RunAll)
    }
}

/// The settings in force.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// The file if a person has trusted its content, else the last trusted copy, else the defaults.
    pub config: Config,
    /// Some copy was trusted.
    pub trusted: bool,
    /// The file is not the one in force.
    pub differs: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Head {
    /// None while it is detached.
    pub branch: Option<String>,
    /// A merge or a rebase is under way.
    pub busy: bool,
}

/// All that a branch has changed since it left its base, committed or not.
#[derive(Debug, Clone, PartialEq)]
pub struct BranchChange {
    /// The name of the base.
    pub base: String,
    pub paths: Vec<String>,
    pub patch: String,
}

/// What the judge said.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Yes(String),
    No(String),
    /// Why there is no answer.
    Silent(String),
}

/// Paths are relative to the worktree. A tree is an opaque id of the worktree's content at one moment.
pub trait Facts: History {
    fn policy(&self) -> Result<Rc<Policy>>;
    /// The workflow in force under this name.
    fn workflow(&self, name: &str) -> Result<Workflow>;
    /// The user has paused lockgate in every repository.
    fn paused_everywhere(&self) -> bool;

    fn head(&self) -> Head;
    /// Whether its folder is still there.
    fn has_worktree(&self, worktree: &WorktreeId) -> bool;
    fn exists(&self, path: &str) -> bool;
    /// A file's text, if there is such a file. `Invalid` names why one cannot be read.
    fn read(&self, path: &str) -> Result<Option<String>>;
    /// The files that match `pattern`, in order.
    fn list(&self, pattern: &str) -> Vec<String>;
    /// The files that git tracks or would track.
    fn files(&self) -> Result<Vec<String>>;
    fn tree(&self) -> Result<TreeId>;
    /// The paths that differ from `since`, less what came from upstream.
    fn changed(&self, since: &TreeId) -> Result<Vec<String>>;
    /// That change as a patch of about `budget` bytes at most.
    fn diff(&self, since: &TreeId, budget: usize) -> Result<String>;
    /// The branch's change, with a patch of about `budget` bytes at most, if its base can be told.
    fn branch_change(&self, budget: usize) -> Result<Option<BranchChange>>;
    /// The tree of the last commit.
    fn committed(&self) -> Result<TreeId>;

    /// The result of `check` on its files as they are. With `Look` there is none if it has not run on them.
    fn check(&self, check: &Check, effort: Effort) -> Result<Option<CheckResult>>;
    /// The test files of `check` that the change since a tree can reach. `failed` are the tests that last failed.
    fn related(&self, check: &Check, since: &TreeId, failed: &[String]) -> Result<Related>;
    /// Both sides of the changed files that are text.
    fn texts(&self, since: &TreeId) -> Result<Rc<Vec<FileChange>>>;
    fn scan(&self, since: &TreeId, state: &ScanState) -> Result<Vec<Finding>>;
    fn touches_a_test(&self, since: &TreeId) -> Result<bool>;
    /// The text that `path` had at `since`, if it was there and git does not ignore it.
    fn text_before(&self, since: &TreeId, path: &str) -> Result<Option<String>>;
    /// Takes the change out of a scratch copy, and runs tests there.
    fn prove(&self, question: &Question) -> Result<Proof>;
    /// Starts the apps in a scratch copy, and uses them. With `Look` there is nothing if that has not been done.
    fn visit(&self, question: &app::Question, effort: Effort) -> Result<Option<app::Visit>>;
    /// Asks the judge `question` about `data`.
    fn judge(&self, question: &str, data: &str) -> Answer;
    /// The last message of the configured vendor's CLI on `brief`, or why there is none.
    fn outside_review(&self, brief: &str) -> std::result::Result<String, String>;

    /// The definition of the agent called `name`. `Invalid` names the line of a malformed one.
    fn agent(&self, name: &str) -> Result<Option<Agent>>;
    /// Whether the host shows lockgate the prompt of every subagent.
    fn sees_prompts(&self) -> bool;
    fn has_tool(&self, name: &str) -> bool;
    /// The rules for a critic, in full.
    fn rules(&self, domains: &[String]) -> String;
    /// A line for each requirement in `spec` that would fit any product.
    fn lint(&self, spec: &str) -> Vec<String>;
    /// The runs that have ended, newest first.
    fn ended_runs(&self) -> Result<Vec<Run>>;
    /// The person's prompts that ask for the work in hand, oldest first, as far as they may be kept.
    fn request(&self, conversation: &ConversationId) -> Vec<String>;
    /// What the agent said as it last tried to end a turn.
    fn last_words(&self) -> String;
    /// The text of `path` as it was last approved in `run`.
    fn approved_text(&self, run: RunId, path: &str) -> Result<Option<String>>;

    /// The plan that this conversation was begun with, where the host cleared the last one as a person accepted it.
    fn inherited_plan(&self) -> Option<String>;
    /// The conversation that sent the event, as an episode that opens now.
    fn episode(&self) -> Option<Episode>;
    fn is_alive(&self, episode: &Episode) -> bool;
    fn context_tokens(&self, episode: &Episode) -> Option<u64>;
}
