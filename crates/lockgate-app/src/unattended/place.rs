//! A worktree of the run's, made and prepared once, with a record of what lockgate's own commands have made in it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockgate_core::message;
use lockgate_core::project::path;
use lockgate_core::run::State;
use lockgate_system::git::{Extra, ExtraKind, Repo, Worktree};
use lockgate_system::process::Program;
use lockgate_system::progress::Progress;
use lockgate_system::{files, python};
use serde::{Deserialize, Serialize};

use super::{RUN_VARIABLE, Sitting, halt, links, tail};

/// The number of the worktree in which the finished branch is checked. `--jobs` never gets so high.
pub(super) const FRESH: usize = 999;

pub(super) struct Place {
    /// The run's own is 0, and has the branch. The next are for parallel tasks.
    pub number: usize,
    pub tree: Worktree,
    record: PathBuf,
}

/// What is kept once a worktree is ready. This is a stored format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Prepared {
    setup: Option<String>,
    /// What `setup` made, and the hooks that were copied in. None of it is ever committed.
    made: BTreeSet<String>,
    /// The stamp of each file outside the index, as `setup`, a check or a hook left it.
    stamps: BTreeMap<String, String>,
}

/// The files outside the index, by who wrote them last.
pub(super) struct Extras {
    /// By an agent or a person.
    pub written: BTreeMap<String, Extra>,
    /// The highest untracked folders in which lockgate's own commands have made files.
    pub generated: BTreeSet<String>,
}

/// Whether the files in a folder of packages are compared, which takes a while.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packages {
    Compared,
    Trusted,
}

impl Place {
    /// The worktree of this `number` with its files as they are, or else a new one. Either way its HEAD is `commit`.
    pub fn open(sitting: &Sitting, number: usize, commit: &str, documents: &[String]) -> Result<Self> {
        let checkout = sitting.call.world()?.repo;
        let place = match Self::existing(sitting, number)?.filter(|place| place.record.exists()) {
            Some(place) => place,
            None => Self::make(sitting, &checkout, number, commit, documents)?,
        };
        place.return_to(sitting, commit)?;
        place.fill_submodules(sitting)?;
        python::stand_in::make_all(&place.tree.repo, &checkout, &sitting.config.checks)?;
        // A person may have committed one of them since.
        let extras = place.tree.repo.extras()?;
        let prepared = place.prepared()?;
        let is_untracked = |path: &String| extras.contains_key(path) || !place.tree.repo.file(path).exists();
        let mut spared: BTreeSet<String> = prepared.made.into_iter().filter(is_untracked).collect();
        spared.insert(sitting.review_file());
        spared.extend(documents.iter().filter_map(|path| links::leading_out(&place.tree.repo, path)));
        *place.tree.spared() = spared;
        let setup = &sitting.config.run.setup;
        if !place.record.exists() || (setup.is_some() && prepared.setup != *setup) {
            place.prepare(sitting)?;
        }
        Ok(place)
    }

    /// The worktree of this `number` as it is, if there is one.
    pub fn existing(sitting: &Sitting, number: usize) -> Result<Option<Self>> {
        let branch = sitting.branch_in(number);
        let tree = sitting.call.world()?.repo.open_worktree(&sitting.worktree(number), branch.as_deref())?;
        Ok(tree.map(|tree| Self { number, tree, record: sitting.folder.join(format!("prepared-{number}.json")) }))
    }

    fn make(sitting: &Sitting, checkout: &Repo, number: usize, commit: &str, documents: &[String]) -> Result<Self> {
        sitting.clear(number, documents)?;
        files::private::make_folder(&sitting.worktrees)?;
        let branch = sitting.branch_in(number);
        checkout.add_worktree(&sitting.worktree(number), branch.as_deref(), commit)?;
        let place = Self::existing(sitting, number)?.context("git made no worktree")?;
        _ = std::fs::remove_file(&place.record);
        Ok(place)
    }

    pub fn root(&self) -> &Path {
        &self.tree.repo.root
    }

    /// What a program that works here gets besides lockgate's own variables.
    pub fn variables(&self, sitting: &Sitting) -> Vec<(&'static str, OsString)> {
        let mut variables = python::variables(self.root());
        variables.push((RUN_VARIABLE, sitting.request.name.into()));
        variables
    }

    /// From the person's own copies, or from the run's, which has a commit that a task has fetched.
    pub fn fill_submodules(&self, sitting: &Sitting) -> Result<()> {
        let sources: Vec<Repo> =
            [&sitting.checkout, &sitting.worktree(0)].into_iter().filter_map(|it| Repo::around(it)).collect();
        let unfilled = self.tree.repo.fill_submodules(&sources)?;
        if !unfilled.is_empty() && self.number == 0 && sitting.config.run.setup.is_none() {
            let names = message::names(&unfilled, 200);
            sitting.say(&format!("{names} stays empty. `git submodule update --init` in your checkout would fill it."));
        }
        Ok(())
    }

