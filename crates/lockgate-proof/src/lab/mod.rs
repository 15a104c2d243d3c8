//! Running tests on the copy, within the budget, and knowing which of them can be believed.

mod bench;
mod examination;
mod examine;
mod judge;
mod memory;
mod record;
mod switchboard;
mod toolchains;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bench::Bench;
pub use examination::Examination;
pub use judge::{Trial, picks};
pub use memory::{Basis, Memory};
use record::Record;
pub use record::{Health, Run};
use switchboard::Switchboard;

use crate::Overlay;
use crate::Request;
use crate::change::Change;
use crate::names;
use crate::suite::{Project, Suite, Wanted};
use lockgate_core::project::runner::driver::{Outcome, Pick, Test};

/// A scenario may take this many times as long as the unchanged copy, and `SLACK` more, before it counts as hung.
const PATIENCE: u32 = 3;
const SLACK: Duration = Duration::from_secs(5);
const SLACK_FOR_A_BUILD: Duration = Duration::from_secs(20);

/// An answer, or why lockgate cannot tell.
pub type Answer<T> = Result<T, String>;

pub struct Lab<'a> {
    request: &'a Request<'a>,
    suites: Vec<Suite<'a>>,
    bench: Bench<'a>,
    /// How each test has done on the unchanged copy.
    records: BTreeMap<Test, Record>,
    /// For each suite, its longest run on the unchanged copy in this proof.
    longest: Vec<Duration>,
    runs: HashMap<Question, Answer<Rc<Run>>>,
    switchboard: Option<Switchboard<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    overlay: Overlay,
    wanted: Wanted,
}

impl<'a> Lab<'a> {
    pub fn new(request: &'a Request, change: &Change) -> Self {
        let root = request.scratch.root;
        let mut suites: Vec<Suite> = request.checks.iter().flat_map(|check| Suite::all_of(check, root)).collect();
        suites.retain(|suite| change.files.iter().any(|file| suite.may_test(file.path)));
        let changed = change.product().map(|file| file.path.into()).collect();
        Self {
            request,
            bench: Bench::new(request, Project { files: request.scratch.files, changed }),
            longest: vec![Duration::ZERO; suites.len()],
            suites,
            records: BTreeMap::new(),
            runs: HashMap::new(),
            switchboard: None,
        }
    }

    pub fn close(self) {
        self.bench.close();
    }

    /// Names what the next runs are for.
    pub fn say(&mut self, what: &str) {
        what.clone_into(&mut self.bench.label);
    }

    /// The folder in which a run leaves its marks.
    pub fn reports(&mut self) -> Answer<PathBuf> {
        Ok(self.bench.copy(&self.suites)?.reports.clone())
    }

    /// Of the commands and the copy, less the files at `paths`.
    pub fn fingerprint_without(&mut self, paths: &[&str]) -> Answer<(u64, Vec<String>)> {
        Ok((self.bench.fingerprint_without(&self.suites, paths)?, self.suites.iter().map(Suite::key).collect()))
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.bench.ends
    }

    /// Says that `test` fails on the unchanged copy, and what it lacked there.
    pub fn why_it_fails(&self, test: &Test) -> String {
        match self.lacked(test) {
            Some(lacked) => format!("{} cannot run in the copy: {lacked}", test.id),
            None => {
                let complaint = self.records.get(test).and_then(|record| record.complaint.as_ref());
                let cause = complaint.map(|complaint| format!(" ({complaint})")).unwrap_or_default();
                format!("the unchanged copy fails {}{cause}", test.id)
            }
        }
    }

    /// What the confinement refused in a run of the unchanged copy that `test` did not pass.
    pub fn lacked(&self, test: &Test) -> Option<&str> {
        self.records.get(test)?.lacked.as_deref()
    }

    /// The tests that have run on the unchanged copy.
    pub fn tests(&self) -> Vec<&Test> {
        self.records.keys().collect()
    }

    /// The tests that have passed in any scenario.
    pub fn passing_tests(&self) -> BTreeSet<&Test> {
        let results = self.runs.values().flatten().flat_map(|run| &run.tests);
        results.filter(|(_, outcome)| *outcome == Outcome::Passed).map(|(test, _)| test).collect()
    }

    pub fn health(&self, test: &Test) -> Health {
        let record = self.records.get(test);
        let known = &self.suites[test.suite].check.known_failures;
        let is_known = known.iter().any(|known| names::is_known_failure(known, test));
        // A known failure that now passes may be the very bug that a fix is for.
        let is_mended = self.request.needs_a_test && record.is_none_or(|it| !it.has_failed);
        match record {
            _ if is_known && !is_mended => Health::Unreliable,
            Some(record) => record.health(),
            None => Health::Untried,
        }
    }

    /// How long the check of a suite took, if it has passed on these very files.
    fn time_in_the_worktree(&self, suite: usize) -> Option<Duration> {
        self.request.passed.iter().find(|(name, _)| *name == self.suites[suite].check.name).map(|(_, time)| *time)
    }

