//! Which tests a survey can leave out, because they cannot reach the change.

use std::collections::BTreeSet;

use lockgate_core::project::path;
use lockgate_core::project::runner::driver::Pick;
use lockgate_syntax::Language;

use super::Session;
use super::probe::{Fault, Probe};

impl Session<'_> {
    /// The tests that may run the functions of `probes`. None for all. JavaScript says what it loads, but no hold rests
    /// on that.
    pub(super) fn tests_that_may_reach(&self, probes: &[&mut Probe]) -> Option<Vec<Pick>> {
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
}
