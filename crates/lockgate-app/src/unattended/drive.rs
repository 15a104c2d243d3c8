//! The loop: the next tasks, and then the gates of the whole run, with bounded rounds of fixes.

use anyhow::Result;
use lockgate_core::command::Actor;
use lockgate_core::gate::Need;
use lockgate_core::message::{self, Wording, next};
use lockgate_core::run::{Run, State};
use lockgate_core::text::{self, count};
use lockgate_core::unattended::{Happened, Notes, Standing};
use lockgate_core::workflow::Gate;
use lockgate_engine::Reached;
use lockgate_hosts::conversation::{Trouble, TroubleKind};

use super::accept::{FEEDBACK, Failure, rerun_failures};
use super::job::Outcome;
use super::list::Item;
use super::{Runner, halt, locked};

/// After this many tasks in a row are set aside, nothing moves. One fewer is enough if each was hindered.
const STUCK: usize = 3;
/// The most rounds of fixes, for all the gates together. A review has its own, lower limit.
const FIXES: usize = 6;

/// What one sitting counts.
#[derive(Default)]
struct Counts {
    /// Why the latest tasks, in a row, were set aside.
    set_aside: Vec<Failure>,
    fixes: usize,
    waits: usize,
    /// The person has changed the plan since the last commit.
    plan_is_new: bool,
    /// The last commit that passed the checks in a fresh worktree.
    checked_afresh: String,
}

