//! The config and the workflows in force: what a person has trusted, and nothing else.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use lockgate_core::config::{self, Config, parts};
use lockgate_core::entry::Entry;
use lockgate_core::entry::EntryKind;
use lockgate_core::facts::{Error, Policy};
use lockgate_core::text;
use lockgate_core::workflow::{Workflow, built_in};
use lockgate_system::platform::with_slashes;

use super::World;
use lockgate_system::files;
use lockgate_system::store::Query;

/// The folder of a project's own workflows.
pub const WORKFLOWS: &str = ".lifecycle/workflows";

/// A file that needs trust. A missing one is empty.
pub struct Trusted {
    /// The text in force: the file's if that is trusted, else the last that was.
    pub text: Option<String>,
    /// The file is not what is in force.
    pub differs: bool,
}

impl World {
    /// Where a settings file could be in the caller's folder or above it, nearest first. A hook looks nowhere else for
    /// one that has not been trusted, since listing the repository would cost too much.
    pub fn config_files_around(&self) -> impl Iterator<Item = String> + use<> {
        // The root is a real path, and a host may name the folder through a link, as macOS does all of `/tmp`.
        let through_link = || self.repo.relative(&self.call.cwd, "").unwrap_or_default().into();
        let inside = self.call.cwd.strip_prefix(&self.repo.root).map_or_else(|_| through_link(), Path::to_path_buf);
        let paths = inside.ancestors().map(|folder| with_slashes(&folder.join(config::FILE)));
        paths.filter(|path| parts::folder_of(path).is_some()).collect::<Vec<_>>().into_iter()
    }

    fn trusted_paths(&self) -> Result<Vec<String>> {
        self.load_trust()?;
        Ok(self.trusted.borrow().iter().flat_map(|all| all.keys().cloned()).collect())
    }

    fn load_trust(&self) -> Result<()> {
        if self.trusted.borrow().is_none() {
            self.trusted.replace(Some(self.store.board()?.trusted));
        }
        Ok(())
    }

    pub fn trusted(&self, path: &str) -> Result<Trusted> {
        self.load_trust()?;
        let digests = self.trusted.borrow().iter().find_map(|all| all.get(path).cloned()).unwrap_or_default();
        let file = files::document(&self.repo.root.join(path)).map(Option::unwrap_or_default);
        if let Some(text) = file.as_ref().ok().filter(|text| digests.contains(&text::digest(text))) {
            return Ok(Trusted { text: Some(text.clone()), differs: false });
        }
        if digests.is_empty() {
            return Ok(Trusted { text: None, differs: file.as_deref() != Ok("") });
        }
        let last = Query { kind: Some(EntryKind::Trusted), key: Some(path), last: Some(1), ..Query::default() };
        let text = self.store.records(&last)?.into_iter().find_map(|record| match record.entry {
            Entry::Trusted { text, .. } => Some(text),
            _ => None,
        });
        Ok(Trusted { text, differs: true })
    }

    pub(super) fn policy_in_force(&self) -> Result<Rc<Policy>> {
        if let Some(policy) = self.policy.borrow().clone() {
            return Ok(policy);
        }
        let mut paths: BTreeSet<String> = self.config_files_around().collect();
        paths.extend(self.trusted_paths()?);
        let (mut found, mut trusted, mut differs) = (Vec::new(), false, false);
        for (path, folder) in paths.iter().filter_map(|path| Some((path, parts::folder_of(path)?))) {
            let file = self.trusted(path)?;
            (trusted, differs) = (trusted || file.text.is_some(), differs || file.differs);
            if let Some(text) = file.text.filter(|text| !text.is_empty()) {
                let parsed = Config::parse_trusted(&text);
                found.push((folder, parsed.map_err(|problem| anyhow::anyhow!("the trusted {path}, {problem}"))?));
            }
        }
        let mut config = Config::of_parts(found);
        let own_cli = self.call.host.filter(|host| !host.sees_prompts()).and_then(|host| host.name().parse().ok());
        config.review.cli = config.review.cli.or(own_cli);
        let policy = Rc::new(Policy { config, trusted, differs });
        self.policy.replace(Some(Rc::clone(&policy)));
        Ok(policy)
    }

    /// The TOML of the workflow in force under `name`: the project's if one was trusted, else the built-in one.
    pub fn workflow_text(&self, name: &str) -> Result<String> {
        let path = format!("{WORKFLOWS}/{name}.toml");
        let Trusted { text, differs } = self.trusted(&path)?;
        let text = text.filter(|text| !text.is_empty()).or(built_in(name).map(String::from));
        let untrusted = format!("{path} is not trusted as it stands. Read it, then type /lockgate:trust.");
        if differs && text.is_some() && !self.warnings.borrow().contains(&untrusted) {
            self.warnings.borrow_mut().push(untrusted.clone());
        }
        let unknown = format!("There is no workflow `{}`. `lockgate workflow list` shows them.", text::line(name, 60));
        Ok(text.ok_or(Error::Invalid(if differs { untrusted } else { unknown }))?)
    }

    pub(super) fn workflow_in_force(&self, name: &str) -> Result<Workflow> {
        let parsed = Workflow::parse_trusted(name, &self.workflow_text(name)?);
        Ok(parsed.map_err(|problem| Error::Invalid(format!("{WORKFLOWS}/{name}.toml, {problem}")))?)
    }
}
