//! How a check would come out without some of the change.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use lockgate_core::check::CheckResult;
use lockgate_core::config::Check;
use lockgate_core::facts::{Before, Effort, Facts, Undoing};
use lockgate_core::message::owed::doubt;
use lockgate_core::project::output::Reading;
use lockgate_core::project::path;
use lockgate_core::project::runner::driver::Outcome;
use lockgate_core::text;
use lockgate_scratch::Overlay;
use lockgate_system::git::{Changes, ExtraKind, Pair, has_file_written_since};
use lockgate_system::progress::Progress;
use lockgate_system::{env, platform, python};

use super::World;

impl World {
    /// Where the host keeps variables from checks, only a pass without them says anything, and no record does.
    pub(super) fn before(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Before> {
        let Some(why) = self.call.host.and_then(|host| host.withholds_environment()) else {
            return self.result_without(check, undoing, effort);
        };
        if undoing.since == Undoing::ONLY_THESE {
            return self.result_without(check, undoing, effort);
        }
        Ok(match self.result_without(check, undoing, Effort::Run)? {
            Before::Ran(result) if result.meets(check) => Before::Ran(result),
            _ => Before::Unknowable(why.into()),
        })
    }

    /// With `Look`, that is what is on record: a pass of any age, or a recent failure. Otherwise it runs in the copy.
    fn result_without(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Before> {
        let trees = self.trees()?;
        let Some((undone, fingerprint)) = self.undone(check, undoing)? else {
            return Ok(Before::Unknowable(doubt::LOST.into()));
        };
        let name = format!("without-{}", text::digest(format!("{fingerprint} {}", undoing.since)));
        let in_the_copy = trees.cached::<(Timestamp, CheckResult)>(&name);
        if let Some((_, result)) = in_the_copy.filter(|(at, _)| CheckResult::still_stands(*at, env::now())) {
            return Ok(Before::Ran(Box::new(result)));
        }
        if !effort.runs() {
            let recorded = self.recorded_result(&fingerprint)?;
            let usable = recorded.filter(|(result, is_recent)| *is_recent || result.meets(check));
            return Ok(usable.map_or(Before::NotRun, |(result, _)| Before::Ran(Box::new(result))));
        }
        let before = match self.overlay(check, &undone, undoing.since)? {
            Ok(overlay) => self.run_in_copy(check, &overlay)?,
            Err(why) => Before::Unknowable(why),
        };
        if let Before::Ran(result) = &before {
            trees.cache(&name, &(env::now(), result))?;
        }
        Ok(before)
    }

    /// The tests that `check` runs in the copy. With `Look` there are none unless they are on record.
    pub(super) fn tests_without(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Option<Reading>> {
        if !lockgate_proof::names_a_runner(&check.run, &self.repo.root) {
            return Ok(None);
        }
        let Some((undone, fingerprint)) = self.undone(check, undoing)? else { return Ok(None) };
        let (trees, name) = (self.trees()?, format!("roll-{}", text::digest(fingerprint)));
        let kept = trees.cached::<(Timestamp, _)>(&name).filter(|(at, _)| CheckResult::still_stands(*at, env::now()));
        if kept.is_some() || !effort.runs() {
            return Ok(kept.and_then(|(_, reading)| reading));
        }
        let Ok(overlay) = self.overlay(check, &undone, undoing.since)? else { return Ok(None) };
        let _progress = Progress::show(&format!("{}, in a copy: counting its tests", check.name));
        let tests = self.with_copy(check, &self.policy()?.config.scratch, |copy| {
            copy.show(&overlay)?;
            Ok(lockgate_proof::roll_call(check, &self.repo.files()?, copy)?)
        });
        let reading = tests.ok().flatten().map(|tests| {
            let with = |outcome| tests.iter().filter(move |(_, it)| *it == outcome).map(|(test, _)| test.id.clone());
            let (skipped, failed) = (with(Outcome::Skipped).count() as u64, with(Outcome::Failed).collect());
            Reading { tests: Some(tests.len() as u64), skipped, failed, ..Reading::default() }
        });
        trees.cache(&name, &(env::now(), &reading))?;
        Ok(reading)
    }

    /// The changes that `undoing` names, and the fingerprint of `check` without them. None if an old content is lost.
    fn undone(&self, check: &Check, undoing: &Undoing) -> Result<Option<(Changes, String)>> {
        let mut undone: Changes = (*self.changes(undoing.base)?).clone();
        undone.retain(|path, _| undoing.paths.contains(path));
        if undone.values().any(|pair| pair.before == pair.after) {
            return Ok(None);
        }
        let mut without = (*self.snapshot()?).clone();
        for (path, Pair { before, after }) in &undone {
            let pair = without.dirty.entry(path.clone()).or_insert(Pair { before: after.clone(), after: None });
            pair.after.clone_from(before);
        }
        Ok(Some((undone, self.trees()?.fingerprint(&without, check)?)))
    }

    /// What takes `undone` out of the copy, with all that was built after the time `since`. Or else why nothing does.
    pub(super) fn overlay(&self, check: &Check, undone: &Changes, since: i64) -> Result<Result<Overlay, String>> {
        let mut overlay: Overlay =
            undone.iter().filter(|(_, it)| it.before.is_none()).map(|(path, _)| (path.clone(), None)).collect();
        let sides = self.trees()?.sides(undone.iter().filter(|(_, pair)| pair.before.is_some()))?;
        overlay.extend(sides.into_iter().map(|side| (side.path.clone(), side.before)));
        if let Some(path) = undone.keys().find(|path| !overlay.contains_key(*path)) {
            return Ok(Err(doubt::not_kept(path)));
        }
        if since == Undoing::ONLY_THESE {
            return Ok(Ok(overlay));
        }
        let listed = &self.snapshot()?.dirty;
        let mut packages: Vec<PathBuf> = python::environment_for(&check.run, &self.repo.root).into_iter().collect();
        packages.extend(env::variable("VIRTUAL_ENV").map(PathBuf::from));
        for (path, extra) in self.repo.extras()? {
            let file = self.repo.file(&path);
            let is_new =
                || file.symlink_metadata().ok().and_then(|it| platform::changed_at(&it)).is_none_or(|at| at >= since);
            match extra.kind {
                ExtraKind::Folder if !file.join(".git").exists() => packages.push(file),
                ExtraKind::File { .. } if path::is_source(&path) && !listed.contains_key(&path) && is_new() => {
                    overlay.insert(path, None);
                }
                _ => {}
            }
        }
        packages.sort();
        packages.dedup();
        Ok(match packages.iter().find(|folder| has_file_written_since(folder, since)) {
            Some(folder) => Err(doubt::packages_changed(&folder.file_name().unwrap_or_default().to_string_lossy())),
            None => Ok(overlay),
        })
    }
}
