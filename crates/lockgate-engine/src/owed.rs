//! The account of unchecked work: opened before a conversation's first write, and settled when the checks pass.

use lockgate_core::entry::Entry;
use lockgate_core::event::Tool;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::gate::{self, Need, Subject, Until, Work};
use lockgate_core::id::{TreeId, WorktreeId};
use lockgate_core::message::{self, command};
use lockgate_core::owed::{Debtor, Owed, Place};
use lockgate_core::run::{Run, Waiver};
use lockgate_core::workflow::{Gate, GateKind, QUICK};
use serde::Serialize;

use crate::shell::{may_write_anything, only_tests};
use crate::{Engine, Said};

/// Unchecked work, as `status` shows it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OwedView {
    pub worktree: WorktreeId,
    /// Where it was left: a branch, `commit:ID` or `stash:ID`.
    pub branch: Option<String>,
    pub why: String,
}

impl Engine<'_> {
    pub(crate) fn debtor(&self) -> Option<Debtor> {
        Some(Debtor {
            worktree: self.scene.worktree.clone(),
            conversation: self.scene.conversation.clone()?,
            branch: None,
        })
    }

    /// What this conversation owes in this worktree.
    pub(crate) fn own_owed(&self) -> Option<Owed> {
        let debtor = self.debtor()?;
        self.board.owed.iter().find(|owed| owed.debtor == debtor).cloned()
    }

    /// What is owed in this worktree and can be judged here: this conversation's first, then what others have left.
    pub(crate) fn owed_in_reach(&self) -> Vec<Owed> {
        let is_left = |owed: &Owed| match &owed.debtor.branch {
            Some(place) => !self.facts.is_away(&Place::named(place), &owed.base),
            None => !self.is_live(&owed.debtor),
        };
        let own = self.debtor();
        let others = self.owed_here().filter(|owed| Some(&owed.debtor) != own.as_ref() && is_left(owed));
        self.own_owed().into_iter().chain(others.cloned()).collect()
    }

    pub(crate) fn is_live(&self, debtor: &Debtor) -> bool {
        self.board.episodes.get(&debtor.conversation).is_some_and(|episode| self.facts.is_alive(episode))
    }

    pub(crate) fn owed_here(&self) -> impl Iterator<Item = &Owed> {
        self.board.owed.iter().filter(|owed| owed.debtor.worktree == self.scene.worktree)
    }

    /// Whether what conversations write here is followed at all.
    fn follows_writes(&self) -> bool {
        !self.is_paused() && (!self.board.trusted.is_empty() || self.here().next().is_some())
    }

    /// `tool` is about to write.
    pub(crate) fn before_write(&mut self, tool: &Tool) {
        if !self.follows_writes() {
            return;
        }
        let now = self.facts.clock();
        self.turn.may_have_written = true;
        match tool {
            Tool::Edit { paths } => {
                // The tree need not show an edit of the run's folder, which git may ignore.
                self.turn.worked |= paths.iter().any(|path| lockgate_core::config::is_own(path));
                paths.iter().for_each(|path| self.turn.writes.edit(path, now));
            }
            _ => self.turn.writes.begin_command(now, only_tests(tool)),
        }
        if self.turn.baseline.is_none() {
            // A tree that cannot be taken is as one that is lost: all that is there later counts as changed.
            self.set_baseline(self.facts.tree().unwrap_or_default(), now);
        }
        self.open_account();
    }

    pub(crate) fn on_tool_ended(&mut self, tool: &Tool) {
        if self.turn.baseline.is_some() && may_write_anything(tool) {
            self.turn.writes.end_command(self.facts.clock());
        }
    }

    pub(crate) fn on_worktree_made(&mut self) -> Result<()> {
        if self.follows_writes() && self.turn.baseline.is_none() {
            self.set_baseline(self.facts.first_tree()?, self.facts.clock());
            self.open_account();
        }
        Ok(())
    }

    fn set_baseline(&mut self, tree: TreeId, now: i64) {
        (self.turn.baseline, self.turn.baseline_at) = (Some(tree), now);
    }

    pub(crate) fn open_account(&mut self) {
        if let (Some(debtor), Some(base)) = (self.debtor(), self.turn.baseline.clone())
            && !self.board.trusted.is_empty()
            && self.own_owed().is_none()
        {
            self.note(Entry::Owed {
                owed: Owed { debtor, base, since: self.turn.baseline_at, why: None, failures: Vec::new() },
            });
        }
    }

    pub(crate) fn update_owed(&mut self, debtor: &Debtor, change: impl FnOnce(&mut Owed)) {
        let Some(old) = self.board.owed.iter().find(|owed| owed.debtor == *debtor) else { return };
        let mut owed = old.clone();
        change(&mut owed);
        if owed != *old {
            self.note(Entry::Owed { owed });
        }
    }

    pub(crate) fn settle_owed(&mut self, debtor: &Debtor) {
        self.note(Entry::Settled { debtor: debtor.clone() });
    }

    /// `run` is done, and has judged this tree. The quick lane goes on from it.
    pub(crate) fn go_on_after(&mut self, run: &Run) -> Result<()> {
        let has_checked = run.workflow().gates().any(|(_, gate)| matches!(gate, Gate::Checks { .. }));
        let is_the_runs =
            |owed: &&Owed| owed.debtor.branch.is_none() && Some(&owed.debtor.conversation) == run.owner.as_ref();
        let judged: Vec<Debtor> =
            self.owed_here().filter(|_| has_checked).filter(is_the_runs).map(|it| it.debtor.clone()).collect();
        judged.iter().for_each(|debtor| self.settle_owed(debtor));
        self.set_baseline(self.facts.tree()?, self.facts.clock());
        Ok(())
    }

    /// What `owed` still needs, by what is known. No check is run.
    fn need_of(&self, owed: &Owed) -> Result<Option<String>> {
        let recorded = || owed.why.clone().unwrap_or_else(|| message::owed::NOT_JUDGED.into());
        if owed.debtor.worktree != self.scene.worktree
            || owed.debtor.branch.as_ref().is_some_and(|it| self.facts.is_away(&Place::named(it), &owed.base))
        {
            return Ok(self.facts.has_worktree(&owed.debtor.worktree).then(recorded));
        }
        let scan = self.lane().scan;
        let subject = Subject::bare(Work::Turn, &owed.base, &scan);
        let workflow = self.facts.workflow(QUICK)?;
        let judged = gate::judge_all(workflow.gates(), &subject, self.facts, Effort::Look, Until::FirstNeedButNudges)?;
        Ok(judged.into_need().map(|need| match need {
            Need::Check { result } => message::owed::failure(&result),
            Need::NotRun(_) if owed.why.is_some() => recorded(),
            need => message::short(&need),
        }))
    }

    /// All work in the repository that is changed and not checked.
    pub fn owed_views(&self) -> Result<Vec<OwedView>> {
        let mut views = Vec::new();
        for owed @ Owed { debtor, .. } in &self.board.owed {
            let view = self.need_of(owed)?.map(|why| OwedView {
                worktree: debtor.worktree.clone(),
                branch: debtor.branch.clone(),
                why,
            });
            views.extend(view.filter(|view| !views.contains(view)));
        }
        Ok(views)
    }

    /// Settles what was let through and has since passed, and what was in a worktree that is gone. Once the tree
    /// `has_passed`, the same goes for any conversation that is between turns.
    pub(crate) fn settle_what_passes(&mut self, has_passed: bool) -> Result<()> {
        for owed in self.board.owed.clone() {
            let is_in_hand = self.is_live(&owed.debtor) && self.facts.is_in_a_turn(&owed.debtor.conversation);
            if ((has_passed && !is_in_hand) || owed.why.is_some() || !self.facts.has_worktree(&owed.debtor.worktree))
                && self.need_of(&owed)?.is_none()
            {
                self.settle_owed(&owed.debtor);
            }
        }
        Ok(())
    }

    /// Waives the findings that were shown, or the checks of all that is owed here.
    pub(crate) fn waive_in_lane(&mut self, gate: &str, why: &str, is_check: bool) -> Result<Said> {
        let lane = self.lane();
        let kind = gate.parse().ok();
        let text = match kind {
            Some(GateKind::Scan) => command::waived_findings(&lane.scan.shown, why)
                .ok_or_else(|| Error::Invalid(command::NO_FINDINGS.into()))?,
            _ if (matches!(kind, Some(GateKind::Checks | GateKind::App)) || is_check)
                && (!lane.failing.is_empty() || !self.owed_views()?.is_empty()) =>
            {
                command::waived(gate, why)
            }
            _ => return Err(Error::Invalid(command::nothing_to_waive(gate))),
        };
        if kind == Some(GateKind::Scan) {
            self.change_lane(|lane| lane.scan.waived.extend(lane.scan.shown.drain(..).map(|finding| finding.key)));
            self.settle_what_passes(false)?;
        } else {
            self.change_lane(|lane| lane.waived.append(&mut lane.failing));
            for owed in self.owed_here().cloned().collect::<Vec<_>>() {
                // Its findings need a waiver of their own.
                match lane.scan.shown.is_empty() {
                    true => self.settle_owed(&owed.debtor),
                    false => self.update_owed(&owed.debtor, |owed| owed.failures.clear()),
                }
            }
        }
        self.note(Entry::Waived { waiver: Waiver { gate: gate.into(), why: why.into(), step: None } });
        Ok(text.into())
    }

    /// Measures from the last commit each run whose base `is_lost`. Gives their names.
    pub fn rebase_lost(&mut self, is_lost: impl Fn(&TreeId) -> bool) -> Result<Vec<String>> {
        let runs: Vec<Run> =
            self.here().filter(|run| !run.is_pipeline() && is_lost(&run.start.base)).cloned().collect();
        for run in &runs {
            self.record(run.id, Entry::Rebased { base: self.facts.committed()? });
        }
        Ok(runs.iter().map(|run| run.name().into()).collect())
    }
}
