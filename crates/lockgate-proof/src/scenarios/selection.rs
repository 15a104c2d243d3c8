//! Which tests a survey can leave out, because they cannot reach the change.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use lockgate_core::project::path::{self, Role};
use lockgate_core::project::runner::driver::{Pick, Test};
use lockgate_syntax::Language;

use super::Session;
use super::probe::{Fault, Probe};
use crate::cache::Reach;
use crate::lab::{Examination, picks};

impl Session<'_> {
    /// The tests that may run the functions of `probes`. None for all.
    pub(super) fn tests_that_may_reach(&mut self, probes: &[&mut Probe]) -> Option<Vec<Pick>> {
        if probes.is_empty() {
            return None;
        }
        self.as_last_seen().or_else(|| self.by_import(probes))
    }

    /// JavaScript says what it loads. Even so, no hold rests on that.
    fn by_import(&self, probes: &[&mut Probe]) -> Option<Vec<Pick>> {
        let is_sure = |probe: &&mut Probe| {
            probe.of.source.language != Language::Python && !matches!(probe.fault, Fault::Emptied(_))
        };
        if !probes.iter().all(is_sure) {
            return None;
        }
        let users = self.sources.graph().leading_to(probes.iter().map(|probe| probe.of.path));
        // What a runner's settings name is loaded for every test.
        if users.keys().any(|file| path::sets_a_runner_up(file) || path::is_manifest(file)) {
            return None;
        }
        let tests: BTreeSet<&str> = users.into_keys().filter(|file| self.sources.has_tests(file)).collect();
        Some(tests.into_iter().map(Pick::file).collect())
    }

    /// A test that entered no changed function runs as it did, whatever their bodies have become since.
    fn as_last_seen(&mut self) -> Option<Vec<Pick>> {
        let reach = self.lab.reach().ok()?.clone()?;
        if reach.is_of_a_kept_run && !self.has_loaded_all || Some(reach.key) != self.key_of_the_rest(&reach.outside) {
            return None;
        }
        let files = self.change.files.iter().filter_map(|file| Some((file.path, file.new.as_ref()?)));
        let written = files.flat_map(|(path, new)| new.tests.iter().map(move |test| Pick::of(path, &test.name)));
        Some(reach.picks.into_iter().chain(written).collect())
    }

    /// `found` is of the whole suite.
    pub(super) fn keep_the_reach(&mut self, found: &Examination) {
        let enters = |test: &&Test| self.entered.get(test).is_some_and(|marks| !marks.is_empty());
        let tests = found.journal.tests.values().map(|examined| &examined.test).filter(enters).chain(&found.unsound);
        let (picks, outside) = (picks(&tests.cloned().collect::<Vec<_>>()), found.journal.outside.clone());
        if let Some(key) = self.key_of_the_rest(&outside)
            && let Ok(reach) = self.lab.reach()
        {
            *reach = Some(Reach { key, is_of_a_kept_run: true, outside, picks });
        }
    }

    /// Of all that tests can read, but for the tests in changed files and the bodies of the marked functions. Those that
    /// ran `outside` any test are a part of it.
    fn key_of_the_rest(&mut self, outside: &BTreeSet<usize>) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        let paths: Vec<&str> = self.change.files.iter().map(|file| file.path).collect();
        self.lab.fingerprint_without(&paths).ok()?.hash(&mut hasher);
        for file in &self.change.files {
            let is_left_out = |of: &&crate::change::Changed| {
                of.path == file.path && self.mark_of(**of).is_some_and(|mark| !outside.contains(&mark))
            };
            let rest = match &file.new {
                Some(new) if file.role == Role::Test => Some(new.product_tokens.clone()),
                Some(new) => Some(new.without_bodies(self.changed.iter().filter(is_left_out).map(|of| of.function))),
                None => file.after.map(str::to_owned),
            };
            (file.path, rest).hash(&mut hasher);
        }
        Some(hasher.finish())
    }
}
