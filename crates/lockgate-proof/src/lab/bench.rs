//! One run of one suite: from an earlier proof, or else in the copy.

use std::io;
use std::time::{Duration, Instant};

use lockgate_scratch::{Scratch, hash};

use super::{Answer, toolchains};
use crate::cache::Cache;
use crate::suite::{Project, Ran, Suite, Wanted};
use crate::{Overlay, Request};
use lockgate_core::project::runner::driver::Outcome;

pub struct Bench<'a> {
    request: &'a Request<'a>,
    project: Project<'a>,
    pub ends: Instant,
    /// It is opened when the first test is wanted.
    copy: Option<Answer<Scratch>>,
    pub cache: Cache,
    /// What the person is shown when the next runner starts.
    pub label: String,
}

impl<'a> Bench<'a> {
    pub fn new(request: &'a Request, project: Project<'a>) -> Self {
        Self {
            request,
            project,
            ends: Instant::now() + request.budget,
            copy: None,
            cache: Cache::load(request.scratch.folder),
            label: String::new(),
        }
    }

    /// The copy, with the Python environment of the first of `suites` that has one.
    pub fn copy(&mut self, suites: &[Suite]) -> Answer<&mut Scratch> {
        let open = || {
            let venv = suites.iter().find_map(|suite| suite.venv(self.request.scratch.root));
            let mut copy = Scratch::open(&self.request.scratch, venv.as_deref(), self.ends).map_err(cannot_copy)?;
            let toolchains = toolchains::digest(self.request.scratch.root, &self.project.changed, venv.is_some());
            self.cache.keep_only(copy.fingerprint(&task_lists(self.request)), toolchains);
            // The first run is to build them, so that its time says how long a scenario may take.
            copy.renew(&self.project.changed);
            Ok(copy)
        };
        self.copy.get_or_insert_with(open).as_mut().map_err(|why| why.clone())
    }

    /// Of the copy, less the files at `paths`.
    pub fn fingerprint_without(&mut self, suites: &[Suite], paths: &[&str]) -> Answer<u64> {
        let left_out = [&task_lists(self.request), paths].concat();
        Ok(self.copy(suites)?.fingerprint(&left_out))
    }

    /// Runs the one of `suites` that is `at` this place.
    pub fn run(
        &mut self,
        suites: &[Suite],
        at: usize,
        overlay: &Overlay,
        wanted: &Wanted,
        deadline: Duration,
    ) -> Answer<Ran> {
        let suite = &suites[at];
        self.copy(suites)?;
        let Some(Ok(copy)) = &mut self.copy else { unreachable!("the copy was just opened") };
        let key = hash((&suite.check.run, &suite.check.junit, suite.key(), &self.project.changed, overlay, wanted));
        if let Some(ran) = self.cache.get(key) {
            return Ok(ran);
        }
        (self.request.progress)(&self.label);
        copy.show(overlay).map_err(cannot_copy)?;
        let ran = suite.run(copy, &self.project, wanted, deadline);
        let ran =
            ran.map_err(|error| format!("the check `{}` could not be run in the copy ({error})", suite.check.name))?;
        let which = if wanted.picks.is_some() { "chosen" } else { "all" };
        let tests = &ran.report.tests;
        log::debug!(
            "the proof ran {which} tests ({}) with {} files edited, in {:?}: {}",
            tests.len().max(ran.journal.tests.len()),
            overlay.len(),
            ran.elapsed,
            self.label
        );
        // A hang, or a failure of the unchanged copy, may be the machine's fault.
        let has_failed =
            ran.report.is_unloadable || tests.is_empty() || tests.iter().any(|(_, it)| *it == Outcome::Failed);
        if ran.succeeded.is_some() && !(overlay.is_empty() && has_failed) {
            self.cache.set(key, &ran);
        }
        Ok(ran)
    }

    /// Tidies the copy. Runs that cannot be saved are made again by the next proof.
    pub fn close(self) {
        if let Some(Ok(copy)) = &self.copy {
            _ = self.cache.save(copy);
        }
    }
}

fn task_lists<'a>(request: &Request<'a>) -> Vec<&'a str> {
    request.claims.iter().map(|claim| claim.path.as_str()).collect()
}

fn cannot_copy(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::Unsupported => error.to_string(),
        _ => format!("the scratch copy could not be made ({error})"),
    }
}
