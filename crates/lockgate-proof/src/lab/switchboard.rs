//! One build for many scenarios, in Go and Rust, where building is most of a run.
//!
//! A scenario that differs from today's code only by forms of that build is run on it, with their switches on. Any other
//! is built as it is. Nothing outside the lab knows which of the two was done.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use lockgate_syntax::functions::{Edit, Source, Switched, form_at};

use super::{Answer, Lab};
use crate::Overlay;
use crate::change::Changed;
use crate::suite::{Ran, Wanted};

pub struct Switchboard<'a> {
    files: BTreeMap<&'a str, (&'a Source, Vec<Switched<'a>>)>,
    /// Where the switches are.
    folder: String,
    /// The forms that have been taken out of the build. One that surely cannot be built has the run that showed it.
    unfit: BTreeMap<usize, Option<Rc<Ran>>>,
}

impl<'a> Switchboard<'a> {
    /// `forms` are edits of functions, of which each can be switched.
    fn new(forms: Vec<(Changed<'a>, Vec<Edit>)>, folder: String) -> Self {
        let mut files = BTreeMap::<&str, (&Source, Vec<Switched>)>::new();
        for (number, (of, edits)) in forms.into_iter().enumerate() {
            let all = &mut files.entry(of.path).or_insert((of.source, Vec::new())).1;
            match all.binary_search_by_key(&of.function.start(), |it| it.function.start()) {
                Ok(at) => all[at].forms.push((number, edits)),
                Err(at) => all.insert(at, Switched { function: of.function, forms: vec![(number, edits)] }),
            }
        }
        Self { files, folder, unfit: BTreeMap::new() }
    }

    fn texts(&self) -> impl Iterator<Item = (&'a str, String)> {
        let is_in = |number| !self.unfit.contains_key(&number);
        self.files.iter().map(move |(path, (source, all))| (*path, source.with_switches(all, is_in, &self.folder)))
    }

    fn build(&self) -> Overlay {
        self.texts().map(|(path, text)| (path.to_owned(), Some(text.into_bytes()))).collect()
    }

    /// The forms that make the build `overlay`. None if none do.
    fn switches_for(&self, overlay: &Overlay) -> Option<Vec<usize>> {
        let of_a_file = |(path, content): (&String, &Option<Vec<u8>>)| {
            let (source, all) = self.files.get(path.as_str())?;
            source.forms_in(str::from_utf8(content.as_ref()?).ok()?, all)
        };
        Some(overlay.iter().map(of_a_file).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Takes out the forms in which `ran` found errors, and gives whether there were any.
    fn drop_the_unfit(&mut self, ran: Ran) -> bool {
        let (texts, mut unfit, ran) = (Vec::from_iter(self.texts()), Vec::new(), Rc::new(ran));
        for (file, line) in &ran.errors {
            let ends_with = |path: &str, end: &str| Path::new(path).ends_with(end);
            let is_it = |path: &str| ends_with(path, file) || Path::new(file).is_absolute() && ends_with(file, path);
            let files: Vec<_> = texts.iter().filter(|(path, _)| is_it(path)).collect();
            // Go refuses a label twice in one function, so there a form may yet build by itself.
            let is_sure = matches!(files[..], [(path, _)] if path.ends_with(".rs") && ends_with(path, file));
            let forms = files.iter().filter_map(|(_, text)| form_at(text, *line));
            unfit.extend(forms.map(|number| (number, is_sure.then(|| Rc::clone(&ran)))));
        }
        self.unfit.extend(unfit.iter().cloned());
        !unfit.is_empty()
    }
}

impl<'a> Lab<'a> {
    /// From now on, the scenarios that are made of `forms` share one build.
    pub fn share_a_build(&mut self, mut forms: Vec<(Changed<'a>, Vec<Edit>)>) {
        forms.retain(|(of, edits)| of.source.can_switch(of.function, edits));
        let Some(folder) = (!forms.is_empty()).then(|| self.reports().ok()).flatten() else { return };
        self.switchboard = Some(Switchboard::new(forms, folder.to_string_lossy().into_owned()));
    }

    /// Runs the suite `at` that place, on the shared build if that can show `overlay`.
    pub(super) fn run_built(&mut self, at: usize, overlay: &Overlay, wanted: &Wanted, limit: Duration) -> Answer<Ran> {
        let ends = self.bench.ends;
        let deadline = || limit.min(ends.saturating_duration_since(Instant::now()));
        while let Some(board) = &mut self.switchboard
            && let Some(switches) = board.switches_for(overlay)
        {
            match switches.iter().find_map(|number| board.unfit.get(number)) {
                // Cargo keeps one build, so trying that form by itself would cost this one too.
                Some(Some(ran)) => return Ok(Ran::clone(ran)),
                Some(None) => break,
                None => {}
            }
            let wanted = Wanted { switches, ..wanted.clone() };
            let ran = self.bench.run(&self.suites, at, &board.build(), &wanted, deadline())?;
            let (has_failed, report) = (ran.succeeded == Some(false), &ran.report);
            let is_unbuilt = report.is_unloadable || has_failed && report.tests.is_empty() && !report.is_cut_short;
            let is_usable = !ran.is_built_by_a_switch;
            if is_usable && !is_unbuilt && !(has_failed && overlay.is_empty()) {
                return Ok(ran);
            } else if is_usable && board.drop_the_unfit(ran) {
                continue;
            }
            // The switches themselves may be what a test minds, so no failure that was seen with them is believed.
            self.switchboard = None;
            self.runs.retain(|question, _| question.overlay.is_empty());
        }
        self.bench.run(&self.suites, at, overlay, wanted, deadline())
    }
}
