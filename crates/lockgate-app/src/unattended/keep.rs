//! Every way in which work leaves a worktree. What exists nowhere else is kept, and the person is told where.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use lockgate_core::message;
use lockgate_core::project::{path, shell};
use lockgate_system::files;

use super::place::{Packages, Place};
use super::{Sitting, links};

/// Going back to a commit restores `.gitignore` too, which may bring more files to light.
const ROUNDS: usize = 4;

impl Place {
    /// Puts HEAD back at `commit`, and leaves the files as they are. Commits whose files are not there become a patch.
    pub fn return_to(&self, sitting: &Sitting, commit: &str) -> Result<()> {
        let name = format!("commits-{}", Timestamp::now().as_millisecond());
        if let Some(file) = sitting.keep_patch(&name, &self.tree.left_behind(commit)?)? {
            let file = sitting.folder.join(file);
            sitting.say(&format!("Commits that were made and then left are kept in {}.", file.display()));
        }
        self.tree.return_to(commit)
    }

    /// Goes back to `commit`. What differed, but for the `documents`, is first kept as a patch, whose file is given. What
    /// a patch cannot hold is moved to a folder.
    pub fn take_out(
        &self,
        sitting: &Sitting,
        commit: &str,
        documents: &[String],
        name: &str,
    ) -> Result<Option<String>> {
        self.return_to(sitting, commit)?;
        let mut patch = Vec::new();
        let mut file = None;
        for _ in 0..ROUNDS {
            self.tree.stage()?;
            self.move_out_binary_secrets(sitting, name)?;
            let more = self.tree.patch(commit, documents)?;
            if !more.is_empty() {
                patch.extend(&more);
                let unused = || sitting.unused_patch_name(name);
                let name = file
                    .as_deref()
                    .and_then(|file: &str| file.strip_suffix(".patch"))
                    .map_or_else(unused, String::from);
                file = sitting.keep_patch(&name, &patch)?;
            }
            let mut strays: Vec<String> =
                self.strays(&sitting.checkout, documents)?.into_iter().map(|it| it.path).collect();
            strays.extend(self.tree.repo.moved_submodules());
            self.move_out(sitting, &strays, name)?;
            self.tree.discard(commit)?;
            if more.is_empty() {
                break;
            }
        }
        self.fill_submodules(sitting)?;
        Ok(file)
    }

    /// Keeps a copy of the changes as a patch, and leaves them where they are.
    pub fn back_up(&self, sitting: &Sitting, commit: &str, documents: &[String]) -> Result<()> {
        self.tree.stage()?;
        let name = sitting.unused_patch_name("at-the-resume");
        if let Some(file) = sitting.keep_patch(&name, &self.tree.patch(commit, documents)?)? {
            sitting.say(&format!("The worktree has changes. A copy is in {}.", sitting.folder.join(file).display()));
        }
        Ok(())
    }

    /// A patch cannot mask what is in a binary file.
    fn move_out_binary_secrets(&self, sitting: &Sitting, name: &str) -> Result<()> {
        let has_one = |path: &String| {
            let content = fs::read(self.tree.repo.file(path)).unwrap_or_default();
            let text = String::from_utf8_lossy(&content);
            content.contains(&0) && sitting.without_secrets(text.to_string()) != text
        };
        let paths: Vec<String> = self.tree.staged()?.into_iter().filter(has_one).collect();
        if !paths.is_empty() {
            self.move_out(sitting, &paths, name)?;
            self.tree.stage_tracked()?;
        }
        Ok(())
    }

    fn move_out(&self, sitting: &Sitting, paths: &[String], name: &str) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let folder = sitting.unused_folder(name)?;
        for path in paths.iter().filter(|path| self.tree.repo.file(path).symlink_metadata().is_ok()) {
            let to = folder.join(lockgate_system::platform::name_path(path));
            files::private::make_folder(to.parent().unwrap_or(&folder))?;
            files::rename(&self.tree.repo.file(path), &to).with_context(|| format!("{path} cannot be moved"))?;
        }
        sitting.tell_at_the_end(format!("Kept in {}: {}", folder.display(), message::names(paths, 200)));
        Ok(())
    }

    /// What it has that is on no branch, and that lockgate's own commands did not make.
    fn only_here(&self, sitting: &Sitting, documents: &[String]) -> Result<Vec<String>> {
        let repo = &self.tree.repo;
        let written = self.extras(Packages::Compared)?.written;
        let mut found = repo.submodules_with_work(&|_| true)?;
        found.extend(self.tree.changed_files()?);
        found.extend(repo.submodules_with_commits());
        found.extend(written.into_keys().filter(|path| !path::is_cache(path)));
        found.dedup();

        let mut own: Vec<String> = documents.iter().filter_map(|path| links::leading_out(repo, path)).collect();
        own.push(sitting.review_file());
        found.retain(|path| !documents.contains(path) && !own.iter().any(|own| Path::new(path).starts_with(own)));
        if !self.tree.is_on_a_branch()? {
            found.push("a commit".into());
        }
        Ok(found)
    }
}

