//! Work that stays owed until the checks pass on it, or a person waives it. These are stored formats.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::id::{ConversationId, TreeId, WorktreeId};

/// Whose work it is, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Debtor {
    pub worktree: WorktreeId,
    #[serde(rename = "session")]
    pub conversation: ConversationId,
    /// The [`Place`] in which it was left. None for work in the worktree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

/// Where work lies that has left the worktree.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Branch(String),
    /// One that no branch has.
    Commit(String),
    Stash(String),
}

impl Place {
    /// Reads what its `Display` writes. No branch has a colon in its name.
    pub fn named(name: &str) -> Self {
        match name.split_once(':') {
            Some(("stash", id)) => Self::Stash(id.into()),
            Some((_, id)) => Self::Commit(id.into()),
            None => Self::Branch(name.into()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Branch(name) => formatter.write_str(name),
            Self::Commit(id) => write!(formatter, "commit:{id}"),
            Self::Stash(id) => write!(formatter, "stash:{id}"),
        }
    }
}

/// What a conversation has changed since `base`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Owed {
    #[serde(flatten)]
    pub debtor: Debtor,
    pub base: TreeId,
    /// When `base` was taken, by the clock that dates files.
    pub since: i64,
    /// What the person was told when a turn ended without it. None until one has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The failures that this work is known to have caused. They never count as old ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<String>,
}
