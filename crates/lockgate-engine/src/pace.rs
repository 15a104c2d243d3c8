//! One task a turn, for a person who wants to look after each.

use std::ops::ControlFlow;

use lockgate_core::command::Actor;
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Effort, Error, Result};
use lockgate_core::gate::{self, Need, Unmet, documents};
use lockgate_core::message::{self, next, pace};
use lockgate_core::parse::tasks::{Mark, TaskList};
use lockgate_core::run::Run;
use lockgate_core::workflow::{Gate, GateKind};

use crate::stop::Decision;
use crate::{Engine, Said};

impl Engine<'_> {
    pub fn set_pace(&mut self, name: Option<&str>, one_task: bool) -> Result<Said> {
        let has_tasks = |run: &Run| run.workflow().gates().any(|(_, gate)| *gate == Gate::Tasks {});
        let run = self.take_selected_run(name, has_tasks)?;
        if !has_tasks(&run) {
            return Err(Error::Invalid(pace::has_no_tasks(&run)));
        }
        let closed = closed(&documents::task_list(&run, self.facts)?);
        self.record(run.id, Entry::Paced { closed: one_task.then_some(closed) });
        Ok(pace::set(&run, one_task).into())
    }

    /// At a Stop: lets the turn end if all that `run` lacks is tasks for later turns. Otherwise gives what it lacks.
    pub(crate) fn keep_pace(&mut self, run: &Run, unmet: Unmet) -> Result<ControlFlow<Decision, Unmet>> {
        let (Some(before), Need::Tasks { open, vanished, .. }) = (run.pace, &unmet.need) else {
            return Ok(ControlFlow::Continue(unmet));
        };
        let closed = closed(&documents::task_list(run, self.facts)?);
        // A turn that finished no task is held for that once: the person may have asked for something else.
        if !vanished.is_empty() || run.awaits_guide() || (closed <= before && self.turn.holds == 0) {
            return Ok(ControlFlow::Continue(unmet));
        }
        let mut evidence = Vec::new();
        for kind in gate::of_a_change(Gate::Checks { fast: false }).iter().map(Gate::kind) {
            let mut ahead = run.workflow().gates().filter(|(id, gate)| id.step >= run.step && gate.kind() == kind);
            // A proof is due only where tasks are ticked together with their tests.
            let Some((id, _)) = ahead.next().filter(|(id, _)| kind != GateKind::Proof || id.step == run.step) else {
                continue;
            };
            match self.ask_gate(run, id, Effort::Run)? {
                None if kind == GateKind::Checks => {
                    evidence.extend(self.run(run.id).evidence_of(id).map(message::evidence))
                }
                None => {}
                Some(need) if need.actor() == Actor::Agent => {
                    return Ok(ControlFlow::Continue(Unmet { gate: Some(id), need }));
                }
                Some(need) => return Ok(ControlFlow::Break(self.release_unfinished(Some(run), &next::action(&need)))),
            }
        }
        self.record(run.id, Entry::Paced { closed: Some(closed) });
        Ok(ControlFlow::Break(match closed > before {
            true => Decision::Release(Some(pace::task_finished(run, &evidence, open))),
            false => self.release_unfinished(Some(run), &next::unfinished(&unmet.need)),
        }))
    }
}

fn closed(list: &TaskList) -> usize {
    list.count(Mark::Done) + list.count(Mark::Deferred)
}
