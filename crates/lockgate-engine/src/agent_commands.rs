//! The commands that the agent may give too.

use crate::progress::Progress;
use crate::{Engine, Said};
use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::gate::{Need, Unmet};
use lockgate_core::message::{command, hold, next};
use lockgate_core::run::{Evidence, Outcome, Run, State};
use lockgate_core::text;
use lockgate_core::workflow::{Close, Gate};

/// The most bytes of a reason or a note that are kept.
pub(crate) const NOTE_LIMIT: usize = 2000;

impl Engine<'_> {
    /// Takes a run on purpose, whoever owned it.
    pub fn resume(&mut self, name: Option<&str>) -> Result<Said> {
        self.follow_move();
        let parked = self.here().rev().find(|run| run.parked).map(|run| run.name().to_owned());
        let name = name.map(String::from).or(parked.filter(|_| matches!(self.selected_run(None, |_| true), Ok(None))));
        let run = self.take_selected_run(name.as_deref(), |_| true)?;
        if self.is_resting(&run) {
            return Err(Error::Unmet(next::resting(&run, self.facts.head().busy)));
        }
        if !self.owns(&run) {
            self.record(run.id, Entry::Taken);
        }
        if run.state == State::Blocked {
            self.set_state(run.id, State::Working, String::new());
        }
        let mut said = self.carry_on(run.id, command::resumed(&run), Effort::Look)?;
        if let Some(run) = self.board.run(run.id).filter(|now| run.guided.contains(&now.step)).cloned() {
            said.to_agent = said.to_agent.map(|need| format!("{}\n\n{need}", self.guide_of(&run)));
        }
        Ok(said)
    }

    /// The guide of the current step, again.
    pub fn guide(&mut self, name: Option<&str>) -> Result<Said> {
        let run = self.selected_run(name, |_| true)?.ok_or_else(|| Error::Invalid(command::no_run(&[])))?;
        let guide = self.new_guide(&run).unwrap_or_else(|| self.guide_of(&run));
        Ok(match self.first_need(&run, Effort::Look)? {
            Some(unmet) if run.current().guide.is_empty() => next::step_need(&run, &unmet.need).into(),
            _ => guide.into(),
        })
    }

    /// Closes the current step if its gates are met. On a skippable step that has one unmet, `note` is why it is skipped.
    pub fn advance(&mut self, name: Option<&str>, note: Option<&str>) -> Result<Said> {
        let run = self.take_selected_run(name, |_| true)?;
        let note = note.map(|note| text::line(note, NOTE_LIMIT)).filter(|note| !note.is_empty());
        if run.state == State::Failed {
            return Err(Error::Unmet(next::not_done(run.name(), &next::failed(&run, &run.why))));
        }
        let all = self.owned();
        if let Some(paths) = self.new_violation(&run, &all)? {
            return Err(Error::Unmet(hold::violation(&run, &paths)));
        }
        self.set_state(run.id, State::Working, String::new());
        let mut text = command::closed(&run);
        match self.first_need(&run, Effort::Run)? {
            None | Some(Unmet { need: Need::Advance { .. }, .. }) => {}
            Some(Unmet { gate: Some(id), need })
                if run.current().skippable && id.step == run.step && Self::may_skip(&need) && note.is_some() =>
            {
                let why = note.clone().unwrap_or_default();
                text = self.tell_at_stop(command::skipped(&run, run.step, &why));
                self.record(
                    run.id,
                    Entry::Skipped { step: run.step, why, by_person: self.scene.actor == Actor::Person },
                );
                return self.carry_on(run.id, text, Effort::Run);
            }
            Some(Unmet { need, .. }) => {
                if let Need::Nudges(nudges) = &need {
                    self.change_scan(Some(&run), |scan| scan.nudged.extend(nudges.iter().cloned()));
                }
                self.note_proof_nudges(&run, &need);
                self.progress(run.id, Effort::Look, false)?;
                return Err(Error::Unmet(command::cannot_advance(&run, &need, Self::may_skip(&need))));
            }
        }
        if let Some(summary) = self.close_step(&self.run(run.id), note)? {
            return Ok(self.tell_at_stop(summary).into());
        }
        // The next step gets its turn: its checks are not run before its work has begun.
        let has_no_work =
            self.run(run.id).current().close == Close::Auto && self.run(run.id).current().guide.is_empty();
        self.carry_on(run.id, text, if has_no_work { Effort::Run } else { Effort::Look })
    }

    /// A reason stands in for work that does not apply, never for work that went wrong.
    fn may_skip(need: &Need) -> bool {
        !need.is_a_nudge()
            && !matches!(
                need,
                Need::Check { .. } | Need::Findings(_) | Need::App(_) | Need::Proof(_) | Need::Revision { .. }
            )
    }

    /// The honest way out: the turn may end, and the person is told why.
    pub fn blocked(&mut self, why: &str) -> Result<Said> {
        let why = text::line(why, NOTE_LIMIT);
        if why.is_empty() {
            return Err(Error::Invalid(command::needs_reason("blocked")));
        }
        self.take_over(Self::turn_changes)?;
        let runs: Vec<Run> = match self.scene.conversation {
            Some(_) => self.owned(),
            None => self.selected_run(None, |_| true)?.into_iter().collect(),
        };
        for run in runs.iter().filter(|run| run.state != State::Failed) {
            self.set_state(run.id, State::Blocked, why.clone());
        }
        self.turn.blocked = Some(why);
        Ok(command::BLOCKED.to_owned().into())
    }

    /// The report on a `command` gate, and on nothing else.
    pub fn report_verdict(&mut self, name: Option<&str>, passes: bool, note: &str) -> Result<Said> {
        let has_command = |run: &Run| run.current().gates.iter().any(|gate| matches!(gate, Gate::Command { .. }));
        let run = self.take_selected_run(name, |run| has_command(run) && run.invoked)?;
        let unmet = self.first_need(&run, Effort::Look)?.filter(|_| run.state != State::Failed);
        let Some(Unmet { gate: Some(id), need: need @ Need::Command { .. } }) = unmet else {
            return Err(Error::Refused(command::no_verdict_wanted(&run)));
        };
        if !run.invoked {
            return Err(Error::Unmet(next::step_need(&run, &need)));
        }
        let outcome = if passes { Outcome::Pass } else { Outcome::Fail };
        let reported = Evidence::new(&run, id, outcome, "the agent", run.artifact_fingerprint());
        self.record_verdict(&run, Evidence { detail: note.into(), uses_round: !passes, ..reported })?;
        self.carry_on(run.id, String::new(), Effort::Run)
    }

    /// Brings the runs' recorded states up to what is known, as after a check or a change of trust.
    pub fn refresh(&mut self) -> Result<()> {
        self.settle_what_passes(false)?;
        let waiting: Vec<_> =
            self.here().filter(|run| run.state == State::Waiting && !self.is_resting(run)).map(|run| run.id).collect();
        for id in waiting {
            if let Progress::Done(summary) = self.progress(id, Effort::Look, false)? {
                self.tell_at_stop(summary);
            }
        }
        Ok(())
    }
}
