//! The checks in an untouched worktree: before the first conversation, and on the finished branch.

use anyhow::Result;
use lockgate_core::check::Exit;
use lockgate_core::facts::{Effort, Facts};
use lockgate_core::gate::{self, Need, Subject, Until};
use lockgate_core::message::{self, Wording};
use lockgate_core::run::State;
use lockgate_core::text;
use lockgate_core::workflow::Gate;

use super::accept::FEEDBACK;
use super::place::FRESH;
use super::{Halt, Place, Runner, Sitting, halt, locked, tail};

pub(super) const SETUP_ADVICE: &str =
    "A new worktree has nothing that git ignores. `setup` under [run] in lockgate.toml can install or copy it";

impl Sitting<'_> {
    /// Does in `place` all that the task `first` will need, with no agent, and stops the run if any of it fails.
    pub(super) fn rehearse(&self, place: &Place, commit: &str, first: &str) -> Result<()> {
        self.say("Rehearsing: a trial commit, and the checks.");
        let refusal = self.commit(place, first, "a rehearsal");
        // A hook that formats files refuses the first time, and a task's commit is then tried again.
        let has_formatted = !place.tree.changed_files()?.is_empty();
        place.tree.discard(commit)?;
        if let Some(said) = refusal?
            && !has_formatted
            && !self.request.from_red
        {
            let said = text::line(tail(&said, 600), 600);
            return halt(State::Waiting, format!("git refuses a commit before any work: {said}. {SETUP_ADVICE}"));
        }
        let failure = place.run_own(|| self.first_failure(place));
        // A formatter may have changed files.
        place.tree.discard(commit)?;
        failure?.map_or(Ok(()), |why| halt(State::Waiting, why))
    }

    fn first_failure(&self, place: &Place) -> Result<Option<String>> {
        let world = self.world(place)?;
        for check in self.config.checks.iter().filter(|check| !check.advisory) {
            let result = world.result(check, true)?;
            let has_no_tests_yet = result.reading.tests == Some(0) && result.reading.failed.is_empty();
            let advice = match result.exit {
                Exit::CannotStart => "",
                Exit::Passed | Exit::ChangedFiles(_) => continue,
                _ if result.meets(check) || has_no_tests_yet || self.request.from_red => continue,
                _ => ". If the plan is to mend this, add --from-red",
            };
            let excerpt = if result.exit == Exit::CannotStart { "" } else { &result.reading.excerpt };
            let said = [message::check_outcome(check, &result), text::line(excerpt, 400)].join(": ");
            return Ok(Some(format!("before any work, {}. {SETUP_ADVICE}{advice}", said.trim_end_matches([':', ' ']))));
        }
        Ok(None)
    }
}

impl Runner<'_> {
    /// Checks the branch as another person would get it. If that fails, says what an agent is to do.
    pub(super) fn check_afresh(&self) -> Result<Option<String>> {
        let sitting = self.sitting;
        if sitting.config.checks.is_empty() {
            return Ok(None);
        }
        sitting.say("Checking the branch in a fresh worktree.");
        let remove = || sitting.call.world()?.repo.remove_worktree(&sitting.worktree(FRESH));
        remove()?;
        let failure = self.judge_afresh();
        remove()?;
        let lacks =
            "The branch fails in a fresh checkout, which lacks all that git ignores and all that was installed by hand";
        match failure {
            Ok(need) => Ok(need.map(|it| {
                format!("{lacks}.\n{}", Wording::TERMINAL.spell(&message::next::instruction(&it, FEEDBACK)))
            })),
            Err(error) => Ok(Some(format!("{lacks}: {}", error.downcast::<Halt>()?.why))),
        }
    }

    fn judge_afresh(&self) -> Result<Option<Need>> {
        let commit = locked(&self.journal).commit.clone();
        let place = Place::open(self.sitting, FRESH, &commit, &self.plan().paths())?;
        let world = self.sitting.world(&place)?;
        // An earlier worktree in the same folder had other packages.
        for check in &world.policy()?.config.checks {
            if world.known_result(check)?.is_some() {
                world.result(check, true)?;
            }
        }
        let run = self.run()?;
        let board = world.store.board()?;
        let gates = gate::in_step(run.step, &[Gate::Checks { fast: false }]);
        Ok(gate::judge_all(gates, &Subject::of_run(&run, &board), &world, Effort::Run, Until::FirstNeed)?.into_need())
    }
}
