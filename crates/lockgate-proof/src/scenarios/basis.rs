//! What a test's attempts rest on, so that the lab can tell which of them still hold after an edit.

use lockgate_scratch::hash;

use super::Session;
use crate::change::Changed;
use crate::lab::{Answer, Basis};

impl Session<'_> {
    /// Has the lab forget what an edit has put in doubt. That is done once, before its first examination.
    pub(super) fn remember(&mut self) -> Answer<()> {
        if std::mem::replace(&mut self.has_remembered, true) {
            return Ok(());
        }
        let sources = self.sources;
        let test_files: Vec<&str> = sources.test_files().filter(|path| !path.ends_with(".rs")).collect();
        let others: Vec<_> = self.change.files.iter().filter(|file| !test_files.contains(&file.path)).collect();
        let apart: Vec<&str> = others.iter().map(|file| file.path).chain(test_files.iter().copied()).collect();
        let marked: Vec<Changed> = self.changed.iter().copied().filter(|of| self.mark_of(*of).is_some()).collect();

        let less_the_bodies = others.iter().map(|file| {
            let own = marked.iter().filter(|of| of.path == file.path).map(|of| of.function);
            // A doctest in a body is a test of its own.
            let own = own.filter(|function| !file.new.iter().any(|new| new.body_with(function, &[]).contains(">>>")));
            (file.path, file.new.as_ref().map(|new| new.without_bodies(own)).or(file.after.map(str::to_owned)))
        });
        let basis = Basis {
            bodies: marked.iter().map(|of| hash(of.source.body_with(of.function, &[]))).collect(),
            test_files: test_files.iter().map(|path| (path.to_string(), hash(sources.text_of(path)))).collect(),
            rest: hash((self.lab.fingerprint_without(&apart)?, less_the_bodies.collect::<Vec<_>>())),
        };
        // A file with a test's name and no test may be settings that the runner loads.
        let is_shared = |path: &str| !sources.declares_a_test(path) || sources.graph().users_of(path).next().is_some();
        self.lab.remember(basis, is_shared);
        Ok(())
    }
}
