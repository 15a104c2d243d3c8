//! What a confined script tried and was not allowed.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How programs say that a write was refused.
const DENIED: &[&str] =
    &["ermission denied", "EACCES", "EPERM", "not permitted", "AccessDenied", "readonly database", "unable to open"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// The address or the socket of a service that it did not start.
    Service(String),
    /// An address of this machine at which nothing listened. A service may be down, or behind a firewall's rule.
    Silent(SocketAddr),
    Write(PathBuf),
    /// It was stopped for taking more than this many MiB.
    Memory(u64),
}

impl Refusal {
    /// Whether a program that printed `said` complains of a refusal. Many call home, and go on when they cannot.
    pub fn is_met_in(said: &str) -> bool {
        let said = said.to_lowercase();
        ["refused", "denied", "not permitted", "read-only", "could not connect", "unreachable"]
            .iter()
            .any(|it| said.contains(it))
    }

    /// The one of `refusals` that best explains a failure which printed `said`. Tools try to write logs and caches and
    /// go on without them, so a write counts only if the output complains.
    pub fn behind(refusals: &[Self], said: &str) -> Option<Self> {
        if refusals.is_empty() {
            return None;
        }
        let complains = DENIED.iter().any(|words| said.contains(words));
        let was_refused = said.to_lowercase().contains("refused");
        let rank = |refusal: &Self| match refusal {
            Self::Memory(_) => Some(0),
            Self::Write(path) if said.contains(&*path.to_string_lossy()) => Some(1),
            Self::Service(_) => Some(2),
            Self::Silent(_) => was_refused.then_some(3),
            Self::Write(_) => complains.then_some(4),
        };
        let ranked = refusals.iter().filter_map(|refusal| Some((rank(refusal)?, refusal)));
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, refusal)| refusal.clone())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Service(address) => write!(formatter, "it reaches {address}, which needs `network = true`"),
            Self::Silent(address) => {
                write!(formatter, "it calls {address}, which needs a service and `network = true`")
            }
            Self::Write(path) => {
                write!(formatter, "it writes {}, which needs its folder in `writable`", path.display())
            }
            Self::Memory(mib) => write!(formatter, "it takes over {mib} MiB, which needs a higher `memory`"),
        }?;
        formatter.write_str(" under [scratch]")
    }
}
