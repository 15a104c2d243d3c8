//! A changed file that the scan did not read, because it is huge, minified or too slow to parse. Silence means checked.

use lockgate_syntax::ParseError;

use crate::file::File;
use crate::report::{Place, Report, What};
use crate::{FileChange, MAX_FILE_BYTES};
use lockgate_core::project::path;

/// Comes after every other rule, because a file is parsed only when one of them asks for it.
pub fn check(changes: &[FileChange], files: &[File], too_large: &[String], report: &mut Report) {
    let mut name = |path: &str, why: &str| report.add(Place::file(path), What::Unscanned { why }, "");
    let is_large =
        |change: &&FileChange| change.before.iter().chain(&change.after).any(|text| text.len() > MAX_FILE_BYTES);
    for path in changes.iter().filter(is_large).map(|change| &change.path).chain(too_large) {
        if path::is_written_here(path) && !path::is_fixture(path) {
            name(path, &ParseError::TooLarge.to_string());
        }
    }
    for file in files.iter().filter(|file| !path::is_fixture(file.path)) {
        if file.is_minified && file.after.exists {
            name(file.path, "it is minified, so it was searched only for secrets");
        } else if let Some(error) = file.before.parse_error().or(file.after.parse_error()) {
            name(file.path, &error.to_string());
        }
    }
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::UnscannedFile;

    use crate::examples::*;

    #[test]
    fn huge_and_minified_files_are_named() {
        let (huge, minified) = ("a = 1\n".repeat(200_000), "debugger;".repeat(5000));
        additions(UnscannedFile, "src/table.py", "…", &[(&huge, NUDGES), (&huge[..6000], PASSES)]);
        additions(UnscannedFile, "src/bundle.js", "…", &[(&minified, NUDGES)]);
        additions(UnscannedFile, "vendor/bundle.js", "…", &[(&minified, PASSES), (&huge, PASSES)]);
    }
}
