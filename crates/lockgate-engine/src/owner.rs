//! Which conversation a run belongs to, and whether it applies on the branch at hand.

use crate::Engine;
use lockgate_core::entry::Entry;
use lockgate_core::event::Effect;
use lockgate_core::facts::Result;
use lockgate_core::gate::documents;
use lockgate_core::run::Run;
use lockgate_core::workflow::Gate;

impl Engine<'_> {
    /// The open runs of this worktree, oldest first.
    pub(crate) fn here(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.board.runs.iter().filter(|run| run.worktree == self.scene.worktree)
    }

    pub fn owns(&self, run: &Run) -> bool {
        run.owner.is_some() && run.owner == self.scene.conversation
    }

    /// The runs that this conversation owns and that apply now. One that follows to a new branch is moved there.
    pub(crate) fn owned(&mut self) -> Vec<Run> {
        let is_off = |run: &Run| run.is_pipeline() && self.board.pipelines_off;
        let mut runs: Vec<Run> =
            self.here().filter(|run| self.owns(run) && !is_off(run) && !self.is_resting(run)).cloned().collect();
        for run in runs.iter_mut().filter(|run| !run.is_pipeline()) {
            let branch = self.facts.head().branch;
            if run.branch != branch {
                self.record(run.id, Entry::Moved { branch: branch.clone() });
                run.branch = branch;
            }
        }
        runs
    }

    /// Brings here the runs of this branch whose worktree is gone, as it is once the project's folder has been moved.
    pub(crate) fn follow_move(&mut self) {
        let is_lost = |run: &&Run| run.worktree != self.scene.worktree && !self.facts.has_worktree(&run.worktree);
        let is_ours = |run: &&Run| !run.is_pipeline() && run.branch.is_some() && run.branch == self.facts.head().branch;
        for id in self.board.runs.iter().filter(is_lost).filter(is_ours).map(|run| run.id).collect::<Vec<_>>() {
            self.record(id, Entry::Relocated);
        }
    }

    /// Brings here the run of a conversation that is about to edit code in this worktree, and has its run in another.
    pub(crate) fn follow_conversation(&mut self, paths: &[String]) -> Result<Option<Run>> {
        let mut own = self.board.runs.iter().filter(|run| self.owns(run) && !run.is_pipeline());
        let Some(run) = own.clone().next_back().cloned().filter(|_| own.all(|run| run.worktree != self.scene.worktree))
        else {
            return Ok(None);
        };
        let policy = self.facts.policy()?;
        if !paths.iter().any(|path| policy.config.is_code(path)) {
            return Ok(None);
        }
        let documents =
            [format!("{}/**", run.dir()), run.start.tasks.clone()].into_iter().chain(run.start.spec.clone());
        let patterns = documents.chain(run.approved.keys().cloned()).collect();
        self.effects.push(Effect::Bring { from: run.worktree.clone(), patterns });
        self.record(run.id, Entry::Relocated);
        self.record(run.id, Entry::Moved { branch: self.facts.head().branch });
        // What was uncommitted over there is not here, and must not seem to have been undone.
        self.record(run.id, Entry::Rebased { base: self.facts.committed_part(&run.start.base)? });
        Ok(Some(self.run(run.id)))
    }

    /// Whether the agent that the host calls `actual` is the one that `run` calls `wanted`. A plugin's agent answers to its
    /// bare name only beside the run's own source, or where no agent has that name in full.
    pub(crate) fn is_agent(&self, actual: &str, wanted: &str, run: &Run) -> bool {
        let Some((plugin, _)) = actual.rsplit_once(':').filter(|(_, name)| *name == wanted) else {
            return actual == wanted;
        };
        let is_defined = |name: &str| !matches!(self.facts.agent(name), Ok(None));
        let is_beside_the_source = run.start.workflow_name.rsplit_once(':').is_some_and(|(own, _)| own == plugin);
        is_beside_the_source || (plugin != "lockgate" && !is_defined(wanted) && is_defined(actual))
    }

    /// A run rests during a merge or a rebase, and on another branch that has none of its documents, or lacks its code.
    pub(crate) fn is_resting(&self, run: &Run) -> bool {
        if run.is_pipeline() {
            return false;
        }
        let head = self.facts.head();
        if head.busy || head.branch == run.branch {
            return head.busy;
        }
        // Documents that git does not track are on every branch.
        self.lacks_documents(run) || run.branch.as_ref().is_some_and(|it| self.facts.lacks_work_of(it, &run.start.base))
    }

    /// Whether `run` has had documents, and none of them is here.
    fn lacks_documents(&self, run: &Run) -> bool {
        let written = run.workflow().gates().filter(|(id, _)| run.has_passed(*id)).flat_map(|(_, gate)| match gate {
            Gate::File { path, .. } => documents::paths(path, run, self.facts),
            _ => Vec::new(),
        });
        let mut anchors: Vec<String> = match run.pinned {
            Some(_) => vec![documents::place(&run.start.tasks, self.facts)],
            None => run.approved.keys().cloned().chain(written).collect(),
        };
        // A slice's file is on every branch, and says nothing of where its run belongs.
        anchors.retain(|path| Some(path) != run.start.source.as_ref());
        !anchors.is_empty() && !anchors.iter().any(|path| self.facts.exists(path))
    }

    pub(crate) fn has_live_owner(&self, run: &Run) -> bool {
        let episode = run.owner.as_ref().and_then(|owner| self.board.episodes.get(owner));
        episode.is_some_and(|episode| self.facts.is_alive(episode))
    }

    /// Whether `run` belongs to a live conversation beside this one.
    pub fn belongs_to_another(&self, run: &Run) -> bool {
        self.scene.conversation.is_some() && !self.owns(run) && self.has_live_owner(run)
    }

    /// The run that this conversation takes over if it changes code. One whose documents are gone was thrown away.
    pub(crate) fn orphan(&self) -> Option<Run> {
        let mut runs = self.here().rev().filter(|run| !run.is_pipeline() && !run.parked);
        if self.scene.conversation.is_none()
            || self.here().any(|run| self.owns(run) && !run.is_pipeline() && !self.is_resting(run))
        {
            return None;
        }
        let is_free = |run: &Run| !self.owns(run) && !self.has_live_owner(run) && !self.is_resting(run);
        runs.find(|run| is_free(run) && !self.lacks_documents(run)).cloned()
    }

    /// Takes the orphan over if `paths` has code, or one of that run's own files. Gives the run that was taken.
    pub(crate) fn take_over(&mut self, paths: impl FnOnce(&Self) -> Result<Vec<String>>) -> Result<Option<Run>> {
        let Some(run) = self.orphan() else { return Ok(None) };
        let policy = self.facts.policy()?;
        let is_its_own = |path: &String| {
            lockgate_core::glob::matches(&run.dir(), path)
                || *path == run.start.tasks
                || (run.current().edit.is_some() && Self::may_edit(&run, path))
        };
        if !paths(self)?.iter().any(|path| policy.config.is_code(path) || is_its_own(path)) {
            return Ok(None);
        }
        self.record(run.id, Entry::Taken);
        Ok(Some(self.run(run.id)))
    }
}
