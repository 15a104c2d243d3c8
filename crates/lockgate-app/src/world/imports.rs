//! Which of this worktree's files use which. A file is read again only once it has changed.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use lockgate_core::project::MAX_FILE_BYTES;
use lockgate_core::project::imports::{self, Graph, Mention};
use lockgate_core::text;
use lockgate_system::platform;

use super::World;

/// By its path: a file's size, the time of its last change, and what it then mentioned.
type Read = HashMap<String, (u64, Option<i64>, Vec<Mention>)>;

impl World {
    pub(super) fn graph(&self) -> Result<Rc<Graph>> {
        let (trees, tree) = (self.trees()?, self.snapshot()?.id());
        if let Some((_, graph)) = self.graph.borrow().as_ref().filter(|(of, _)| *of == tree) {
            return Ok(Rc::clone(graph));
        }
        let name = trees.cache_name("imports");
        let (mut old, mut now): (Read, Read) = (trees.cached(&name).unwrap_or_default(), Read::new());
        let (files, mut has_news) = (self.repo.files()?, false);
        for path in files.iter().filter(|path| imports::can_have_any(path)) {
            let Ok(file) = self.repo.root.join(path).metadata() else { continue };
            let stamp = (file.len(), platform::changed_at(&file));
            let known = old.remove(path).filter(|(size, at, _)| (*size, *at) == stamp);
            let read = || {
                has_news = true;
                (stamp.0, stamp.1, imports::mentions(path, &self.source_text(path).unwrap_or_default()))
            };
            now.insert(path.clone(), known.unwrap_or_else(read));
        }
        if has_news {
            trees.cache(&name, &now)?;
        }
        let graph = Rc::new(Graph::new(&files, &|path| now.get(path).map(|it| it.2.clone()).unwrap_or_default()));
        self.graph.replace(Some((tree, Rc::clone(&graph))));
        Ok(graph)
    }

    /// The text of a file that is small enough to be source.
    pub(super) fn source_text(&self, path: &str) -> Option<String> {
        let path = self.repo.root.join(path);
        let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES as u64);
        is_small.then(|| std::fs::read(path).ok()).flatten().map(|bytes| text::decode(&bytes))
    }
}
