//! A type for each kind of id, so that one cannot be passed for another. Each is stored as its bare value.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

macro_rules! text_ids {
    ($($(#[$about:meta])* $name:ident;)*) => {$(
        $(#[$about])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    )*};
}

text_ids! {
    /// The host's id of a conversation.
    ConversationId;
    /// A worktree, by its absolute path.
    WorktreeId;
    /// The content of a worktree at one moment.
    TreeId;
    /// What a piece of evidence judged: a tree, some documents, an artifact. See [`crate::fingerprint`].
    Fingerprint;
    /// The host's id of a tool call.
    CallId;
    /// The host's id of a subagent.
    SubagentId;
}

impl From<TreeId> for Fingerprint {
    fn from(tree: TreeId) -> Self {
        Self(tree.0)
    }
}

impl Fingerprint {
    /// The tree that it names, for evidence that is about a tree.
    pub fn tree(&self) -> TreeId {
        TreeId(self.0.clone())
    }
}

/// A run's number in its ledger.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RunId(pub u32);

impl RunId {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
