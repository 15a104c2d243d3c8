//! Each ticked task: does what its note names exist, and does it notice the change?

use std::collections::HashMap;

use lockgate_core::proof::notes::Claim;
use lockgate_core::proof::{Gap, TaskProof, Verdict};

use super::Session;
use super::functions::Tried;
use super::notes::{Named, missing};
use super::reach::Code;
use crate::change::{Changed, File};
use crate::lab::{Answer, Health, Trial, picks};
use crate::names;
use lockgate_core::project::path::Role;
use lockgate_core::project::runner::driver::Test;

/// What is wrong with one name in a note, if anything.
type Finding = Answer<Option<Gap>>;

impl<'a> Session<'a> {
    /// The tasks whose notes are wrong whatever the tests do.
    pub(super) fn tasks_with_wrong_notes(&self) -> Vec<TaskProof> {
        let task = |claim: &Claim| {
            let names = self.names_in(claim);
            let gap = |name: &str| if let Named::Wrong(gap) = self.named(name) { Some(gap) } else { None };
            task_proof(claim, &names, &names.iter().map(|name| (name.as_str(), Ok(gap(name)))).collect())
        };
        self.request.claims.iter().map(task).filter(|task| task.verdict == Verdict::Unproved).collect()
    }

    pub(super) fn prove_tasks(&mut self, changed: &[Changed<'a>]) -> Vec<TaskProof> {
        let claims = self.request.claims;
        let names: Vec<Vec<String>> = claims.iter().map(|claim| self.names_in(claim)).collect();
        let (mut findings, mut open) = (HashMap::<&str, Finding>::new(), Vec::new());
        for name in names.iter().flatten() {
            if findings.contains_key(name.as_str()) {
                continue;
            }
            let finding = match self.look_up(name) {
                Ok(Ok(tests)) if !tests.is_empty() => {
                    open.push((name.as_str(), tests));
                    Ok(None)
                }
                other => other.map(Result::err),
            };
            findings.insert(name, finding);
        }
        let groups: Vec<Vec<Test>> = open.iter().map(|(_, tests)| tests.clone()).collect();
        let evidence = self.take_the_change_out(changed, &groups, false);
        for (at, (name, tests)) in open.iter().enumerate() {
            let finding = match evidence.as_ref().map(|all| all[at].clone()) {
                Ok(evidence) if evidence.noticed => Ok(None),
                Ok(evidence) => self
                    .believe_no_notice(changed, tests, evidence)
                    .map(|()| Some(Gap::DoesNotNotice { test: name.to_string() })),
                Err(why) => Err(why.clone()),
            };
            findings.insert(name, finding);
        }
        for (name, finding) in &mut findings {
            if let (Err(why), Named::Test) = (&finding, self.named(name))
                && !self.is_written(name)
            {
                *finding = Ok(Some(Gap::Untold { test: name.to_string(), why: why.clone() }));
            }
        }
        claims.iter().zip(&names).map(|(claim, names)| task_proof(claim, names, &findings)).collect()
    }

    /// The steady tests that must still be tried for `name`. There are none if it is proof enough as it stands.
    fn look_up(&mut self, name: &str) -> Answer<Result<Vec<Test>, Gap>> {
        match self.named(name) {
            Named::Wrong(gap) => return Ok(Err(gap)),
            Named::File => return Ok(Ok(Vec::new())),
            Named::TestsOf(path) => return self.tests_of_a_file(&path),
            Named::Test => {}
        }
        self.focus()?;
        // Gradle reports a test by its display name alone.
        let shown_as = self.written_as(name).iter().find_map(|test| test.shown_as.clone());
        let is_reported = |name: &String| !names::resolve(name, &self.lab.tests()).is_empty();
        let name = &*shown_as.filter(|title| is_reported(title) && !is_reported(&name.into())).unwrap_or(name.into());
        let mut unloadable = None;
        if names::resolve(name, &self.lab.tests()).is_empty() {
            self.say("Running all the tests in the copy, to find those that the notes name");
            unloadable = self.lab.run_all_unchanged()?.unloadable.clone();
        }
        let tests = self.lab.tests();
        match (&names::resolve(name, &tests)[..], unloadable) {
            ([], Some(why)) => Err(format!("the unchanged copy does not build or load ({why})")),
            ([], None) => Ok(Err(missing(name))),
            ([group], _) => self.steady_tests(name, group.iter().copied().cloned().collect()),
            (groups, _) => {
                let matches = groups.iter().take(3).map(|group| group[0].parts.join("::")).collect();
                Ok(Err(Gap::Ambiguous { test: name.into(), matches }))
            }
        }
    }

    /// A file of tests stands for those of its tests that the change adds or alters.
    fn tests_of_a_file(&mut self, path: &str) -> Answer<Result<Vec<Test>, Gap>> {
        self.focus()?;
        let written = self.change.tests();
        let is_in_it =
            |test: &&Test| test.file == path || written.iter().any(|(file, it)| *file == path && it.name == test.name);
        match self.lab.tests().into_iter().filter(is_in_it).cloned().collect::<Vec<_>>() {
            none if none.is_empty() => Err(format!("the check ran no test of {path} in the copy")),
            tests => self.steady_tests(path, tests),
        }
    }

    fn steady_tests(&mut self, name: &str, mut tests: Vec<Test>) -> Answer<Result<Vec<Test>, Gap>> {
        if tests.iter().any(|test| self.lab.health(test) == Health::Untried) {
            self.lab.vouch(&picks(&tests))?;
        }
        let doubtful =
            tests.iter().find(|it| matches!(self.lab.health(it), Health::Failing | Health::Untried)).cloned();
        tests.retain(|test| self.lab.health(test) == Health::Steady);
        let is_new = |test: &Test| {
            self.change.tests().iter().any(|(file, it)| {
                it.name == test.name
                    || it.shown_as.as_ref() == Some(&test.name)
                    || *file == test.file && it.name.contains(['%', '$'])
            })
        };
        Ok(match doubtful {
            Some(test) if tests.is_empty() => return Err(self.lab.why_it_fails(&test)),
            _ if tests.is_empty() => Err(Gap::Unreliable { test: name.into() }),
            _ if self.change.product().next().is_some() => Ok(tests),
            _ if tests.iter().any(is_new) => Ok(Vec::new()),
            _ => Err(Gap::NotNew { test: name.into() }),
        })
    }

    /// For a fix: does any test at all notice the change?
    pub(super) fn prove_the_change(&mut self, changed: &[Changed<'a>], functions: &[Tried]) -> TaskProof {
        let claim = Claim { text: TaskProof::of_a_fix().text, ..Claim::default() };
        let (tests, finding) = match self.tests_that_notice(changed, functions) {
            Ok(Ok(tests)) => (tests, Ok(None)),
            Err(why) if !self.has_a_changed_test() => (Vec::new(), Ok(Some(Gap::Untold { test: String::new(), why }))),
            other => (Vec::new(), other.map(Result::err)),
        };
        TaskProof { tests, ..task_proof(&claim, &[String::new()], &HashMap::from([("", finding)])) }
    }

    fn has_a_changed_test(&self) -> bool {
        let is_an_unread_test = |file: &File| file.role == Role::Test && file.new.is_none() && file.after.is_some();
        !self.change.tests().is_empty() || self.change.files.iter().any(is_an_unread_test)
    }

    fn tests_that_notice(&mut self, changed: &[Changed<'a>], functions: &[Tried]) -> Answer<Result<Vec<String>, Gap>> {
        let (focus, written) = (self.focus()?, self.change.tests());
        let mut likeliest: Vec<Test> =
            focus.iter().filter(|test| written.iter().any(|(_, it)| it.name == test.name)).cloned().collect();
        if likeliest.is_empty() {
            likeliest = focus;
        }
        let ids = |tests: &[Test]| tests.iter().take(3).map(|test| test.id.clone()).collect::<Vec<_>>();
        if self.change.product().next().is_none() {
            return Ok(if likeliest.is_empty() { Err(Gap::NoTest) } else { Ok(ids(&likeliest)) });
        }
        // An old test that failed before the fix counts as well as a new one.
        let mut groups: Vec<Vec<Test>> = likeliest.iter().map(|test| vec![test.clone()]).collect();
        let others = functions.iter().filter_map(Tried::noticed_by).flatten().filter(|test| !likeliest.contains(test));
        let others: Vec<Test> = others.cloned().collect();
        groups.extend(others.into_iter().map(|test| vec![test]));
        let evidence = self.take_the_change_out(changed, &groups, true)?;
        let noticing = groups.iter().zip(&evidence).filter(|(_, it)| it.noticed).map(|(group, _)| group[0].clone());
        let noticing: Vec<Test> = noticing.collect();
        if !noticing.is_empty() {
            return Ok(Ok(ids(&noticing)));
        }
        let before = self.before();
        if let Trial::Noticed(mut tests) = self.lab.try_on(&before, None, false)? {
            tests.retain(|test| !groups.iter().any(|group| group[0] == *test));
            if let Some(test) = self.first_that_runs(Code::AnyOfTheChange, &tests)? {
                return Ok(Ok(ids(&[test])));
            }
        }
        for (group, evidence) in groups.iter().zip(evidence).take(likeliest.len()) {
            self.believe_no_notice(changed, group, evidence)?;
        }
        changed.iter().try_for_each(|function| self.rule_out_failing_tests(*function))?;
        match likeliest.first() {
            Some(test) => Ok(Err(Gap::DoesNotNotice { test: test.id.clone() })),
            None if written.is_empty() => self.show_that_the_change_runs(changed).map(|()| Err(Gap::NoTest)),
            None => Err("none of the changed tests passes in the unchanged copy".into()),
        }
    }
}

fn task_proof(claim: &Claim, names: &[String], findings: &HashMap<&str, Finding>) -> TaskProof {
    let of_its_names = || names.iter().map(|name| &findings[name.as_str()]);
    let gap = of_its_names().find_map(|finding| finding.clone().ok()?);
    let gap = gap.or((names.is_empty() && claim.scenarios.is_empty()).then_some(Gap::NoNote));
    let (verdict, gap, reason) = match (&claim.unproved, gap, of_its_names().find_map(|it| it.clone().err())) {
        (Some(why), ..) => (Verdict::Declared, None, Some(why.clone())),
        (None, Some(gap), _) => (Verdict::Unproved, Some(gap), None),
        (None, None, Some(why)) => (Verdict::Unknown, None, Some(why)),
        (None, None, None) => (Verdict::Proved, None, None),
    };
    TaskProof {
        text: claim.text.clone(),
        path: claim.path.clone(),
        line: claim.line,
        verdict,
        tests: names.to_vec(),
        seen: Vec::new(),
        gap,
        reason,
    }
}
