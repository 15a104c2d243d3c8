//! Where snapshots are kept, with the content that no commit holds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use lockgate_core::id::TreeId;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::command::output;
use super::{Repo, Snapshot};
use crate::files;

#[derive(Clone)]
pub struct Trees {
    pub(super) repo: Repo,
    /// With none, nothing is written: no copy of any file is made, and the rest is kept in `memory`.
    folder: Option<PathBuf>,
    /// The folder is only read, and what is new is kept in `memory` as well.
    is_read_only: bool,
    memory: Rc<RefCell<HashMap<String, Vec<u8>>>>,
}

impl Trees {
    pub fn new(repo: &Repo, folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..Self::in_memory(repo) }
    }

    pub fn read_only(repo: &Repo, folder: PathBuf) -> Self {
        Self { is_read_only: true, ..Self::new(repo, folder) }
    }

    pub fn in_memory(repo: &Repo) -> Self {
        Self { repo: repo.clone(), folder: None, is_read_only: false, memory: Rc::default() }
    }

    /// The same place, for a repository inside this one.
    pub(super) fn of(&self, repo: Repo) -> Self {
        Self { repo, ..self.clone() }
    }

    /// Keeps `snapshot`, and gives the id to load it by.
    pub fn save(&self, snapshot: &Snapshot) -> Result<TreeId> {
        let id = snapshot.id();
        let name = format!("snapshots/{id}");
        if !self.folder.as_ref().is_some_and(|folder| folder.join(&name).exists()) {
            self.write(&name, snapshot)?;
        }
        Ok(id)
    }

    pub fn load(&self, id: &TreeId) -> Result<Snapshot> {
        self.read(&format!("snapshots/{id}")).with_context(|| format!("the snapshot {id} cannot be read"))
    }

    /// Whether the snapshot, or the commit that it builds on, is gone.
    pub fn is_lost(&self, id: &TreeId) -> bool {
        self.load(id).map_or(true, |snapshot| snapshot.commit.is_some_and(|commit| self.repo.commit(&commit).is_none()))
    }

    /// What can be worked out again is read with no complaint.
    pub fn cached<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.read(&format!("cache/{name}"))
    }

    pub fn cache(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(&format!("cache/{name}"), value)
    }

    /// The name of one of this worktree's caches.
    pub fn cache_name(&self, what: &str) -> String {
        format!("{what}-{}", lockgate_core::text::digest(self.repo.worktree().as_str()))
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        match self.memory.borrow().get(name) {
            Some(bytes) => serde_json::from_slice(bytes).ok(),
            None => serde_json::from_slice(&fs::read(self.folder.as_ref()?.join(name)).ok()?).ok(),
        }
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let bytes = serde_json::to_vec(value)?;
        match self.folder.as_ref().filter(|_| !self.is_read_only) {
            Some(folder) => return files::replace(&folder.join(name), bytes),
            None => self.memory.borrow_mut().insert(name.into(), bytes),
        };
        Ok(())
    }

    /// The private object folder.
    pub(super) fn objects(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join("objects"))
    }

    /// Keeps `content`, and gives its id.
    pub(super) fn keep(&self, content: &[u8]) -> Result<String> {
        Ok(self.hash_object("--stdin", true, content)?.trim().into())
    }

    pub(super) fn hash_object(&self, how: &str, keeps: bool, input: &[u8]) -> Result<String> {
        // A project's `core.safecrlf` is about what is committed, and must not refuse this.
        let mut git = self.git_without_filters(&["-c", "core.safecrlf=false", "hash-object", how])?.input(input);
        if let Some(objects) = self.objects().filter(|_| keeps && !self.is_read_only) {
            fs::create_dir_all(&objects)?;
            git = git.arg("-w").env("GIT_OBJECT_DIRECTORY", objects);
        }
        Ok(String::from_utf8(output(git)?)?)
    }
}
