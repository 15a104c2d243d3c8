//! Whether a test runs the changed code. One that only reads the source, or fails by chance, notices nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use lockgate_syntax::functions::{Edit, Mark};

use super::Session;
use crate::Overlay;
use crate::change::Changed;
use crate::lab::{Answer, Trial};
use crate::suite::mark_file;
use lockgate_core::project::runner::driver::Test;

/// Of the tests that fail in one scenario, this many are asked whether they run its code.
const ASKED: usize = 8;

/// The change with a mark in each piece. A piece that cannot be marked has None, and any test may have run it.
pub struct Marked<'a> {
    overlay: Overlay,
    /// What marks each function.
    pub edits: Vec<(Changed<'a>, Vec<Edit>)>,
    functions: HashMap<(&'a str, usize), Option<usize>>,
    /// For each file that changed outside its functions, the mark of its loading.
    files: Vec<Option<usize>>,
}

/// What a test must have run.
#[derive(Clone, Copy)]
pub enum Code<'a> {
    Function(Changed<'a>),
    AnyFunction,
    AnyOfTheChange,
}

impl<'a> Session<'a> {
    /// As `Lab::try_on`, where only a test that runs `code` can notice.
    pub(super) fn try_for(
        &mut self,
        code: Code<'a>,
        overlay: &Overlay,
        tests: Option<&[Test]>,
        stop_at_first: bool,
    ) -> Answer<Trial> {
        match self.lab.try_on(overlay, tests, stop_at_first)? {
            Trial::Noticed(failed) if !failed.is_empty() => match self.first_that_runs(code, &failed)? {
                Some(witness) => Ok(Trial::Noticed(vec![witness])),
                None if stop_at_first => self.try_for(code, overlay, tests, false),
                None => Ok(Trial::Survived),
            },
            other => Ok(other),
        }
    }

    pub(super) fn first_that_runs(&mut self, code: Code<'a>, tests: &[Test]) -> Answer<Option<Test>> {
        let mut tests = tests.to_vec();
        // The answer for a test that has been asked before costs no run.
        tests.sort_by_key(|test| !self.asked.contains(test) && self.entered.get(test).is_none_or(HashSet::is_empty));
        let mut doubt =
            (tests.len() > ASKED).then(|| "the tests that fail without it were not seen to run it".to_owned());
        for test in tests.into_iter().take(ASKED) {
            match self.runs(&test, code) {
                Ok(true) => return Ok(Some(test)),
                Ok(false) => {}
                Err(why) => doubt = Some(why),
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    pub(super) fn runs(&mut self, test: &Test, code: Code<'a>) -> Answer<bool> {
        let entered = self.entered.get(test);
        let is_seen = match code {
            Code::Function(function) => {
                self.mark_of(function).is_some_and(|mark| entered.is_some_and(|it| it.contains(&mark)))
            }
            Code::AnyFunction | Code::AnyOfTheChange => entered.is_some_and(|marks| !marks.is_empty()),
        };
        if is_seen {
            return Ok(true);
        }
        let marked = self.marked()?;
        let functions = marked.functions.values().copied();
        let wanted: Vec<Option<usize>> = match code {
            Code::Function(function) => vec![marked.functions[&function.place()]],
            Code::AnyFunction => functions.collect(),
            Code::AnyOfTheChange => functions.chain(marked.files.iter().copied()).collect(),
        };
        if wanted.contains(&None) {
            return Ok(true);
        }
        let focus = self.focus()?;
        self.say(&format!("Seeing what {} runs", test.name));
        self.asked.insert(test.clone());
        let run = self.lab.run_alone(&marked.overlay, test, &focus)?;
        let has_run_it = wanted.iter().flatten().any(|number| run.marks.contains(number));
        match run.outcome(test) {
            _ if has_run_it => Ok(true),
            Some(lockgate_core::project::runner::driver::Outcome::Passed) => Ok(false),
            _ => Err(format!("{} does not pass alone with the code marked, so what it runs is not known", test.id)),
        }
    }

    pub(super) fn marked(&mut self) -> Answer<Rc<Marked<'a>>> {
        if let Some(marked) = &self.marked {
            return Ok(Rc::clone(marked));
        }
        let reports = self.lab.reports()?;
        let mut marks = BTreeMap::<&str, Vec<Mark>>::new();
        let mut count = 0;
        let mut mark = |path, function| {
            count += 1;
            marks.entry(path).or_default().push(Mark { function, number: count, file: mark_file(&reports, count) });
            count
        };
        let changed = self.changed.clone();
        let mut functions = HashMap::new();
        for of in &changed {
            functions.insert(of.place(), of.function.can_be_marked().then(|| mark(of.path, Some(of.function))));
        }
        let mut files = Vec::new();
        for file in self.change.product() {
            match &file.new {
                Some(new)
                    if changed.iter().all(|of| of.path != file.path)
                        || new.differs_outside_functions(file.old.as_ref()) =>
                {
                    files.push(new.can_mark_loading().then(|| mark(file.path, None)));
                }
                Some(_) => {}
                None => files.push(None),
            }
        }
        let edit = |of: &Changed<'a>| {
            let mark = marks.get(of.path)?.iter().find(|mark| Some(mark.number) == functions[&of.place()])?;
            Some((*of, vec![of.source.edit_for(mark)?]))
        };
        let edits = changed.iter().filter_map(edit).collect();
        let text = |(path, marks): (&str, Vec<Mark>)| {
            Some((path.to_owned(), Some(self.change.file(path)?.new.as_ref()?.marked(&marks).into_bytes())))
        };
        let marked = Rc::new(Marked { overlay: marks.into_iter().filter_map(text).collect(), edits, functions, files });
        Ok(Rc::clone(self.marked.insert(marked)))
    }
}
