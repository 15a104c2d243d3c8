//! How a host, or a terminal, spells the names that messages and guides use.

use crate::workflow::REVIEWER;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wording {
    /// What a person types before the name of one of lockgate's commands.
    pub command_prefix: &'static str,
    /// The name of the critic that comes with lockgate.
    pub critic: &'static str,
    /// The host's command that compacts a conversation.
    pub compact: &'static str,
}

impl Wording {
    /// As messages are written.
    pub const SLASHES: Self = Self { command_prefix: "/lockgate:", critic: REVIEWER, compact: "/compact" };
    pub const TERMINAL: Self = Self { command_prefix: "lockgate ", ..Self::SLASHES };

    /// `text` with each of those names spelt in this way.
    pub fn spell(self, text: &str) -> String {
        let written = Self::SLASHES;
        if self == written {
            return text.into();
        }
        // The one skill of the plugin that has no command of its name.
        let text = text
            .replace("/lockgate:audit", "/lockgate:rules audit")
            .replace(written.command_prefix, self.command_prefix);
        let compact = |wording: Self| format!("type {}", wording.compact);
        text.replace(written.critic, self.critic).replace(&compact(written), &compact(self))
    }
}
