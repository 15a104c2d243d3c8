//! The config and the workflows in force: what a person has trusted, and nothing else.

use std::rc::Rc;

use anyhow::Result;
use lockgate_core::config::{self, Config};
use lockgate_core::entry::Entry;
use lockgate_core::entry::EntryKind;
use lockgate_core::facts::{Error, Policy};
use lockgate_core::text;
use lockgate_core::workflow::{Workflow, built_in};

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
    pub fn trusted(&self, path: &str) -> Result<Trusted> {
        if self.trusted.borrow().is_none() {
            self.trusted.replace(Some(self.store.board()?.trusted));
        }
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
        let Trusted { text, differs } = self.trusted(config::FILE)?;
        let parsed = Config::parse_trusted(text.as_deref().unwrap_or_default());
        let mut config = parsed.map_err(|problem| anyhow::anyhow!("the trusted {}, {problem}", config::FILE))?;
        let own_cli = self.call.host.filter(|host| !host.follows_subagents()).and_then(|host| host.name().parse().ok());
        config.review.cli = config.review.cli.or(own_cli);
        let policy = Rc::new(Policy { config, trusted: text.is_some(), differs });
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
