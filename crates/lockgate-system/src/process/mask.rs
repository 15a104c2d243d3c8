//! Where a user's program's output becomes text: the credentials that the program could know are taken out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use lockgate_core::secrets::Credentials;
use lockgate_core::text;

use crate::{files, git};

/// Files with these endings show how to write a `.env`, and have no real values.
const SAMPLES: &[&str] = &[".example", ".sample", ".template", ".dist"];

/// The credentials among some variables.
#[derive(Default)]
pub struct Mask(Credentials);

impl Mask {
    /// For a program that gets lockgate's variables and `more`, and may load the `.env` files in `folders`.
    pub fn new<'a>(folders: impl IntoIterator<Item = &'a Path>, more: &BTreeMap<String, String>) -> Self {
        let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut variables: Vec<_> = own.chain(more.clone()).collect();
        for entry in folders.into_iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_env_file(&name)
                && let Ok(Some(text)) = files::document(&entry.path())
            {
                variables.extend(text.lines().filter_map(assignment));
            }
        }
        Self(Credentials::among(variables))
    }

    /// For a program that runs in the `folder` of the project at `root`, and so may load any `.env` file of it.
    pub fn in_project(root: &Path, folder: &str) -> Self {
        // git lists nothing in a submodule, or in a folder that it ignores.
        let mut folders = BTreeSet::from([root.to_owned(), root.join(folder)]);
        folders.extend(Vec::from_iter(folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|it| it.path())));
        folders.extend(git::folders_with_env_files(root).iter().map(|folder| root.join(folder)));
        Self::new(folders.iter().map(PathBuf::as_path), &BTreeMap::new())
    }

    pub fn text(&self, printed: &[u8]) -> String {
        self.redact(text::decode(printed))
    }

    pub fn redact(&self, text: String) -> String {
        self.0.redact(text)
    }
}

/// Whether a file of this name has a project's real variables.
pub fn is_env_file(name: &str) -> bool {
    (name.starts_with(".env") || name.ends_with(".env")) && !SAMPLES.iter().any(|ending| name.ends_with(ending))
}

fn assignment(line: &str) -> Option<(String, String)> {
    let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
    let value = value.trim();
    let value = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        _ => value.split(" #").next()?.trim(),
    };
    Some((name.trim().to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_from_settings_and_env_files_are_taken_out() {
        let folder = tempfile::tempdir().unwrap();
        let env = "\u{feff}export A_PASSWORD='first 1 word' # a\r\nB_TOKEN=second2word # b\r\nURL=pg://me:third3word@db/shop\n";
        fs::write(folder.path().join(".env.local"), env).unwrap();
        fs::write(folder.path().join(".env.example"), "A_PASSWORD=changeme1").unwrap();
        let mask = Mask::new([folder.path()], &BTreeMap::from([("C_SECRET".into(), "postgres".into())]));
        assert_eq!(
            mask.text(b"first 1 word, xsecond2word, third3word, postgres, test_postgres, changeme1")
                .replace("[redacted credential]", "*"),
            "*, x*, *, *, test_postgres, changeme1"
        );
    }
}