impl Runner<'_> {
    /// Gives the run's summary once it is done.
    pub(super) fn drive(&self) -> Result<String> {
        let mut counts = Counts::default();
        loop {
            counts.plan_is_new |= self.follow_plan()?;
            let run = self.run()?;
            if run.parked {
                return halt(State::Waiting, format!("it is parked; `lockgate resume {}` ends that", run.name()));
            }
            let builds = run.workflow().gates().any(|(id, gate)| id.step <= run.step && *gate == Gate::Tasks {});
            self.drop_withdrawn()?;
            let rows = self.next_rows(builds);
            if !rows.is_empty() {
                let outcomes = match &rows[..] {
                    [(id, 0)] => vec![self.work(id, &self.home)?],
                    rows => self.work_side_by_side(rows)?,
                };
                counts.note(outcomes, !self.next_rows(builds).is_empty())?;
                continue;
            }
            let journal = locked(&self.journal).clone();
            let aside: Vec<_> = journal.rows.iter().filter(|row| row.is_out_of_tries()).collect();
            match aside[..] {
                [] => {}
                [row] if row.asked.is_some() => {
                    return halt(State::Blocked, format!("{} did not succeed: {}", row.text, row.why));
                }
                _ => {
                    return halt(
                        State::Blocked,
                        format!("{} of {} set aside", aside.len(), count(journal.listed.len(), "task")),
                    );
                }
            }
            if builds && self.has_loose_changes(counts.plan_is_new)? {
                let asked = "This worktree has changes that no task made. Make the checks pass with them.";
                let id = self.add_fix(&mut counts, "Take in the changes made outside a task", asked.into())?;
                self.begin(&id, &self.home)?;
            } else if builds && counts.checked_afresh != journal.commit {
                self.mend_afresh(&mut counts, journal.commit)?;
            } else if let Some(summary) = self.ask_the_whole(builds, &mut counts)? {
                return Ok(summary);
            }
        }
    }

    /// Keeps the half-done work of a task that the person has taken off the list.
    fn drop_withdrawn(&self) -> Result<()> {
        let journal = locked(&self.journal).clone();
        for row in
            journal.rows.iter().filter(|row| row.asked.is_none() && journal.listed.iter().all(|(id, _)| *id != row.id))
        {
            match row.standing {
                Standing::AtWork(0) => self.take_out(row, &self.home)?,
                Standing::AtWork(number) => self.take_out(row, &self.side_place(&row.id, number)?)?,
                _ => continue,
            }
            self.record(Happened::Listed { tasks: journal.listed.clone() })?;
        }
        Ok(())
    }

    /// The rows to work on next, each with the number of its worktree. Those that were cut off come first.
    fn next_rows(&self, builds: bool) -> Vec<(String, usize)> {
        let (open, journal) = (self.plan().open_tasks(), locked(&self.journal));
        if let Some(row) = journal.in_hand() {
            return vec![(row.id.clone(), 0)];
        }
        let cut_off = journal.rows.iter().filter_map(|row| match row.standing {
            Standing::AtWork(number) => Some((row.id.clone(), number)),
            _ => None,
        });
        let cut_off: Vec<_> = cut_off.collect();
        let is_due = |item: &&Item| {
            journal.row(&item.id).is_some_and(|it| it.standing != Standing::Passed && !it.is_out_of_tries())
        };
        let mut due = open.iter().filter(is_due).filter(|_| builds).peekable();
        let Some(first) = due.peek().copied().filter(|_| cut_off.is_empty()) else { return cut_off };
        // Only neighbours under one heading run together: a later phase may need an earlier one.
        let joins = |item: &&Item| {
            item.is_parallel()
                && item.context == first.context
                && journal.row(&item.id).is_some_and(|row| row.failures == 0)
        };
        let together: Vec<_> =
            due.take_while(joins).take(self.sitting.request.jobs).map(|item| item.id.clone()).zip(1..).collect();
        if together.len() > 1 { together } else { vec![(first.id.clone(), 0)] }
    }

    /// Whether the worktree has changes that belong on the branch and to no task. They are a person's.
    fn has_loose_changes(&self, plan_is_new: bool) -> Result<bool> {
        self.lay(&self.home, &Notes::new())?;
        Ok(self.has_work(&self.home)? || (plan_is_new && !self.home.tree.staged()?.is_empty()))
    }

    /// Checks `commit`, the tip of the branch, in a fresh worktree, and has an agent mend what fails there.
    fn mend_afresh(&self, counts: &mut Counts, commit: String) -> Result<()> {
        let Some(asked) = self.check_afresh()? else {
            counts.checked_afresh = commit;
            return Ok(());
        };
        self.sitting.say(&format!("Not done yet: {}", text::line(&asked, 400)));
        let id = self.add_fix(counts, "Make the checks pass in a fresh checkout", asked)?;
        counts.note(vec![self.work(&id, &self.home)?], false)
    }

    /// Asks the gates of the whole run once, and deals with what they need. Gives the summary if it is done.
    fn ask_the_whole(&self, builds: bool, counts: &mut Counts) -> Result<Option<String>> {
        let (sitting, name) = (self.sitting, self.sitting.request.name);
        if builds {
            sitting.say("Judging the whole, and asking the critic.");
            self.set_state(State::Working, "the whole is being judged")?;
        }
        let world = sitting.world(&self.home)?;
        world.critic_dollars.set(Some(self.dollars_left()));
        let reached = self.home.run_own(|| {
            if builds {
                rerun_failures(&world, false)?;
            }
            world.transact(|engine| engine.conclude(self.id))
        });
        world.critic_calls.take().into_iter().try_for_each(|call| self.record(call))?;
        world.warnings.take().iter().for_each(|warning| sitting.say(warning));
        let (run, need) = match reached? {
            Reached::Done(summary) => return Ok(Some(summary)),
            Reached::Failed(why) => return halt(State::Failed, next::failed(&self.run()?, &why)),
            Reached::Needs(run, need) => (run, need),
        };
        if matches!(need, Need::Unanswered { .. }) {
            self.ensure_dollars(self.dollars_left())?;
        }
        if let Need::Unanswered { why, .. } = &need
            && let kind @ (TroubleKind::Limit | TroubleKind::Outage | TroubleKind::Account) = TroubleKind::of_error(why)
        {
            self.wait_out("the critic", &Trouble { kind, message: why.clone() }, None, &mut counts.waits)?;
        } else if let Some(asked) = self.work_for(&run, &need) {
            sitting.say(&format!("Not done yet: {}", message::short(&need)));
            let text =
                if let Need::Revision { .. } = need { "Fix the critic's findings" } else { "Fix what the gates found" };
            let id = self.add_fix(counts, text, asked)?;
            counts.note(vec![self.work(&id, &self.home)?], false)?;
        } else if builds || !matches!(need, Need::Tasks { .. }) {
            let what = if need.actor() == Actor::Person { next::action(&need) } else { message::short(&need) };
            return halt(
                State::Waiting,
                format!("the step `{}` of {name} waits for a person: {what}", run.current().name),
            );
        }
        Ok(None)
    }

    /// What an agent is to do about `need`, if it is one that a change to the files can meet.
    fn work_for(&self, run: &Run, need: &Need) -> Option<String> {
        match need {
            _ if need.actor() == Actor::Person => None,
            Need::Revision { findings, .. } => {
                Some(format!("The critic asks for a revision.\n\n{}", text::clip(findings, 6 * FEEDBACK)))
            }
            Need::File { path, .. } if self.plan().paths().contains(path) || *path == run.start.tasks => None,
            Need::Check { .. }
            | Need::Findings(_)
            | Need::Proof(_)
            | Need::App(_)
            | Need::Scenarios { .. }
            | Need::NoScenario { .. }
            | Need::Tests
            | Need::Rework { .. }
            | Need::File { .. } => Some(Wording::TERMINAL.spell(&next::instruction(need, FEEDBACK))),
            _ => None,
        }
    }

    fn add_fix(&self, counts: &mut Counts, text: &str, asked: String) -> Result<String> {
        counts.fixes += 1;
        if counts.fixes > FIXES {
            return halt(
                State::Blocked,
                format!("{FIXES} rounds of fixes were not enough. Still open: {}", text::line(&asked, 300)),
            );
        }
        let task = format!("fix{}", locked(&self.journal).rows.len());
        self.record(Happened::Fixing { task: task.clone(), text: text.into(), asked })?;
        Ok(task)
    }
}

impl Counts {
    /// Counts `outcomes`, and stops the run if nothing moves while it `has_more` to do.
    fn note(&mut self, outcomes: Vec<Outcome>, has_more: bool) -> Result<()> {
        for outcome in outcomes {
            match outcome {
                Outcome::SetAside(failure) => self.set_aside.push(failure),
                Outcome::Committed | Outcome::Ready { .. } => (self.set_aside, self.plan_is_new) = (Vec::new(), false),
            }
        }
        let hindered = self.set_aside.iter().rev().take_while(|failure| failure.is_hindered).count();
        match self.set_aside.last() {
            Some(last) if has_more && (self.set_aside.len() >= STUCK || hindered >= STUCK - 1) => {
                let tasks = count(self.set_aside.len(), "task");
                halt(
                    State::Blocked,
                    format!("nothing moves: {tasks} in a row were set aside, the last because {}", last.why),
                )
            }
            _ => Ok(()),
        }
    }
}