impl Sitting<'_> {
    /// Removes each worktree of the run that has nothing of its own. The others stay, without the branch.
    pub(super) fn retire_all(&self, documents: &[String]) -> Result<()> {
        for number in self.worktree_numbers()? {
            if let Some(what) = self.retire(number, documents)? {
                let folder = shell::quoted(&self.worktree(number).to_string_lossy());
                self.tell_at_the_end(format!(
                    "A worktree is kept, for what is not on the branch: {what}. To remove it: git worktree remove --force {folder}"
                ));
            }
        }
        Ok(())
    }

    /// Makes room for a new worktree of this `number`. An old one that has something of its own is moved aside.
    pub(super) fn clear(&self, number: usize, documents: &[String]) -> Result<()> {
        if let Some(what) = self.retire(number, documents)? {
            let kept = self.unused_folder("worktree")?;
            self.call.world()?.repo.move_worktree(&self.worktree(number), &kept)?;
            self.tell_at_the_end(format!("Kept an earlier worktree as {}, for {what}.", kept.display()));
        }
        Ok(())
    }

    /// Removes the worktree of this `number`, or else says what it has that exists nowhere else.
    fn retire(&self, number: usize, documents: &[String]) -> Result<Option<String>> {
        let folder = self.worktree(number);
        match Place::existing(self, number)? {
            Some(place) => {
                let found =
                    place.only_here(self, documents).unwrap_or_else(|_| vec!["files that git cannot list".into()]);
                if !found.is_empty() {
                    place.tree.detach()?;
                    return Ok(Some(message::names(&found, 200)));
                }
            }
            None if !files::list(&folder)?.is_empty() => return Ok(Some("files that git no longer knows".into())),
            None => {}
        }
        self.call.world()?.repo.remove_worktree(&folder).map(|()| None)
    }

    /// A path beside the worktrees, at which there is nothing yet.
    fn unused_folder(&self, name: &str) -> Result<PathBuf> {
        let kept = self.worktrees.join(format!("{}+kept", self.request.name));
        files::private::make_folder(&kept)?;
        let mut folders = (1..).map(|number| kept.join(format!("{name}-{number}")));
        folders.find(|folder| fs::symlink_metadata(folder).is_err()).context("no name is free")
    }

    fn unused_patch_name(&self, name: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        names.find(|name| !self.folder.join(format!("{name}.patch")).exists()).expect("some number is free")
    }

    /// Writes `patch` into the store, unless it is empty, and gives its file.
    fn keep_patch(&self, name: &str, patch: &[u8]) -> Result<Option<String>> {
        if patch.is_empty() {
            return Ok(None);
        }
        let file = format!("{name}.patch");
        let clean = without_secrets(patch, &|text| self.without_secrets(text));
        if clean != patch {
            self.tell_at_the_end(format!("What looked like a secret is masked in {file}."));
        }
        files::private::replace(&self.folder.join(&file), |out| Ok(out.write_all(&clean)?))?;
        Ok(Some(file))
    }
}

/// `patch` with its added lines put through `redact`. It has as many lines as before, so it still applies. Its other
/// lines are in the repository already.
fn without_secrets(patch: &[u8], redact: &dyn Fn(String) -> String) -> Vec<u8> {
    let lines: Vec<&[u8]> = patch.split_inclusive(|byte| *byte == b'\n').collect();
    let is_added = |line: &[u8]| line.starts_with(b"+");
    let mut clean = Vec::with_capacity(patch.len());
    // A private key takes many lines.
    for run in lines.chunk_by(|one, next| is_added(one) == is_added(next)) {
        if !is_added(run[0]) {
            clean.extend(run.concat());
            continue;
        }
        let texts: Vec<_> = run.iter().map(|line| String::from_utf8_lossy(&line[1..])).collect();
        let redacted = redact(texts.concat());
        let mut new = redacted.split_inclusive('\n');
        for (line, text) in run.iter().zip(&texts) {
            match new.next().unwrap_or("\n") {
                same if same == text => clean.extend(*line),
                other => clean.extend(format!("+{}\n", other.trim_end_matches('\n')).bytes()),
            }
        }
    }
    clean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_loses_its_added_secrets_and_keeps_its_other_bytes_and_its_length() {
        let redact = |text: String| text.replace("one\ntwo", "*");
        let clean = without_secrets(b"@@\n one\n+caf\xe9\r\n+a one\n+two b\n+end\n-old\n", &redact);
        assert_eq!(clean, b"@@\n one\n+caf\xe9\r\n+a * b\n+end\n+\n-old\n");
    }
}
