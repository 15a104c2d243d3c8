//! Emptying a new function for the running app, whose scenarios may notice what no test does.

use std::path::Path;

use lockgate_core::config::Paths;
use lockgate_core::project::FileChange;
use lockgate_core::proof::FunctionProof;
use lockgate_scratch::Overlay;
use lockgate_syntax::functions::{Edit, Function, Source, apply};
use serde::{Deserialize, Serialize};

use crate::change::{Change, Changed};
use crate::sources::Sources;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NewFunction {
    pub path: String,
    pub name: String,
    line: usize,
}

impl From<&FunctionProof> for NewFunction {
    fn from(proof: &FunctionProof) -> Self {
        Self { path: proof.path.clone(), name: proof.name.clone(), line: proof.line }
    }
}

impl From<Changed<'_>> for NewFunction {
    fn from(Changed { path, function, .. }: Changed) -> Self {
        Self { path: path.to_owned(), name: function.name.clone(), line: function.line }
    }
}

impl NewFunction {
    /// Those of `changes` that a proof would empty, in the worktree at `root`, which has these `files`.
    pub fn all_of(changes: &[FileChange], root: &Path, files: &[String], paths: &Paths) -> Vec<Self> {
        let change = Change::read(changes, &Sources::new(root, files, paths));
        let new = change.functions().into_iter().filter(|of| of.was.is_none() && of.needs_proof());
        new.map(Self::from).collect()
    }

    /// The ways to empty it, where its file has this `text`.
    pub fn emptied(&self, text: &str) -> Vec<Overlay> {
        let Some(Ok(source)) = Source::read(&self.path, text, false) else { return Vec::new() };
        let overlay = |edits: &[Edit]| Overlay::from([(self.path.clone(), Some(apply(text, edits).into_bytes()))]);
        self.find_in(&source).into_iter().flat_map(|it| &it.emptied).map(|way| overlay(&way[..1])).collect()
    }

    fn find_in<'s>(&self, source: &'s Source) -> Option<&'s Function> {
        source.functions.iter().find(|it| it.name == self.name && it.line == self.line)
    }
}

/// `text` with each of its `functions` emptied while the expression beside it is true. None unless it is a script.
pub fn emptied_while(path: &str, text: &str, functions: &[(&NewFunction, String)]) -> Option<Vec<u8>> {
    let source = Source::read(path, text, false)?.ok()?;
    let edit = |(it, condition): &(&NewFunction, String)| source.emptied_while(it.find_in(&source)?, condition);
    let edits: Vec<Edit> = functions.iter().filter_map(edit).collect();
    (!edits.is_empty()).then(|| apply(text, &edits).into_bytes())
}
