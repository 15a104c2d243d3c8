//! A worktree of the run's, made and prepared once.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use lockgate_core::config::FOLDER;
use lockgate_core::run::State;
use lockgate_core::unattended::branch;
use lockgate_system::files;
use lockgate_system::git::Worktree;
use lockgate_system::process::{Mask, Program};
use lockgate_system::progress::Progress;
use serde::{Deserialize, Serialize};

use super::{RUN_VARIABLE, Sitting, halt};

pub(super) struct Place {
    /// The run's own is 0, and has the branch. The others are for parallel tasks.
    pub number: usize,
    pub tree: Worktree,
}

/// What is kept once a worktree is ready. With none, no work has been done in it.
#[derive(Default, Serialize, Deserialize)]
struct Prepared {
    setup: Option<String>,
    /// The files that `setup` made, and that git does not ignore.
    made: BTreeSet<String>,
}

impl Place {
    /// The worktree in `folder` with its files as they are, or else a new one. Either way its HEAD is `commit`.
    pub fn open(sitting: &Sitting, folder: &Path, number: usize, commit: &str) -> Result<Self> {
        let (name, record) = (sitting.request.name, sitting.folder.join(format!("prepared-{number}.json")));
        let branch = (number == 0).then(|| branch(name));
        let known: Option<Prepared> = files::read_json(&record).unwrap_or_default();
        let (tree, mut prepared) =
            match known.and_then(|known| Some((Worktree::open(folder, branch.as_deref())?, known))) {
                Some(found) => found,
                None => {
                    _ = std::fs::remove_file(&record);
                    files::private::make_folder(&sitting.worktrees)?;
                    sitting.call.world()?.repo.add_worktree(folder, branch.as_deref(), commit)?;
                    (Worktree::open(folder, branch.as_deref()).context("git made no worktree")?, Prepared::default())
                }
            };
        let mut place = Self { number, tree };
        place.tree.spared.extend(prepared.made.iter().cloned().chain([format!("{FOLDER}/{name}/review.md")]));
        place.tree.return_to(commit)?;
        if let Some(setup) = sitting.config.run.setup.as_ref().filter(|setup| prepared.setup.as_ref() != Some(setup)) {
            let made = place.set_up(sitting, setup)?;
            place.tree.spared.extend(made.iter().cloned());
            prepared.made.extend(made);
            prepared.setup = Some(setup.clone());
        }
        files::private::write_json(&record, &prepared)?;
        Ok(place)
    }

    /// Runs `setup`, and gives the files that it made. Nothing that it does becomes a part of a commit.
    fn set_up(&self, sitting: &Sitting, setup: &str) -> Result<Vec<String>> {
        sitting.say(&format!("Preparing the worktree: {setup}"));
        let _progress = Progress::show(setup);
        self.tree.stage()?;
        let program = (Program::shell_after("exec 2>&1\n", setup).current_dir(self.root()))
            .env(RUN_VARIABLE, sitting.request.name)
            .env("LOCKGATE_CHECKOUT", &sitting.checkout);
        let ended = program.run(sitting.config.run.task_time.unsigned_abs()).context("`setup` cannot be started")?;
        self.tree.restore_staged()?;
        if ended.succeeded() {
            return self.tree.new_files();
        }
        self.tree.remove_leftovers()?;
        let how = ended.status.map_or("timed out".into(), |status| format!("failed ({status})"));
        let mask = Mask::in_project(&sitting.checkout, "");
        let output = mask.text(&[ended.stdout, ended.stderr].concat());
        let end = &output[output.ceil_char_boundary(output.len().saturating_sub(600))..];
        halt(State::Waiting, format!("the `setup` command {how}: {}", end.trim()))
    }

    pub fn root(&self) -> &Path {
        &self.tree.repo.root
    }

    /// Goes back to `commit`. What differed, but for the `documents`, is first kept as a patch, whose file is given.
    pub fn take_out(
        &self,
        sitting: &Sitting,
        commit: &str,
        documents: &[String],
        name: &str,
    ) -> Result<Option<String>> {
        let (patch, file) = (self.tree.patch(commit, documents)?, format!("{name}.patch"));
        if !patch.is_empty() {
            files::private::replace(&sitting.folder.join(&file), |out| Ok(out.write_all(&patch)?))?;
        }
        self.tree.discard(commit)?;
        Ok((!patch.is_empty()).then_some(file))
    }
}
