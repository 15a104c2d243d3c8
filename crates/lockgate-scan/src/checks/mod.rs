//! Reads the files that say how a project is checked: scripts, CI definitions and the settings of test runners.

pub mod flat;
pub mod scripts;
pub mod settings;
pub mod shell;

use crate::file::File;
use lockgate_core::project::path;

/// The files that may configure the project's own checks, and not those of a sample project.
pub fn watched<'a>(files: &'a [File<'a>]) -> impl Iterator<Item = &'a File<'a>> {
    files.iter().filter(|file| !path::is_fixture(file.path) && !file.path.starts_with("examples/"))
}
