//! Starting this worktree's apps, once for each content.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use lockgate_core::app::scenario::Scenario;
use lockgate_core::app::{Fault, Question, Tried, Verdict, Visit};
use lockgate_core::check::CheckResult;
use lockgate_core::config::{self, Check};
use lockgate_core::facts::{Effort, Undoing};
use lockgate_core::project::path;
use lockgate_core::text;
use lockgate_proof::NewFunction;
use lockgate_scratch::Scratch;
use lockgate_system::env;
use lockgate_system::git::Snapshot;
use lockgate_system::progress::Progress;
use lockgate_tour::{Noticing, Request};

use super::World;

/// Of the words that a change brings, this many lead the tour.
const NEW_WORDS: usize = 2000;

impl World {
    /// With `Look` there is none unless it is on record. `RunAll` does not take the record.
    pub(crate) fn visit_of(&self, question: &Question, effort: Effort) -> Result<Option<Visit>> {
        let (trees, name) = (self.trees()?, self.name_of_visit(question)?);
        if let Some(visit) = self.visits.borrow().get(&name) {
            return Ok(Some(visit.clone()));
        }
        let kept =
            trees.cached::<(Timestamp, Visit)>(&name).filter(|(at, _)| CheckResult::still_stands(*at, env::now()));
        if !effort.runs() || (kept.is_some() && effort != Effort::RunAll) {
            return Ok(kept.map(|(_, visit)| visit));
        }
        let visit = self.visit_anew(question, &self.likely_to_be_untested(question)?)?;
        self.visits.borrow_mut().insert(name, visit.clone());
        Ok(Some(visit))
    }

    /// Makes a visit, and puts it on record. It also sees which of `functions` a scenario notices, if that takes no other start.
    pub(crate) fn visit_anew(&self, question: &Question, functions: &[NewFunction]) -> Result<Visit> {
        let (trees, now, name) = (self.trees()?, self.snapshot()?, self.name_of_visit(question)?);
        let (visit, noticing) = self
            .with_the_apps(question, |request, copy| {
                lockgate_tour::visit(request, &self.switches_for(functions, copy), copy)
            })
            .unwrap_or_else(|error| (unknown(question, &format!("{error:#}")), Noticing::new()));
        let with_its_scenario = |(number, name): (usize, String)| Some((functions.get(number)?.clone(), name));
        self.keep_stand_ins(question, &noticing.into_iter().filter_map(with_its_scenario).collect())?;
        trees.cache(&name, &(env::now(), &visit))?;
        // Today's files are the next turn's base.
        let keys = |faults: &mut dyn Iterator<Item = &Fault>| (env::now(), Vec::from_iter(faults.map(Fault::key)));
        trees.cache(&self.name_of_faults(question, &now)?, &keys(&mut visit.faults.iter()))?;
        if let (Ok(base), true) = (trees.load(question.since), visit.unknown.is_empty()) {
            trees
                .cache(&self.name_of_faults(question, &base)?, &keys(&mut visit.faults.iter().filter(|it| !it.new)))?;
        }
        Ok(visit)
    }

    pub(super) fn name_of_visit(&self, question: &Question) -> Result<String> {
        let content = self.content(question, &*self.snapshot()?)?;
        Ok(format!("visit-{}", text::digest(format!("{} {content}", question.fingerprint()))))
    }

    /// Of the apps' files in `snapshot`.
    fn content(&self, question: &Question, snapshot: &Snapshot) -> Result<String> {
        let trees = self.trees()?;
        question.apps.iter().map(|app| trees.fingerprint(snapshot, &app.as_check())).collect()
    }

    /// Under which the keys of the faults that `snapshot` has are kept.
    fn name_of_faults(&self, question: &Question, snapshot: &Snapshot) -> Result<String> {
        let all = serde_json::json!([question.apps, question.scratch, self.content(question, snapshot)?]);
        Ok(format!("faults-{}", text::digest(all.to_string())))
    }

    fn old_faults(&self, question: &Question) -> Option<Vec<String>> {
        let trees = self.trees().ok()?;
        let (at, keys) = trees.cached(&self.name_of_faults(question, &trees.load(question.since).ok()?).ok()?)?;
        CheckResult::still_stands(at, env::now()).then_some(keys)
    }

    pub(super) fn with_the_apps<T>(
        &self,
        question: &Question,
        work: impl FnOnce(&Request, &mut Scratch) -> T,
    ) -> Result<T> {
        let mut undone = (*self.changes(question.since)?).clone();
        undone.retain(|path, _| !config::is_own(path) && path != config::FILE);
        let words = |text: &str| {
            BTreeSet::from_iter(
                text.split(|c: char| !text::is_of_a_word(c)).filter(|it| it.len() > 2).map(String::from),
            )
        };
        let (mut new_words, mut old_names) = (Vec::new(), Vec::new());
        for change in self.texts(question.since)?.iter().filter(|it| undone.contains_key(&it.path)) {
            let [old, new] = [&change.before, &change.after].map(|side| words(side.as_deref().unwrap_or_default()));
            // A file router names a page after its folder.
            let names = [path::stem(&change.path), path::name(path::folder(&change.path))];
            let list = if change.before.is_some() { &mut old_names } else { &mut new_words };
            list.extend(names.into_iter().flat_map(text::words_of_a_name));
            new_words.extend(new.difference(&old).take(NEW_WORDS.saturating_sub(new_words.len())).cloned());
        }
        let check = question.apps.first().map_or_else(|| Check::new("", ""), config::App::as_check);
        let before = || self.overlay(&check, &undone, Undoing::ONLY_THESE).map_err(|error| format!("{error:#}"))?;
        let progress = Progress::show("Starting the app");
        let request = Request {
            question,
            changed: &undone.keys().cloned().collect::<Vec<_>>(),
            new_words: &new_words,
            old_names: &old_names,
            old_faults: &self.old_faults(question).unwrap_or_default(),
            before: &before,
            pictures: &self.pictures()?,
            progress: &|what| progress.update(what),
        };
        self.with_copy(&check, question.scratch, |copy| Ok(work(&request, copy)))
    }

    /// With no ledger, they go with the scratch copy.
    fn pictures(&self) -> Result<PathBuf> {
        Ok(if self.keeps_things() { self.store.path("pictures") } else { self.scratch_folder()?.join("pictures") })
    }
}

/// Nothing of `question` could be seen, for the reason `why`.
fn unknown(question: &Question, why: &str) -> Visit {
    let tried = |it: &Scenario| Tried {
        name: it.name.clone(),
        verdict: Verdict::Unknown,
        reason: Some("the app was not started".into()),
        ..Tried::default()
    };
    let scenarios = question.scenarios.iter().map(tried).collect();
    Visit { unknown: vec![format!("the app, because {why}")], scenarios, ..Visit::default() }
}
