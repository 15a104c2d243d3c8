//! The other commands that only a person may give. The caller has made sure that one did.

use crate::agent_commands::NOTE_LIMIT;
use crate::{Engine, Said};
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::message::{self, command};
use lockgate_core::run::{Run, ScanState, State, Waiver};
use lockgate_core::text;
use lockgate_core::workflow::{Gate, GateKind, REVIEWER};

impl Engine<'_> {
    /// Waives a gate, one check, or a whole step. For the scan that covers the findings shown, and no later ones.
    pub fn waive(&mut self, name: Option<&str>, gate: &str, why: &str) -> Result<Said> {
        let (gate, why) = (gate.to_owned(), text::line(why, NOTE_LIMIT));
        if why.is_empty() {
            return Err(Error::Invalid(command::needs_reason(&format!("waive {}", text::line(&gate, 40)))));
        }
        let is_check = self.facts.policy()?.config.checks.iter().any(|check| check.name == gate);
        let kind: Option<GateKind> = gate.parse().ok();
        let has_gate = |run: &Run| run.workflow().gates().any(|(_, it)| Some(it.kind()) == kind);
        let lane_has_it = match kind {
            Some(GateKind::Scan) => !self.lane().scan.shown.is_empty(),
            _ => {
                (matches!(kind, Some(GateKind::Checks | GateKind::App)) || is_check) && !self.lane().failing.is_empty()
            }
        };
        let is_held_in_lane =
            lane_has_it && self.scene.conversation.is_some() && self.owned().iter().all(|run| run.is_pipeline());
        if name.is_none() && (is_held_in_lane || self.selected_run(None, has_gate)?.is_none()) {
            return self.waive_in_lane(&gate, &why, is_check);
        }
        let run = self.take_selected_run(name, has_gate)?;
        // These stand once for a whole run. Any other kind is waived only where it is next asked.
        let is_final = |it: &Gate| Some(it.kind()) == kind && it.final_rank().is_some();
        let step = run
            .workflow()
            .gates()
            .find(|(id, it)| Some(it.kind()) == kind && id.step >= run.step)
            .map(|(id, _)| id.step);
        let step = step.filter(|_| !run.workflow().gates().any(|(_, it)| is_final(it)));
        let is_step = run.workflow().step_named(&gate).filter(|step| *step >= run.step);
        let mut text = command::waived(&gate, &why);
        if kind == Some(GateKind::Scan) && has_gate(&run) {
            text = command::waived_findings(&run.scan.shown, &why)
                .ok_or_else(|| Error::Invalid(command::NO_FINDINGS.into()))?;
            self.change_scan(Some(&run), waive_shown);
        } else if let Some(step) = is_step.filter(|_| !has_gate(&run) && (!is_check || is_step == Some(run.step))) {
            self.record(run.id, Entry::Skipped { step, why: why.clone(), by_person: true });
            self.set_state(run.id, State::Working, String::new());
            return self.carry_on(run.id, command::skipped(&run, step, &why), Effort::Look);
        } else if !is_check && step.is_none() && !run.workflow().gates().any(|(_, it)| is_final(it)) {
            return Err(Error::Invalid(command::no_such_gate(&run, &gate)));
        }
        self.record(run.id, Entry::Waived { waiver: Waiver { gate, why, step } });
        let failed_at = run.rounds_used.last().map(|id| run.workflow().gate(*id).kind());
        let is_mended = failed_at.is_none_or(|kind| self.run(run.id).waiver(kind.name(), run.step).is_some());
        if run.state != State::Failed || is_mended {
            self.set_state(run.id, State::Working, String::new());
        }
        self.carry_on(run.id, text, Effort::Look)
    }

    /// Ends a run unfinished. Its files stay as they are.
    pub fn abandon(&mut self, name: Option<&str>) -> Result<Said> {
        let only = self.here().map(|run| run.name().to_owned()).collect::<Vec<_>>();
        let name = name.or(only.first().filter(|_| only.len() == 1).map(String::as_str));
        // A run whose worktree is gone can be reached by its name from any other.
        let elsewhere =
            self.board.runs.iter().find(|run| Some(run.name()) == name && !only.iter().any(|it| it == run.name()));
        let run = match elsewhere.cloned() {
            Some(run) => run,
            None => self.take_selected_run(name, |_| true)?,
        };
        self.record(run.id, Entry::ended_unfinished(State::Abandoned, command::BY_A_PERSON));
        Ok(command::abandoned(&run).into())
    }

    /// Sets a run aside until it is resumed.
    pub fn park(&mut self, name: Option<&str>) -> Result<Said> {
        let run = self.take_selected_run(name, |_| true)?;
        self.record(run.id, Entry::Parked);
        Ok(command::parked(&run).into())
    }

    pub fn pause(&mut self, paused: bool) -> Said {
        self.note(Entry::Paused { paused });
        self.turn.baseline = None;
        command::paused(paused).into()
    }

    /// Lets go of the pipeline called `scope`, or of all that hold this conversation up.
    pub fn unblock(&mut self, scope: Option<&str>) -> Said {
        let is_ours = |run: &Run| self.scene.conversation.is_none() || self.owns(run) || !self.has_live_owner(run);
        let is_meant =
            |run: &&Run| run.is_pipeline() && scope.map_or_else(|| is_ours(run), |scope| scope == run.name());
        let runs: Vec<Run> = self.here().filter(is_meant).cloned().collect();
        for run in &runs {
            self.record(run.id, Entry::ended_unfinished(State::Abandoned, command::BY_A_PERSON));
        }
        command::unblocked(&runs.iter().map(|run| run.name().to_owned()).collect::<Vec<_>>()).into()
    }

    /// Switches pipelines and the plan gate on or off; with no argument, says how they stand.
    pub fn switch_pipelines(&mut self, on: Option<bool>) -> Said {
        if let Some(on) = on.filter(|on| *on == self.board.pipelines_off) {
            self.note(Entry::Pipelines { on });
        }
        let open: Vec<String> = self.here().filter(|run| run.is_pipeline()).map(|run| run.name().into()).collect();
        command::pipelines(!self.board.pipelines_off, &open).into()
    }

    /// Asks for a review now. It spends no round.
    pub fn request_review(&mut self, name: Option<&str>) -> Result<Said> {
        let run = self.selected_run(name, |_| true)?.filter(|run| !run.is_pipeline());
        let review =
            run.as_ref().and_then(|run| run.workflow().gates().find(|(_, gate)| matches!(gate, Gate::Review { .. })));
        let agent = if let Some((_, Gate::Review { agent, .. })) = review { agent } else { REVIEWER };
        if let (Some(run), Some((id, _)), true) = (&run, review, self.facts.policy()?.config.review.cli.is_some()) {
            let need = self.ask_gate(run, id, Effort::Run)?;
            return Ok(command::reviewed(run, need.as_ref().map(message::short)).into());
        }
        self.turn.review_requested = true;
        Ok(Said {
            text: command::REVIEW_REQUESTED.into(),
            to_agent: Some(command::spawn_critic(agent, run.as_ref(), self.facts.sees_prompts())),
        })
    }
}

fn waive_shown(scan: &mut ScanState) {
    scan.waived.extend(scan.shown.drain(..).map(|finding| finding.key));
}
