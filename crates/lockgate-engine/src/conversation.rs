//! Conversations begin, are prompted, and end.

use crate::Engine;
use crate::progress::Progress;
use lockgate_core::board::Turn;
use lockgate_core::entry::Entry;
use lockgate_core::event::{Opening, Reply};
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::gate::{SpawnNeed, documents};
use lockgate_core::message::briefing::{self, Part};
use lockgate_core::message::next;
use lockgate_core::parse::tasks::Mark;
use lockgate_core::run::{Run, State};

impl Engine<'_> {
    /// Opens this conversation's episode, unless it is open.
    pub fn open_episode(&mut self) {
        let is_open =
            self.scene.conversation.as_ref().is_none_or(|conversation| self.board.episodes.contains_key(conversation));
        if !is_open && let Some(episode) = self.facts.episode() {
            self.note(Entry::EpisodeOpened { episode });
        }
    }

    pub(crate) fn close_episode(&mut self, reason: &str, cleared: bool) {
        if self.scene.conversation.as_ref().is_some_and(|conversation| self.board.episodes.contains_key(conversation)) {
            self.note(Entry::EpisodeClosed { reason: reason.into(), cleared });
        }
    }

    pub(crate) fn on_start(&mut self, how: Opening) -> Result<Reply> {
        if how == Opening::Cleared
            && let Some(before) = self.board.cleared.get(&self.scene.worktree)
        {
            let runs: Vec<_> = self.here().filter(|run| run.owner.as_ref() == Some(before)).map(|run| run.id).collect();
            runs.into_iter().for_each(|id| self.record(id, Entry::Taken));
        }
        let old = self.scene.conversation.as_ref().and_then(|conversation| self.board.episodes.get(conversation));
        // A conversation that was killed and is now resumed runs in a new process.
        if how == Opening::Resumed && old.is_some_and(|episode| !self.facts.is_alive(episode)) {
            self.close_episode("interrupted", false);
        }
        self.open_episode();
        self.turn.may_have_a_plan = how == Opening::Cleared;
        self.follow_move();
        self.abandon_old_pipelines()?;
        let mut reply = Reply::default();
        if self.is_paused() {
            reply.tell_person(briefing::PAUSED);
            return Ok(reply);
        }
        reply.tell_person(self.trust_warning()?.unwrap_or_default());
        let mut parts = Vec::new();
        for run in self.owned().into_iter().rev() {
            if matches!(how, Opening::Cleared | Opening::Compacted) {
                self.note_compaction(&run)?;
            }
            match self.progress(run.id, Effort::Look, false)? {
                Progress::Needs(run, unmet) => parts.push(self.part(*run, Some(unmet), true)?),
                Progress::Ready | Progress::Failed(_) => parts.push(self.part(self.run(run.id), None, true)?),
                Progress::Done(summary) => reply.tell_person(summary),
            }
        }
        if let Some(run) = self.orphan() {
            let unmet = self.first_need(&run, Effort::Look)?;
            reply.tell_person(briefing::orphan_notice(&run));
            parts.push(self.part(run, unmet, false)?);
        }
        reply.tell_agent(briefing::compose(&parts));
        Ok(reply)
    }

    fn part(&self, run: Run, unmet: Option<Unmet>, owned: bool) -> Result<Part> {
        let mut open = documents::task_list(&run, self.facts)?.tasks;
        open.retain(|task| task.mark == Mark::Open);
        let mut approved: Vec<String> = run.approved.keys().cloned().collect();
        approved.sort_by_key(|path| !lockgate_core::config::is_own(path));
        // A short document that was approved in the run's own folder, such as a scope, is given in its own words.
        let gist =
            approved.first().filter(|path| lockgate_core::config::is_own(path) && !run.start.spec.contains(path));
        let gist = gist.map(|path| documents::read(path, self.facts)).transpose()?.and_then(|text| text.ok());
        Ok(Part { need: unmet.map(|unmet| unmet.need), owned, open, approved, gist, run })
    }

    /// A pipeline is not taken over, so one whose conversation is long gone would stay open for good.
    fn abandon_old_pipelines(&mut self) -> Result<()> {
        let minutes = self.facts.policy()?.config.session.freshness.stale_minutes;
        let is_old = |run: &Run| self.scene.now.duration_since(run.updated_at).as_mins() > i64::from(minutes);
        let old = self.here().filter(|run| run.is_pipeline() && is_old(run) && !self.has_live_owner(run));
        for id in old.map(|run| run.id).collect::<Vec<_>>() {
            self.record(id, Entry::ended_unfinished(State::Abandoned, next::CONVERSATION_GONE));
        }
        Ok(())
    }

    pub(crate) fn on_prompt(&mut self, by_person: bool) -> Result<Reply> {
        let runs = self.owned();
        let mut reply = self.new_turn(by_person, &runs)?;
        // A run may have been sent back from a terminal, which the agent does not read.
        for run in runs.iter().filter(|_| by_person && !self.is_paused()) {
            if let Some(need) = documents::rejection_need(run, self.facts, Effort::Look)? {
                reply.tell_agent(next::step_need(run, &need));
            }
        }
        Ok(reply)
    }

    /// Begins the turn of a typed command, which says for itself what is needed after it.
    pub fn begin_turn(&mut self, by_person: bool) -> Result<Reply> {
        self.open_episode();
        let runs = self.owned();
        self.new_turn(by_person, &runs)
    }

    /// What any prompt does to the turn, and to the conversation's own `runs`.
    fn new_turn(&mut self, by_person: bool, runs: &[Run]) -> Result<Reply> {
        if by_person {
            let old = std::mem::take(&mut self.turn);
            // A prompt may come in the middle of a turn, or after Esc, so only a Stop ends what the turn has written.
            self.turn = Turn {
                baseline: old.baseline,
                baseline_at: old.baseline_at,
                violations: old.violations,
                writes: old.writes,
                request: old.request,
                old_jobs: old.jobs.clone(),
                jobs: old.jobs,
                handed_back: old.handed_back,
                notices: old.notices,
                warned: old.warned,
                deeds: old.deeds,
                may_have_a_plan: old.may_have_a_plan,
                ..Turn::default()
            };
        }
        self.turn.by_person = by_person;
        let mut reply = Reply::default();
        for run in runs {
            if by_person && run.state == State::Blocked {
                self.set_state(run.id, State::Working, String::new());
            }
            if self.is_paused() {
                continue;
            }
            if run.is_pipeline() && !by_person && run.state == State::Working {
                reply.tell_agent(self.next_spawn(run)?.unwrap_or_default());
            }
            reply.tell_agent(self.new_guide(run).unwrap_or_default());
        }
        Ok(reply)
    }

    /// What a pipeline wants spawned or run now, so that the agent need not find out by being denied.
    pub(crate) fn next_spawn(&mut self, run: &Run) -> Result<Option<String>> {
        Ok(match self.first_need(run, Effort::Look)? {
            Some(Unmet {
                need: need @ (Need::Spawn(SpawnNeed { is_running: false, .. }) | Need::Command { .. }),
                ..
            }) => Some(next::step_need(run, &need)),
            _ => None,
        })
    }
}
