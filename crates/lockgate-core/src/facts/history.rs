//! Facts about how the worktree came to be as it is: who wrote what, what git moved, and how it stood before.

use super::{Effort, Result};
use crate::check::CheckResult;
use crate::config::Check;
use crate::id::{ConversationId, TreeId};
use crate::owed::Place;
use crate::project::output::Reading;
use crate::writes::Writes;

/// A part of a change.
pub struct Undoing<'a> {
    pub base: &'a TreeId,
    /// When `base` was taken, by the clock that dates files.
    pub since: i64,
    /// The files that are to be as they were then.
    pub paths: &'a [String],
}

/// How a check comes out without a part of the change.
pub enum Before {
    Ran(Box<CheckResult>),
    NotRun,
    /// Why a run would show nothing.
    Unknowable(String),
}

/// Whether a remote has HEAD.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Push {
    Done,
    Lacking,
    /// A push would leave no trace here: there is no remote, or the clone follows only some branches.
    NoTrace,
}

/// A tree that is lost, as after a rewritten history, differs from every other in all its files.
pub trait History {
    /// The paths that differ from `since`, with what a pull, a merge or a change of branch brought in.
    fn changed_with_upstream(&self, since: &TreeId) -> Result<Vec<String>>;
    /// The changed paths that a critic would care for: no logs, and no mere change of line endings.
    fn changed_in_substance(&self, since: &TreeId) -> Result<Vec<String>>;

    /// The time in milliseconds, by the clock that dates files.
    fn clock(&self) -> i64;
    /// When `path` was last written, or removed.
    fn written_at(&self, path: &str) -> Option<i64>;
    /// When this conversation could write, up to the end of the decision in hand.
    fn own_writes(&self) -> Writes;
    /// When the other conversations in this worktree could write.
    fn other_writers(&self) -> Vec<Writes>;

    /// Whether `conversation` has written in this worktree in a turn that has not ended.
    fn is_in_a_turn(&self, conversation: &ConversationId) -> bool;

    /// The result of `check` on `tree`, if it has run on that.
    fn result_on(&self, check: &Check, tree: &TreeId) -> Result<Option<CheckResult>>;
    /// The result of `check` with a part of the change undone. With `Look` it is what is on record, and otherwise the check
    /// runs in a scratch copy.
    fn check_without(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Before>;
    /// The same for a check that prints no count: its runner is asked to name each test. None if that is not known.
    fn roll_call(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Option<Reading>>;

    /// Each place in which this worktree has left code since `base`, which was at the time `since`, with its tree.
    fn work_left(&self, base: &TreeId, since: i64) -> Result<Vec<(Place, TreeId)>>;
    /// Whether the work that began on `base` still lies in `place`, and not in the worktree.
    fn is_away(&self, place: &Place, base: &TreeId) -> bool;
    /// The tree of the branch or commit called `name`, if there is one and HEAD is elsewhere.
    fn tree_away_from_head(&self, name: &str) -> Result<Option<TreeId>>;
    /// Whether HEAD lacks code that was committed on `branch` since `base`.
    fn lacks_work_of(&self, branch: &str, base: &TreeId) -> bool;
    /// The tree of the newest commit under HEAD that a remote has.
    fn pushed(&self) -> Result<TreeId>;
    fn push(&self) -> Push;
    /// Whether HEAD is at another commit than it was at `since`.
    fn has_moved(&self, since: &TreeId) -> bool;
    fn has_commit(&self, id: &str) -> bool;
    /// The tree that this worktree was made with.
    fn first_tree(&self) -> Result<TreeId>;
    /// `tree` with nothing uncommitted.
    fn committed_part(&self, tree: &TreeId) -> Result<TreeId>;
}

impl Undoing<'_> {
    /// As `since`: only the paths are undone, and all else stays as it is today, built files and packages too.
    pub const ONLY_THESE: i64 = i64::MAX;
}
