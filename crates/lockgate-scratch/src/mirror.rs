//! Where the copy has each of the user's paths.
//!
//! `/home/ann/shop` is copied to `COPY/home/ann/shop`. So its name and its depth are the same, and `../rates` is a link
//! to the user's `/home/ann/rates`.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

pub struct Mirror {
    /// What stands for the root of the file system.
    pub top: PathBuf,
    /// The user's folders that the copy has for itself: the worktree first, then a Python environment outside it.
    pub copied: Vec<PathBuf>,
}

/// The names in `path`, without its root or its drive.
pub fn names(path: &Path) -> impl Iterator<Item = &OsStr> {
    path.components().filter(|part| matches!(part, Component::Normal(_))).map(Component::as_os_str)
}

impl Mirror {
    pub fn of(&self, path: &Path) -> PathBuf {
        self.top.iter().chain(names(path)).collect()
    }

    /// Where a link to `target` leads in the copy.
    pub fn target(&self, target: &Path) -> PathBuf {
        let is_copied = |path: &Path| self.copied.iter().any(|folder| path.starts_with(folder));
        let goes_up = target.components().any(|part| part == Component::ParentDir);
        match dunce::canonicalize(target) {
            _ if is_copied(target) && !goes_up => self.of(target),
            Ok(real) if is_copied(&real) => self.of(&real),
            Ok(real) => real,
            Err(_) => target.to_owned(),
        }
    }

    /// `text` with the paths of the copied folders replaced by the copy's.
    pub fn redirect(&self, text: &str) -> String {
        self.copied.iter().fold(text.to_owned(), |text, folder| self.redirect_folder(&text, folder))
    }

    /// `text` with each path that begins with `folder` replaced by the copy's.
    pub fn redirect_folder(&self, text: &str, folder: &Path) -> String {
        let from = folder.to_string_lossy();
        let to = self.of(folder).to_string_lossy().into_owned();
        let top = self.top.to_string_lossy();
        let is_of_a_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let mut redirected = String::new();
        let mut done = 0;
        for (start, _) in text.match_indices(&*from) {
            let end = start + from.len();
            let is_whole = !text[..start].ends_with(is_of_a_name) && !text[end..].starts_with(is_of_a_name);
            // The scratch folder may itself be in the user's home.
            let is_scratch = self.top.parent().is_some_and(|own| text[start..].starts_with(&*own.to_string_lossy()));
            if is_whole && !is_scratch && !text[..start].ends_with(&*top) {
                redirected.extend([&text[done..start], &to]);
                done = end;
            }
        }
        redirected + &text[done..]
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_path_is_redirected_and_only_once() {
        let mirror = Mirror { top: "/s/copy".into(), copied: vec!["/app".into()] };
        let once = mirror.redirect("/app/a:/apple:/usr/app sqlite:////app/db x=/app");
        assert_eq!(once, "/s/copy/app/a:/apple:/usr/app sqlite:////s/copy/app/db x=/s/copy/app");
        assert_eq!(mirror.redirect(&once), once);
    }
}
