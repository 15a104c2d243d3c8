//! A home for Gradle in the copy, which reads the user's libraries.
//!
//! A link to the user's would not do. Gradle resolves it before it takes its locks, and it would hand the build to one of
//! the user's daemons, which is not confined.

use std::path::{Path, PathBuf};

use lockgate_system::env;

use super::{Folder, Node};

/// Its name in a home.
pub const HOME: &str = ".gradle";
const READ: &[&str] = &["gradle.properties", "init.d", "init.gradle", "init.gradle.kts", "jdks", "wrapper"];
const KEPT: &[&str] = &["caches", "native"];

/// Gradle's folder, for the user with this `home`.
pub fn of_the_user(home: &Path) -> PathBuf {
    env::variable("GRADLE_USER_HOME").map_or_else(|| home.join(HOME), PathBuf::from)
}

pub fn plan(home: &Path) -> Folder {
    let users = of_the_user(home);
    let read = READ.iter().filter(|name| users.join(name).exists()).map(|name| (name, Node::Link(users.join(name))));
    let kept = KEPT.iter().map(|name| (name, Node::Build));
    Folder { entries: read.chain(kept).map(|(name, node)| (name.into(), node)).collect() }
}