    /// Runs `picks` on the unchanged copy until each has passed twice, which is what makes a test steady.
    pub fn vouch(&mut self, picks: &[Pick]) -> Answer<Rc<Run>> {
        let first = self.run(&Overlay::new(), Some(picks), false)?;
        if first.tests.iter().any(|(test, _)| matches!(self.health(test), Health::Untried | Health::Failing)) {
            let again = Wanted { picks: Some(picks.to_vec()), is_repeat: true, ..Wanted::default() };
            let second = self.ask(&Overlay::new(), again)?;
            let (failed_first, failed_second): (BTreeSet<_>, BTreeSet<_>) =
                (first.failed().collect(), second.failed().collect());
            for test in failed_first.symmetric_difference(&failed_second) {
                self.records.entry((*test).clone()).or_default().is_flaky = true;
            }
        }
        Ok(first)
    }

    /// Runs every test on the unchanged copy, once in a proof.
    pub fn run_all_unchanged(&mut self) -> Answer<Rc<Run>> {
        self.run(&Overlay::new(), None, false)
    }

    /// Runs `picks`, or all the tests, on the copy with `overlay`.
    pub fn run(&mut self, overlay: &Overlay, picks: Option<&[Pick]>, stop_at_first: bool) -> Answer<Rc<Run>> {
        self.ask(overlay, Wanted { picks: picks.map(<[Pick]>::to_vec), stop_at_first, ..Wanted::default() })
    }

    /// Runs `test` alone, or if it does not pass so, with the tests in whose `company` it has.
    pub fn run_alone(&mut self, overlay: &Overlay, test: &Test, company: &[Test]) -> Answer<Rc<Run>> {
        let alone =
            self.ask(overlay, Wanted { picks: Some(vec![test.pick()]), by_title: true, ..Wanted::default() })?;
        if alone.outcome(test) == Some(Outcome::Passed) {
            return Ok(alone);
        }
        let together = if company.contains(test) { picks(company) } else { vec![test.pick()] };
        self.run(overlay, Some(&together), false)
    }

    /// The same question is asked only once.
    fn ask(&mut self, overlay: &Overlay, wanted: Wanted) -> Answer<Rc<Run>> {
        let question = Question { overlay: overlay.clone(), wanted };
        if !self.runs.contains_key(&question) {
            let run = self.run_anew(overlay, &question.wanted).map(Rc::new);
            self.runs.insert(question.clone(), run);
        }
        self.runs[&question].clone()
    }

    fn run_anew(&mut self, overlay: &Overlay, wanted: &Wanted) -> Answer<Run> {
        let picks = wanted.picks.as_deref();
        let may_notice = |suite: &Suite| overlay.is_empty() || overlay.keys().any(|path| suite.may_test(path));
        let concerned: Vec<usize> = (0..self.suites.len()).filter(|at| may_notice(&self.suites[*at])).collect();
        if concerned.is_empty() {
            let path = overlay.keys().next().map_or("the changed files", String::as_str);
            return Err(format!("no check under [proof] runs tests for {path}"));
        }
        let mut run = Run::default();
        for at in concerned {
            let is_own = |pick: &&Pick| match pick.suite {
                Some(suite) => suite == at,
                None => Suite::owners(&self.suites, &pick.file).contains(&at),
            };
            let own: Option<Vec<Pick>> = picks.map(|picks| picks.iter().filter(is_own).cloned().collect());
            if own.as_ref().is_none_or(|own| !own.is_empty()) {
                self.run_suite(at, overlay, &Wanted { picks: own, ..wanted.clone() }, &mut run)?;
            }
        }
        for (test, outcome) in run.tests.iter().filter(|_| overlay.is_empty()) {
            let record = self.records.entry(test.clone()).or_default();
            record.has_run_plainly = true;
            record.passes += usize::from(*outcome == Outcome::Passed);
            record.passes_alone |= *outcome == Outcome::Passed && picks.is_some();
            record.has_failed |= *outcome == Outcome::Failed;
            if *outcome == Outcome::Failed && run.failed().count() == 1 {
                record.complaint.clone_from(&run.complaint);
            }
            if *outcome != Outcome::Passed {
                record.lacked = record.lacked.take().or(run.lacked.clone());
            }
        }
        if !overlay.is_empty() && wanted.plan.is_none() {
            let known: Vec<Option<Test>> = run.tests.iter().map(|(test, _)| self.known_as(test, &run)).collect();
            run.tests.iter_mut().zip(known).for_each(|((test, _), known)| *test = known.unwrap_or(test.clone()));
        }
        Ok(run)
    }