    /// Runs `setup` again if the packages that the project needs are among the `changed` files.
    pub fn follow_packages(&self, sitting: &Sitting, changed: &[String]) -> Result<()> {
        if sitting.config.run.setup.is_some() && changed.iter().any(|path| path::names_packages(path)) {
            self.prepare(sitting)?;
        }
        Ok(())
    }

    /// Runs `setup`, and brings the hooks.
    fn prepare(&self, sitting: &Sitting) -> Result<()> {
        let mut prepared = self.prepared()?;
        let checkout = &sitting.call.world()?.repo;
        let setup = &sitting.config.run.setup;
        let tree = &self.tree;
        tree.stage()?;
        let changed = tree.changed_files()?;
        let before = self.tree.repo.extras()?;
        // After a kill, nothing would tell what `setup` made from what a person wrote. With no record, all of it is kept.
        _ = std::fs::remove_file(&self.record);
        let failure = checkout.keeping_hooks(|| setup.as_ref().map_or(Ok(None), |it| self.set_up(sitting, it)))?;
        let mut undone = tree.changed_files()?;
        undone.retain(|path| !changed.contains(path));
        if !undone.is_empty() {
            sitting.say(&format!(
                "What `setup` changed in {} is undone, since git tracks it.",
                message::names(&undone, 200)
            ));
        }
        tree.restore_staged()?;
        tree.bring_hooks(checkout)?;

        let is_made = |path: &String| !before.contains_key(path) || prepared.made.contains(path);
        python::stand_in::replace_borrowed(&tree.repo, checkout, tree.repo.extras()?.keys().filter(|it| is_made(it)))?;
        let mut after = tree.repo.extras()?;
        after.retain(|path, _| is_made(path));
        let failure = failure.or_else(|| after.keys().find_map(|path| links::borrows_code(&tree.repo, checkout, path)));
        tree.spared().extend(after.keys().cloned());
        prepared.stamps.extend(after.iter().map(|(path, extra)| (path.clone(), self.stamp(path, extra))));
        prepared.made.extend(after.into_keys());
        prepared.setup = if failure.is_none() { setup.clone() } else { None };
        files::private::write_json(&self.record, &prepared)?;
        failure.map_or(Ok(()), |why| halt(State::Waiting, why))
    }

    /// Runs `setup`. If it fails, says how.
    fn set_up(&self, sitting: &Sitting, setup: &str) -> Result<Option<String>> {
        sitting.say(&format!("Preparing the worktree: {setup}"));
        let _progress = Progress::show(setup);
        let program = Program::shell_after("exec 2>&1\n", setup).current_dir(self.root());
        let program = program.envs(self.variables(sitting)).env("LOCKGATE_CHECKOUT", &sitting.checkout);
        let ended = program.run(sitting.config.run.task_time.unsigned_abs()).context("`setup` cannot be started")?;
        if ended.succeeded() {
            return Ok(None);
        }
        let how = ended.status.map_or("timed out".into(), |status| format!("failed ({status})"));
        let output = sitting.mask.text(&[ended.stdout, ended.stderr].concat());
        Ok(Some(format!("the `setup` command {how}: {}", tail(&output, 600))))
    }

    fn prepared(&self) -> Result<Prepared> {
        Ok(serde_json::from_slice(&files::bytes(&self.record)?.unwrap_or_default()).unwrap_or_default())
    }

    fn stamp(&self, path: &str, extra: &Extra) -> String {
        match &extra.kind {
            ExtraKind::File { stamp } => stamp.clone(),
            ExtraKind::Folder => self.tree.repo.stamp_of_folder(path),
            ExtraKind::Cache => String::new(),
        }
    }

    pub fn extras(&self, packages: Packages) -> Result<Extras> {
        let stamps = self.prepared()?.stamps;
        let mut extras = Extras { written: BTreeMap::new(), generated: BTreeSet::new() };
        for (path, extra) in self.tree.repo.extras()? {
            let is_as_made = match (&extra.kind, stamps.get(&path)) {
                (ExtraKind::Cache, _) => continue,
                (_, None) => false,
                (ExtraKind::Folder, Some(_)) if packages == Packages::Trusted => true,
                (_, Some(stamp)) => *stamp == self.stamp(&path, &extra),
            };
            if stamps.contains_key(&path) {
                extras.generated.insert(extra.top.clone());
            }
            if !is_as_made {
                extras.written.insert(path, extra);
            }
        }
        Ok(extras)
    }

    /// Does `work`, which runs checks or hooks, once all that is to be committed is staged. The new files that it leaves
    /// are removed if a commit would take them, and otherwise noted as lockgate's own.
    pub fn run_own<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let written = self.extras(Packages::Trusted)?.written;
        let result = work();
        for path in self.tree.new_files()?.iter().filter(|path| !written.contains_key(*path)) {
            _ = std::fs::remove_file(self.tree.repo.file(path));
        }
        let mut made = self.extras(Packages::Trusted)?.written;
        made.retain(|path, _| !written.contains_key(path));
        if !made.is_empty() {
            let mut prepared = self.prepared()?;
            prepared.stamps.extend(made.iter().map(|(path, extra)| (path.clone(), self.stamp(path, extra))));
            files::private::write_json(&self.record, &prepared)?;
        }
        result
    }
}
