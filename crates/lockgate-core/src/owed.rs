//! Work that stays owed until the checks pass on it, or a person waives it. These are stored formats.

use serde::{Deserialize, Serialize};

use crate::id::{ConversationId, TreeId, WorktreeId};

/// Whose work it is, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Debtor {
    pub worktree: WorktreeId,
    #[serde(rename = "session")]
    pub conversation: ConversationId,
    /// The branch on which it was committed and left. None for work in the worktree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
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