    /// The test of the unchanged copy that `run` reports as `test`: as a subtest that is named only when it fails, or as
    /// a case whose name differs each time.
    fn known_as(&self, test: &Test, run: &Run) -> Option<Test> {
        if self.records.contains_key(test) {
            return None;
        }
        let is_it = |known: &&Test| test.parts.starts_with(&known.parts) || run.outcome(known).is_none();
        let alike = self.records.keys().filter(|it| it.name == test.name && it.pick() == test.pick()).filter(is_it);
        let shared = |known: &Test| known.parts.iter().zip(&test.parts).take_while(|(a, b)| a == b).count();
        // Namesakes in other classes or groups are other tests.
        let own_name = test.parts.iter().rposition(|part| *part == test.name)?;
        alike.filter(|known| shared(known) > own_name).max_by_key(|it| self.health(it) == Health::Steady).cloned()
    }

    fn run_suite(&mut self, at: usize, overlay: &Overlay, wanted: &Wanted, run: &mut Run) -> Answer<()> {
        // A wrapped runner that has named no test yet may never do so, and that is known after one run.
        if !self.suites[at].names_its_runner && !overlay.is_empty() && self.records.keys().all(|test| test.suite != at)
        {
            self.run_all_unchanged()?;
        }
        let is_examined = wanted.plan.is_some();
        let patience = match overlay.is_empty() {
            true => None,
            // The journal shows whether it hangs.
            false if is_examined => Some(self.request.budget),
            false => Some(self.patience(at, wanted.picks.is_none())?),
        };
        let request = self.request;
        let spent = || format!("the budget of {} seconds was spent", request.budget.as_secs());
        if self.is_out_of_time() {
            return Err(spent());
        }
        let limit = patience.unwrap_or(self.suites[at].check.timeout.unsigned_abs());
        let ran = self.run_built(at, overlay, wanted, limit)?;
        let (suite, name) = (&self.suites[at], &self.suites[at].check.name);
        let is_silent = ran.report.tests.is_empty() && ran.journal.tests.is_empty();
        let has_hung = ran.succeeded.is_none();
        if let Some(lacked) = &ran.lacked
            && overlay.is_empty()
            && (has_hung || is_silent && ran.succeeded == Some(false))
        {
            return Err(format!("the check `{name}` cannot run in the copy: {lacked}"));
        } else if has_hung && self.is_out_of_time() && !is_examined {
            return Err(spent());
        } else if has_hung && overlay.is_empty() {
            return Err(format!("the check `{name}` ran out of time in the unchanged copy"));
        } else if has_hung && is_silent && suite.runner.builds() && !ran.report.is_cut_short {
            return Err(format!("the build of the check `{name}` ran out of time in the copy"));
        } else if is_silent && ran.succeeded == Some(true) && !suite.names_its_runner && wanted.picks.is_none() {
            return Err(format!("the check `{name}` names no tests; have it write JUnit XML, and set its `junit`"));
        }
        if overlay.is_empty() || (is_examined && !has_hung && !is_silent) {
            self.longest[at] = self.longest[at].max(ran.elapsed);
            if wanted.picks.is_none() {
                self.bench.cache.suite_millis.insert(suite.key(), ran.elapsed.as_millis() as u64);
            }
        }
        run.has_hung |= has_hung;
        run.is_out_of_time |= ran.is_out_of_time;
        let mut journal = ran.journal;
        journal.tests.values_mut().for_each(|examined| examined.test.suite = at);
        run.journal.extend(journal);
        run.is_cut_short |= has_hung || ran.report.is_cut_short;
        if ran.report.is_unloadable || (is_silent && ran.succeeded == Some(false) && !ran.report.is_cut_short) {
            run.unloadable.get_or_insert(ran.lacked.clone().unwrap_or(ran.complaint.clone()));
            run.is_unbuilt |= is_silent && suite.runner.builds();
        }
        run.met_the_breakage |= ran.met_the_breakage;
        if ran.succeeded == Some(false) && ran.complaint.contains("rror") {
            run.complaint = Some(ran.complaint);
        }
        run.marks.extend(ran.marks);
        run.lacked = run.lacked.take().or(ran.lacked);
        run.tests.extend(ran.report.tests.into_iter().map(|(test, outcome)| (Test { suite: at, ..test }, outcome)));
        Ok(())
    }

    /// How long a scenario may take. It is reckoned from a run of the same tests, or of more, on today's code.
    fn patience(&mut self, at: usize, is_whole: bool) -> Answer<Duration> {
        let (has_run, builds) = (!self.longest[at].is_zero(), self.suites[at].runner.builds());
        let whole = |lab: &Self| {
            let in_the_copy =
                lab.bench.cache.suite_millis.get(&lab.suites[at].key()).map(|millis| Duration::from_millis(*millis));
            // The worktree's time says nothing of the copy's first build.
            in_the_copy.or(lab.time_in_the_worktree(at).filter(|_| has_run || !builds))
        };
        let needs_the_whole = is_whole || !has_run;
        if needs_the_whole && whole(self).is_none() {
            self.run_all_unchanged()?;
        }
        let longest = self.longest[at].max(whole(self).filter(|_| needs_the_whole).unwrap_or_default());
        Ok(longest * PATIENCE + if builds { SLACK_FOR_A_BUILD } else { SLACK })
    }
}
