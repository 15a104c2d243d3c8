//! Work that no commit can hold. The checks would see it and the branch would lack it, so it fails its task.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use lockgate_core::project::path;
use lockgate_core::{message, text};
use lockgate_system::files;
use lockgate_system::git::{Extra, ExtraKind};
use lockgate_system::process::is_env_file;

use super::accept::Failure;
use super::place::{Packages, Place};

/// At the top or beside a manifest, a folder of one of these names is taken for a build's.
const BUILD_FOLDERS: &[&str] = &["build", "coverage", "dist", "out", "site", "storybook-static", "target", "vendor"];

pub(super) struct Stray {
    pub path: String,
    cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Ignored,
    Submodule,
    Repository,
    AbsoluteLink,
}

impl Place {
    /// Those of the work that is staged. `checkout` is the person's.
    pub fn strays(&self, checkout: &Path, documents: &[String]) -> Result<Vec<Stray>> {
        let extras = self.extras(Packages::Trusted)?;
        let is_spared =
            |path: &str| self.tree.spares(path) || path::is_output(path) || !extras.written.contains_key(path);
        let submodules = self.tree.repo.submodules_with_work(&is_spared)?;
        let mut strays: Vec<Stray> =
            submodules.into_iter().map(|path| Stray { path, cause: Cause::Submodule }).collect();
        let leads_here =
            |path: &String| self.tree.repo.file(path).read_link().is_ok_and(|to| to.starts_with(self.root()));
        let links = self.tree.staged()?.into_iter().filter(leads_here);
        strays.extend(links.map(|path| Stray { path, cause: Cause::AbsoluteLink }));
        if extras.written.is_empty() {
            return Ok(strays);
        }
        let repositories = self.tree.new_files()?.into_iter().filter_map(|path| Some(path.strip_suffix('/')?.into()));
        strays.extend(repositories.map(|path| Stray { path, cause: Cause::Repository }));

        let tops = extras.written.values().map(|extra| &extra.top).chain(&extras.generated);
        let patterns = self.tree.repo.ignoring_patterns(&tops.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>());
        // `*_pb2.py`
        let is_like_a_generated_one = |top: &String| {
            let wildcard = patterns.get(top).filter(|pattern| pattern.contains('*'));
            wildcard.is_some() && extras.generated.iter().any(|other| patterns.get(other) == wildcard)
        };
        // A wrong guess here loses nothing: the branch is checked in a fresh worktree, and this one is kept.
        let is_generated = |extra: &Extra| {
            extras.generated.contains(&extra.top)
                || is_like_a_generated_one(&extra.top)
                || checkout.join(&extra.top).exists()
                || self.is_a_builds(&extra.top)
        };
        let added = self.added_lines(documents)?;
        for (path, extra) in &extras.written {
            let is_own = documents.contains(path) || self.tree.spares(path) || path::is_output(path);
            let is_counted = strays.iter().any(|stray| Path::new(path).starts_with(&stray.path));
            let is_file = matches!(extra.kind, ExtraKind::File { .. });
            if is_file && !is_own && !is_counted && !is_generated(extra) && self.is_work(path, &added) {
                strays.push(Stray { path: path.clone(), cause: Cause::Ignored });
            }
        }
        Ok(strays)
    }

    fn is_a_builds(&self, top: &str) -> bool {
        let Some(folder) = top.strip_suffix('/') else { return false };
        let (above, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        let is_in_a_project = above.is_empty()
            || files::list(&self.tree.repo.file(above))
                .unwrap_or_default()
                .iter()
                .any(|it| path::is_manifest(&it.to_string_lossy()));
        name.starts_with('.') || name.ends_with(".egg-info") || (BUILD_FOLDERS.contains(&name) && is_in_a_project)
    }

    /// Source is work, and so is any other text that the change names.
    fn is_work(&self, path: &str, added: &str) -> bool {
        let name = path::name(path);
        let is_text =
            || files::document(&self.tree.repo.file(path)).ok().flatten().is_some_and(|it| !it.contains('\0'));
        path::is_source(path) || (added.contains(name) && !is_env_file(name) && is_text())
    }

    /// The lines that the staged change adds to source files.
    fn added_lines(&self, documents: &[String]) -> Result<String> {
        let patch = text::decode(&self.tree.patch("HEAD", documents)?);
        let mut is_source = false;
        let mut added = String::new();
        for line in patch.lines() {
            if let Some(path) = line.strip_prefix("+++ ") {
                is_source = path::is_source(path.trim_end_matches(['\t', '"']));
            } else if is_source && line.starts_with('+') {
                added.extend([line, "\n"]);
            }
        }
        Ok(added)
    }
}

/// What a task fails with, if it has `strays`.
pub(super) fn failure(strays: &[Stray]) -> Option<Failure> {
    let cause = strays.first()?.cause;
    let paths: Vec<String> = strays.iter().filter(|it| it.cause == cause).map(|it| it.path.clone()).collect();
    let paths = message::names(&paths, 300);
    Some(match cause {
        Cause::Ignored => Failure::new(
            format!("{paths} cannot be committed, because git ignores it"),
            "`git check-ignore -v` shows the rule. Narrow that rule, or move the file. Remove it if the work does not need it.",
        ),
        Cause::Submodule => Failure::new(
            format!("the changes in {paths} cannot be committed, because it is a submodule"),
            "Undo them, and do the work outside it. If that cannot be done, give the task up with the reason.",
        ),
        Cause::AbsoluteLink => Failure::new(
            format!("{paths} cannot be committed, because it is a link by this worktree's whole path"),
            "Make it a relative link.",
        ),
        Cause::Repository => Failure::new(
            format!("{paths} cannot be committed, because it is a git repository of its own"),
            "If a scaffolder made it one, remove the `.git` in it.",
        ),
    })
}
