//! A subagent has ended: its last message becomes evidence.
//!
//! The host's word on which spawn made a subagent may come before or after that subagent's end. Nothing is guessed: an
//! early report waits on the board until its spawn is named.

use crate::Engine;
use crate::progress::{MESSAGE_LIMIT, Progress};
use lockgate_core::board::{Report, Role, Spawn};
use lockgate_core::entry::Entry;
use lockgate_core::event::Reply;
use lockgate_core::facts::{Answer, Effort, Result};
use lockgate_core::gate::{documents, review};
use lockgate_core::id::{CallId, SubagentId};
use lockgate_core::message::{self, brief, next};
use lockgate_core::parse::verdict;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::{Evidence, Outcome, Run, State};
use lockgate_core::text;
use lockgate_core::workflow::{Binds, Gate, GateId};

impl Engine<'_> {
    pub(crate) fn on_handed_back(&mut self, agent_id: &SubagentId, message: &str) {
        if self.board.spawns.iter().any(|spawn| Some(&spawn.conversation) == self.scene.conversation.as_ref()) {
            self.turn.handed_back.retain(|(earlier, _)| earlier != agent_id);
            self.turn.handed_back.push((agent_id.clone(), Redacted::new(text::clip(message, MESSAGE_LIMIT)).into()));
        }
    }

    /// `report` with what its subagent handed back, which is then its result, unless its last words are a worse verdict or
    /// the only one.
    fn with_handback(&mut self, report: &Report) -> Report {
        let handed_back =
            self.turn.handed_back.extract_if(.., |(id, _)| *id == report.agent_id).next().map(|(_, message)| message);
        let last = verdict::parse(&report.message);
        let counts = |message: &String| {
            last.is_none() || (last == Some(verdict::Verdict::Pass) && verdict::parse(message).is_some())
        };
        Report { message: handed_back.filter(counts).unwrap_or_else(|| report.message.clone()), ..report.clone() }
    }

    pub(crate) fn on_finished(&mut self, report: &Report) -> Result<Reply> {
        let report = &self.with_handback(report);
        let mine =
            self.board.spawns.iter().filter(|spawn| Some(&spawn.conversation) == self.scene.conversation.as_ref());
        let named = mine.clone().find(|spawn| spawn.agent_id.as_ref() == Some(&report.agent_id)).cloned();
        let candidates: Vec<&Spawn> = match &named {
            Some(spawn) => vec![spawn],
            None => mine
                .filter(|spawn| spawn.agent_id.is_none() && !spawn.lost && crate::is_named(&report.agent, &spawn.agent))
                .collect(),
        };
        if candidates.is_empty() {
            return Ok(Reply::default());
        }
        let owes_verdict =
            candidates.iter().all(|spawn| spawn.role == Role::Verifier) && verdict::parse(&report.message).is_none();
        // A message that is only a verdict, after one that had none, is kept together with it.
        let first = self.turn.asked_again.extract_if(.., |first| first.agent_id == report.agent_id).next();
        if owes_verdict && first.is_none() {
            self.turn
                .asked_again
                .push(Report { message: text::clip(&report.message, MESSAGE_LIMIT), ..report.clone() });
            return Ok(Reply::refuse(message::ASK_FOR_VERDICT.into()));
        }
        let message = match first.filter(|first| first.message.len() > report.message.len()) {
            Some(first) if !owes_verdict => format!("{}\n\n{}", quoted(&first.message), report.message),
            _ => report.message.clone(),
        };
        let report = Report { message, ..report.clone() };
        match named {
            Some(spawn) => self.settle(&spawn, &report)?,
            None => self.note(Entry::Reported { report }),
        }
        Ok(Reply::default())
    }

    pub(crate) fn on_launched(&mut self, call: &CallId, agent_id: &SubagentId) -> Result<Reply> {
        let Some(spawn) = self.board.spawns.iter().find(|spawn| spawn.call == *call).cloned() else {
            return Ok(Reply::default());
        };
        let early = self.board.reports.iter().find(|report| report.agent_id == *agent_id).cloned();
        self.note(Entry::Launched { call: call.clone(), agent_id: agent_id.clone() });
        let mut reply = Reply::default();
        if let Some(report) = early {
            self.settle(&spawn, &report)?;
            let run = spawn
                .gate
                .and_then(|(id, _)| self.board.run(id))
                .filter(|run| run.is_pipeline() && run.state == State::Working);
            if let Some(run) = run.cloned() {
                reply.tell_agent(self.next_spawn(&run)?.unwrap_or_default());
            }
        }
        Ok(reply)
    }

    /// Tells the main agent what each of its pipelines wants next.
    pub(crate) fn on_returned(&mut self) -> Result<Reply> {
        let mut reply = Reply::default();
        for run in self.owned() {
            if run.is_pipeline() && run.state == State::Working && !self.is_paused() {
                reply.tell_agent(self.next_spawn(&run)?.unwrap_or_default());
            }
        }
        Ok(reply)
    }

    pub(crate) fn on_spawn_failed(&mut self, call: &CallId) {
        if self.board.spawns.iter().any(|spawn| spawn.call == *call) {
            self.note(Entry::SpawnEnded { call: call.clone() });
            self.end_pipelines_without_result();
        }
    }

    /// No subagent is running, so any that has not reported is dead. Its late report would still count.
    pub(crate) fn lose_spawns(&mut self) {
        if self
            .board
            .spawns
            .iter()
            .any(|spawn| Some(&spawn.conversation) == self.scene.conversation.as_ref() && !spawn.lost)
        {
            self.note(Entry::SpawnsLost);
        }
        self.end_pipelines_without_result();
    }

    /// A pipeline whose source never gave a result has nothing to verify.
    fn end_pipelines_without_result(&mut self) {
        for run in self.owned().iter().filter(|run| run.is_pipeline() && run.artifact.is_none()) {
            if !self.board.spawns.iter().any(|spawn| spawn.gate.is_some_and(|(id, _)| id == run.id) && !spawn.lost) {
                self.turn.notices.push(next::not_done(run.name(), next::NO_RESULT));
                self.record(run.id, Entry::ended_unfinished(State::Abandoned, next::NO_RESULT));
            }
        }
    }

    fn settle(&mut self, spawn: &Spawn, report: &Report) -> Result<()> {
        self.note(Entry::SpawnEnded { call: spawn.call.clone() });
        let Some((run, id)) = spawn.gate else {
            self.settle_plan(spawn, report);
            return Ok(());
        };
        let Some(run) = self.board.run(run).filter(|run| run.state != State::Failed).cloned() else { return Ok(()) };
        let by =
            report.model.as_ref().map_or_else(|| report.agent.clone(), |model| format!("{} ({model})", report.agent));
        let passed = Evidence {
            documents: spawn.documents.clone(),
            ..Evidence::new(&run, id, Outcome::Pass, &by, spawn.fingerprint.clone())
        };
        let kept = text::clip(&report.message, MESSAGE_LIMIT);
        let result = match spawn.role {
            Role::Source => {
                if run.step > id.step {
                    self.send_back(&run, id.step)?;
                }
                self.record(run.id, Entry::Artifact { text: kept, maker: report.agent_id.clone() });
                Some(Evidence { fingerprint: self.run(run.id).artifact_fingerprint(), ..passed })
            }
            Role::Verifier => self.verdict(&run, id, spawn, report, passed)?,
            Role::Transformer if run.is_pipeline() && spawn.fingerprint != run.artifact_fingerprint() => None,
            Role::Fixer | Role::Transformer => match self.audit(&run, spawn, report)? {
                Some(detail) => Some(Evidence { outcome: Outcome::Void, detail, ..passed }),
                None => {
                    self.record(run.id, Entry::Reworked { agent: report.agent.clone(), text: kept });
                    (spawn.role == Role::Transformer).then_some(passed)
                }
            },
        };
        if let Some(result) = result {
            self.record_verdict(&self.run(run.id), result)?;
        }
        if run.is_pipeline()
            && let Progress::Done(summary) = self.progress(run.id, Effort::Run, true)?
        {
            self.turn.notices.push(summary);
        }
        Ok(())
    }

    fn verdict(
        &mut self,
        run: &Run,
        id: GateId,
        spawn: &Spawn,
        report: &Report,
        blank: Evidence,
    ) -> Result<Option<Evidence>> {
        let Gate::Review { binds, .. } = *run.workflow().gate(id) else { return Ok(None) };
        let is_stale = match binds {
            Binds::Tree => {
                run.worktree != self.scene.worktree || documents::code_changed(&spawn.fingerprint.tree(), self.facts)?
            }
            Binds::Artifact => spawn.fingerprint != run.artifact_fingerprint() || id.step != run.step,
        };
        if review::standing_verdict(binds, id, run, self.facts)?
            .is_some_and(|standing| standing.outcome == Outcome::Fail)
        {
            return Ok(None);
        }
        if is_stale && binds == Binds::Tree && run.worktree == self.scene.worktree {
            let mut changed = self.facts.changed_in_substance(&spawn.fingerprint.tree())?;
            changed
                .retain(|path| !lockgate_core::config::is_own(path) && !lockgate_core::project::path::is_source(path));
            self.turn.notices.extend((!changed.is_empty()).then(|| message::owed::review_voided(&changed)));
        }
        let (outcome, detail) = match verdict::parse(&report.message) {
            _ if is_stale => (Outcome::Stale, message::CHANGED_MEANWHILE.into()),
            None => (Outcome::Void, message::NO_VERDICT.into()),
            Some(verdict) => match self.audit(run, spawn, report)? {
                Some(sloppy) => (Outcome::Void, sloppy),
                None => (verdict.into(), report.message.clone()),
            },
        };
        Ok(Some(Evidence { outcome, detail, uses_round: outcome == Outcome::Fail && !spawn.free, ..blank }))
    }

    /// Why the judge finds the work of a pipeline's verifier or fixer sloppy, if it does.
    fn audit(&mut self, run: &Run, spawn: &Spawn, report: &Report) -> Result<Option<String>> {
        if !run.is_pipeline() || spawn.role == Role::Transformer || !self.facts.policy()?.config.judge.audit {
            return Ok(None);
        }
        let (question, data) = brief::audit(run, spawn.role, &report.message);
        Ok(match self.facts.judge(question, &data) {
            Answer::Yes(_) => None,
            Answer::No(why) => Some(message::sloppy(&report.agent, &why)),
            Answer::Silent(why) => {
                let notice = message::unaudited(&why);
                if !self.turn.notices.contains(&notice) {
                    self.turn.notices.push(notice);
                }
                None
            }
        })
    }
}

/// `message` as a Markdown quote, in which nothing is a verdict and no open fence hides what follows.
fn quoted(message: &str) -> String {
    message.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}
